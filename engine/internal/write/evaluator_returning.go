package write

import (
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// buildReturningResult returns the result of a statement with RETURNING, whose mutations are in the
// transaction. It has no row if the statement does not apply, or if a DELETE finds no live row.
func (e *conditionEvaluator) buildReturningResult(s *boundStatement, applied bool) (plan.Result, error) {
	result := plan.Result{Columns: s.returning.Columns, NotApplied: !applied}
	hasRow := applied
	var err error
	switch {
	case !applied:
	case s.touch != nil:
		// These are the rows of evaluateTouch, so that a cell that the TOUCH expires still has its value.
		s.touchRow(e.decoder.Regular, e.reader.now)
		s.touchRow(e.decoder.Static, e.reader.now)
	default:
		hasRow, err = e.readReturnedRows(s)
	}
	if err != nil {
		return plan.Result{}, err
	}
	if !hasRow {
		result.Rows = plan.NewRows()
		return result, nil
	}
	s.env.Now = e.reader.now
	projector := s.returning.NewProjector(s.env)
	defer projector.Close()
	values, err := projector.Project(&e.decoder)
	if err != nil {
		return plan.Result{}, err
	}
	result.Rows = plan.NewRows(cloneRow(values))
	return result, nil
}

// touchRow applies a TOUCH in place to row, which may be nil.
func (s *boundStatement) touchRow(row *rowdata.Row, now int64) {
	if row == nil {
		return
	}
	for i := range row.Cells {
		s.touchCell(&row.Cells[i], now)
	}
}

// readReturnedRows sets e.decoder to the row of an UPDATE or DELETE, with its static row, and reports whether there is one to return.
func (e *conditionEvaluator) readReturnedRows(s *boundStatement) (hasRow bool, err error) {
	e.reader.selectNoElements()
	if err := e.reader.selectForSelection(s.returning, s.env); err != nil {
		return false, err
	}
	var row, staticRow *rowdata.Row
	if s.targetKind == targetStaticRow || readsStaticColumn(s.returning) {
		staticRow = &e.staticRow
		hasRow, err = e.readReturnedRow(s, schema.Static, staticRow)
		if err != nil {
			return false, err
		}
	}
	if s.targetKind == targetRow {
		row = &e.row
		hasRow, err = e.readReturnedRow(s, schema.Regular, row)
	}
	e.decoder.Reset(s.table, row, staticRow)
	return hasRow, err
}

// readReturnedRow reads the regular or static row as it is before a DELETE, or after an UPDATE.
// An UPDATE has a row even if it leaves no live cell, so that no row always means that it did not apply.
func (e *conditionEvaluator) readReturnedRow(s *boundStatement, kind schema.ColumnKind, row *rowdata.Row) (hasRow bool, err error) {
	key, rawClustering := s.targets[0].getRowKey(kind)
	if s.isDelete {
		return e.reader.readRow(s.storedTable, key, row)
	}
	if err := e.reader.tx.GetAfterWrites(s.storedTable, key, e.reader.now, e.reader.getFilter(), row); err != nil {
		return false, err
	}
	if len(row.RawClustering) == 0 {
		row.RawClustering = rawClustering
	}
	return true, nil
}
