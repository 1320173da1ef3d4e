// Package lexer is a lenient tokenizer for the shell's own commands and for
// completion, whose input is incomplete. It splits text into words, quoted text and
// punctuation, and never fails.
package lexer

import (
	"strings"
	"unicode/utf8"

	"github.com/ebbdb/ebb/internal/cqltext"
)

// Kind is the lexical class of a [Token].
type Kind uint8

// The kinds of token.
const (
	Bare       Kind = iota // a keyword, an unquoted name or a number
	QuotedName             // "name"
	String                 // 'text' or $$text$$
	Symbol                 // any other single character
	Comment                // --, // or /* */
)

// Token is a token.
type Token struct {
	Kind Kind
	// Text is the token as written, and Start is its byte offset in the input.
	Text  string
	Start int
	// IsUnclosed is set if the input ends inside this string, quoted name or comment.
	IsUnclosed bool
}

// End returns the offset just past the token.
func (w Token) End() int { return w.Start + len(w.Text) }

// Is reports whether the token is the given keyword or symbol, ignoring case.
func (w Token) Is(keyword string) bool { return strings.EqualFold(w.Text, keyword) }

// IsName reports whether the token can name a keyspace, table or column.
func (w Token) IsName() bool { return w.Kind == Bare || w.Kind == QuotedName }

// Value returns a bare word in lower case, a string or quoted name without its
// quotes and escapes, and any other token as written.
func (w Token) Value() string {
	switch w.Kind {
	case Bare:
		return strings.ToLower(w.Text)
	case QuotedName, String:
		if w.IsUnclosed {
			span, _ := cqltext.MatchOpener(w.Text)
			return cqltext.Unquote(w.Text + span.Closer())
		}
		return cqltext.Unquote(w.Text)
	default:
		return w.Text
	}
}

// Split returns the tokens of text, without its comments.
func Split(text string) []Token {
	var tokens []Token
	for offset := 0; ; {
		w, ok := Next(text, offset)
		if !ok {
			return tokens
		}
		if w.Kind != Comment {
			tokens = append(tokens, w)
		}
		offset = w.End()
	}
}

// Next returns the first token, which may be a comment, that starts at or after
// offset. It reports false if only white space remains.
func Next(text string, offset int) (w Token, ok bool) {
	rest := strings.TrimLeft(text[offset:], " \t\n\v\f\r")
	if rest == "" {
		return Token{}, false
	}
	kind, length := scanToken(rest)
	w = Token{Kind: kind, Text: rest, Start: len(text) - len(rest), IsUnclosed: length < 0}
	if !w.IsUnclosed {
		w.Text = rest[:length]
	}
	return w, true
}

// scanToken returns the kind and length of the token that text starts with. The
// length is -1 if the token is not closed.
func scanToken(text string) (kind Kind, length int) {
	span, openerLength := cqltext.MatchOpener(text)
	switch span {
	case cqltext.String:
		length, _ = cqltext.ScanQuoted(text, 0)
		return String, length
	case cqltext.QuotedName:
		length, _ = cqltext.ScanQuoted(text, 0)
		return QuotedName, length
	case cqltext.DollarString:
		return String, measureSpan(text, span, openerLength)
	case cqltext.BlockComment:
		return Comment, measureSpan(text, span, openerLength)
	case cqltext.LineComment:
		// Unlike in the grammar, only LF ends the comment, and the token includes it.
		lineEnd := strings.IndexByte(text, '\n')
		if lineEnd < 0 {
			return Comment, -1
		}
		return Comment, lineEnd + 1
	}
	for length < len(text) && cqltext.IsWordByte(text[length]) {
		length++
	}
	if length > 0 {
		return Bare, length
	}
	_, length = utf8.DecodeRuneInString(text)
	return Symbol, length
}

// measureSpan returns the length of the span that text starts with, or -1 if it is not closed.
func measureSpan(text string, span cqltext.SpanKind, openerLength int) int {
	end := cqltext.FindEnd(text[openerLength:], span)
	if end < 0 {
		return -1
	}
	return openerLength + end
}
