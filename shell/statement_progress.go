package shell

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/progress"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/shell/internal/csvcopy"
)

const (
	// progressDelay is how long a statement runs before its progress is shown.
	progressDelay = 500 * time.Millisecond
	// progressInterval is the time between two updates of the line.
	progressInterval = 100 * time.Millisecond
	// eraseLine moves the cursor to the start of its line, and clears that.
	eraseLine = "\r\x1b[K"
)

// progressLine shows the elapsed time and the row count of a running statement. A nil one shows nothing.
type progressLine struct {
	out       io.Writer
	label     string
	startedAt time.Time
	// showsTimeAlone makes the line appear even if no row count is reported.
	showsTimeAlone bool
	// rowCount is -1 until one is reported.
	rowCount atomic.Int64

	// mu guards the remaining fields, and out.
	mu                 sync.Mutex
	timer              *time.Timer
	isDrawn, isStopped bool
}

// startProgress returns nil unless standard error is a terminal. Nothing may be printed until stop is called.
func (sh *Shell) startProgress(label string, showsTimeAlone bool) *progressLine {
	if !sh.stderrIsTerminal {
		return nil
	}
	p := &progressLine{out: sh.options.Stderr, label: label, startedAt: time.Now(), showsTimeAlone: showsTimeAlone}
	p.rowCount.Store(-1)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(progressDelay, p.draw)
	return p
}

func (p *progressLine) setRowCount(rowCount int64) {
	if p != nil {
		p.rowCount.Store(rowCount)
	}
}

// draw updates the line, and schedules the next update. Here and in stop, a failure to draw is harmless.
func (p *progressLine) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isStopped {
		return
	}
	p.timer.Reset(progressInterval)
	status := fmt.Sprintf("%.1f s", time.Since(p.startedAt).Seconds())
	if rowCount := p.rowCount.Load(); rowCount >= 0 {
		status = csvcopy.FormatCount(rowCount, "row") + ", " + status
	} else if !p.showsTimeAlone {
		return
	}
	_, _ = fmt.Fprintf(p.out, "%s%s: %s", eraseLine, p.label, status)
	p.isDrawn = true
}

// stop erases the line.
func (p *progressLine) stop() {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.isStopped = true
	p.timer.Stop()
	if p.isDrawn {
		_, _ = io.WriteString(p.out, eraseLine)
	}
}

// runWithProgress runs a statement, and shows the progress that it reports. A server reports none, so a TOUCH
// always shows its elapsed time. The other statements of a script get no timer, which would slow a bulk load.
func (sh *Shell) runWithProgress(ctx context.Context, cql string) (conn.Result, error) {
	if !sh.stderrIsTerminal {
		return sh.conn.Run(ctx, cql)
	}
	keyword := parser.FirstWord(cql)
	isTouch := strings.EqualFold(keyword, "TOUCH")
	if !isTouch && (sh.editor == nil || len(sh.scripts) > 1) {
		return sh.conn.Run(ctx, cql)
	}
	line := sh.startProgress(strings.ToUpper(keyword), isTouch)
	defer line.stop()
	return sh.conn.Run(progress.WithReporter(ctx, line.setRowCount), cql)
}
