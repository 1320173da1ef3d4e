package expirylog

import (
	"cmp"
	"slices"

	"github.com/ebbdb/ebb/storage/internal/derived"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// splitExpired divides change.Expired into the cells that had expired in the stored row, and those that
// the change writes already expired. A row can end with either group, even if the change then recreates it.
func splitExpired(change *derived.RowChange) (stored, written []rowdata.Cell) {
	storedCount := 0
	for i := range change.Expired {
		cell := &change.Expired[i]
		version := rowdata.FindCell(change.Before.Cells, cell)
		if version == nil || !version.HasValue() || cell.Supersedes(version) {
			break
		}
		storedCount++
	}
	return change.Expired[:storedCount], change.Expired[storedCount:]
}

// listLoggedCells returns the visible ones of expired in the order of their expiration, so that the one that ends a row is last.
func listLoggedCells(expired []rowdata.Cell, layout *record.Layout) []*rowdata.Cell {
	var logged []*rowdata.Cell
	for i := range expired {
		if layout.IsVisible(&expired[i]) {
			logged = append(logged, &expired[i])
		}
	}
	slices.SortStableFunc(logged, func(a, b *rowdata.Cell) int { return cmp.Compare(a.ExpiresAt, b.ExpiresAt) })
	return logged
}
