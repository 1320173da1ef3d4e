package types

import (
	"strconv"
	"unicode/utf8"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

func (t *Type) checkSize(v []byte, size int) ([]byte, error) {
	if len(v) != size {
		return nil, cqlerr.Invalidf("a value of type %s must have %d bytes, not %d", t, size, len(v))
	}
	return v, nil
}

func (t *Type) newEmptyValueError() error {
	return cqlerr.Invalidf("a value of type %s cannot be empty", t)
}

// newTextError returns the error for text that does not parse as t, with the reason or remedy.
func (t *Type) newTextError(text, reason string) error {
	return cqlerr.Invalidf("%s is not a valid %s: %s", quoteExcerpt(text), t, reason)
}

// quoteExcerpt quotes a prefix of user input for an error message.
func quoteExcerpt(text string) string {
	const limit = 48
	if len(text) <= limit {
		return strconv.Quote(text)
	}
	end := limit
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return strconv.Quote(text[:end]) + "..."
}
