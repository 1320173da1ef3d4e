package selector

import (
	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// input is a value that a selection reads from each row.
type input struct {
	slot slot
	load func(env *plan.Env, row *rowcodec.Row) ([]byte, error)
	// isWholeColumn is set for a column's value, which is loaded once however often it is selected.
	isWholeColumn bool
}

func (c *compiler) newInput(load func(*plan.Env, *rowcodec.Row) ([]byte, error)) slot {
	s := c.newSlot()
	c.inputs = append(c.inputs, input{slot: s, load: load})
	return s
}

// Read implements [expr.Source]. It compiles a selector that reads from the row.
func (c *compiler) Read(e ast.Expr) (expr.Selected, error) {
	switch e := e.(type) {
	case *ast.CountRows:
		s := c.newSlot()
		c.rowCountSlots = append(c.rowCountSlots, s)
		return expr.Selected{Term: s, Type: types.Bigint, Name: "count", Aggregate: true}, nil
	case *ast.CellInfo:
		if e.Of == nil {
			return c.readRowExpiration(e.Property)
		}
		return c.readCellInfo(e)
	}
	p, err := c.compilePath(e)
	if err != nil {
		return expr.Selected{}, err
	}
	selected := p.Selected
	steps := p.steps
	switch {
	case p.column == nil:
		// The path starts at an expression, whose term is already in selected.
	case p.column.Type.IsMultiCell() && len(steps) > 0:
		selected.Term = c.readElements(p.column, steps[0])
		steps = steps[1:]
	default:
		selected.Term = c.readColumn(p.column)
	}
	if len(steps) > 0 {
		selected.Term = &pathTerm{base: selected.Term, steps: steps}
	}
	return selected, nil
}

func (c *compiler) readColumn(column *schema.Column) slot {
	s, ok := c.columnSlots[column]
	if !ok {
		c.recordRead(column, nil)
		s = c.newInput(func(_ *plan.Env, row *rowcodec.Row) ([]byte, error) { return row.Value(column) })
		c.inputs[len(c.inputs)-1].isWholeColumn = true
		c.columnSlots[column] = s
	}
	return s
}

// readElements adds the input for an element, field or slice of a
// multi-cell column. It decodes only the cells that firstStep selects.
func (c *compiler) readElements(column *schema.Column, firstStep *step) slot {
	c.recordRead(column, []*step{firstStep})
	return c.newInput(func(env *plan.Env, row *rowcodec.Row) ([]byte, error) {
		cells, err := firstStep.selectCells(env, column, row.Cells(column))
		if len(cells) == 0 {
			return nil, err
		}
		if firstStep.kind == sliceStep {
			return row.JoinElements(column, cells)
		}
		return getCellValue(row, column, &cells[0])
	})
}

// getCellValue returns the value of a selected cell. For a non-frozen set that is the element.
func getCellValue(row *rowcodec.Row, column *schema.Column, cell *rowdata.Cell) ([]byte, error) {
	switch {
	case !column.Type.IsMultiCell():
		return row.Value(column)
	case column.Type.Kind == types.KindSet:
		return row.ElementKey(column, cell)
	}
	return rowcodec.GetElementValue(column.Type, cell), nil
}
