package schema

import (
	"iter"

	"github.com/ebbdb/ebb/internal/spelling"
	"github.com/ebbdb/ebb/parser/ast"
)

// maxExcerptLength is the maximum number of characters of a name in an error message.
const maxExcerptLength = 64

// Quote formats a name for an error message: quoted as in CQL, and truncated if long.
func Quote(name string) string {
	count := 0
	for i := range name {
		count++
		if count > maxExcerptLength {
			return ast.QuoteName(name[:i]) + "..."
		}
	}
	return ast.QuoteName(name)
}

// Suggest returns a "did you mean" suffix for an error message, with the known name that
// is closest to unknownName. It returns "" if none is close.
func Suggest(unknownName string, known iter.Seq[string]) string {
	if len(unknownName) > maxExcerptLength {
		return ""
	}
	options := spelling.Options{MaxDistance: min(len(unknownName)/3, 2), PreferPrefix: true}
	best := spelling.FindNearest(unknownName, known, options)
	if best == "" {
		return ""
	}
	return "; did you mean " + Quote(best) + "?"
}
