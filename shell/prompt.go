package shell

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlscript"
	"github.com/ebbdb/ebb/internal/render"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/shell/internal/terminal"
)

// RunPrompt runs an interactive session on the process's terminal until EXIT, Ctrl-D or
// the cancellation of ctx. It prints the errors of statements, and does not return them.
func (sh *Shell) RunPrompt(ctx context.Context) (err error) {
	sh.printInfo("ebb %s, connected to %s.", sh.options.Version, sh.conn.Target())
	sh.printInfo("End statements with ; and press Tab to complete. HELP lists them, and Ctrl-D exits.")
	history, err := terminal.LoadHistory(sh.options.HistoryFile)
	if err != nil {
		sh.printInfo("History will not be saved: %v", err)
	}
	if err := sh.flushOutput(); err != nil {
		return err
	}
	sh.history = history
	p := &prompt{sh: sh, ctx: ctx}
	p.script = newScript("", p, cqlscript.Options{})
	sh.editor, err = terminal.NewEditor(ctx, history.Entries(), p.complete)
	if err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, sh.editor.Close())
		sh.editor, sh.scripts = nil, nil
	}()
	sh.scripts = append(sh.scripts, p.script)
	err = p.runLoop()
	sh.hasFailed = false
	return sh.finishSession(err)
}

// prompt is the input of the interactive script. Each Read prompts for a line.
type prompt struct {
	sh     *Shell
	ctx    context.Context
	script *script
	// typed holds the earlier lines of an unfinished statement. unread is the part of the
	// last line that Read has not returned.
	typed  strings.Builder
	unread string
}

func (p *prompt) runLoop() error {
	for {
		statement, err := p.script.reader.Next()
		switch {
		case p.ctx.Err() != nil:
			return p.ctx.Err()
		case errors.Is(err, terminal.ErrInterrupted):
			p.script.reader.DiscardBuffered()
			continue
		case errors.Is(err, errExit):
			return nil
		case err != nil:
			return err
		case statement.Err != nil:
			err = p.sh.reportFailure(p.script, statement.Statement, statement.Err)
		default:
			err = p.runStatement(statement.Statement)
		}
		if errors.Is(err, errExit) {
			return nil
		}
		if err != nil && !errors.Is(err, ErrFailed) {
			return err
		}
	}
}

// runStatement runs a statement that Ctrl-C can cancel.
func (p *prompt) runStatement(statement parser.Statement) error {
	sh := p.sh
	if entry, ok := formatHistoryEntry(statement.Text); ok {
		sh.editor.AddHistory(entry)
		if err := sh.history.Add(entry); err != nil {
			sh.printInfo("History will not be saved: %v", err)
		}
	}
	ctx, release := sh.editor.CancelOnInterrupt(p.ctx)
	err := sh.runStatement(ctx, p.script, statement)
	isCanceled := ctx.Err() != nil && p.ctx.Err() == nil
	release()
	// Writes are buffered, so one can still fail here.
	if flushErr := sh.conn.Flush(); flushErr != nil {
		return sh.reportFailure(p.script, statement, flushErr)
	}
	if !isCanceled {
		return err
	}
	p.script.reader.DiscardBuffered()
	if errors.Is(err, context.Canceled) {
		sh.printInfo("Cancelled.")
		return sh.flushOutput()
	}
	return err
}

// Read fails with [terminal.ErrInterrupted] for Ctrl-C, and with [errExit] for Ctrl-D.
// It never reports [io.EOF], which would run an unfinished statement.
func (p *prompt) Read(buffer []byte) (int, error) {
	if p.unread == "" {
		label := "ebb> "
		if keyspace := p.sh.conn.Keyspace(); keyspace != "" {
			label = "ebb:" + render.Escape(keyspace) + "> "
		}
		switch {
		case p.sh.isReadingCopyRows:
			label = "[copy] "
			p.typed.Reset()
		case p.script.reader.HasPartialStatement():
			label = strings.Repeat(" ", len(label)-len("... ")) + "... "
		default:
			p.typed.Reset()
		}
		line, err := p.sh.editor.ReadLine(label)
		if errors.Is(err, io.EOF) {
			err = errExit
		}
		if err != nil {
			return 0, err
		}
		p.unread = line + "\n"
		p.typed.WriteString(p.unread)
	}
	n := copy(buffer, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}
