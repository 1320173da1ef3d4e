// Package cqltext finds the strings, quoted names and comments of CQL text, here called
// spans, without running the lexer. Inside a span, punctuation and keywords have no meaning.
//
// It serves the statement splitter, literal extraction, the shell's tokenizer and the
// server's token estimate. Its rules must match those of grammar/CqlLexer.g4.
package cqltext

import (
	"bytes"
	"strings"
)

// SpanKind is the kind of a string, quoted name or comment.
type SpanKind uint8

// The kinds of span.
const (
	NoSpan       SpanKind = iota
	String                // 'text', in which a quote is escaped by doubling it
	QuotedName            // "name", escaped in the same way
	DollarString          // $$text$$, which has no escapes
	LineComment           // -- or //, up to a CR or LF
	BlockComment          // /* text */, which does not nest
)

var closers = [...]string{String: "'", QuotedName: `"`, DollarString: "$$", BlockComment: "*/"}

// Closer returns the delimiter that ends the span. It is empty for a [LineComment],
// which does not include its line break.
func (k SpanKind) Closer() string { return closers[k] }

// IsComment reports whether k is a [LineComment] or a [BlockComment].
func (k SpanKind) IsComment() bool { return k == LineComment || k == BlockComment }

// MatchOpener returns the kind of span that starts at text[0] and the length of its
// opening delimiter, or [NoSpan] and 0.
func MatchOpener[T string | []byte](text T) (kind SpanKind, length int) {
	if len(text) == 0 {
		return NoSpan, 0
	}
	switch text[0] {
	case '\'':
		return String, 1
	case '"':
		return QuotedName, 1
	}
	if len(text) > 1 {
		switch string(text[:2]) {
		case "$$":
			return DollarString, 2
		case "--", "//":
			return LineComment, 2
		case "/*":
			return BlockComment, 2
		}
	}
	return NoSpan, 0
}

// IsOpenerPrefix reports whether c is the first byte of a two-byte opening delimiter.
// At the end of a buffer, such a byte cannot be classified without more input.
func IsOpenerPrefix(c byte) bool { return c == '-' || c == '/' || c == '$' }

// FindEnd returns the offset just past the first closing delimiter in body, which
// starts inside a span of the given kind, or -1 if there is none.
//
// It treats an escaped quote as the end of one span and the start of the next. That
// is enough to tell what is outside any span; [ScanQuoted] finds the end of the token.
func FindEnd[T string | []byte](body T, kind SpanKind) int {
	if kind == LineComment {
		for i := range len(body) {
			if body[i] == '\r' || body[i] == '\n' {
				return i
			}
		}
		return -1
	}
	closer := kind.Closer()
	var index int
	switch body := any(body).(type) {
	case string:
		index = strings.Index(body, closer)
	case []byte:
		index = bytes.Index(body, []byte(closer))
	}
	if index < 0 {
		return -1
	}
	return index + len(closer)
}

// ScanQuoted returns the offset just past the [String] or [QuotedName] that opens at
// text[start], or -1 if it is not closed. hasEscapes reports whether it has a doubled quote.
func ScanQuoted(text string, start int) (end int, hasEscapes bool) {
	quote := text[start]
	end = start + 1
	for {
		index := strings.IndexByte(text[end:], quote)
		if index < 0 {
			return -1, false
		}
		end += index + 1
		if end == len(text) || text[end] != quote {
			return end, hasEscapes
		}
		end++
		hasEscapes = true
	}
}

// Unquote returns the value of a whole [String], [QuotedName] or [DollarString].
func Unquote(quoted string) string {
	if quoted[0] == '$' {
		return quoted[2 : len(quoted)-2]
	}
	quote := quoted[:1]
	return strings.ReplaceAll(quoted[1:len(quoted)-1], quote+quote, quote)
}

// IsWordByte reports whether c can be part of a keyword or an unquoted name.
func IsWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_'
}
