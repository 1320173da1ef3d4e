package selector

import (
	"slices"

	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/storage/rowdata"
)

type stepKind uint8

const (
	fieldStep stepKind = iota
	elementStep
	sliceStep
)

// step is one .field, [key] or [from..to], applied to a value of type valueType.
type step struct {
	kind       stepKind
	valueType  *types.Type
	fieldIndex int
	key        expr.Term
	from, to   expr.Term // nil if unbounded
}

// CheckElementKeys rejects a null or unset key in brackets. Calling it reports that error even if no row is read.
func (s *Selection) CheckElementKeys(env *plan.Env) error {
	for _, step := range s.keyedSteps {
		if _, _, err := step.evaluateKeyRange(env); err != nil {
			return err
		}
	}
	return nil
}

// evaluateKeyRange returns the first and last key that an element or slice step selects.
// Nil is unbounded: the slice omits that bound, or gives it as an unset bind marker.
func (s *step) evaluateKeyRange(env *plan.Env) (from, to []byte, err error) {
	if s.kind == elementStep {
		key, err := s.key.Eval(env)
		return key, key, err
	}
	if s.from != nil && !s.from.IsUnset(env) {
		if from, err = s.from.Eval(env); err != nil {
			return nil, nil, err
		}
	}
	if s.to != nil && !s.to.IsUnset(env) {
		if to, err = s.to.Eval(env); err != nil {
			return nil, nil, err
		}
	}
	return from, to, nil
}

// selectCells returns those of a multi-cell column's cells that the step selects.
func (s *step) selectCells(env *plan.Env, column *schema.Column, cells []rowdata.Cell) ([]rowdata.Cell, error) {
	first, last, err := s.getPathRange(env)
	if err != nil {
		return nil, err
	}
	if first != nil {
		start, _ := rowdata.SearchCells(cells, &rowdata.Cell{Column: column.ID, Path: first})
		cells = cells[start:]
	}
	if last != nil {
		end, found := rowdata.SearchCells(cells, &rowdata.Cell{Column: column.ID, Path: last})
		if found {
			end++
		}
		cells = cells[:end]
	}
	return cells, nil
}

// selectFromValue returns the field, element or slice that the step selects from a serialized value.
func (s *step) selectFromValue(env *plan.Env, value []byte) ([]byte, error) {
	if len(value) == 0 {
		return nil, nil
	}
	if err := env.ReserveElements(s.valueType, value); err != nil {
		return nil, err
	}
	var stackBuffer [16][]byte
	elements, err := s.valueType.Unpack(stackBuffer[:0], value)
	if err != nil {
		return nil, err
	}
	if s.kind == fieldStep {
		return elements[s.fieldIndex], nil
	}
	from, to, err := s.evaluateKeyRange(env)
	if err != nil {
		return nil, err
	}
	if s.kind == elementStep {
		return rowcodec.FindElement(env, s.valueType, elements, from)
	}
	keyType := s.valueType.Elems[0]
	stride := len(s.valueType.Elems)
	selected := elements[:0]
	for entry := range slices.Chunk(elements, stride) {
		if err := env.Err(); err != nil {
			return nil, err
		}
		if (from == nil || keyType.Compare(entry[0], from) >= 0) && (to == nil || keyType.Compare(entry[0], to) <= 0) {
			selected = append(selected, entry...)
		}
	}
	// An empty non-frozen collection is null.
	if len(selected) == 0 && s.valueType.IsMultiCell() {
		return nil, nil
	}
	slice := expr.CommitScratch(env, s.valueType.Pack(expr.GetScratch(env), selected))
	return slice, env.Charge(len(slice))
}

func applySteps(env *plan.Env, value []byte, steps []*step) ([]byte, error) {
	for _, s := range steps {
		var err error
		if value, err = s.selectFromValue(env, value); err != nil {
			return nil, err
		}
	}
	return value, nil
}
