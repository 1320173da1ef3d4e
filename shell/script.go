package shell

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/cqlscript"
	"github.com/ebbdb/ebb/internal/textfile"
	"github.com/ebbdb/ebb/parser"
)

// script is one source of statements.
type script struct {
	// name prefixes the script's error messages. It is empty for the prompt.
	name   string
	reader *cqlscript.Reader
	// decoder is the input of reader. It is nil for the prompt and the command line.
	decoder *textfile.Reader
	// file identifies a regular file. It is nil for any other source.
	file fs.FileInfo
	// isCommandLine marks the statements of an [Input.Text].
	isCommandLine bool
	// endLine is the last line of the current statement.
	endLine int
}

// newScript returns a script that reads statements and the shell's commands from UTF-8 text.
func newScript(name string, text io.Reader, options cqlscript.Options) *script {
	options.FindCommand = findCommandSyntax
	return &script{name: name, reader: cqlscript.NewReader(text, options)}
}

// Input is one script of [Shell.RunInputs].
type Input struct {
	// Name identifies the script in errors.
	Name string
	// Reader holds the statements. Unless it is a regular file, a last write with no
	// semicolon is rejected.
	Reader io.Reader
	// Text is used if Reader is nil. It is statements from the command line, which
	// are complete and in UTF-8.
	Text string
}

// RunInputs runs scripts in order, in one session. A failed statement also skips
// the later scripts, unless [Options.Continue] is set.
//
// It returns [ErrFailed] if a statement failed. Any other error, such as ctx's
// or that of a closed output, is for the caller to report.
func (sh *Shell) RunInputs(ctx context.Context, inputs ...Input) error {
	sh.stdinIsScript = slices.ContainsFunc(inputs, func(input Input) bool { return input.Reader == sh.options.Stdin })
	for _, input := range inputs {
		if err := sh.runStatements(ctx, sh.newInputScript(ctx, input)); sh.stopsScript(err) {
			return sh.finishSession(err)
		}
	}
	return sh.finishSession(nil)
}

// RunScript is [Shell.RunInputs] for one [Input.Reader].
func (sh *Shell) RunScript(ctx context.Context, name string, r io.Reader) error {
	return sh.RunInputs(ctx, Input{Name: name, Reader: r})
}

// RunText is [Shell.RunInputs] for one [Input.Text].
func (sh *Shell) RunText(ctx context.Context, name, cql string) error {
	return sh.RunInputs(ctx, Input{Name: name, Text: cql})
}

func (sh *Shell) newInputScript(ctx context.Context, input Input) *script {
	if input.Reader != nil {
		return sh.newEncodedScript(ctx, input.Name, input.Reader)
	}
	s := newScript(input.Name, strings.NewReader(input.Text), cqlscript.Options{})
	s.isCommandLine = true
	return s
}

// stopsScript reports whether no statement may run after err.
func (sh *Shell) stopsScript(err error) bool {
	return err != nil && (!sh.options.Continue || !errors.Is(err, ErrFailed))
}

// newEncodedScript returns a script that decodes r, which is a file or a stream.
func (sh *Shell) newEncodedScript(ctx context.Context, name string, r io.Reader) *script {
	file := cqlscript.StatRegularFile(r)
	isStream := file == nil
	if isStream {
		r = &cancelableReader{ctx: ctx, source: r}
	}
	decoder := textfile.NewReader(sh.conn.Input(r), sh.options.Encoding, "--encoding")
	text := textfile.NewCRConverter(decoder, hasUnquotedCR)
	s := newScript(name, text, cqlscript.Options{IsStream: isStream, RequireDumpEnd: true})
	s.decoder = decoder
	s.file = file
	return s
}

// runStatements runs s to its end or, unless [Options.Continue] is set, to its first failure.
func (sh *Shell) runStatements(ctx context.Context, s *script) error {
	sh.scripts = append(sh.scripts, s)
	defer func() { sh.scripts = sh.scripts[:len(sh.scripts)-1] }()
	for statement, readErr := range s.reader.All() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if readErr != nil {
			return sh.reportFailure(s, parser.Statement{}, readErr)
		}
		var err error
		if statement.Err != nil {
			err = sh.reportFailure(s, statement.Statement, statement.Err)
		} else {
			err = sh.runStatement(ctx, s, statement.Statement)
		}
		if sh.stopsScript(err) {
			return err
		}
	}
	return nil
}

// runStatement runs statement and prints its result or its error. A returned error
// other than [ErrFailed] ends the script, even if [Options.Continue] is set.
func (sh *Shell) runStatement(ctx context.Context, s *script, statement parser.Statement) error {
	if s.decoder != nil && s.decoder.SavedWithCRLF(statement.EndLine) {
		statement.Text = textfile.ReplaceCRLF(statement.Text)
	}
	s.endLine = statement.EndLine
	err := sh.dispatchStatement(ctx, statement)
	if flushErr := sh.flushOutput(); flushErr != nil {
		return flushErr
	}
	if captureErr := sh.flushCapture(); captureErr != nil {
		err = captureErr
	}
	switch {
	case err == nil, errors.Is(err, errExit), errors.Is(err, ErrFailed), hasErrorType[conn.CreateError](err):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return sh.reportFailure(s, statement, err)
	}
}
