package write

import (
	"github.com/ebbdb/ebb/storage/rowdata"
)

// applyKeepTTL applies USING KEEP TTL to cells, which have their default TTLs and will overwrite b.storedRow.
// A cell that replaces a live one takes its expiration time. A new cell keeps its column's default TTL if
// there is one, and otherwise expires with the row. If a new cell is left with no TTL, it sets b.isMissingTTL.
func (b *mutationBuilder) applyKeepTTL(s *boundStatement, cells []rowdata.Cell) error {
	// An assigned list gets new paths, so its elements are matched with replacedElements by index.
	var replacedElements []rowdata.Cell
	var newCells []*rowdata.Cell
	for i := range cells {
		cell := &cells[i]
		column := s.table.ColumnByID(cell.Column)
		if i > 0 && cells[i-1].Column != cell.Column {
			replacedElements = nil
		}
		if cell.IsTombstone() {
			if cell.Path == nil && isList(column) {
				replacedElements = rowdata.FindColumnCells(b.storedRow.Cells, column.ID)
			}
			continue
		}
		stored := rowdata.FindCell(b.storedRow.Cells, cell)
		switch {
		case stored != nil:
			s.setExpiration(cell, column, stored.ExpiresAt, b.now)
		case len(replacedElements) > 0:
			s.setExpiration(cell, column, replacedElements[0].ExpiresAt, b.now)
			replacedElements = replacedElements[1:]
		case !column.HasDefaultTTL:
			newCells = append(newCells, cell)
		case cell.ExpiresAt == rowdata.NoExpiration:
			b.isMissingTTL = true
		}
	}
	if len(newCells) == 0 {
		return nil
	}
	rowExpiration, err := b.readRowExpiration(s)
	if err != nil {
		return err
	}
	for _, cell := range newCells {
		if rowExpiration != rowdata.NoExpiration {
			s.setExpiration(cell, s.table.ColumnByID(cell.Column), rowExpiration, b.now)
		} else if cell.ExpiresAt == rowdata.NoExpiration {
			b.isMissingTTL = true
		}
	}
	return nil
}

// readRowExpiration returns EXPIRY(*) of the live row at s.getConditionKey(), and overwrites b.storedRow.
// Any element may be the last to expire, so it reads them all, unless a single-cell column
// or the row marker has no TTL.
func (b *mutationBuilder) readRowExpiration(s *boundStatement) (int64, error) {
	key := s.getConditionKey()
	b.reader.selectNoElements()
	if _, err := b.reader.readRow(s.storedTable, key, &b.storedRow); err != nil {
		return 0, err
	}
	if len(b.storedRow.Cells) > 0 && rowdata.LatestExpiration(b.storedRow.Cells) == rowdata.NoExpiration {
		return rowdata.NoExpiration, nil
	}
	b.reader.selectAllElements()
	if _, err := b.reader.readRow(s.storedTable, key, &b.storedRow); err != nil {
		return 0, err
	}
	return rowdata.LatestExpiration(b.storedRow.Cells), nil
}
