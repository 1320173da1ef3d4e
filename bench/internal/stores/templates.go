package stores

import (
	"fmt"
	"strings"
)

// joinColumns expands pattern for each column, and joins the results with commas.
func joinColumns(pattern string) string {
	parts := make([]string, ColumnCount)
	for i := range parts {
		parts[i] = expandColumn(pattern, i)
	}
	return strings.Join(parts, ", ")
}

// expandColumn replaces # in pattern with the column index i, and @ with that column's TTL.
func expandColumn(pattern string, i int) string {
	return strings.NewReplacer("#", fmt.Sprint(i), "@", fmt.Sprint(ColumnTTL(i))).Replace(pattern)
}
