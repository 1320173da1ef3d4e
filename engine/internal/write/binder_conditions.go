package write

import (
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// bindCondition evaluates the terms of a column condition, and appends the result to b.conditions.
func (b *binder) bindCondition(c *condition, env *plan.Env) error {
	subscript, err := c.evaluateSubscript(env)
	if err != nil {
		return err
	}
	firstOperand := len(b.operands)
	if c.listMarker != nil && !c.listMarker.IsUnset(env) {
		list, err := c.listMarker.Eval(env)
		if err != nil {
			return err
		}
		b.operands, err = types.ListOf(c.operandType).Unpack(b.operands, list)
		if err != nil {
			return err
		}
	}
	for _, operand := range c.operands {
		if c.op == ast.In && operand.IsUnset(env) {
			continue
		}
		value, err := operand.Eval(env)
		if err != nil {
			return err
		}
		b.operands = append(b.operands, value)
	}
	values := b.operands[firstOperand:]
	// An empty non-frozen collection is null. That does not apply to a field, which is one cell whatever its type.
	if c.element == nil && c.operandType.IsMultiCell() && c.operandType.IsCollection() {
		for i, value := range values {
			if rowcodec.IsEmptyCollection(value) {
				values[i] = nil
			}
		}
	}
	if c.op != ast.In && c.op != ast.Eq && c.op != ast.NotEq && values[0] == nil {
		return cqlerr.Invalidf("the condition on %s cannot use %s with null, or with an empty collection that is not frozen", schema.Quote(c.column.Name), c.op)
	}
	b.conditions = append(b.conditions, boundCondition{condition: c, subscriptValue: subscript, values: values})
	return nil
}

// evaluateSubscript returns the k of IF c[k], or nil if the condition has no subscript.
func (c *condition) evaluateSubscript(env *plan.Env) ([]byte, error) {
	if c.element == nil || c.element.subscript == nil {
		return nil, nil
	}
	subscript, err := c.element.subscript.Eval(env)
	if err != nil {
		return nil, err
	}
	if subscript == nil {
		return nil, newNullSubscriptError(c.column)
	}
	// Cassandra checks an index into a frozen list only if the stored list is not null, so the evaluator does that.
	if !c.column.Type.IsMultiCell() {
		return subscript, nil
	}
	return subscript, c.checkListIndex(subscript)
}

// checkListIndex rejects a negative subscript if the column is a list.
func (c *condition) checkListIndex(subscript []byte) error {
	if isList(c.column) && types.Int64(subscript) < 0 {
		return cqlerr.Invalidf("index %d of list %s cannot be negative", types.Int64(subscript), schema.Quote(c.column.Name))
	}
	return nil
}

// validateConditionTargets applies those rules for a conditional write that depend on its bound keys.
func (w *boundWrite) validateConditionTargets() error {
	if !w.isConditional {
		return nil
	}
	for i := range w.statements {
		s := &w.statements[i]
		if s.isConditional() && len(s.targets) != 1 {
			return cqlerr.Invalidf("a write that returns [applied] must select exactly one row, not %d", len(s.targets))
		}
	}
	if !w.hasIf || !w.isBatch {
		return nil
	}
	for _, partition := range w.partitions {
		if partition != w.partitions[0] {
			return cqlerr.Invalidf("a batch with an IF clause cannot span more than one partition")
		}
	}
	// A row with column conditions is recorded as noExistenceCondition.
	conditionsByKey := map[string]existenceCondition{}
	recordCondition := func(key rowdata.Key, existence existenceCondition) (conflicts bool) {
		previous, found := conditionsByKey[string(key)]
		conditionsByKey[string(key)] = existence
		return found && previous != existence
	}
	for i := range w.statements {
		s := &w.statements[i]
		if s.existence != noExistenceCondition && recordCondition(s.getConditionKey(), s.existence) ||
			s.hasConditionOn(schema.Regular) && recordCondition(s.targets[0].key, noExistenceCondition) ||
			s.hasConditionOn(schema.Static) && recordCondition(s.targets[0].staticKey, noExistenceCondition) {
			return cqlerr.Invalidf("a batch can have only one of IF EXISTS, IF NOT EXISTS and column conditions for each row")
		}
	}
	return nil
}
