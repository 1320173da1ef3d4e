package parser

import (
	"strings"
	"unicode/utf8"

	"github.com/ebbdb/ebb/internal/cqltext"
	"github.com/ebbdb/ebb/parser/ast"
)

// Fingerprint is a statement with its literals extracted. Statements with equal keys have
// ASTs that differ only in the text and offsets of their literals, so they can share one
// parse. A Fingerprint may be reused, and then does not allocate.
type Fingerprint struct {
	// Key is the statement with each literal replaced by a placeholder byte that encodes its kind.
	Key []byte
	// Literals holds the literals as the AST would, in source order. NULL, NaN, Infinity
	// and ISO durations stay in the key. In rare statements an entry has no counterpart
	// in the AST, such as a TTL that a second TTL overrides, so a plan may be shared
	// only if it takes every entry as a parameter.
	Literals []ast.Literal

	// placeholderOffsets holds the offset of each placeholder in Key. It is empty if
	// matchPreviousKey cannot be used for the next statement.
	placeholderOffsets []int
}

const (
	// maxFingerprintSize bounds a statement's length, and so the keys of a cache of fingerprints.
	maxFingerprintSize = 64 << 10
	// placeholderBase plus a literal's kind is a byte that never occurs in UTF-8.
	placeholderBase = 0xF8
	uuidLength      = 36
)

// ExtractLiterals sets f to the fingerprint of an INSERT, UPDATE, DELETE, SELECT, TOUCH or
// batch, without checking its syntax. It reports false for any other statement, and for
// one that has bind markers, comments, a literal in a selector, or any text that is
// ambiguous without the full lexer. The literals may be substrings of text.
func (f *Fingerprint) ExtractLiterals(text string) bool {
	if len(text) <= maxFingerprintSize && (f.matchPreviousKey(text) || f.buildKey(text)) {
		return true
	}
	f.placeholderOffsets = f.placeholderOffsets[:0]
	return false
}

// matchPreviousKey is the fast path for a statement with the same key as the previous one,
// as most in a script have. It scans only the literals, and compares the text between
// them with f.Key.
func (f *Fingerprint) matchPreviousKey(text string) bool {
	i, keyOffset := 0, 0
	for n, offset := range f.placeholderOffsets {
		start := i + offset - keyOffset
		if start >= len(text) || text[i:start] != string(f.Key[keyOffset:offset]) {
			return false
		}
		literal := &f.Literals[n]
		i = scanLiteral(text, start, literal)
		if i <= start || f.Key[offset] != placeholderBase+byte(literal.Kind) {
			return false
		}
		keyOffset = offset + 1
	}
	return len(f.placeholderOffsets) > 0 && text[i:] == string(f.Key[keyOffset:])
}

// buildKey scans all of text, and sets the key and the literals.
func (f *Fingerprint) buildKey(text string) bool {
	f.Key = f.Key[:0]
	f.Literals = f.Literals[:0]
	f.placeholderOffsets = f.placeholderOffsets[:0]
	keyword := FirstWord(text)
	isSelect := isKeyword(keyword, "select")
	if !isSelect && !isWriteKeyword(keyword) || !utf8.ValidString(text) {
		return false
	}
	mayHaveSelectors := isSelect || isKeyword(keyword, "touch") || isKeyword(keyword, "begin")
	inSelectors := isSelect
	copiedEnd := 0 // text[:copiedEnd] is in the key
	braceDepth := 0
	allDelimited := true // every literal follows a classBeforeLiteral byte
	for i := 0; i < len(text); {
		c := text[i]
		if c == ' ' || c == ',' {
			i++
			continue
		}
		var literal ast.Literal
		end := scanLiteral(text, i, &literal)
		switch {
		case end > i && !inSelectors && (c != '\'' || !mayBeTypeHint(text, i, end)):
			allDelimited = allDelimited && hasClass(text[i-1], classBeforeLiteral)
			f.Key = append(f.Key, text[copiedEnd:i]...)
			f.placeholderOffsets = append(f.placeholderOffsets, len(f.Key))
			f.Key = append(f.Key, placeholderBase+byte(literal.Kind))
			f.Literals = append(f.Literals, literal)
			copiedEnd = end
		case end != i:
			return false
		case hasClass(c, classWord):
			end = skipClass(text, i, classWord)
			if end < len(text) && text[end] == '-' {
				return false // possibly a duration, such as P0001-02-03T04:05:06
			}
			if mayHaveSelectors {
				word := text[i:end]
				inSelectors = inSelectors && !isKeyword(word, "from") || isKeyword(word, "returning") || isKeyword(word, "group")
			}
		default:
			end = scanPunctuation(text, i, &braceDepth)
			if end < 0 {
				return false
			}
		}
		i = end
	}
	f.Key = append(f.Key, text[copiedEnd:]...)
	if !allDelimited {
		// A different literal could form one token with the byte before it: -1 after a
		// minus sign starts a comment.
		f.placeholderOffsets = f.placeholderOffsets[:0]
	}
	return true
}

