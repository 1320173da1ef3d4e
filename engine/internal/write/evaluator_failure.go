package write

import (
	"bytes"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// failureSelection describes the stored values that a failed lightweight transaction returns.
// They are those that Cassandra reads to test the conditions, which is less than the whole partition.
type failureSelection struct {
	// columns are those of the result, after [applied].
	columns []*schema.Column
	// keys are the sorted, distinct keys of the regular rows that have a condition.
	keys []rowdata.Key
	// Unless readsAllStatics is set, a static column outside conditionColumns is returned as null.
	readsAllStatics  bool
	conditionColumns []*schema.Column
	// Unless readsRegulars is set, every regular column is returned as null.
	readsRegulars bool
}

// init sets f for w, whose statements all write to table. It reuses the slices of f.
func (f *failureSelection) init(w *boundWrite, table *schema.Table) {
	*f = failureSelection{columns: f.columns[:0], keys: f.keys[:0], conditionColumns: f.conditionColumns[:0]}
	if w.isBatch {
		f.columns = append(f.columns, table.PrimaryKey()...)
	}
	for i := range w.statements {
		s := &w.statements[i]
		f.readsRegulars = f.readsRegulars || s.targetKind == targetRow || s.targetKind == targetRowRange
		if !s.hasIf() {
			continue
		}
		f.readsAllStatics = f.readsAllStatics || s.updatesColumnKind(schema.Static)
		if s.targetKind == targetRow && (s.existence != noExistenceCondition || s.hasConditionOn(schema.Regular)) {
			f.keys = append(f.keys, s.targets[0].key)
		}
		f.columns = s.appendFailureColumns(f.columns)
		f.conditionColumns = s.appendConditionColumns(f.conditionColumns)
	}
	slices.SortFunc(f.keys, func(a, b rowdata.Key) int { return bytes.Compare(a, b) })
	f.keys = slices.CompactFunc(f.keys, func(a, b rowdata.Key) bool { return bytes.Equal(a, b) })
}

// readsColumn reports whether the result has the stored value of a column, and not null.
func (f *failureSelection) readsColumn(column *schema.Column) bool {
	switch column.Kind {
	case schema.Static:
		return f.readsAllStatics || slices.Contains(f.conditionColumns, column)
	case schema.Regular:
		return f.readsRegulars
	}
	return true
}

// appendFailureColumns adds the columns that the statement returns when its IF clause fails, without
// duplicates. For IF EXISTS and IF NOT EXISTS it replaces columns with all those of the table.
func (s *statement) appendFailureColumns(columns []*schema.Column) []*schema.Column {
	if s.existence != noExistenceCondition {
		return append(columns[:0], s.table.Columns...)
	}
	return s.appendConditionColumns(columns)
}

// appendConditionColumns appends each column that has a condition, unless it is already in columns.
func (s *statement) appendConditionColumns(columns []*schema.Column) []*schema.Column {
	for i := range s.conditions {
		column := s.conditions[i].column
		if !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	return columns
}

// buildFailureResult returns the result of a write that has an IF clause and
// does not apply: [applied] = false, and the stored values if there are any.
func (e *conditionEvaluator) buildFailureResult(w *boundWrite) (plan.Result, error) {
	index := 0
	for !w.statements[index].hasIf() {
		index++
	}
	s := &w.statements[index]
	e.failure.init(w, s.table)
	rows, err := e.readFailureRows(s)
	if err != nil {
		return plan.Result{}, err
	}
	if len(rows) == 0 {
		return s.newAppliedResult(false), nil
	}
	columns := s.failureColumns
	if w.isBatch {
		columns = newResultColumns(s.table, e.failure.columns)
	}
	return plan.Result{Rows: plan.NewRows(rows...), Columns: columns, Conditional: true, NotApplied: true}, nil
}

// readFailureRows returns a result row for each live row of e.failure.keys or, if there are no keys,
// for the partition's first live row. If that gives none, it returns the static row if that is live.
func (e *conditionEvaluator) readFailureRows(s *boundStatement) (rows [][][]byte, err error) {
	staticRow, err := e.readFailureStaticRow(s)
	if err != nil {
		return nil, err
	}
	e.reader.selectColumns(e.failure.columns)
	for _, key := range e.failure.keys {
		isLive, err := e.reader.readRow(s.storedTable, key, &e.row)
		if err != nil {
			return nil, err
		}
		if !isLive {
			continue
		}
		rows, err = e.appendFailureRow(rows, s.table, &e.row, staticRow)
		if err != nil {
			return nil, err
		}
	}
	if len(e.failure.keys) == 0 {
		rows, err = e.readFirstFailureRow(s, staticRow)
		if err != nil {
			return nil, err
		}
	}
	if len(rows) == 0 && staticRow != nil {
		return e.appendFailureRow(nil, s.table, nil, staticRow)
	}
	return rows, nil
}

// readFailureStaticRow returns the static row, or nil if it has no live cell in a column that the result reads.
func (e *conditionEvaluator) readFailureStaticRow(s *boundStatement) (*rowdata.Row, error) {
	f := &e.failure
	if !slices.ContainsFunc(s.table.Statics, f.readsColumn) {
		return nil, nil
	}
	if f.readsAllStatics {
		e.reader.selectColumns(s.table.Statics)
	} else {
		e.reader.selectColumns(f.conditionColumns)
	}
	if _, err := e.reader.readRow(s.storedTable, s.targets[0].staticKey, &e.staticRow); err != nil {
		return nil, err
	}
	for _, column := range s.table.Statics {
		if f.readsColumn(column) && len(rowdata.FindColumnCells(e.staticRow.Cells, column.ID)) > 0 {
			return &e.staticRow, nil
		}
	}
	return nil, nil
}

// readFirstFailureRow returns the result row for the first live regular row of the statement's partition,
// or no rows. If the result reads no regular column, only a row with a live row marker counts.
func (e *conditionEvaluator) readFirstFailureRow(s *boundStatement, staticRow *rowdata.Row) ([][][]byte, error) {
	cursor, err := e.reader.tx.NewCursor(s.env.Ctx, e.reader.now, s.storedTable)
	if err != nil {
		return nil, err
	}
	defer cursor.Close()
	partition := rowdata.Key(e.arena.Copy(s.targets[0].staticKey.Partition()))
	prefix := partition.Rows()
	cursor.Seek(s.storedTable, rowdata.Span{Start: prefix, End: rowdata.AppendPrefixEnd(nil, prefix)}, false, &e.reader.filter)
	for {
		row, err := cursor.Next()
		if err != nil || row == nil {
			return nil, err
		}
		hasRowMarker := len(row.Cells) > 0 && row.Cells[0].Column == rowdata.RowMarkerColumn
		if e.failure.readsRegulars || hasRowMarker {
			return e.appendFailureRow(nil, s.table, row, staticRow)
		}
	}
}

// appendFailureRow appends the result row for row and staticRow, one of which may be nil.
func (e *conditionEvaluator) appendFailureRow(rows [][][]byte, table *schema.Table, row, staticRow *rowdata.Row) (_ [][][]byte, err error) {
	e.decoder.Reset(table, row, staticRow)
	e.resultRow = append(e.resultRow[:0], encodedFalse)
	for _, column := range e.failure.columns {
		var value []byte
		if e.failure.readsColumn(column) {
			value, err = e.decoder.Value(column)
			if err != nil {
				return nil, err
			}
		}
		e.resultRow = append(e.resultRow, e.arena.Copy(value))
	}
	return append(rows, cloneRow(e.resultRow)), nil
}
