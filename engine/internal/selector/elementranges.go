package selector

import (
	"slices"

	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// elementRead identifies the cells of a multi-cell column that a selector reads:
// those that step selects, or all of them if step is nil.
type elementRead struct {
	column *schema.Column
	step   *step
}

// recordRead records that a selector reads column, and then applies steps to it.
func (c *compiler) recordRead(column *schema.Column, steps []*step) {
	if !slices.Contains(c.ReadColumns, column) {
		c.ReadColumns = append(c.ReadColumns, column)
	}
	if column.Type.IsMultiCell() {
		read := elementRead{column: column}
		if len(steps) > 0 {
			read.step = steps[0]
		}
		c.elementReads = append(c.elementReads, read)
	}
}

// ReadsWholeColumn reports whether the selection needs every cell of a multi-cell column.
func (s *Selection) ReadsWholeColumn(column *schema.Column) bool {
	return s.ReadsAllCells || slices.Contains(s.elementReads, elementRead{column: column})
}

// AppendElementRanges appends the ranges of elements that the selection reads. If ReadsAll
// is set, the caller must read every element instead. The paths point into env.Scratch.
func (s *Selection) AppendElementRanges(ranges []rowdata.ElementRange, env *plan.Env) (_ []rowdata.ElementRange, err error) {
	for _, read := range s.elementReads {
		elementRange := rowdata.ElementRange{Column: read.column.ID}
		if read.step != nil {
			if elementRange.From, elementRange.To, err = read.step.getPathRange(env); err != nil {
				return nil, err
			}
		}
		ranges = append(ranges, elementRange)
	}
	return ranges, nil
}

// getPathRange returns the first and last path of the cells that the step selects. Nil is unbounded.
func (s *step) getPathRange(env *plan.Env) (first, last []byte, err error) {
	if s.kind == fieldStep {
		first = expr.CommitScratch(env, rowcodec.AppendFieldPath(expr.GetScratch(env), s.fieldIndex))
		return first, first, nil
	}
	from, to, err := s.evaluateKeyRange(env)
	if err != nil {
		return nil, nil, err
	}
	if from != nil {
		first = expr.CommitScratch(env, rowcodec.AppendPath(expr.GetScratch(env), s.valueType, from))
	}
	if s.kind == elementStep {
		return first, first, nil
	}
	if to != nil {
		last = expr.CommitScratch(env, rowcodec.AppendPath(expr.GetScratch(env), s.valueType, to))
	}
	return first, last, nil
}
