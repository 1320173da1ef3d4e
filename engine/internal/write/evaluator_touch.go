package write

import (
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// touchedRow holds copies of the live cells of one row that a TOUCH covers, with their
// stored expiration times. The evaluator passes it to the builder, so the row is read once.
type touchedRow struct {
	statement *boundStatement
	// kind is schema.Regular or schema.Static.
	kind  schema.ColumnKind
	cells []rowdata.Cell
}

// evaluateTouch reports whether a TOUCH of one row covers any live cell, matches its filter and has an
// expiration time. It appends the cells to e.touchedRows, and leaves the rows that it has read in e.decoder.
func (e *conditionEvaluator) evaluateTouch(s *boundStatement) (bool, error) {
	if s.touch.hasFilter {
		s.env.Now = e.reader.now
		if err := e.filter.Bind(s.where, s.env); err != nil {
			return false, err
		}
	}
	err := e.reader.selectTouchedElements(s, &e.filter)
	if err != nil {
		return false, err
	}
	previousCount := len(e.touchedRows)
	var row, staticRow *rowdata.Row
	if s.targetKind == targetRow {
		row, err = e.readTouchedRow(s, schema.Regular, &e.row)
		if err != nil {
			return false, err
		}
	}
	if s.touch.readsStaticRow {
		staticRow, err = e.readTouchedRow(s, schema.Static, &e.staticRow)
		if err != nil {
			return false, err
		}
	}
	if len(e.touchedRows) == previousCount {
		return false, nil
	}
	// As in SELECT, a filter matches only a row that exists.
	if s.touch.hasFilter && s.targetKind == targetRow && row == nil {
		return false, nil
	}
	e.decoder.Reset(s.table, row, staticRow)
	isMatch, err := s.matchFilter(&e.filter, &e.decoder)
	if !isMatch || s.touch.rowExpiry == nil {
		return isMatch, err
	}
	s.env.Now = e.reader.now
	projector := s.touch.rowExpiry.NewProjector(s.env)
	defer projector.Close()
	return s.evaluateRowExpiry(projector, &e.decoder)
}

// readTouchedRow reads the regular or static row into row, and appends its covered cells,
// if it has any, to e.touchedRows. It returns row if that is live, and otherwise nil.
func (e *conditionEvaluator) readTouchedRow(s *boundStatement, kind schema.ColumnKind, row *rowdata.Row) (*rowdata.Row, error) {
	key, _ := s.targets[0].getRowKey(kind)
	isLive, err := e.reader.readRow(s.storedTable, key, row)
	if err != nil || !isLive {
		return nil, err
	}
	firstCell := len(e.touchedCells)
	for i := range row.Cells {
		if !s.touch.coversCell(s.table.ColumnByID(row.Cells[i].Column), &row.Cells[i]) {
			continue
		}
		cell := row.Cells[i]
		cell.Path = e.arena.Copy(cell.Path)
		cell.Value = e.arena.Copy(cell.Value)
		e.touchedCells = append(e.touchedCells, cell)
	}
	if len(e.touchedCells) > firstCell {
		e.touchedRows = append(e.touchedRows, touchedRow{statement: s, kind: kind, cells: e.touchedCells[firstCell:]})
	}
	return row, nil
}
