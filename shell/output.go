package shell

import (
	"bufio"
	"fmt"
	"io"
	"os"

	"github.com/ebbdb/ebb/internal/render"
	"github.com/ebbdb/ebb/shell/internal/terminal"
)

// output is a buffered destination.
type output struct {
	*bufio.Writer
	terminal bool
	file     *os.File // for a capture
}

// IsTerminal reports whether stream, a reader or a writer, is a terminal.
func IsTerminal(stream any) bool { return terminal.IsTerminal(stream) }

// getResultOutput returns the destination of rows: the capture file, or standard output.
func (sh *Shell) getResultOutput() *output {
	if sh.capture != nil {
		return sh.capture
	}
	return sh.stdout
}

func (sh *Shell) newPrinter() *render.Printer {
	out := sh.getResultOutput()
	return &render.Printer{
		Out: out.Writer, Format: sh.options.Format, NoFormulaGuard: sh.options.NoFormulaGuard, Location: sh.options.Location,
		Terminal: out.terminal, Color: out.terminal && !sh.options.NoColor,
		Expand: sh.expand, PageSize: sh.pageSize, Keyspace: sh.conn.Keyspace(),
	}
}

// printInfo prints a one-line status message. Under --format csv or json it goes to
// standard error, so that standard output holds only data.
func (sh *Shell) printInfo(format string, args ...any) {
	var w io.Writer = sh.stdout
	if sh.options.Format != render.Table {
		w = sh.options.Stderr
	}
	_, _ = fmt.Fprintln(w, render.Escape(fmt.Sprintf(format, args...))) // flushOutput reports a failure
}

// printWarning prints a one-line warning to standard error.
func (sh *Shell) printWarning(format string, args ...any) {
	_, _ = fmt.Fprintln(sh.options.Stderr, render.Escape(fmt.Sprintf(format, args...))) // a failure of standard error cannot be reported
}

// flushOutput flushes standard output. Its error ends the session.
func (sh *Shell) flushOutput() error {
	if err := sh.stdout.Flush(); err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	return nil
}
