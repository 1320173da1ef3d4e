package expr

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// compositeElement is an element, key or field of a collection, vector, tuple or UDT literal.
type compositeElement struct {
	value    *operand // nil for a field that the literal omits
	receiver plan.Column
}

// matchElements matches a composite literal against the receiver's type, and
// returns its elements in the order of the wire format.
func (o *operand) matchElements(receiver plan.Column) ([]compositeElement, error) {
	t := receiver.Type
	receiver.Name = TruncateName(receiver.Name, MaxReceiverLength)
	description := ""
	switch e := o.expr.(type) {
	case *ast.List:
		if t.Kind == types.KindVector && len(o.children) != t.Dimension {
			return nil, newMismatchError("a vector of "+strconv.Itoa(len(o.children))+" elements", receiver)
		}
		description = "a list"
		if t.Kind == types.KindList || t.Kind == types.KindVector {
			return o.matchSequence(receiver), nil
		}
	case *ast.Set:
		description = "a set"
		if t.Kind == types.KindSet || t.Kind == types.KindMap && len(o.children) == 0 {
			return o.matchSequence(receiver), nil
		}
	case *ast.Tuple:
		description = "a tuple of " + strconv.Itoa(len(o.children))
		if t.Kind == types.KindTuple && len(o.children) <= len(t.Elems) {
			members := make([]compositeElement, len(o.children))
			for i, child := range o.children {
				members[i] = compositeElement{child, deriveReceiver(receiver, receiver.Name+"["+strconv.Itoa(i)+"]", t.Elems[i])}
			}
			return members, nil
		}
	case *ast.Map:
		description = "a map"
		if t.Kind == types.KindMap {
			return o.matchEntries(receiver)
		}
		if names := getFieldNames(e); names != nil && t.Kind == types.KindUDT {
			return o.matchFields(names, receiver)
		}
	case *ast.UserValue:
		description = "a user-defined value"
		if t.Kind == types.KindUDT {
			names := make([]string, len(e.Fields))
			for i, field := range e.Fields {
				names[i] = field.Name
			}
			return o.matchFields(names, receiver)
		}
	}
	return nil, newMismatchError(description, receiver)
}

func (o *operand) matchSequence(receiver plan.Column) []compositeElement {
	element := deriveReceiver(receiver, "value("+receiver.Name+")", receiver.Type.Elems[0])
	members := make([]compositeElement, len(o.children))
	for i, child := range o.children {
		members[i] = compositeElement{child, element}
	}
	return members
}

func (o *operand) matchEntries(receiver plan.Column) ([]compositeElement, error) {
	keys, err := o.analyzeMapKeys()
	if err != nil {
		return nil, err
	}
	key := deriveReceiver(receiver, "key("+receiver.Name+")", receiver.Type.Elems[0])
	value := deriveReceiver(receiver, "value("+receiver.Name+")", receiver.Type.Elems[1])
	members := make([]compositeElement, 0, 2*len(keys))
	for i := range keys {
		members = append(members, compositeElement{keys[i], key}, compositeElement{o.children[i], value})
	}
	return members, nil
}

func (o *operand) analyzeMapKeys() ([]*operand, error) {
	if o.keys != nil {
		return o.keys, nil
	}
	var keys []ast.Expr
	for _, entry := range o.expr.(*ast.Map).Entries {
		keys = append(keys, entry.Key)
	}
	var err error
	o.keys, err = o.compiler.analyzeAll(keys)
	return o.keys, err
}

// getFieldNames returns the keys of a selection's {a: x, b: y}, or nil unless all are identifiers.
func getFieldNames(e *ast.Map) []string {
	var names []string
	for _, entry := range e.Entries {
		column, ok := entry.Key.(*ast.Column)
		if !ok {
			return nil
		}
		names = append(names, column.Name)
	}
	return names
}

// matchFields orders the values of the named fields as the UDT does. For a
// duplicate name, the last value is used.
func (o *operand) matchFields(names []string, receiver plan.Column) ([]compositeElement, error) {
	t := receiver.Type
	omittedCount := max(len(t.Elems)-len(names), 0)
	if err := o.compiler.scope.chargeExpansion(types.ElementHeaderSize * omittedCount); err != nil {
		return nil, err
	}
	members := make([]compositeElement, len(t.Elems))
	for i, name := range names {
		fieldIndex := t.FieldIndex(name)
		if fieldIndex < 0 {
			return nil, NewUnknownFieldError(t, name)
		}
		if previous := members[fieldIndex]; previous.value != nil {
			// The value is discarded, but its bind markers still need their types.
			if _, err := o.compiler.build(previous.value, previous.receiver); err != nil {
				return nil, err
			}
		}
		members[fieldIndex] = compositeElement{o.children[i], deriveReceiver(receiver, receiver.Name+"."+name, t.Elems[fieldIndex])}
	}
	return members, nil
}

// NewUnknownFieldError returns the error for a name that is not among a user-defined type's fields.
func NewUnknownFieldError(udt *types.Type, name string) error {
	return cqlerr.Invalidf("type %s has no field %s%s", schema.Quote(udt.Name), schema.Quote(name), schema.Suggest(name, slices.Values(udt.FieldNames)))
}

var omittedField = NewConstant(nil)

func (c *compiler) buildComposite(o *operand, receiver plan.Column) (Term, error) {
	t := receiver.Type
	if o.isParenthesized(t) {
		return c.build(o.children[0], receiver)
	}
	members, err := o.matchElements(receiver)
	if err != nil {
		return nil, err
	}
	oldMarkerCount := c.markerCount
	children := make([]Term, len(members))
	for i, m := range members {
		children[i] = omittedField
		if m.value != nil {
			if children[i], err = c.build(m.value, m.receiver); err != nil {
				return nil, err
			}
		}
		value, isConstant := getConstantValue(children[i])
		_, isMarker := getMarkerIndex(children[i])
		switch {
		case isConstant && value == nil && t.Kind != types.KindTuple && t.Kind != types.KindUDT:
			return nil, cqlerr.Invalidf("invalid value for %.64s: a %s cannot hold null", receiver.Name, t.Kind)
		case isMarker && t.Kind == types.KindUDT && t.IsMultiCell():
			children[i] = &optionalMarker{marker: children[i]}
		}
	}
	if c.markerCount > oldMarkerCount && t.IsCollection() && c.source == nil {
		return nil, cqlerr.Invalidf("invalid value for %.64s: a %s literal cannot hold bind markers, so bind the whole %[2]s",
			receiver.Name, t.Kind)
	}
	literal := &compoundTerm{children: children, combine: func(env *plan.Env, dst []byte, elems [][]byte) ([]byte, error) {
		size := types.ElementHeaderSize*(len(elems)+1) + plan.SumLengths(elems)
		if err := env.Charge(size); err != nil {
			return nil, err
		}
		out, err := t.BuildLimited(slices.Grow(dst, size), elems, env)
		if err != nil {
			return nil, cmp.Or(env.Err(), wrapValueError(receiver, err))
		}
		return out, nil
	}}
	return literal.foldConstants(types.MaxComputedSize)
}
