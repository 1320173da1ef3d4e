package types

import (
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// Accepts reports whether a literal of the given kind is assignable to t. Its text may still be rejected.
func (t *Type) Accepts(kind ast.LiteralKind) bool { return t.spec().literals&(1<<kind) != 0 }

// AppendLiteral appends the value of a literal. The result is never nil.
func (t *Type) AppendLiteral(dst []byte, kind ast.LiteralKind, text string) ([]byte, error) {
	if !t.Accepts(kind) {
		return nil, cqlerr.Invalidf("the %s %s is not a value of type %s%s", kind, quoteExcerpt(text), t, t.suggestQuoting(kind, text))
	}
	if kind == ast.Float && t.Kind != KindDecimal && overflowsDouble(text) {
		return nil, cqlerr.Syntaxf("the number %s is too large for type %s; write Infinity if you mean that", quoteExcerpt(text), t)
	}
	return t.ParseText(dst, text)
}

// suggestQuoting returns a suffix for the error message if adding or removing quotes
// would make a rejected literal valid, and otherwise "".
func (t *Type) suggestQuoting(kind ast.LiteralKind, text string) string {
	if !t.IsScalar() || text == "" {
		return ""
	}
	_, err := t.ParseText(nil, text)
	switch {
	case err == nil && kind == ast.String:
		return ": write it without quotes"
	case err == nil && t.IsText():
		return ": put it in single quotes"
	}
	return ""
}

// ParseText parses a scalar from plain text and appends its value. It accepts the output of
// [Type.AppendText] and every literal syntax. Empty text is the zero-length value.
func (t *Type) ParseText(dst []byte, text string) ([]byte, error) {
	if text == "" {
		if t.spec().empty == emptyRejected {
			return nil, t.newEmptyValueError()
		}
		return ensureNonNil(dst), nil
	}
	return normalizeResult(t.spec().parse(t, dst, text))
}

// cutDigits splits text after its leading ASCII digits.
func cutDigits(text string) (digits, rest string) {
	i := 0
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return text[:i], text[i:]
}

func cutSign(text string) (negative bool, rest string) {
	rest, negative = strings.CutPrefix(text, "-")
	if negative {
		return true, rest
	}
	return false, strings.TrimPrefix(text, "+")
}

// isInteger reports whether text is digits with an optional minus sign.
func isInteger(text string) bool {
	digits, rest := cutDigits(strings.TrimPrefix(text, "-"))
	return digits != "" && rest == ""
}
