package shell

import (
	"fmt"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progressBar shows the progress of a COPY. The zero value shows nothing.
type progressBar struct {
	bar     *progressbar.ProgressBar
	label   string
	hasSize bool
}

// newProgressBar starts a bar for size bytes, or a spinner if size is 0, on a terminal only.
func (sh *Shell) newProgressBar(label string, size int64) progressBar {
	if !sh.stderrIsTerminal {
		return progressBar{}
	}
	p := progressBar{label: label, hasSize: size > 0}
	if !p.hasSize {
		size = -1
	}
	p.bar = progressbar.NewOptions64(size,
		progressbar.OptionSetWriter(sh.options.Stderr), progressbar.OptionSetDescription(label), progressbar.OptionSetWidth(24),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish(),
	)
	return p
}

// update draws the bar. Here and in clear, a failure to draw is harmless.
func (p progressBar) update(rows, bytes int64) {
	if p.bar == nil {
		return
	}
	if p.hasSize {
		_ = p.bar.Set64(min(bytes, p.bar.GetMax64()-1))
	}
	p.bar.Describe(fmt.Sprintf("%s: %d rows", p.label, rows))
}

func (p progressBar) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
