package expr

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ebbdb/ebb/engine/internal/functions"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// compiler compiles one expression in two passes. analyze creates a tree of operands,
// which overload resolution can test against any number of types. build converts the tree
// to terms once each operand's receiver is known.
type compiler struct {
	scope    *Scope
	keyspace string        // resolves the user-defined types in type hints
	table    *schema.Table // for token(); may be nil
	source   Source        // nil outside a selection
	// canExtractLiterals is set while the plan does not depend on the value of a literal.
	canExtractLiterals bool
	markerCount        int // the number of bind markers built so far
}

func (c *compiler) compile(e ast.Expr, receiver plan.Column) (Term, error) {
	o, err := c.analyze(e)
	if err != nil {
		return nil, err
	}
	term, err := c.build(o, receiver)
	return term, cmp.Or(c.scope.checkExpansion(), err)
}

func (c *compiler) newReceiver(name string, t *types.Type) plan.Column {
	receiver := plan.Column{Keyspace: c.keyspace, Name: name, Type: t}
	if c.table != nil {
		receiver.Table = c.table.Name
	}
	return receiver
}

// deriveReceiver returns the receiver for an element or argument of the value that outer receives.
func deriveReceiver(outer plan.Column, name string, t *types.Type) plan.Column {
	outer.Name, outer.Type = name, t
	return outer
}

func (c *compiler) analyze(e ast.Expr) (*operand, error) {
	o := &operand{compiler: c, expr: e}
	var children []ast.Expr
	var err error
	switch e := e.(type) {
	case *ast.Literal, *ast.Null, *ast.Marker:
	case *ast.List:
		children = e.Elems
	case *ast.Set:
		children = e.Elems
	case *ast.Tuple:
		children = e.Elems
	case *ast.Map:
		for _, entry := range e.Entries {
			children = append(children, entry.Value)
		}
	case *ast.UserValue:
		for _, field := range e.Fields {
			children = append(children, field.Value)
		}
	case *ast.Hint:
		children = []ast.Expr{e.Value}
		o.typeHint, err = c.scope.Schema.FindKeyspace(c.keyspace).ResolveType(e.Type)
		if err == nil && c.source != nil {
			err = c.scope.chargeExpansion(getTypeSize(o.typeHint))
		}
	case *ast.Cast:
		o.function = functions.CastName(e.Type.Name.Name)
		children = []ast.Expr{e.Value}
	case *ast.Binary:
		o.function = functions.OperatorName(e.Op)
		children = []ast.Expr{e.Left, e.Right}
	case *ast.Negate:
		o.function = functions.Negate
		children = []ast.Expr{e.Value}
	case *ast.Call:
		o.function, children = e.Function.Name, e.Args
		if keyspace := e.Function.Keyspace; keyspace != "" && keyspace != functions.Keyspace || o.function == "" {
			err = cqlerr.Invalidf("unknown function %.100s: user-defined functions are not supported", e.Function)
		}
	default:
		return c.analyzeRowReference(o)
	}
	if err != nil {
		return nil, err
	}
	if o.children, err = c.analyzeAll(children); err != nil {
		return nil, err
	}
	if c.source != nil {
		return o, c.buildTypedSelector(o)
	}
	return o, nil
}

func (c *compiler) analyzeAll(list []ast.Expr) ([]*operand, error) {
	operands := make([]*operand, len(list))
	for i, e := range list {
		var err error
		if operands[i], err = c.analyze(e); err != nil {
			return nil, err
		}
	}
	return operands, nil
}

