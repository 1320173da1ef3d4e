package csv

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/textfile"
)

const (
	// MaxRecordSize bounds the memory that an unclosed quote can consume.
	MaxRecordSize = 64 << 20
	// ChunkSize is the minimum size of the buffer for one read.
	ChunkSize = 128 << 10
	// An incomplete record that is longer than maxShortRecordSize is scanned again
	// only when the buffered text has doubled, which keeps the total time linear.
	maxShortRecordSize = 4 << 10
)

// Reader splits text into records. It accepts both cqlsh's escapes and RFC 4180's
// doubled quotes. Fields are substrings of the text that was read, so it allocates
// for each chunk and not for each record.
type Reader struct {
	dialect Dialect
	special byteSet // the bytes that end a sequence of plain text
	// skipsPadding makes the spaces after a delimiter part of the delimiter.
	skipsPadding bool
	resynchronizer

	source io.Reader
	// readsFullChunks makes each fillBuffer wait for ChunkSize bytes.
	readsFullChunks bool
	buffer          []byte
	err             error // the error that ended the source

	text string // read and not yet consumed
	line int    // the line at which text starts
	// previousText is the value of text before the last record was consumed.
	previousText string
	// blankRowCount is the number of blank rows since the last record.
	blankRowCount int64

	record    Record
	unescaped strings.Builder // holds the text of fields that have quotes or escapes
	// endedWithCRLF is set if the last line ending that terminated a record was CRLF.
	endedWithCRLF bool
	// An escape character before an ordinary character, as in C:\temp, is literal text.
	// A file that has both a literal one and a real escape is ambiguous. These are the
	// first lines that had each, or 0.
	literalEscapeLine, escapeLine int
}

// NewReader returns a reader of source, which is UTF-8 and starts at line firstLine.
// readFullChunks makes it buffer [ChunkSize] bytes at a time, so set it only if reads
// of source do not wait for a producer.
func NewReader(source io.Reader, dialect Dialect, firstLine int, readFullChunks bool) *Reader {
	return &Reader{dialect: dialect, special: dialect.findSpecialBytes(), source: source, line: firstLine, readsFullChunks: readFullChunks}
}

// SetFieldCount sets the number of fields in a valid row, which improves the recovery
// from an unbalanced quote.
func (r *Reader) SetFieldCount(fieldCount int) { r.fieldCount = fieldCount }

// SetSkipPadding sets whether the spaces after a delimiter are skipped in later records.
func (r *Reader) SetSkipPadding(skip bool) { r.skipsPadding = skip }

// EndedWithCRLF reports whether the last line ending that terminated a record was CRLF.
func (r *Reader) EndedWithCRLF() bool { return r.endedWithCRLF }

// HasLiteralEscape reports whether an escape character has been read as literal text.
func (r *Reader) HasLiteralEscape() bool { return r.literalEscapeLine != 0 }

// DescribeMixedEscapes returns a notice if the escape character has been both an
// escape and literal text, and otherwise "".
func (r *Reader) DescribeMixedEscapes() string {
	if r.literalEscapeLine == 0 || r.escapeLine == 0 {
		return ""
	}
	return fmt.Sprintf("%c was read as an escape in line %d and as text in line %d%s",
		r.dialect.Escape, r.escapeLine, r.literalEscapeLine, r.suggestNoEscape())
}

// Next returns the next record that is not blank, which is valid until the next call.
// It returns nil at the end of the source. If mayRead is false, it also returns nil
// when no complete record is buffered.
func (r *Reader) Next(mayRead bool) (*Record, error) {
	for {
		switch {
		case r.text != "" && r.scanRecord():
			if r.record.ParseError != "" || !r.record.isBlank() {
				r.record.PrecedingBlankRows = r.blankRowCount
				r.blankRowCount = 0
				return &r.record, nil
			}
			r.blankRowCount++
		case !mayRead, errors.Is(r.err, io.EOF):
			return nil, nil
		case r.err != nil:
			return nil, r.err
		case len(r.text) > MaxRecordSize:
			return nil, fmt.Errorf("the row at line %d is longer than the limit of %d MiB; it may have a quote that is never closed", r.line, MaxRecordSize>>20)
		default:
			r.fillBuffer()
		}
	}
}

// Unread makes [Reader.Next] scan the record that it has just returned again.
func (r *Reader) Unread() {
	r.text = r.previousText
	r.line = r.record.Line
	r.blankRowCount = r.record.PrecedingBlankRows
}

// fillBuffer appends more of the source to r.text.
func (r *Reader) fillBuffer() {
	bufferedSize := len(r.text)
	minReadSize := 1
	if r.readsFullChunks {
		minReadSize = ChunkSize
	}
	if bufferedSize > maxShortRecordSize {
		minReadSize = max(minReadSize, min(bufferedSize, MaxRecordSize+1-bufferedSize))
	}
	r.buffer = append(r.buffer[:0], r.text...)
	r.buffer = slices.Grow(r.buffer, max(minReadSize, ChunkSize))
	for len(r.buffer) < bufferedSize+minReadSize && r.err == nil {
		var n int
		n, r.err = r.source.Read(r.buffer[len(r.buffer):cap(r.buffer)])
		r.buffer = r.buffer[:len(r.buffer)+n]
	}
	r.text = string(r.buffer)
}

// scanRecord consumes a record from the start of r.text into r.record. It returns
// false, and consumes nothing, if the record is incomplete.
func (r *Reader) scanRecord() bool {
	text, rec := r.text, &r.record
	if r.line < r.singleLineEnd {
		r.scanFirstLine()
	} else {
		r.scanFields()
		canDecide := r.endsRecord(text[len(rec.Raw):]) || len(text) > MaxRecordSize
		if rec.isMultiline && canDecide && r.joinsRows(rec, r.dialect.Delimiter) {
			r.recordTruncation(rec)
			r.scanFirstLine()
		}
	}
	rest := text[len(rec.Raw):]
	if !r.endsRecord(rest) {
		return false
	}
	if rest != "" {
		rest, r.endedWithCRLF = textfile.CutLineEnding(rest)
	}
	r.previousText = text
	r.text = rest
	if rec.hasLiteralEscape && r.literalEscapeLine == 0 {
		r.literalEscapeLine = r.line
	}
	if rec.hasEscape && r.escapeLine == 0 {
		r.escapeLine = r.line
	}
	r.line++
	if rec.isMultiline {
		r.finishMultiline()
	}
	return true
}

// endsRecord reports whether rest, the text after a record's last field, starts with
// a complete line ending or is the end of the source.
func (r *Reader) endsRecord(rest string) bool {
	return rest != "" && rest != "\r" || errors.Is(r.err, io.EOF)
}

// finishMultiline counts the lines inside r.record. If all its lines end in CRLF, that
// is the file's line ending and not data, so each CRLF in a field becomes LF.
func (r *Reader) finishMultiline() {
	rec := &r.record
	r.line += textfile.CountLineEndings(rec.Raw)
	if r.endedWithCRLF && !textfile.HasBareLF(rec.Raw) {
		for i := range rec.Fields {
			rec.Fields[i].Text = textfile.ReplaceCRLF(rec.Fields[i].Text)
		}
	}
}
