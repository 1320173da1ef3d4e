package csv

import (
	"fmt"
	"strings"
)

// scanFields parses the start of r.text into r.record, without consuming it.
func (r *Reader) scanFields() {
	text, rec := r.text, &r.record
	*rec = Record{Line: r.line, Fields: rec.Fields[:0]}
	offset := 0
	for {
		start := offset
		offset = r.skipPlain(offset)
		if r.endsField(offset) {
			rec.Fields = append(rec.Fields, Field{Text: text[start:offset], Offset: start})
		} else {
			offset = r.scanEscapedField(start)
		}
		if offset == len(text) || text[offset] != r.dialect.Delimiter[0] {
			break
		}
		offset += len(r.dialect.Delimiter)
		for r.skipsPadding && offset < len(text) && text[offset] == ' ' {
			offset++
		}
	}
	rec.Raw = text[:offset]
}

// scanFirstLine is scanFields for a record that must end with its first line.
func (r *Reader) scanFirstLine() {
	text := r.text
	if end := strings.IndexAny(text, "\r\n"); end >= 0 {
		r.text = text[:end]
	}
	r.scanFields()
	r.text = text
}

// skipPlain returns the offset of the first special byte at or after offset, or len(r.text).
func (r *Reader) skipPlain(offset int) int {
	text := r.text
	for offset < len(text) && !r.special[text[offset]] {
		offset++
	}
	return offset
}

// endsField reports whether offset is at a delimiter, a line ending or the end of r.text.
func (r *Reader) endsField(offset int) bool {
	if offset == len(r.text) {
		return true
	}
	b, delimiter := r.text[offset], r.dialect.Delimiter
	return b == delimiter[0] && (len(delimiter) == 1 || strings.HasPrefix(r.text[offset:], delimiter)) || b == '\n' || b == '\r'
}

// scanEscapedField adds the field at start, which has quotes or escapes, to r.record.
// It returns the offset of the field's end.
func (r *Reader) scanEscapedField(start int) int {
	text, rec, out := r.text, &r.record, &r.unescaped
	if out.Len() > ChunkSize { // earlier fields keep the old buffer
		out.Reset()
	}
	outStart := out.Len()
	quote := r.dialect.Quote
	isQuoted := text[start] == quote
	inQuotes := isQuoted
	var hasEscape, hasLiteralEscape bool
	offset := start
	if isQuoted {
		offset++
	}
	for {
		plainEnd := r.skipPlain(offset)
		out.WriteString(text[offset:plainEnd])
		offset = plainEnd
		if offset == len(text) || !inQuotes && r.endsField(offset) {
			break
		}
		// Each case leaves the byte to output in b, and offset after what it consumed.
		b := text[offset]
		offset++
		hasNext := offset < len(text)
		isEscape := b == r.dialect.Escape && r.dialect.HasEscape()
		switch {
		case b == quote && inQuotes && hasNext && text[offset] == quote:
			offset++
		case b == quote && inQuotes:
			inQuotes = false
			offset = r.skipAfterQuote(start, offset)
			continue
		case isEscape && inQuotes && r.endsWithThreeQuotes(offset):
			// Read as an escaped and a doubled quote, \""" would leave the field open. It is
			// two quotes to cqlsh, and \" in RFC 4180, which applies if nothing else is escaped.
			if hasEscape {
				out.WriteByte(quote)
			} else {
				out.WriteByte(b)
				hasLiteralEscape = true
			}
			b = quote
			offset += 3
			inQuotes = false
		case isEscape && hasNext && r.isEscapable(text[offset]):
			hasEscape = true
			b = text[offset]
			offset++
			if b == '\r' && !inQuotes && strings.HasPrefix(text[offset:], "\n") {
				b = '\n'
				offset++
			}
		case isEscape && hasNext:
			hasLiteralEscape = true
		}
		if b == '\n' || b == '\r' {
			rec.isMultiline = true
		}
		out.WriteByte(b)
	}
	value := out.String()[outStart:]
	if inQuotes {
		message := "its opening quote is never closed"
		if hasEscape {
			message += r.suggestNoEscape()
		}
		rec.unclosedQuote = true
		rec.setParseError(start, message)
	} else if (hasLiteralEscape || hasEscape) && !r.dialect.IsNull(value) {
		rec.hasLiteralEscape = rec.hasLiteralEscape || hasLiteralEscape
		rec.hasEscape = rec.hasEscape || hasEscape
	}
	rec.Fields = append(rec.Fields, Field{Text: value, Offset: start, IsQuoted: isQuoted})
	return offset
}

// skipAfterQuote skips the spaces at offset, which follows the closing quote of the field
// at start, and returns the new offset. Any other text before the field's end is a parse error.
func (r *Reader) skipAfterQuote(start, offset int) int {
	beforeQuote := r.text[:offset-1]
	for !r.endsField(offset) && r.text[offset] == ' ' {
		offset++
	}
	if r.endsField(offset) {
		return offset
	}
	if strings.HasSuffix(beforeQuote, r.dialect.Delimiter) || strings.HasSuffix(beforeQuote, "\n") || strings.HasSuffix(beforeQuote, "\r") {
		r.record.unclosedQuote = true // the quote opens a later field
	}
	message := "text follows its closing quote; check the DELIMITER, and that quotes inside it are doubled or escaped"
	if strings.IndexByte(r.text[start:offset], r.dialect.Escape) >= 0 {
		message += r.suggestNoEscape()
	}
	r.record.setParseError(start, message)
	return offset
}

// isEscapable reports whether an escape character before b is an escape, and not literal text.
func (r *Reader) isEscapable(b byte) bool { return r.special[b] || isFormulaPrefix(b) }

// endsWithThreeQuotes reports whether the field ends with three quotes that start at offset.
func (r *Reader) endsWithThreeQuotes(offset int) bool {
	rest, quote := r.text[offset:], r.dialect.Quote
	return len(rest) >= 3 && rest[0] == quote && rest[1] == quote && rest[2] == quote && r.endsField(offset+3)
}

// suggestNoEscape returns a suffix for a message, or "" if the dialect has no escape character.
func (r *Reader) suggestNoEscape() string {
	if !r.dialect.HasEscape() {
		return ""
	}
	return fmt.Sprintf("; if %c is plain text in this file, add ESCAPE = ''", r.dialect.Escape)
}
