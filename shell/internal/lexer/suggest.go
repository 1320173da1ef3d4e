package lexer

import (
	"slices"

	"github.com/ebbdb/ebb/internal/spelling"
)

// FormatSuggestion returns a suffix for an error message that suggests the nearest of
// names to misspelled, or "" if none is near.
func FormatSuggestion(misspelled string, names []string) string {
	options := spelling.Options{MaxDistance: min(len(misspelled)/2, 2)}
	nearest := spelling.FindNearest(misspelled, slices.Values(names), options)
	if nearest == "" {
		return ""
	}
	return "; did you mean " + nearest + "?"
}
