package write

import (
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/internal/where"
	"github.com/ebbdb/ebb/storage"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// conditionEvaluator decides, under the partition locks, whether a conditional write applies,
// and builds its result. It tests IF clauses, and the preconditions of TOUCH (a live cell to
// change) and of KEEP TTL (a live row). If one of them fails, no statement of the batch applies.
type conditionEvaluator struct {
	// touchedRows holds the cells that the write's TOUCH statements cover, for the builder.
	touchedRows []touchedRow
	// touchedRows points into touchedCells and arena, which are append-only until reset.
	touchedCells []rowdata.Cell
	arena        rowdata.Arena

	reader rowReader
	// row and staticRow are the rows that were read last, and decoder gives their column values.
	row, staticRow rowdata.Row
	decoder        rowcodec.Row

	// These are scratch space.
	elements, resultRow [][]byte
	failure             failureSelection
	filter              where.Bound
}

// attachTxn sets the transaction to read from, and the Unix second at which to read.
func (e *conditionEvaluator) attachTxn(tx storage.Txn, now int64) {
	e.reader.tx = tx
	e.reader.now = now
}

func (e *conditionEvaluator) reset() {
	e.touchedRows = e.touchedRows[:0]
	e.touchedCells = e.touchedCells[:0]
	e.arena.Reset()
	e.reader.tx = storage.Txn{}
}

func (e *conditionEvaluator) estimateMemory() int {
	return cap(e.arena) + readCellSize*(cap(e.row.Cells)+cap(e.staticRow.Cells))
}

// evaluateConditions reports whether every condition and precondition of w is satisfied.
// It reads nothing if w is not conditional.
func (e *conditionEvaluator) evaluateConditions(w *boundWrite) (bool, error) {
	if !w.isConditional {
		return true, nil
	}
	for i := range w.statements {
		isSatisfied, err := e.evaluateStatement(&w.statements[i])
		if err != nil || !isSatisfied {
			return false, err
		}
	}
	return true, nil
}

func (e *conditionEvaluator) evaluateStatement(s *boundStatement) (bool, error) {
	if s.existence != noExistenceCondition || s.using.keepTTL {
		exists, err := e.checkRowExists(s)
		if err != nil {
			return false, err
		}
		expected := s.existence != mustNotExist
		if exists != expected {
			return false, nil
		}
	}
	// The conditions are sorted by column kind, so the regular row and the static row are each read once.
	remaining := s.boundConditions
	for len(remaining) > 0 {
		count := 1
		for count < len(remaining) && remaining[count].column.Kind == remaining[0].column.Kind {
			count++
		}
		isSatisfied, err := e.evaluateRowConditions(s, remaining[:count])
		if err != nil || !isSatisfied {
			return false, err
		}
		remaining = remaining[count:]
	}
	if s.touch != nil {
		return e.evaluateTouch(s)
	}
	return true, nil
}

// checkRowExists reports whether the row at s.getConditionKey() is live.
func (e *conditionEvaluator) checkRowExists(s *boundStatement) (bool, error) {
	e.reader.selectNoElements()
	// KEEP TTL reads these elements anyway. If one is live, storage need not search for a live element.
	if s.using.keepTTL && s.targetKind == targetRow {
		e.reader.selectUpdatedElements(s, schema.Regular)
	}
	return e.reader.readRow(s.storedTable, s.getConditionKey(), &e.row)
}

// evaluateRowConditions reads one row, and tests conditions that are all on regular columns or all on static ones.
func (e *conditionEvaluator) evaluateRowConditions(s *boundStatement, conditions []boundCondition) (bool, error) {
	e.reader.selectNoElements()
	for i := range conditions {
		c := &conditions[i]
		if c.column.Type.IsMultiCell() {
			e.reader.selectElement(c.column, e.buildElementPath(c))
		}
	}
	key, _ := s.targets[0].getRowKey(conditions[0].column.Kind)
	isLive, err := e.reader.readRow(s.storedTable, key, &e.row)
	if err != nil {
		return false, err
	}
	if isLive {
		// e.row is whichever of the two rows holds the columns.
		e.decoder.Reset(s.table, &e.row, &e.row)
	}
	for i := range conditions {
		var stored []byte
		if isLive {
			stored, err = e.decoder.Value(conditions[i].column)
			if err != nil {
				return false, err
			}
		}
		isSatisfied, err := e.evaluateCondition(&conditions[i], stored, s.env)
		if err != nil || !isSatisfied {
			return false, err
		}
	}
	return true, nil
}
