package write

import (
	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/functions"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// operation is one compiled change to a column: a value of an INSERT, an
// assignment of a SET clause, or a column, element or field of a DELETE.
type operation struct {
	kind   operationKind
	column *schema.Column
	// subscript is set for opAssignElement, and fieldIndex for opAssignField.
	subscript  expr.Term
	fieldIndex int
	value      expr.Term
	// addFunction computes the sum of opAddToValue.
	addFunction *functions.Function
}

type operationKind uint8

const (
	opAssign         operationKind = iota // c = v
	opDeleteColumn                        // DELETE c
	opAssignElement                       // c[k] = v, and DELETE c[k] with v null
	opAssignField                         // c.f = v, and DELETE c.f with v null
	opAddElements                         // c = c + v, for a collection
	opPrependList                         // c = v + c
	opRemoveElements                      // c = c - v, for a collection
	opIncrement                           // c = c + n, for a counter
	opDecrement                           // c = c - n, for a counter
	opAddToValue                          // c = c + v, for a number or text
)

// nullTerm is the value of every operation of a DELETE.
var nullTerm = expr.NewConstant(nil)

func (c compiler) compileAssignment(tree ast.Assignment) (op operation, err error) {
	op.column, err = c.resolveNonKeyColumn(tree.Column, "set")
	if err != nil {
		return op, err
	}
	name, t := op.column.Name, op.column.Type
	switch {
	case tree.Key != nil && t.Kind == types.KindSet:
		err = cqlerr.Invalidf("%[1]s is a set, whose elements have no values: add them with %[1]s = %[1]s + {...}", schema.Quote(name))
	case tree.Key != nil || tree.Field != "":
		name, t, err = c.compileElementOperation(&op, tree.Target)
	case tree.Op != ast.Assign:
		t, err = c.compileCompoundAssignment(&op, tree.Op)
	case t.Kind == types.KindCounter:
		err = cqlerr.Invalidf("counter %[1]s cannot be set, only incremented or decremented: write %[1]s = %[1]s + n", schema.Quote(name))
	}
	if err != nil {
		return op, err
	}
	op.value, err = c.compileTerm(tree.Value, name, t)
	return op, err
}

func (c compiler) compileDeletion(target ast.Target) (op operation, err error) {
	op = operation{kind: opDeleteColumn, value: nullTerm}
	op.column, err = c.resolveNonKeyColumn(target.Column, "deleted separately from its row")
	if err != nil {
		return op, err
	}
	if target.Key != nil || target.Field != "" {
		_, _, err = c.compileElementOperation(&op, target)
	}
	return op, err
}

// compileElementOperation makes op an assignment to one element or field, and returns the name and type of its value.
func (c compiler) compileElementOperation(op *operation, target ast.Target) (string, *types.Type, error) {
	element, err := c.compileElementRef(op.column, target)
	if err != nil {
		return "", nil, err
	}
	if !op.column.Type.IsMultiCell() {
		return "", nil, newFrozenError(op.column)
	}
	if element.subscript == nil {
		op.kind = opAssignField
		op.fieldIndex = element.fieldIndex
	} else {
		op.kind = opAssignElement
		op.subscript = element.subscript
		c.needsReadBeforeWrite = c.needsReadBeforeWrite || isList(op.column)
	}
	return element.valueName, element.valueType, nil
}

// compileCompoundAssignment makes op one of the operations with + or -, and returns the type of its operand.
func (c compiler) compileCompoundAssignment(op *operation, operator ast.AssignOp) (*types.Type, error) {
	name, t := schema.Quote(op.column.Name), op.column.Type
	switch {
	case operator == ast.Prepend && t.Kind != types.KindList:
		return nil, cqlerr.Invalidf("only a list can be prepended to, and %s is of type %s", name, t)
	case t.Kind == types.KindCounter && operator == ast.Add:
		op.kind = opIncrement
	case t.Kind == types.KindCounter:
		op.kind = opDecrement
	case t.IsNumeric() || t.IsText():
		return t, c.compileAddition(op, operator)
	case !t.IsCollection():
		return nil, cqlerr.Invalidf("only counters, collections, numbers and text can be updated with + or -, and %s is of type %s", name, t)
	case !t.IsMultiCell():
		return nil, newFrozenError(op.column)
	case operator == ast.Prepend:
		op.kind = opPrependList
	case operator == ast.Add:
		op.kind = opAddElements
	default:
		op.kind = opRemoveElements
		c.needsReadBeforeWrite = c.needsReadBeforeWrite || t.Kind == types.KindList
		return getSubtrahendType(t), nil
	}
	return t, nil
}

// compileAddition makes op an addition to a stored number or text. Cassandra allows that only
// with an IF clause, for which it reads the row anyway, and allows no subtraction.
func (c compiler) compileAddition(op *operation, operator ast.AssignOp) (err error) {
	name, t := schema.Quote(op.column.Name), op.column.Type
	switch {
	case operator == ast.Subtract && t.IsNumeric():
		return cqlerr.Invalidf("%[1]s is not a counter, so it cannot be subtracted from: with an IF clause, write %[1]s = %[1]s + -n", name)
	case operator == ast.Subtract:
		return cqlerr.Invalidf("%s is of type %s, which cannot be subtracted from", name, t)
	case !c.hasIf():
		return cqlerr.Invalidf("%s is not a counter, so adding to it needs an IF clause, such as IF EXISTS", name)
	}
	op.kind = opAddToValue
	c.needsReadBeforeWrite = true
	argument := typedArgument{argumentType: t}
	call := functions.Call{Name: functions.OperatorName('+'), Args: []functions.Argument{argument, argument}, Receiver: t}
	op.addFunction, err = call.Resolve()
	return err
}

// typedArgument is a [functions.Argument] of a known type, for overload resolution.
type typedArgument struct{ argumentType *types.Type }

func (a typedArgument) GetAssignability(to *types.Type) functions.Assignability {
	return functions.GetTypeAssignability(a.argumentType, to)
}
func (a typedArgument) NaturalType() *types.Type { return a.argumentType }
func (typedArgument) IsMarker() bool             { return false }

// getSubtrahendType returns the type of v in c = c - v, for a collection of type t. For a map it is a set of keys.
func getSubtrahendType(t *types.Type) *types.Type {
	if t.Kind == types.KindMap {
		return types.SetOf(t.Elems[0])
	}
	return t
}

func newFrozenError(column *schema.Column) error {
	return cqlerr.Invalidf("%s is frozen, so it can only be written or deleted as a whole", schema.Quote(column.Name))
}

// elementRef is a compiled c[subscript] or c.field, in an operation or a condition.
type elementRef struct {
	// subscript is nil for a field.
	subscript  expr.Term
	fieldIndex int
	// valueName and valueType describe the element's value, for the metadata of a bind marker.
	valueName string
	valueType *types.Type
}

func (c compiler) compileElementRef(column *schema.Column, target ast.Target) (element elementRef, err error) {
	name, t := column.Name, column.Type
	switch {
	case target.Key == nil && t.Kind != types.KindUDT:
		return element, cqlerr.Invalidf("%s is of type %s, which has no fields", schema.Quote(name), t)
	case target.Key == nil:
		index := t.FieldIndex(target.Field)
		if index < 0 {
			return element, cqlerr.Invalidf("%s is of type %s, which has no field %s", schema.Quote(name), t, schema.Quote(target.Field))
		}
		return elementRef{fieldIndex: index, valueName: name + "." + target.Field, valueType: t.Elems[index]}, nil
	case !t.IsCollection():
		return element, cqlerr.Invalidf("%s is of type %s, not a collection, so it cannot have a subscript", schema.Quote(name), t)
	}
	element.valueName = "value(" + name + ")"
	element.valueType = t.Elems[len(t.Elems)-1]
	switch t.Kind {
	case types.KindList:
		element.subscript, err = c.compileTerm(target.Key, "idx("+name+")", types.Int)
	case types.KindSet:
		element.subscript, err = c.compileTerm(target.Key, element.valueName, element.valueType)
	default:
		element.subscript, err = c.compileTerm(target.Key, "key("+name+")", t.Elems[0])
	}
	return element, err
}
