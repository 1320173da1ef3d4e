package csv

import (
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/textfile"
)

// Field is one value of a record.
type Field struct {
	// Text is the value, unquoted and unescaped.
	Text string
	// Offset is where the field starts in [Record.Raw].
	Offset   int
	IsQuoted bool
}

// Record is one row of a file.
type Record struct {
	// Raw is the row as written, without its line ending.
	Raw string
	// Line is the number of the row's first line.
	Line   int
	Fields []Field
	// PrecedingBlankRows is the number of blank rows since the previous record.
	PrecedingBlankRows int64
	// ParseError, if not empty, describes why the field at ParseErrorOffset is malformed.
	ParseError       string
	ParseErrorOffset int

	// unclosedQuote is set if the record ends inside quotes, or if a field is closed
	// by a quote that opens a later field.
	unclosedQuote bool
	// hasEscape is set if an escape character in the record escapes the next
	// character, and hasLiteralEscape if one is literal text.
	hasEscape, hasLiteralEscape bool
	// isMultiline is set if a field contains a line ending.
	isMultiline bool
}

// Position returns the line and column of an offset in r.Raw.
func (r *Record) Position(offset int) (line, column int) {
	before := r.Raw[:offset]
	return r.Line + textfile.CountLineEndings(before), textfile.FindColumn(before)
}

// IsPadded reports whether the record has a delimiter, and a space follows every one.
func (r *Record) IsPadded() bool {
	lacksPadding := func(f Field) bool { return !strings.HasPrefix(r.Raw[f.Offset:], " ") }
	return len(r.Fields) > 1 && !slices.ContainsFunc(r.Fields[1:], lacksPadding)
}

// isBlank reports whether the record is an empty line, or a spreadsheet's empty row.
func (r *Record) isBlank() bool {
	return !slices.ContainsFunc(r.Fields, func(f Field) bool { return f.IsQuoted || TrimSpace(f.Text) != "" })
}

// setParseError keeps only the record's first error.
func (r *Record) setParseError(offset int, message string) {
	if r.ParseError == "" {
		r.ParseError = message
		r.ParseErrorOffset = offset
	}
}

// TrimSpace is [strings.TrimSpace] with a fast path for text that needs no trimming.
func TrimSpace(text string) string {
	if text != "" && isVisibleASCII(text[0]) && isVisibleASCII(text[len(text)-1]) {
		return text
	}
	return strings.TrimSpace(text)
}

func isVisibleASCII(b byte) bool { return '!' <= b && b <= '~' }
