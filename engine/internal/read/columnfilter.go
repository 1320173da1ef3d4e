package read

import (
	"slices"

	"github.com/ebbdb/ebb/engine/internal/schema"
)

// needsEveryElement reports whether the selection reads all of each multi-cell column.
func (q *query) needsEveryElement() bool {
	return !slices.ContainsFunc(q.table.Columns, func(column *schema.Column) bool {
		return column.Type.IsMultiCell() && !q.selection.ReadsWholeColumn(column)
	})
}

// setColumnFilter asks storage for only the elements that the query reads, so that
// one key of a large map costs what it does in a small one.
func (s *scan) setColumnFilter() (err error) {
	s.cursor.filter = &s.filter
	s.filter.Elements, err = s.query.selection.AppendElementRanges(s.bound.AppendElementRanges(s.filter.Elements[:0]), s.env)
	return err
}
