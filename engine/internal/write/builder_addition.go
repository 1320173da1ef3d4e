package write

import (
	"bytes"

	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// addToValue builds the cell for c = c + v on a number or text in b.storedRow. A null stays null.
// rowCells are the cells that the statement has built for this row so far. A second addition to a
// column starts from the result of the first. The two have one timestamp, so the greater bytes win.
func (b *mutationBuilder) addToValue(s *boundStatement, update *cellUpdate, rowCells []rowdata.Cell) error {
	isRepeated := len(rowCells) > 0 && rowCells[len(rowCells)-1].Column == update.column.ID
	var previous *rowdata.Cell
	if isRepeated {
		previous = &rowCells[len(rowCells)-1]
	} else {
		previous = rowdata.FindCell(b.storedRow.Cells, &rowdata.Cell{Column: update.column.ID})
	}
	if previous == nil {
		return nil
	}
	b.elements = append(b.elements[:0], previous.Value, update.value)
	extended, err := update.addFunction.Apply(s.env, expr.GetScratch(s.env), b.elements)
	if extended == nil {
		return err
	}
	sum := expr.CommitScratch(s.env, extended)
	if !isRepeated {
		b.addCell(s, update.column, nil, sum)
	} else if bytes.Compare(sum, previous.Value) > 0 {
		previous.Value = sum
	}
	return nil
}
