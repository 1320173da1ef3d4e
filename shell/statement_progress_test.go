package shell

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/progress"
)

// slowConn reports rowCount, if it is above zero, and then runs until progress has been drawn.
type slowConn struct {
	conn.Conn
	rowCount int64
	drawn    chan struct{}
}

func (c slowConn) Run(ctx context.Context, _ string) (conn.Result, error) {
	if c.rowCount > 0 {
		progress.Report(ctx, c.rowCount)
	}
	select {
	case <-c.drawn:
		return conn.Result{}, nil
	case <-ctx.Done():
		return conn.Result{}, ctx.Err()
	}
}

func TestProgressIsDrawnAndErased(t *testing.T) {
	for rowCount, expected := range map[int64]string{0: "TOUCH: ", 1234: "TOUCH: 1234 rows, "} {
		c := slowConn{Conn: newMemoryConn(t), rowCount: rowCount, drawn: make(chan struct{}, 1)}
		var stderr strings.Builder
		sh := New(c, Options{Stdout: io.Discard, Stderr: writerFunc(func(p []byte) (int, error) {
			if stderr.Len() == 0 {
				c.drawn <- struct{}{}
			}
			return stderr.Write(p)
		})})
		sh.stderrIsTerminal = true
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		err := sh.RunText(ctx, "test", "touch FROM t USING TTL 5 ALLOW FILTERING")
		cancel()
		output := stderr.String()
		if err != nil || !strings.HasPrefix(output, eraseLine+expected) || !strings.HasSuffix(output, " s"+eraseLine) || strings.Contains(output, "rows") != (rowCount > 0) {
			t.Errorf("got %q and error %v, expected a line that starts with %q and is erased", output, err, expected)
		}
	}
}

func TestProgressNeedsTerminal(t *testing.T) {
	sh := New(newMemoryConn(t), Options{Stdout: io.Discard, Stderr: io.Discard})
	if sh.startProgress("TOUCH", true) != nil {
		t.Error("progress is shown although standard error is not a terminal")
	}
}
