package rowcodec

import (
	"github.com/ebbdb/ebb/storage/rowdata"
)

// RowCopy holds a copy of a stored row, which stays valid after its cursor has advanced.
type RowCopy struct {
	row rowdata.Row
}

// Copy returns a copy of row, which is valid until the next call.
func (c *RowCopy) Copy(row *rowdata.Row) *rowdata.Row {
	c.row.Arena.Reset()
	c.row.Key = c.row.Arena.Copy(row.Key)
	c.row.RawClustering = c.row.Arena.Copy(row.RawClustering)
	c.row.Cells = AppendCellCopies(c.row.Cells[:0], row.Cells, &c.row.Arena)
	return &c.row
}

// AppendCellCopies appends cells to dst, with their paths and values copied into arena.
func AppendCellCopies(dst, cells []rowdata.Cell, arena *rowdata.Arena) []rowdata.Cell {
	for _, cell := range cells {
		cell.Path = arena.Copy(cell.Path)
		cell.Value = arena.Copy(cell.Value)
		dst = append(dst, cell)
	}
	return dst
}
