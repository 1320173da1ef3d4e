package selector

import (
	"slices"

	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/functions"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Projector evaluates a selection for the rows of one execution.
type Projector struct {
	selection *Selection
	// callerEnv is the Env of the execution.
	callerEnv *plan.Env
	// env is a copy of callerEnv with the slots, and with scratch space for one row at a time.
	// The first row that needs more than plain columns initializes it, and sets hasEnv.
	env    plan.Env
	hasEnv bool
	result [][]byte

	// These are the state of the current group.
	groupRowCount  int64
	firstRowInputs valueBuffer
	aggregators    []functions.Aggregator
	// groupResult holds the result row of the previous group.
	groupResult valueBuffer
}

// valueBuffer holds copies of values.
type valueBuffer struct {
	values [][]byte
	arena  rowdata.Arena
}

// reset empties the buffer, and ensures capacity for size bytes of values.
func (b *valueBuffer) reset(size int) {
	b.values = b.values[:0]
	b.arena.Reset()
	b.arena = slices.Grow(b.arena, size)
}

func (b *valueBuffer) add(value []byte) { b.values = append(b.values, b.arena.Copy(value)) }

// NewProjector returns a projector for one execution. It comes from a pool: call Close exactly once.
func (s *Selection) NewProjector(env *plan.Env) *Projector {
	p, _ := s.projectorPool.Get().(*Projector)
	if p == nil {
		p = &Projector{selection: s, result: make([][]byte, len(s.terms))}
		p.env.Values = make([][]byte, s.slotCount)
		for _, call := range s.aggregates {
			p.aggregators = append(p.aggregators, call.function.NewAggregator())
		}
	}
	p.callerEnv = env
	return p
}

// Close returns the projector to its pool, unless the execution was large enough to leave it with large buffers.
func (p *Projector) Close() {
	if p.callerEnv.IsLarge() {
		return
	}
	if p.groupRowCount > 0 {
		p.endGroup()
	}
	if p.hasEnv {
		clear(p.env.Values)
		p.env = plan.Env{Values: p.env.Values, Scratch: p.env.Scratch}
	}
	p.callerEnv = nil
	p.hasEnv = false
	clear(p.result)
	p.selection.projectorPool.Put(p)
}

// beginRow prepares p.env for a row, and frees the scratch space of the previous row.
func (p *Projector) beginRow() {
	if !p.hasEnv {
		values, scratch := p.env.Values, p.env.Scratch
		copy(values, p.callerEnv.Values)
		p.env = *p.callerEnv
		p.env.Values = values
		p.env.Scratch = scratch
		p.hasEnv = true
	}
	p.env.BeginRow(p.callerEnv)
}

// loadInputs reads each input from row into its slot.
func (p *Projector) loadInputs(row *rowcodec.Row) error {
	p.beginRow()
	for _, input := range p.selection.inputs {
		value, err := input.load(&p.env, row)
		if err != nil {
			return err
		}
		if !input.isWholeColumn {
			if err := p.env.Charge(len(value)); err != nil {
				return err
			}
		}
		p.env.Values[input.slot] = value
	}
	return nil
}

// getInputSize returns the total length of the inputs of the current row.
func (p *Projector) getInputSize() (size int) {
	for _, input := range p.selection.inputs {
		size += len(p.env.Values[input.slot])
	}
	return size
}

// evaluateSelectors computes the result row from the slots.
func (p *Projector) evaluateSelectors() ([][]byte, error) {
	for i, term := range p.selection.terms {
		var err error
		if p.result[i], err = term.Eval(&p.env); err != nil {
			return nil, err
		}
	}
	// Selectors that repeat a value share its bytes here, but the consumer of the row copies each.
	size := plan.SumLengths(p.result)
	if size > types.MaxComputedSize && size-p.getInputSize() > types.MaxComputedSize {
		return nil, types.ErrTooLarge
	}
	if p.selection.jsonFields != nil {
		return p.encodeJSON()
	}
	return p.result, p.env.Reserve(size)
}

// encodeJSON replaces the result row with the one column of SELECT JSON.
func (p *Projector) encodeJSON() (_ [][]byte, err error) {
	object := expr.GetScratch(&p.env)
	for i, field := range p.selection.jsonFields {
		start := len(object)
		if object, err = field.valueType.AppendLimitedJSON(append(object, field.prefix...), p.result[i], &p.env); err != nil {
			return nil, err
		}
		if err := p.env.Charge(len(object) - start); err != nil {
			return nil, err
		}
	}
	p.result[0] = expr.CommitScratch(&p.env, append(object, '}'))
	return p.result[:1], nil
}

// Project returns the result row of a selection without aggregates. It is valid
// until the next call, and while row is unchanged.
func (p *Projector) Project(row *rowcodec.Row) ([][]byte, error) {
	if p.selection.plainColumns == nil {
		if err := p.loadInputs(row); err != nil {
			return nil, err
		}
		return p.evaluateSelectors()
	}
	if err := row.Values(p.result, p.selection.plainColumns); err != nil {
		return nil, err
	}
	return p.result, p.callerEnv.Reserve(plan.SumLengths(p.result))
}

// AddToGroup adds a row to the current group, and copies the values that it retains. If the
// selection has no aggregates, the result of a group is its first row.
func (p *Projector) AddToGroup(row *rowcodec.Row) error {
	p.groupRowCount++
	if p.groupRowCount > 1 && len(p.aggregators) == 0 {
		return nil
	}
	if err := p.loadInputs(row); err != nil {
		return err
	}
	if p.groupRowCount == 1 {
		size := p.getInputSize()
		if err := p.env.Reserve(size); err != nil {
			return err
		}
		p.firstRowInputs.reset(size)
		for _, input := range p.selection.inputs {
			p.firstRowInputs.add(p.env.Values[input.slot])
		}
	}
	for i, call := range p.selection.aggregates {
		value, err := call.arg.Eval(&p.env)
		if err != nil {
			return err
		}
		if err := p.aggregators[i].Add(value); err != nil {
			return err
		}
		// The aggregator's state outlives the row, so each row is charged for it, and for the copy that Finish makes.
		if err := p.env.Charge(2 * p.aggregators[i].Size()); err != nil {
			return err
		}
	}
	return nil
}

// FinishGroup returns the current group's result row, even if the group has no rows,
// and begins the next group. The row is valid until the next FinishGroup or Close,
// so Add may be called before it is used.
func (p *Projector) FinishGroup() ([][]byte, error) {
	p.endGroup()
	result, err := p.evaluateSelectors()
	if err != nil {
		return nil, err
	}
	p.groupResult.reset(plan.SumLengths(result))
	for _, value := range result {
		p.groupResult.add(value)
	}
	return p.groupResult.values, nil
}

// endGroup moves the group's aggregates and first row into the slots, where they
// are valid until the next Add.
func (p *Projector) endGroup() {
	p.beginRow()
	env := &p.env
	for i, input := range p.selection.inputs {
		env.Values[input.slot] = nil
		if i < len(p.firstRowInputs.values) {
			env.Values[input.slot] = p.firstRowInputs.values[i]
		}
	}
	for i, call := range p.selection.aggregates {
		env.Values[call.slot] = expr.CommitScratch(env, p.aggregators[i].Finish(expr.GetScratch(env)))
	}
	for _, s := range p.selection.rowCountSlots {
		env.Values[s] = expr.CommitScratch(env, types.Bigint.AppendInt(expr.GetScratch(env), p.groupRowCount))
	}
	p.groupRowCount = 0
	p.firstRowInputs.reset(0)
}