// scanLiteral reads the literal at text[i] into literal, and returns its end offset. It
// returns i if no literal starts there, and -1 if the text is ambiguous or invalid.
func scanLiteral(text string, i int, literal *ast.Literal) (end int) {
	literal.Offset = i
	c := text[i]
	switch {
	case c == '\'':
		var hasEscapes bool
		end, hasEscapes = cqltext.ScanQuoted(text, i)
		if end < 0 || !utf8.ValidString(text[i:end]) {
			return -1
		}
		literal.Kind, literal.Text = ast.String, text[i+1:end-1]
		if hasEscapes {
			literal.Text = cqltext.Unquote(text[i:end])
		}
	case hasClass(c, classHex) && isUUID(text[i:]):
		end = i + uuidLength
		literal.Kind, literal.Text = ast.UUID, text[i:end]
	case hasClass(c, classDigit) || c == '-' && i+1 < len(text) && hasClass(text[i+1], classDigit):
		literal.Kind, end = scanNumber(text, i)
		literal.Text = text[i:end]
	case c|0x20 == 't' || c|0x20 == 'f':
		end = skipClass(text, i, classWord)
		literal.Kind = ast.Boolean
		literal.Text = normalizeBoolean(text[i:end])
		if literal.Text == "" {
			return i
		}
	default:
		return i
	}
	if end < len(text) && !hasClass(text[end], classAfterLiteral) {
		return -1
	}
	return end
}

func isWriteKeyword(word string) bool {
	return isKeyword(word, "insert") || isKeyword(word, "update") || isKeyword(word, "delete") ||
		isKeyword(word, "begin") || isKeyword(word, "touch")
}

// normalizeBoolean returns word in lower case if it is a boolean literal, and otherwise "".
func normalizeBoolean(word string) string {
	switch {
	case isKeyword(word, "true"):
		return "true"
	case isKeyword(word, "false"):
		return "false"
	}
	return ""
}

// scanPunctuation returns the end offset of the punctuation or quoted name at text[i], or
// -1 if it is ambiguous. It updates braceDepth.
func scanPunctuation(text string, i int, braceDepth *int) int {
	var next byte
	if i+1 < len(text) {
		next = text[i+1]
	}
	unambiguous := true
	switch text[i] {
	case '(', ')', '[', ']', '=', '>', '!', '+', '*', '%', ';', '\t', '\r', '\n':
	case '{':
		*braceDepth++
	case '}':
		*braceDepth--
	case '"':
		end, _ := cqltext.ScanQuoted(text, i)
		return end
	case '-', '/':
		span, _ := cqltext.MatchOpener(text[i:])
		unambiguous = !span.IsComment()
	case '.':
		unambiguous = !hasClass(next, classDigit)
	case ':': // must follow a map key or a field name, and not start a bind marker
		unambiguous = *braceDepth > 0 && (followsWord(text, i) || strings.IndexByte("')]}", getPreviousByte(text, i)) >= 0)
	case '<': // must be a comparison, and not start type arguments
		before := strings.TrimRight(text[:i], " \t\r\n")
		for _, word := range [...]string{"list", "set", "map", "tuple", "frozen", "vector"} {
			unambiguous = unambiguous && !isKeyword(before[max(0, len(before)-len(word)):], word)
		}
	default:
		unambiguous = false
	}
	if !unambiguous {
		return -1
	}
	return i + 1
}

