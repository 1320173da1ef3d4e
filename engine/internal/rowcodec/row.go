package rowcodec

import (
	"sort"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Row decodes the columns of a stored row and of its partition's static row. It decodes
// on demand, and reuses its buffers from row to row. A value that it returns is valid
// until the next Reset, provided that the stored rows do not change.
type Row struct {
	// Regular is nil for a result row that has only static cells. Static is nil if there is no static row.
	Regular, Static *rowdata.Row

	table *schema.Table
	keyDecoder
	// path is scratch space for FindElementCell.
	path []byte
}

// Reset sets the rows to decode. Either of regular and static may be nil, but not both.
func (r *Row) Reset(table *schema.Table, regular, static *rowdata.Row) {
	if table != r.table {
		r.partitionPrefix = r.partitionPrefix[:0]
	}
	r.table = table
	r.Regular = regular
	r.Static = static
	r.hasPartition = false
	r.clustering = r.clustering[:0]
	r.arena.Reset()
}

// Key returns the key of the regular row, or else of the static row.
func (r *Row) Key() rowdata.Key {
	if r.Regular != nil {
		return r.Regular.Key
	}
	return r.Static.Key
}

// Expiration returns the Unix second at which the row's last cell expires, or [rowdata.NoExpiration]. Static
// cells are shared by the rows of a partition, so they count only if there is no regular row.
func (r *Row) Expiration() int64 {
	if r.Regular != nil {
		return rowdata.LatestExpiration(r.Regular.Cells)
	}
	return rowdata.LatestExpiration(r.Static.Cells)
}

// Values sets each of dst to the [Row.Value] of the column with the same index.
func (r *Row) Values(dst [][]byte, columns []*schema.Column) (err error) {
	var cells []rowdata.Cell
	if r.Regular != nil {
		cells = r.Regular.Cells
	}
	offset := getCellIndexOffset(cells)
	for i, column := range columns {
		// The fast path matches only a single-cell regular column: a regular row has no
		// cell of a static or key column, and the cells of a multi-cell column have paths.
		index := int(column.ID) + offset
		if uint(index) < uint(len(cells)) && cells[index].Column == column.ID && len(cells[index].Path) == 0 {
			dst[i] = ensureNonNil(cells[index].Value)
			continue
		}
		if dst[i], err = r.Value(column); err != nil {
			return err
		}
	}
	return nil
}

// Value returns the value of any column, or nil for null.
func (r *Row) Value(column *schema.Column) ([]byte, error) {
	switch {
	case column.Kind == schema.PartitionKey:
		if !r.hasPartition {
			if err := r.decodePartition(r.table, r.Key()); err != nil {
				return nil, err
			}
		}
		return r.partition[column.Position], nil
	case column.Kind == schema.Clustering:
		if r.Regular == nil {
			return nil, nil
		}
		if len(r.clustering) == 0 {
			if err := r.decodeClustering(r.table, r.Regular.Key, r.Regular.RawClustering); err != nil {
				return nil, err
			}
		}
		return r.clustering[column.Position], nil
	case !column.Type.IsMultiCell():
		cell := r.Cell(column)
		if cell != nil {
			return ensureNonNil(cell.Value), nil
		}
		return nil, nil
	}
	return r.JoinElements(column, r.Cells(column))
}

// maxArenaLength is the length above which a Row starts a new arena for its next collection.
const maxArenaLength = 64 << 10

// JoinElements serializes cells, some or all of those of a multi-cell column, as one value. It returns nil if cells is empty.
func (r *Row) JoinElements(column *schema.Column, cells []rowdata.Cell) ([]byte, error) {
	if len(cells) == 0 {
		return nil, nil
	}
	if len(r.arena) > maxArenaLength {
		// Growing would copy the earlier values, which also keep the old array alive.
		r.arena = nil
	}
	extended, err := appendMultiCellValue(r.arena, column.Type, cells)
	if err != nil {
		return nil, err
	}
	return r.arena.Adopt(extended), nil
}

// AppendClustering appends the byte-comparable encoding of the first count clustering values,
// which orders rows by those columns. It appends nothing if there is only a static row.
func (r *Row) AppendClustering(dst []byte, count int) ([]byte, error) {
	if r.Regular == nil {
		return dst, nil
	}
	for _, column := range r.table.Clustering[:count] {
		value, err := r.Value(column)
		if err != nil {
			return dst, err
		}
		dst = AppendClustering(dst, column, value)
	}
	return dst, nil
}

// getCellIndexOffset returns the offset from a column's id to the index of its cell. It is exact
// if the column and each later one have one cell, so the caller must verify the cell at that index.
func getCellIndexOffset(cells []rowdata.Cell) int {
	if len(cells) == 0 {
		return 0
	}
	return len(cells) - 1 - int(cells[len(cells)-1].Column)
}

// getCellsFrom returns the cells of the column's row, starting at the first whose column id is not below the column's.
func (r *Row) getCellsFrom(column *schema.Column) []rowdata.Cell {
	row := r.Regular
	if column.Kind == schema.Static {
		row = r.Static
	}
	if row == nil || len(row.Cells) == 0 {
		return nil
	}
	i := int(column.ID) + getCellIndexOffset(row.Cells)
	if 0 < i && i < len(row.Cells) && row.Cells[i].Column == column.ID && row.Cells[i-1].Column != column.ID {
		return row.Cells[i:]
	}
	// This runs for every value that is read. The comparison callback of rowdata.SearchCells would double its cost.
	low, high := 0, len(row.Cells)
	for low < high {
		mid := int(uint(low+high) >> 1)
		if row.Cells[mid].Column < column.ID {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return row.Cells[low:]
}

// Cell returns the cell of a single-cell column, or nil if it is null.
func (r *Row) Cell(column *schema.Column) *rowdata.Cell {
	cells := r.getCellsFrom(column)
	if len(cells) > 0 && cells[0].Column == column.ID {
		return &cells[0]
	}
	return nil
}

// Cells returns a column's live cells, in element order.
func (r *Row) Cells(column *schema.Column) []rowdata.Cell {
	cells := r.getCellsFrom(column)
	return cells[:sort.Search(len(cells), func(i int) bool { return cells[i].Column != column.ID })]
}

// FindElementCell returns the cell of a set's element or a map's key, or nil.
func (r *Row) FindElementCell(column *schema.Column, key []byte) *rowdata.Cell {
	r.path = AppendPath(r.path[:0], column.Type, key)
	return rowdata.FindCell(r.getCellsFrom(column), &rowdata.Cell{Column: column.ID, Path: r.path})
}

// ElementKey returns the set element or map key of one of the column's cells.
func (r *Row) ElementKey(column *schema.Column, cell *rowdata.Cell) (key []byte, err error) {
	r.arena, key, err = DecodeElementKey(r.arena, column.Type, cell)
	return key, err
}
