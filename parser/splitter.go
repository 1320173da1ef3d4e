package parser

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/ebbdb/ebb/internal/cqltext"
)

// Statement is the text of one statement and its position in the input.
type Statement struct {
	// Text runs from the first token up to, and not including, the semicolon.
	Text string
	// Line and Column locate the first token, and EndLine the end. They start at 1.
	Line, Column, EndLine int
	// Terminated is false if the input ended before the statement did.
	Terminated bool
}

// Splitter splits a stream of CQL into statements. It recognizes only the constructs that
// can contain a semicolon: strings, quoted names, comments and batches. Besides CQL's comments
// it accepts one that starts with #, between statements or at the start of a line.
//
// It buffers at most one statement, and reads only when its buffer holds no complete
// statement, so it works for a prompt or a pipe as well as a file.
type Splitter struct {
	// LineCommand, if set, reports whether a statement with this first word also
	// ends at the end of its line.
	LineCommand func(firstWord string) bool

	reader               io.Reader
	readErr              error // the error of the last Read, not yet reported
	buf                  []byte
	pos                  int // the next byte of buf to scan
	start                int // the statement's offset in buf, unless it is being skipped
	checkedByteOrderMark bool

	// line and column are the position of buf[countedOffset] in the input.
	countedOffset, line, column int

	scanState
}

const readSize = 64 << 10

// NewSplitter returns a splitter that reads UTF-8 text from r.
func NewSplitter(r io.Reader) *Splitter { return &Splitter{reader: r, line: 1, column: 1} }

// Complete reports whether text ends between statements, so that a prompt need
// not ask for more. lineCommand is as in [Splitter], and may be nil.
func Complete(text string, lineCommand func(firstWord string) bool) bool {
	s := NewSplitter(nil)
	s.buf = []byte(text + "\n")
	s.LineCommand = lineCommand
	for s.scan(true) {
		s.scanState = scanState{}
	}
	return !s.Pending()
}

// Pending reports whether a statement or a block comment has begun and not ended.
func (s *Splitter) Pending() bool {
	return s.phase != betweenStatements || s.lexState == cqltext.BlockComment
}

// Discard drops all the text that has been read and not returned.
func (s *Splitter) Discard() {
	s.pos = len(s.buf)
	s.scanState = scanState{}
}

// Next returns the next statement that is not empty, or [io.EOF] after the last.
//
// For a statement that is too long, or a comment that is never closed, it returns an
// [*Error] and a Statement that has only its position. Next may be called again
// after any error.
func (s *Splitter) Next() (Statement, error) {
	for {
		atEOF := errors.Is(s.readErr, io.EOF)
		ended := s.scan(atEOF)
		retaining := s.phase != betweenStatements && !s.tooLong
		switch {
		case retaining && s.pos-s.start > MaxStatementSize:
			s.tooLong = true
			return s.locateStatement(), newTooLongError(string(s.buf[s.start : s.start+readSize]))
		case retaining && (ended || atEOF):
			statement := s.locateStatement()
			statement.Text = string(s.buf[s.start:s.pos])
			statement.Terminated = ended
			s.scanState = scanState{}
			return statement, nil
		case ended:
			s.scanState = scanState{}
		case atEOF:
			statement := s.locateStatement()
			unclosed := s.lexState == cqltext.BlockComment && !s.tooLong
			s.scanState = scanState{}
			if unclosed {
				return statement, newError("/*", 0, unclosedCommentMessage)
			}
			return Statement{}, io.EOF
		default:
			if err := s.fillBuffer(); err != nil {
				return Statement{}, err
			}
		}
	}
}

// ReadLine returns the next line verbatim, without its line break, or [io.EOF].
// It is for data that follows a statement: if only the semicolon, white space and
// comments remain of that statement's line, they are skipped.
func (s *Splitter) ReadLine() (string, error) {
	s.advancePosition(s.pos)
	midLine := s.column > 1
	line, err := s.readRawLine()
	for midLine && err == nil {
		rest := strings.TrimLeft(line, "; \t")
		span, openerLength := cqltext.MatchOpener(rest)
		switch {
		case rest == "", span == cqltext.LineComment, rest[0] == '#':
			return s.readRawLine()
		case span == cqltext.BlockComment:
			line, err = s.skipBlockComment(rest[openerLength:])
		default:
			return line, nil
		}
	}
	return line, err
}

// skipBlockComment reads lines until the block comment that line starts inside is closed,
// and returns the rest of the comment's last line.
func (s *Splitter) skipBlockComment(line string) (_ string, err error) {
	for err == nil {
		end := cqltext.FindEnd(line, cqltext.BlockComment)
		if end >= 0 {
			return line[end:], nil
		}
		line, err = s.readRawLine()
	}
	if errors.Is(err, io.EOF) {
		err = errors.New(unclosedCommentMessage)
	}
	return "", err
}

func (s *Splitter) readRawLine() (string, error) {
	for searchedLength := 0; ; {
		rest := s.buf[s.pos:]
		end := bytes.IndexByte(rest[searchedLength:], '\n')
		atEOF := errors.Is(s.readErr, io.EOF)
		switch {
		case end >= 0:
			rest = rest[:searchedLength+end+1]
		case len(rest) > MaxStatementSize:
			return "", errors.New("the line is longer than the limit of 16 MiB")
		case atEOF && len(rest) == 0:
			return "", io.EOF
		case !atEOF:
			searchedLength = len(rest)
			if err := s.fillBuffer(); err != nil {
				return "", err
			}
			continue
		}
		s.pos += len(rest)
		return strings.TrimSuffix(strings.TrimSuffix(string(rest), "\n"), "\r"), nil
	}
}

// locateStatement returns a Statement with the position of the current one, and no text.
func (s *Splitter) locateStatement() Statement {
	return Statement{
		Line:    s.startLine,
		Column:  s.startColumn,
		EndLine: s.line + bytes.Count(s.buf[s.countedOffset:s.pos], []byte{'\n'}),
	}
}

// advancePosition updates line and column to the position of buf[end].
func (s *Splitter) advancePosition(end int) {
	text := s.buf[s.countedOffset:end]
	s.countedOffset = end
	lineCount := bytes.Count(text, []byte{'\n'})
	if lineCount > 0 {
		s.line += lineCount
		s.column = 1
		text = text[bytes.LastIndexByte(text, '\n')+1:]
	}
	// A read may end inside a character, so count the bytes that start one.
	column := s.column
	for _, c := range text {
		if utf8.RuneStart(c) {
			column++
		}
	}
	s.column = column
}

// fillBuffer discards the text that is no longer needed, and calls Read once.
func (s *Splitter) fillBuffer() error {
	if err := s.readErr; err != nil {
		s.readErr = nil
		return err
	}
	s.advancePosition(s.pos)
	discardCount := s.pos
	if s.phase != betweenStatements && !s.tooLong {
		discardCount = s.start
	}
	if discardCount > 0 {
		s.buf = s.buf[:copy(s.buf, s.buf[discardCount:])]
		s.pos -= discardCount
		s.countedOffset -= discardCount
		s.start = 0
	}
	if len(s.buf) == cap(s.buf) {
		s.buf = append(make([]byte, 0, max(readSize, 2*len(s.buf))), s.buf...)
	}
	n, err := s.reader.Read(s.buf[len(s.buf):min(cap(s.buf), len(s.buf)+readSize)])
	s.buf = s.buf[:len(s.buf)+n]
	s.readErr = err
	return nil
}
