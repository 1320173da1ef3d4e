package write

import (
	"slices"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/parser/ast"
)

// buildElementPath returns the path of the only cell that a condition on a
// multi-cell column depends on, or nil if it depends on the whole column.
func (e *conditionEvaluator) buildElementPath(c *boundCondition) []byte {
	t := c.column.Type
	var key []byte
	switch {
	case c.element != nil && t.Kind == types.KindUDT:
		return e.arena.Adopt(rowcodec.AppendFieldPath(e.arena, c.element.fieldIndex))
	case c.element != nil && t.Kind == types.KindMap:
		key = c.subscriptValue
	case c.isContains():
		predicate := c.getContainsPredicate()
		key = predicate.GetLookupKey(t)
	}
	if key == nil {
		return nil
	}
	return e.arena.Adopt(rowcodec.AppendPath(e.arena, t, key))
}

// evaluateCondition reports whether stored, the value of the condition's column, satisfies c.
// If buildElementPath returns a path for c, stored needs to hold only that element.
func (e *conditionEvaluator) evaluateCondition(c *boundCondition, stored []byte, env *plan.Env) (_ bool, err error) {
	switch {
	case c.element != nil:
		stored, err = e.extractElement(c, stored, env)
		if err != nil {
			return false, err
		}
	case c.isContains():
		e.elements, err = c.column.Type.Unpack(e.elements[:0], stored)
		if err != nil {
			return false, err
		}
		predicate := c.getContainsPredicate()
		return predicate.MatchElements(env, c.column.Type, e.elements)
	}
	if c.op == ast.In {
		return slices.ContainsFunc(c.values, func(operand []byte) bool { return c.compareValues(stored, ast.Eq, operand) }), nil
	}
	return c.compareValues(stored, c.op, c.values[0]), nil
}

// extractElement returns the element or field of stored that c tests, or nil if there is none.
func (e *conditionEvaluator) extractElement(c *boundCondition, stored []byte, env *plan.Env) (_ []byte, err error) {
	e.elements, err = c.column.Type.Unpack(e.elements[:0], stored)
	if err != nil {
		return nil, err
	}
	if c.element.subscript == nil {
		return e.elements[c.element.fieldIndex], nil
	}
	if stored == nil {
		return nil, nil
	}
	if err := c.checkListIndex(c.subscriptValue); err != nil {
		return nil, err
	}
	return rowcodec.FindElement(env, c.column.Type, e.elements, c.subscriptValue)
}

// getContainsPredicate returns the predicate of a CONTAINS or CONTAINS KEY
// condition. Unlike one in WHERE, it never uses the analyzer of an index.
func (c *boundCondition) getContainsPredicate() rowcodec.ContainsPredicate {
	if c.op == ast.ContainsKey {
		return rowcodec.ContainsPredicate{Key: c.values[0]}
	}
	return rowcodec.ContainsPredicate{Value: c.values[0]}
}

// compareValues evaluates "stored op operand". Null equals null, differs from every
// value, and fails every inequality. That differs from WHERE, where null matches nothing.
func (c *boundCondition) compareValues(stored []byte, op ast.Operator, operand []byte) bool {
	if stored == nil || operand == nil {
		areBothNull := stored == nil && operand == nil
		return op == ast.Eq && areBothNull || op == ast.NotEq && !areBothNull
	}
	order := c.operandType.Compare(stored, operand)
	switch {
	case order < 0:
		return op == ast.Less || op == ast.LessEq || op == ast.NotEq
	case order > 0:
		return op == ast.Greater || op == ast.GreaterEq || op == ast.NotEq
	}
	return op == ast.Eq || op == ast.LessEq || op == ast.GreaterEq
}
