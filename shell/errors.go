package shell

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/ebbdb/ebb/internal/render"
	"github.com/ebbdb/ebb/internal/textfile"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/shell/internal/lexer"
)

// statementError is an error with its position in a script.
type statementError struct {
	script       string // empty at the prompt
	line, column int
	// endLine is where the failed statement ends.
	endLine int
	message string
	// excerpt is the offending line and a caret below it, or empty.
	excerpt string
	cause   error
}

// reportFailure reports that a statement failed, and returns [ErrFailed].
func (sh *Shell) reportFailure(s *script, statement parser.Statement, err error) error {
	if flushErr := sh.conn.Flush(); flushErr != nil && !errors.Is(err, flushErr) {
		return flushErr
	}
	e := &statementError{
		script:  s.name,
		line:    cmp.Or(statement.Line, s.endLine+1),
		column:  max(statement.Column, 1),
		endLine: statement.EndLine,
		message: err.Error(),
		cause:   err,
	}
	if decodeErr, ok := errors.AsType[*textfile.DecodeError](err); ok && statement.Text == "" {
		e.line, e.column = decodeErr.Line, decodeErr.Column
	}
	if syntaxErr, ok := errors.AsType[*parser.Error](err); ok {
		e.line, e.column = syntaxErr.Position(e.line, e.column)
		e.message = syntaxErr.Message + suggestSyntaxFix(statement.Text, syntaxErr)
		e.excerpt = syntaxErr.Excerpt()
	}
	sh.hasFailed = true
	sh.reportError(e)
	return ErrFailed
}

// suggestSyntaxFix returns a suffix for the message of err, or "". It covers what the
// parser cannot detect: a wrong encoding, and a misspelled shell command.
func suggestSyntaxFix(text string, err *parser.Error) string {
	switch {
	case textfile.StartsLikeUTF16(text):
		return "; if the script is UTF-16 with no byte-order mark, give --encoding utf-16le or utf-16be"
	case err.Offset == 0 && !strings.Contains(err.Message, "did you mean"):
		return lexer.FormatSuggestion(parser.FirstWord(text), listCommandNames())
	default:
		return ""
	}
}

func (sh *Shell) printError(e *statementError) {
	location := "error"
	if e.script != "" {
		location = fmt.Sprintf("%s:%d:%d", e.script, e.line, e.column)
	}
	var color render.Color
	if IsTerminal(sh.options.Stderr) && !sh.options.NoColor {
		color = render.Red
	}
	text := append(color.Append(nil, []byte(render.Escape(location+": "+e.message))), '\n')
	for line := range strings.Lines(e.excerpt) {
		text = fmt.Appendf(text, "  %s\n", strings.TrimSuffix(line, "\n"))
	}
	_, _ = sh.options.Stderr.Write(text) // a failure of standard error cannot be reported
}

// hasErrorType reports whether err wraps an error of type E.
func hasErrorType[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
