package parser

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// Error is a syntax error, or a statement that exceeds one of the parser's limits.
type Error struct {
	// Offset counts bytes from the start of the statement. Line and Column count
	// lines and characters from there, and start at 1.
	Offset, Line, Column int
	Message              string
	// Limit is set if the statement is rejected for its size or depth, not its syntax.
	Limit bool

	// before and after are the nearest text on each side of Offset, on its line.
	before, after string
}

// The maximum number of characters that an excerpt shows on each side of the caret, and that a message quotes.
const (
	excerptBefore   = 48
	excerptAfter    = 28
	maxQuotedLength = 40
)

func newError(text string, offset int, message string) *Error {
	before := text[strings.LastIndexByte(text[:offset], '\n')+1 : offset]
	after, _, _ := strings.Cut(text[offset:], "\n")
	column := utf8.RuneCountInString(before) + 1
	if column > excerptBefore+1 {
		start := len(before)
		for range excerptBefore {
			_, size := utf8.DecodeLastRuneInString(before[:start])
			start -= size
		}
		before = "..." + before[start:]
	}
	return &Error{
		Offset:  offset,
		Line:    strings.Count(text[:offset], "\n") + 1,
		Column:  column,
		Message: message,
		before:  strings.Clone(sanitizeText(before)),
		after:   strings.Clone(truncateText(strings.TrimSuffix(after, "\r"), excerptAfter)),
	}
}

func newLimitError(text string, offset int, message string) *Error {
	err := newError(text, offset, message)
	err.Limit = true
	return err
}

func newTooLongError(textPrefix string) *Error {
	return newLimitError(textPrefix, 0, "the statement is longer than the limit of 16 MiB")
}

func (e *Error) Error() string { return fmt.Sprintf("line %d:%d: %s", e.Line, e.Column, e.Message) }

// Position returns the error's line and column in a file, given those of the statement's first character.
func (e *Error) Position(statementLine, statementColumn int) (line, column int) {
	if e.Line == 1 {
		return statementLine, statementColumn + e.Column - 1
	}
	return statementLine + e.Line - 1, e.Column
}

// Excerpt returns two lines, the second without a line break: the text around the
// error, and a caret under it. It is short, and safe to write to a terminal.
func (e *Error) Excerpt() string {
	return e.before + e.after + "\n" + strings.Repeat(" ", runewidth.StringWidth(e.before)) + "^"
}

// truncateText returns at most limit characters of text, sanitized, followed by "..." if there are more.
func truncateText(text string, limit int) string {
	for i := range text {
		limit--
		if limit < 0 {
			return sanitizeText(text[:i]) + "..."
		}
	}
	return sanitizeText(text)
}

// sanitizeText replaces the characters that would move a terminal's cursor or change its state.
func sanitizeText(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsGraphic(r):
			return utf8.RuneError
		}
		return r
	}, text)
}
