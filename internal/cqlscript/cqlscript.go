// Package cqlscript reads the statements of a CQL script, for the shell and for
// engine.DB.RunScript. It owns the rules that stop a truncated script from doing harm:
//
//   - A dump that lacks its end marker is an error.
//   - If the input is a stream, a last statement with no semicolon runs only if it
//     cannot write. A truncated write could have lost a restriction or its TTL.
package cqlscript

import (
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/dumpfile"
	"github.com/ebbdb/ebb/parser"
)

// Options configures a [Reader].
type Options struct {
	// IsStream marks input that may be truncated, such as a pipe.
	IsStream bool
	// RequireDumpEnd makes the end of the input an error if the input starts as a dump
	// and has no end marker.
	RequireDumpEnd bool
	// FindCommand, if not nil, looks up the client-side command that a statement's first
	// word names. ok is false for CQL.
	FindCommand func(firstWord string) (command Command, ok bool)
}

// Command describes a client-side command, such as the shell's COPY.
type Command struct {
	Name string
	// EndsAtNewline makes the end of the line terminate the command, as a semicolon does.
	EndsAtNewline bool
	// MayWrite reports whether the command with this text may write. Nil means that it never does.
	MayWrite func(text string) bool
}

// Statement is one statement of a script.
type Statement struct {
	parser.Statement
	// Err, if not nil, is why the statement must not run: a [*parser.Error] from the
	// splitter, or a [*cqlerr.Error] for an unterminated write. Reading can continue.
	Err error
}

// Reader reads statements from UTF-8 text.
type Reader struct {
	splitter *parser.Splitter
	options  Options
}

// NewReader returns a reader of the statements in source.
func NewReader(source io.Reader, options Options) *Reader {
	if options.RequireDumpEnd {
		source = dumpfile.RequireEnd(source)
	}
	r := &Reader{splitter: parser.NewSplitter(source), options: options}
	if options.FindCommand != nil {
		r.splitter.LineCommand = func(firstWord string) bool {
			command, ok := options.FindCommand(firstWord)
			return ok && command.EndsAtNewline
		}
	}
	return r
}

// Next returns the next statement, or [io.EOF] after the last. Any other error is a
// read error. Next may be called again after an error.
func (r *Reader) Next() (Statement, error) {
	statement, err := r.splitter.Next()
	if err != nil {
		if _, isSyntaxError := errors.AsType[*parser.Error](err); isSyntaxError {
			return Statement{Statement: statement, Err: err}, nil
		}
		return Statement{}, err
	}
	if r.options.IsStream && !statement.Terminated {
		return Statement{Statement: statement, Err: r.checkUnterminated(statement.Text)}, nil
	}
	return Statement{Statement: statement}, nil
}

// All yields the remaining statements. It ends at the end of the input, or after it
// yields a read error.
func (r *Reader) All() iter.Seq2[Statement, error] {
	return func(yield func(Statement, error) bool) {
		for {
			statement, err := r.Next()
			if errors.Is(err, io.EOF) {
				return
			}
			if !yield(statement, err) || err != nil {
				return
			}
		}
	}
}

// ReadLine returns the next line of the data that follows a statement, as
// [parser.Splitter.ReadLine] does.
func (r *Reader) ReadLine() (string, error) { return r.splitter.ReadLine() }

// HasPartialStatement reports whether a statement or a block comment has started and not ended.
func (r *Reader) HasPartialStatement() bool { return r.splitter.Pending() }

// DiscardBuffered discards the text that has been read and not returned.
func (r *Reader) DiscardBuffered() { r.splitter.Discard() }

// checkUnterminated returns an error if text, a statement with no semicolon, may write.
func (r *Reader) checkUnterminated(text string) error {
	firstWord := parser.FirstWord(text)
	if r.options.FindCommand != nil {
		if command, ok := r.options.FindCommand(firstWord); ok {
			if command.MayWrite != nil && command.MayWrite(text) {
				return newUnterminatedError(command.Name)
			}
			return nil
		}
	}
	switch strings.ToUpper(firstWord) {
	case "SELECT", "DESCRIBE", "DESC":
		return nil
	default:
		return newUnterminatedError("statement")
	}
}

// newUnterminatedError returns the error for subject, which is "statement" or a command's name.
func newUnterminatedError(subject string) error {
	return cqlerr.Syntaxf("the input ended without a ';', so this %s may have been truncated and was not run", subject)
}