// mayBeTypeHint reports whether the string text[start:end] is alone in parentheses that
// follow no word, like the class name in the type hint ('org.example.Type') value.
func mayBeTypeHint(text string, start, end int) bool {
	end = skipClass(text, end, classSpace)
	return end < len(text) && text[end] == ')' && getPreviousByte(text, start) == '(' &&
		!followsWord(text, strings.LastIndexByte(text[:start], '('))
}

// getPreviousByte returns the last byte before text[i] that is not white space. There
// always is one, since i is past the statement's first word.
func getPreviousByte(text string, i int) byte {
	for hasClass(text[i-1], classSpace) {
		i--
	}
	return text[i-1]
}

func followsWord(text string, i int) bool {
	c := getPreviousByte(text, i)
	return hasClass(c, classWord) || c == '"'
}

// isUUID reports whether text starts with a UUID literal.
func isUUID(text string) bool {
	if len(text) < uuidLength || text[8] != '-' || text[13] != '-' || text[18] != '-' || text[23] != '-' {
		return false
	}
	// classesAt returns the classes that the four bytes at i have in common.
	classesAt := func(i int) uint8 {
		return byteClasses[text[i]] & byteClasses[text[i+1]] & byteClasses[text[i+2]] & byteClasses[text[i+3]]
	}
	return classesAt(0)&classesAt(4)&classesAt(9)&classesAt(14)&classesAt(19)&classesAt(24)&classesAt(28)&classesAt(32)&classHex != 0
}

// scanNumber returns the kind and end offset of the integer, float, duration or blob at text[i].
func scanNumber(text string, i int) (ast.LiteralKind, int) {
	if text[i] == '0' && i+1 < len(text) && text[i+1]|0x20 == 'x' {
		return ast.Hex, skipClass(text, i+2, classHex)
	}
	kind := ast.Integer
	end := skipClass(text, i+1, classDigit)
	if unitEnd := skipDurationUnit(text, end); unitEnd > end {
		return ast.Duration, skipDurationTerms(text, unitEnd)
	}
	if end < len(text) && text[end] == '.' {
		kind = ast.Float
		end = skipClass(text, end+1, classDigit)
	}
	if end+1 < len(text) && text[end]|0x20 == 'e' {
		exponentStart := end + 1
		if text[exponentStart] == '+' || text[exponentStart] == '-' {
			exponentStart++
		}
		exponentEnd := skipClass(text, exponentStart, classDigit)
		if exponentEnd > exponentStart {
			kind, end = ast.Float, exponentEnd
		}
	}
	return kind, end
}

// durationUnits lists the ASCII units of a duration literal, each before any that is its prefix.
var durationUnits = [...]string{"d", "h", "mo", "ms", "m", "s", "w", "y", "us", "ns"}

// skipDurationUnit returns the end offset of the duration unit at text[i], or i if there is none.
func skipDurationUnit(text string, i int) int {
	if i == len(text) || !hasClass(text[i], classWord) {
		return i
	}
	for _, unit := range durationUnits {
		end := i + len(unit)
		if end <= len(text) && isKeyword(text[i:end], unit) {
			return end
		}
	}
	return i
}

// skipDurationTerms returns the end offset of the terms, such as 30m15s, that start at text[i].
func skipDurationTerms(text string, i int) int {
	for {
		digitsEnd := skipClass(text, i, classDigit)
		unitEnd := skipDurationUnit(text, digitsEnd)
		if digitsEnd == i || unitEnd == digitsEnd {
			return i
		}
		i = unitEnd
	}
}
