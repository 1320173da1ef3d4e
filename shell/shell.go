// Package shell runs CQL statements and cqlsh's commands: at a prompt, and from files,
// pipes and the command line.
//
// Package cqlscript splits all input into statements, which script.go runs. The prompt
// is a script whose input is a line editor. A statement whose first word is in the
// table in commands.go is a shell command. Any other goes to the [conn.Conn], and
// package render prints the result.
//
// The connection may buffer writes. The shell makes them durable before it prints
// anything, and before it waits for input.
package shell

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/render"
	"github.com/ebbdb/ebb/internal/textfile"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/shell/internal/terminal"
)

// ErrFailed reports that a statement failed. The shell has already printed the error.
var ErrFailed = errors.New("a statement failed")

// errExit is returned by EXIT, and ends every open script.
var errExit = errors.New("exit")

// defaultPageSize is cqlsh's.
const defaultPageSize = 100

// Options configures a [Shell].
type Options struct {
	// Stdin is the data of commands that read standard input while the script
	// comes from elsewhere.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Format         render.Format
	// NoFormulaGuard is as in [render.Printer].
	NoFormulaGuard bool
	// Continue makes a script continue after a failed statement.
	Continue bool
	// Encoding is the encoding of scripts with no byte-order mark.
	Encoding textfile.Encoding
	// Location is the time zone of printed timestamps. Nil is UTC.
	Location *time.Location
	// NoColor disables color even on a terminal.
	NoColor bool
	// Version is the program's version, for the banner and SHOW VERSION.
	Version string
	// HistoryFile is the path of the prompt's history file. If empty, history is not saved.
	HistoryFile string
}

// Shell is one session. It is used by one goroutine.
type Shell struct {
	conn    conn.Conn
	options Options
	stdout  *output
	capture *output // nil unless CAPTURE is on
	// stderrIsTerminal enables the display of progress.
	stderrIsTerminal bool
	// scripts holds the open scripts, the innermost last.
	scripts []*script
	// editor is nil unless the prompt is running.
	editor *terminal.Editor
	// history is nil until the prompt starts.
	history *terminal.History
	// isReadingCopyRows is set while the prompt's lines are the rows of a COPY.
	isReadingCopyRows bool
	// stdin is opened by the first COPY that reads it, and lastStdinRows is the reader of the latest one.
	stdin         *bufio.Reader
	lastStdinRows *stdinRowReader
	stdinIsScript bool
	// reportError prints the error of a failed statement. Tests replace it.
	reportError func(*statementError)
	hasFailed   bool

	expand, timing, showTTL bool
	// pageSize is 0 when PAGING is off.
	pageSize int
}

// New returns a shell over c, which the caller closes after the shell is done.
func New(c conn.Conn, options Options) *Shell {
	if options.Location == nil {
		options.Location = time.UTC
	}
	sh := &Shell{
		conn: c, options: options, pageSize: defaultPageSize, stderrIsTerminal: IsTerminal(options.Stderr),
		stdout: &output{Writer: bufio.NewWriterSize(options.Stdout, 64<<10), terminal: IsTerminal(options.Stdout)},
	}
	sh.reportError = sh.printError
	return sh
}

// dispatchStatement runs one statement of the innermost script.
func (sh *Shell) dispatchStatement(ctx context.Context, statement parser.Statement) error {
	if cmd := findCommand(parser.FirstWord(statement.Text)); cmd != nil && cmd.run != nil {
		if err := sh.conn.Flush(); err != nil {
			return err
		}
		return cmd.run(sh, ctx, newArguments(cmd, statement.Text))
	}
	if !sh.timing {
		return sh.runCQL(ctx, statement.Text)
	}
	return sh.runTimed(func() error { return sh.runCQL(ctx, statement.Text) })
}

// runTimed runs a statement, and under TIMING prints the time until it was durable.
func (sh *Shell) runTimed(run func() error) error {
	if !sh.timing {
		return run()
	}
	start := time.Now()
	if err := errors.Join(run(), sh.conn.Flush()); err != nil {
		return err
	}
	sh.printInfo("Time: %.3f ms", float64(time.Since(start))/float64(time.Millisecond))
	return nil
}

func (sh *Shell) runCQL(ctx context.Context, cql string) error {
	var result conn.Result
	var err error
	if sh.showTTL && sh.options.Format == render.Table && strings.EqualFold(parser.FirstWord(cql), "SELECT") {
		result, err = runWithTTLs(ctx, sh.conn, cql)
	} else {
		result, err = sh.runWithProgress(ctx, cql)
	}
	if err != nil || result.Rows == nil {
		return err
	}
	defer result.Rows.Close()
	printer := sh.newPrinter()
	if sh.editor != nil && printer.Terminal && sh.pageSize > 0 && len(sh.scripts) == 1 {
		printer.ConfirmNextPage = func() bool { return sh.editor.ConfirmNextPage(ctx) }
	}
	return printer.Print(result)
}

// finishSession ends a session whose outermost script returned err.
func (sh *Shell) finishSession(err error) error {
	if errors.Is(err, errExit) || errors.Is(err, ErrFailed) {
		err = nil
	}
	if flushErr := sh.conn.Flush(); flushErr != nil {
		return flushErr
	}
	err = errors.Join(err, sh.stopCapture())
	if err == nil && sh.hasFailed {
		return ErrFailed
	}
	return err
}