func (c *compiler) build(o *operand, receiver plan.Column) (Term, error) {
	switch {
	case o.selected != nil:
		if o.GetAssignability(receiver.Type) == functions.NotAssignable {
			return nil, newMismatchError(o.selected.Name+" is of type "+o.selected.Type.String()+", so it", receiver)
		}
		return o.selected.Term, nil
	case o.function != "":
		return c.buildCall(o, receiver)
	case o.typeHint != nil:
		if err := checkTypeHint(o); err != nil {
			return nil, err
		}
		if o.GetAssignability(receiver.Type) == functions.NotAssignable {
			return nil, newMismatchError("a value of type "+o.typeHint.String(), receiver)
		}
		return c.build(o.children[0], receiver)
	}
	switch e := o.expr.(type) {
	case *ast.Null:
		return NewConstant(nil), nil
	case *ast.Literal:
		return c.buildLiteral(e, receiver)
	case *ast.Marker:
		return c.buildMarker(e, receiver)
	}
	return c.buildComposite(o, receiver)
}

func newMismatchError(description string, receiver plan.Column) error {
	return cqlerr.Invalidf("%.200s cannot be used for %.64s, which is of type %s", description, receiver.Name, receiver.Type)
}

func checkTypeHint(o *operand) error {
	if value := o.children[0]; value.GetAssignability(o.typeHint) == functions.NotAssignable {
		return cqlerr.Invalidf("%.64s is not of type %s: a type hint does not convert, as CAST does", value.expr, o.typeHint)
	}
	return nil
}

func (c *compiler) buildLiteral(e *ast.Literal, receiver plan.Column) (Term, error) {
	value, err := receiver.Type.AppendLiteral(nil, e.Kind, e.Text)
	if err != nil {
		return nil, wrapValueError(receiver, err)
	}
	if slot, found := slices.BinarySearch(c.scope.literalOffsets, e.Offset); found && c.canExtractLiterals {
		c.scope.isLiteralUsed[slot] = true
		return &extractedLiteral{slot: slot, kind: e.Kind, receiver: receiver}, nil
	}
	return NewConstant(value), nil
}

func (c *compiler) buildMarker(e *ast.Marker, receiver plan.Column) (Term, error) {
	switch {
	case e.Name != "":
		receiver.Name = e.Name
	case c.source != nil:
		receiver.Name = "[selection]"
	}
	c.scope.Markers[e.Index] = receiver
	c.markerCount++
	return &bindMarker{index: e.Index, name: receiver.Name}, c.scope.chargeExpansion(len(receiver.Name) + getTypeSize(receiver.Type))
}

// buildCall builds a call outside a selection, where the receiver helps to
// choose the overload.
func (c *compiler) buildCall(o *operand, receiver plan.Column) (Term, error) {
	f, err := o.resolve(receiver.Type)
	switch {
	case err != nil:
		return nil, err
	case f.NewAggregator != nil:
		return nil, cqlerr.Invalidf("%s is an aggregate, so it can be used only in a selection", f.Name)
	case getTermAssignability(f.Result, receiver.Type) == functions.NotAssignable:
		return nil, newMismatchError(f.Name+" returns a value of type "+f.Result.String()+", so it", receiver)
	}
	args, err := c.buildArguments(o, f, receiver)
	if err != nil {
		return nil, err
	}
	return newCallTerm(f, args), nil
}

func (c *compiler) buildArguments(o *operand, f *functions.Function, receiver plan.Column) ([]Term, error) {
	defer func(canExtractLiterals bool) { c.canExtractLiterals = canExtractLiterals }(c.canExtractLiterals)
	c.canExtractLiterals = c.canExtractLiterals && f.HasFixedParams
	args := make([]Term, len(o.children))
	for i, child := range o.children {
		name := "arg" + strconv.Itoa(i) + "(" + functions.Keyspace + "." + f.Name + ")"
		var err error
		if args[i], err = c.build(child, deriveReceiver(receiver, name, f.Params[i])); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// newCallTerm returns the term for a call. If constant folding fails, the error is deferred to
// execution, because a selection over no rows never evaluates the call.
func newCallTerm(f *functions.Function, args []Term) Term {
	call := &compoundTerm{children: args, combine: f.Apply}
	// Compilation cannot be canceled, and its constants stay in the plan cache.
	const maxFoldedArgumentSize = 256
	if !f.Volatile && f.IsCheap() {
		if folded, err := call.foldConstants(maxFoldedArgumentSize); err == nil {
			return folded
		}
	}
	return call
}
