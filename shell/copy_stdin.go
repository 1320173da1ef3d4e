package shell

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/ebbdb/ebb/internal/csv"
	"github.com/ebbdb/ebb/shell/internal/csvcopy"
	"github.com/ebbdb/ebb/shell/internal/lexer"
	"github.com/ebbdb/ebb/shell/internal/terminal"
)

// stdinRowReader reads the rows of COPY FROM STDIN, up to a terminator line: \. or a period.
//
// As in cqlsh the rows follow the statement, in its script or at the prompt. If
// nothing follows it, or it came from the command line, they are read from the
// process's standard input.
type stdinRowReader struct {
	sh  *Shell
	ctx context.Context
	// script has the rows, from firstLine on. It is nil for standard input.
	script    *script
	firstLine int
	// unread is the text that has been read and not yet returned.
	unread []byte
	// midLine is set inside a line that is longer than the buffer of Shell.stdin.
	midLine bool
	// isOpened is set once the import has opened this source.
	isOpened bool
	err      error
}

func (sh *Shell) newStdinRowReader(ctx context.Context) *stdinRowReader {
	s := sh.scripts[len(sh.scripts)-1]
	in := &stdinRowReader{sh: sh, ctx: ctx, script: s, firstLine: s.endLine + 1}
	if s.isCommandLine && sh.options.Stdin != nil {
		in.useStdin()
	}
	return in
}

// useStdin switches to standard input, and skips the rows that an earlier COPY left unread.
func (in *stdinRowReader) useStdin() {
	sh := in.sh
	if sh.stdin == nil {
		sh.stdin = bufio.NewReaderSize(sh.conn.Input(&cancelableReader{ctx: in.ctx, source: sh.options.Stdin}), 64<<10)
	} else {
		_, _ = io.Copy(io.Discard, sh.lastStdinRows) // a read error recurs in this COPY's own read
	}
	in.script = nil
	in.firstLine = 1
	in.err = nil
	sh.lastStdinRows = in
}

func (in *stdinRowReader) isAtPrompt() bool { return in.script != nil && in.script.name == "" }

func (in *stdinRowReader) newSource() csvcopy.Source {
	sh := in.sh
	if in.script != nil && in.script.file != nil {
		if in.skipTrailingComments() && sh.options.Stdin != nil && !IsTerminal(sh.options.Stdin) && !sh.stdinIsScript {
			in.useStdin()
		}
	}
	source := csvcopy.Source{Name: "<stdin>", FirstLine: 1, IsDecoded: in.script != nil, Open: in.open}
	if in.script != nil && !in.isAtPrompt() {
		source.Name, source.FirstLine = in.script.name, in.firstLine
	}
	return source
}

// maxTrailingCommentSize bounds the comments that may follow a script's last COPY.
const maxTrailingCommentSize = 16 << 10

// skipTrailingComments reports whether only comments remain in the script, and if so
// consumes them. Otherwise the lines that it read become the first rows.
func (in *stdinRowReader) skipTrailingComments() bool {
	var lookahead []byte
	for in.err == nil && len(lookahead) < maxTrailingCommentSize && len(lexer.Split(string(lookahead))) == 0 {
		in.readLine()
		lookahead = append(lookahead, in.unread...)
	}
	if errors.Is(in.err, errEndOfScript) {
		return true
	}
	in.unread = lookahead
	return false
}

func (in *stdinRowReader) open() (io.ReadCloser, error) {
	in.isOpened = true
	if in.isAtPrompt() {
		in.sh.printInfo(`Type or paste the rows, and end them with \. on a line by itself.`)
		in.sh.isReadingCopyRows = true
	}
	return io.NopCloser(in), in.sh.flushOutput()
}

// discardRemainingRows skips the rows that were not imported, which must never run as statements.
func (in *stdinRowReader) discardRemainingRows() {
	if in.script != nil && (in.isOpened || !in.isAtPrompt()) {
		_, _ = io.Copy(io.Discard, in) // the script's next read returns the same error
	}
	in.sh.isReadingCopyRows = false
}

// errEndOfScript ends rows that have no terminator line.
var errEndOfScript = errors.New("end of script")

func (in *stdinRowReader) Read(p []byte) (n int, err error) {
	// After the first line, it continues only with lines that are already buffered.
	for n < len(p) && (n == 0 || len(in.unread) > 0 || in.hasBufferedLine()) {
		if len(in.unread) == 0 {
			in.readLine()
			if len(in.unread) == 0 {
				break
			}
		}
		copied := copy(p[n:], in.unread)
		n += copied
		in.unread = in.unread[copied:]
	}
	switch {
	case n > 0:
		return n, nil
	case errors.Is(in.err, errEndOfScript), errors.Is(in.err, errExit):
		return 0, io.EOF
	case errors.Is(in.err, terminal.ErrInterrupted):
		return 0, context.Canceled
	default:
		return 0, in.err
	}
}

func (in *stdinRowReader) hasBufferedLine() bool {
	if in.script != nil {
		return false
	}
	buffered, _ := in.sh.stdin.Peek(in.sh.stdin.Buffered())
	return bytes.IndexByte(buffered, '\n') >= 0
}

// maxTerminatorLineLength bounds a terminator line, with its trailing spaces and line ending.
const maxTerminatorLineLength = 7

// readLine reads the next line into in.unread. At the end of the rows it sets in.err.
func (in *stdinRowReader) readLine() {
	in.unread = nil
	in.err = cmp.Or(in.err, in.ctx.Err())
	if in.err != nil {
		return
	}
	isLineStart := !in.midLine
	if in.script == nil {
		in.unread, in.err = in.readStdinLine()
	} else {
		in.unread, in.err = in.readScriptLine()
	}
	if isLineStart && len(in.unread) <= maxTerminatorLineLength && in.isTerminator(string(in.unread)) {
		in.unread = nil
		in.err = io.EOF
	}
}

// readStdinLine returns the next line, or the part of it that fits the buffer.
func (in *stdinRowReader) readStdinLine() ([]byte, error) {
	line, err := in.sh.stdin.ReadSlice('\n')
	in.midLine = errors.Is(err, bufio.ErrBufferFull)
	if in.midLine {
		return line, nil
	}
	return line, err
}

func (in *stdinRowReader) readScriptLine() ([]byte, error) {
	line, err := in.script.reader.ReadLine()
	if errors.Is(err, io.EOF) {
		return nil, errEndOfScript
	}
	if err != nil {
		return nil, err
	}
	return []byte(line + "\n"), nil
}

func (in *stdinRowReader) isTerminator(line string) bool {
	switch strings.TrimRight(line, " \r\n") {
	case csv.EndOfData:
		return true
	case csv.EndOfInlineData:
		return in.script != nil || IsTerminal(in.sh.options.Stdin)
	default:
		return false
	}
}
