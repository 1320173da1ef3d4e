package write

import (
	"math"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// bindOperation appends the cell updates of one operation to b.updates. An unset value produces none.
func (b *binder) bindOperation(op *operation, env *plan.Env) error {
	if op.kind == opAssignElement {
		return b.bindElementAssignment(op, env)
	}
	if op.value.IsUnset(env) {
		return nil
	}
	value, err := op.value.Eval(env)
	if err != nil {
		return err
	}
	switch op.kind {
	case opAssign:
		return b.assignColumn(op.column, value)
	case opDeleteColumn:
		b.updates = append(b.updates, cellUpdate{kind: updateSetCell, column: op.column})
	case opAssignField:
		b.setField(op.column, op.fieldIndex, value)
	case opIncrement, opDecrement:
		return b.incrementCounter(op, value)
	case opAddToValue:
		if value == nil {
			return cqlerr.Invalidf("null cannot be added to %s", schema.Quote(op.column.Name))
		}
		b.updates = append(b.updates, cellUpdate{kind: updateAddToValue, column: op.column, value: value, addFunction: op.addFunction})
	case opRemoveElements:
		return b.removeElements(op.column, value)
	case opAddElements, opPrependList:
		return b.addElements(op.column, value, op.kind)
	}
	return nil
}

// assignColumn appends the updates that replace the whole value of a column.
func (b *binder) assignColumn(column *schema.Column, value []byte) error {
	if !column.Type.IsMultiCell() {
		b.updates = append(b.updates, cellUpdate{kind: updateSetCell, column: column, value: value})
		return nil
	}
	b.updates = append(b.updates, cellUpdate{kind: updateClearColumn, column: column})
	return b.addElements(column, value, opAssign)
}

// addElements appends an update for each element or field of value. kind is opAssign, opAddElements or opPrependList.
func (b *binder) addElements(column *schema.Column, value []byte, kind operationKind) (err error) {
	t := column.Type
	b.elements, err = t.Unpack(b.elements[:0], value)
	if err != nil {
		return err
	}
	for i, element := range b.elements {
		switch {
		case t.Kind == types.KindUDT && element != nil:
			b.setField(column, i, element)
		case t.Kind == types.KindSet:
			b.setElement(column, element, nil)
		case t.Kind == types.KindMap && i%2 == 0:
			b.setElement(column, element, b.elements[i+1])
		case t.Kind == types.KindList:
			update := cellUpdate{kind: updateListAppend, column: column, value: element, listIndex: -1}
			switch kind {
			case opAssign:
				update.listIndex = int32(i)
			case opPrependList:
				// Prepending the last element first preserves their order.
				update.kind = updateListPrepend
				update.value = b.elements[len(b.elements)-1-i]
			}
			b.updates = append(b.updates, update)
		}
	}
	return nil
}

// removeElements appends the updates of c = c - value.
func (b *binder) removeElements(column *schema.Column, value []byte) (err error) {
	if isList(column) {
		b.updates = append(b.updates, cellUpdate{kind: updateListRemove, column: column, value: value})
		return nil
	}
	b.elements, err = getSubtrahendType(column.Type).Unpack(b.elements[:0], value)
	if err != nil {
		return err
	}
	for _, key := range b.elements {
		b.deleteElement(column, key)
	}
	return nil
}

// bindElementAssignment appends the update of c[k] = v or DELETE c[k].
func (b *binder) bindElementAssignment(op *operation, env *plan.Env) error {
	// In Cassandra an unset subscript skips a DELETE from a list or a set. Anywhere else it is an error.
	if op.column.Type.Kind != types.KindMap && op.value == nullTerm && op.subscript.IsUnset(env) {
		return nil
	}
	subscript, err := op.subscript.Eval(env)
	if err != nil {
		return err
	}
	if subscript == nil || isList(op.column) && len(subscript) == 0 {
		return newNullSubscriptError(op.column)
	}
	if op.value.IsUnset(env) {
		return nil
	}
	value, err := op.value.Eval(env)
	if err != nil {
		return err
	}
	switch {
	case isList(op.column):
		index := int32(types.Int64(subscript)) // The subscript of a list is a CQL int.
		b.updates = append(b.updates, cellUpdate{kind: updateListSet, column: op.column, value: value, listIndex: index})
	case value == nil:
		b.deleteElement(op.column, subscript)
	default:
		b.setElement(op.column, subscript, value)
	}
	return nil
}

func newNullSubscriptError(column *schema.Column) error {
	return cqlerr.Invalidf("the subscript of %s[ ] cannot be null", schema.Quote(column.Name))
}

func (b *binder) setField(column *schema.Column, fieldIndex int, value []byte) {
	path := b.arena.Adopt(rowcodec.AppendFieldPath(b.arena, fieldIndex))
	b.updates = append(b.updates, cellUpdate{kind: updateSetCell, column: column, path: path, value: value})
}

// setElement appends the update that writes a map entry, or a set element if value is nil.
func (b *binder) setElement(column *schema.Column, key, value []byte) {
	update := cellUpdate{kind: updateSetCell, column: column}
	b.arena, update.path, update.value = rowcodec.AppendElement(b.arena, column.Type, key, value)
	b.updates = append(b.updates, update)
}

func (b *binder) deleteElement(column *schema.Column, key []byte) {
	path := b.arena.Adopt(rowcodec.AppendPath(b.arena, column.Type, key))
	b.updates = append(b.updates, cellUpdate{kind: updateSetCell, column: column, path: path})
}

func (b *binder) incrementCounter(op *operation, value []byte) error {
	if len(value) == 0 {
		return cqlerr.Invalidf("counter %s cannot be incremented or decremented by null", schema.Quote(op.column.Name))
	}
	delta := types.Int64(value)
	if op.kind == opDecrement {
		if delta == math.MinInt64 {
			return cqlerr.Invalidf("subtracting %d overflows counter %s", delta, schema.Quote(op.column.Name))
		}
		delta = -delta
	}
	b.updates = append(b.updates, cellUpdate{kind: updateIncrement, column: op.column, delta: delta})
	return nil
}
