package record

import (
	"math"
	"slices"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// Layout says which columns a table has, in a form that is fast to consult for each cell. It is immutable.
type Layout struct {
	// columns is indexed by column id.
	columns     []columnLayout
	hasElements bool
}

// columnLayout gives the timestamps above which a column's cells are read and are kept.
type columnLayout struct {
	visibleAfter, retainedAfter int64
	isMultiCell                 bool
}

var absentColumn = columnLayout{visibleAfter: math.MaxInt64, retainedAfter: math.MaxInt64}

// NewLayout returns the layout of a schema's columns.
func NewLayout(schema *rowdata.TableSchema) Layout {
	ids := append([]uint32{rowdata.RowTombstoneColumn, rowdata.RowMarkerColumn}, schema.Columns...)
	columns := slices.Repeat([]columnLayout{absentColumn}, int(slices.Max(ids))+1)
	for _, id := range ids {
		dropTimestamp, ok := schema.DropTimestamps[id]
		if !ok {
			dropTimestamp = rowdata.NoTimestamp
		}
		columns[id] = columnLayout{visibleAfter: dropTimestamp, retainedAfter: dropTimestamp}
	}
	for _, id := range schema.MultiCell {
		columns[id].isMultiCell = true
	}
	for _, id := range schema.Hidden {
		columns[id].visibleAfter = math.MaxInt64
	}
	return Layout{columns: columns, hasElements: len(schema.MultiCell) > 0}
}

func (l *Layout) getColumn(id uint32) *columnLayout {
	if uint64(id) >= uint64(len(l.columns)) {
		return &absentColumn
	}
	return &l.columns[id]
}

// IsVisible reports whether reads return the cell, as far as its column decides.
func (l *Layout) IsVisible(cell *rowdata.Cell) bool {
	return cell.Timestamp > l.getColumn(cell.Column).visibleAfter
}

// IsRetained reports whether garbage collection keeps the cell, as far as its column decides.
func (l *Layout) IsRetained(cell *rowdata.Cell) bool {
	return cell.Timestamp > l.getColumn(cell.Column).retainedAfter
}

// DropTimestamp returns the timestamp up to which a column's cells count as dropped.
// It is [rowdata.NoTimestamp] if there is none, or if the table has no such column.
func (l *Layout) DropTimestamp(column uint32) int64 {
	if layout := l.getColumn(column); *layout != absentColumn {
		return layout.retainedAfter
	}
	return rowdata.NoTimestamp
}

// IsMultiCell reports whether the column holds elements.
func (l *Layout) IsMultiCell(column uint32) bool { return l.getColumn(column).isMultiCell }

// HasElements reports whether any column holds elements.
func (l *Layout) HasElements() bool { return l.hasElements }

// ShadowsElements reports whether cell is a tombstone that can shadow other records than its own.
func (l *Layout) ShadowsElements(cell *rowdata.Cell) bool {
	if !cell.IsTombstone() || cell.IsElement() {
		return false
	}
	return cell.Column == rowdata.RowTombstoneColumn && l.hasElements || l.IsMultiCell(cell.Column)
}

// DropsCells reports whether next hides or drops a cell that l does not.
func (l *Layout) DropsCells(next *Layout) bool {
	for id, column := range l.columns {
		nextColumn := next.getColumn(uint32(id))
		if nextColumn.visibleAfter > column.visibleAfter || nextColumn.retainedAfter > column.retainedAfter {
			return true
		}
	}
	return false
}
