package expr

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/internal/functions"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// Selected is a compiled selector. A selector has no receiver, so its type is inferred bottom-up.
type Selected struct {
	Term Term
	Type *types.Type
	// Name is Cassandra's name for the result column.
	Name string
	// Aggregate is set if the selector contains an aggregate function.
	Aggregate bool
	// Monotonic is set for a column, and for a function that preserves a column's order.
	Monotonic bool
}

// Source supplies the terms of a selection that depend on rows.
type Source interface {
	// Read compiles a column, a field, element or slice of a selector, a cell's
	// property such as TTL(v), or COUNT(*).
	Read(e ast.Expr) (Selected, error)
	// Aggregate returns the term for an aggregate of arg over the current group.
	Aggregate(f *functions.Function, arg Term) Term
}

// CompileSelector compiles a selector over a table.
func (s *Scope) CompileSelector(e ast.Expr, table *schema.Table, source Source) (Selected, error) {
	c := compiler{scope: s, keyspace: table.Keyspace, table: table, source: source}
	o, err := c.analyze(e)
	if err != nil {
		return Selected{}, cmp.Or(s.checkExpansion(), err)
	}
	selected, err := c.buildSelector(o)
	return selected, cmp.Or(s.checkExpansion(), err)
}

// buildSelector builds a selector whose type must be inferred from the selector alone.
func (c *compiler) buildSelector(o *operand) (Selected, error) {
	if o.selected != nil {
		return *o.selected, nil
	}
	t := o.getExplicitType()
	if t == nil || o.isParenthesized(nil) {
		return Selected{}, cqlerr.Invalidf("cannot infer the type of %.64s in a selection: add a type hint, as in (int) 1", o.expr)
	}
	term, err := c.build(o, c.newReceiver(TruncateName(o.name(), MaxReceiverLength), t))
	return Selected{Term: term, Type: t, Name: o.name(), Aggregate: o.containsAggregate()}, err
}

// getExplicitType is like NaturalType, but does not infer the type of a literal.
func (o *operand) getExplicitType() *types.Type {
	if o.selected != nil {
		return o.selected.Type
	}
	return o.inferCompositeType((*operand).getExplicitType, func(elements []*operand) *types.Type {
		for _, element := range elements {
			if t := element.getExplicitType(); t != nil {
				return t.Freeze()
			}
		}
		return nil
	})
}

func (o *operand) containsAggregate() bool {
	if o.selected != nil {
		return o.selected.Aggregate
	}
	return slices.ContainsFunc(o.children, (*operand).containsAggregate) || slices.ContainsFunc(o.keys, (*operand).containsAggregate)
}

func (o *operand) isMonotonic() bool { return o.selected != nil && o.selected.Monotonic }

// analyzeRowReference analyzes an expression that reads the current row.
func (c *compiler) analyzeRowReference(o *operand) (*operand, error) {
	if c.source == nil {
		return nil, cqlerr.Invalidf("%.64s reads a row, so it can be used only in a selection", o.expr)
	}
	selected, err := c.source.Read(o.expr)
	if err != nil {
		return nil, err
	}
	o.selected = &selected
	return o, c.scope.chargeExpansion(getTypeSize(selected.Type))
}

// buildTypedSelector builds a selection's type hint or call as soon as its children are analyzed.
func (c *compiler) buildTypedSelector(o *operand) error {
	var selected Selected
	var err error
	switch {
	case o.typeHint != nil:
		if err := checkTypeHint(o); err != nil {
			return err
		}
		selected = Selected{Type: o.typeHint.Freeze(), Name: o.name()}
		selected.Term, err = c.build(o.children[0], c.newReceiver(TruncateName(selected.Name, MaxReceiverLength), selected.Type))
		selected.Aggregate = o.containsAggregate()
	case o.function != "":
		selected, err = c.buildCallSelector(o)
	default:
		return nil
	}
	// Release the children: each holds a name that its ancestors' names repeat.
	o.selected = &selected
	o.children = nil
	o.resolved = nil
	return err
}

func (c *compiler) buildCallSelector(o *operand) (Selected, error) {
	if o.isCountRows() {
		return c.source.Read(&ast.CountRows{})
	}
	if cast, ok := o.expr.(*ast.Cast); ok {
		value, err := c.buildSelector(o.children[0])
		if err != nil || value.Type.Equal(types.Scalar(cast.Type.Name.Name)) {
			return value, err
		}
		o.children[0].selected = &value
	}
	f, err := o.resolve(nil)
	if err != nil {
		return Selected{}, err
	}
	args, err := c.buildArguments(o, f, c.newReceiver("", nil))
	if err != nil {
		return Selected{}, err
	}
	selected := Selected{Type: f.Result, Name: o.name(), Aggregate: o.containsAggregate()}
	if f.Monotonic {
		selected.Monotonic = o.children[0].isMonotonic() && !slices.ContainsFunc(o.children[1:], (*operand).isMonotonic)
	}
	switch {
	case f.NewAggregator == nil:
		selected.Term = newCallTerm(f, args)
	case selected.Aggregate:
		return Selected{}, cqlerr.Invalidf("an aggregate cannot be the argument of the aggregate %s", f.Name)
	default:
		selected.Term = c.source.Aggregate(f, args[0])
		selected.Aggregate = true
	}
	return selected, nil
}

// isCountRows reports whether a call is equivalent to COUNT(*), as COUNT(1) is.
func (o *operand) isCountRows() bool {
	if o.function == "count" && len(o.children) == 1 {
		return o.children[0].isLiteral()
	}
	return o.function == "count_rows" && len(o.children) == 0
}

// name returns the name of a selector's result column.
func (o *operand) name() string {
	if o.selected != nil {
		return o.selected.Name
	}
	return TruncateName(o.formatName(), MaxNameLength)
}

func (o *operand) formatName() string {
	childNames := make([]string, len(o.children))
	for i, child := range o.children {
		childNames[i] = child.name()
	}
	if op := functions.Operator(o.function); op != 0 && len(childNames) == 2 {
		return childNames[0] + " " + string(op) + " " + childNames[1]
	}
	switch e := o.expr.(type) {
	case *ast.Negate:
		return "-" + childNames[0]
	case *ast.Cast:
		return "cast(" + childNames[0] + " as " + e.Type.Name.Name + ")"
	case *ast.Hint:
		return "(" + qualifyType(*e.Type, o.compiler.keyspace).String() + ")" + childNames[0]
	case *ast.Call:
		return functions.Keyspace + "." + o.function + "(" + strings.Join(childNames, ", ") + ")"
	case *ast.Tuple:
		return "(" + strings.Join(childNames, ", ") + ")"
	case *ast.List:
		return "[" + strings.Join(childNames, ", ") + "]"
	case *ast.Set:
		return "{" + strings.Join(childNames, ", ") + "}"
	case *ast.Map:
		for i, entry := range e.Entries {
			key := entry.Key.String()
			if o.keys != nil {
				key = o.keys[i].name()
			}
			childNames[i] = key + ": " + childNames[i]
		}
		return "{" + strings.Join(childNames, ", ") + "}"
	}
	return FormatTermName(o.expr)
}

// qualifyType returns a copy of a type in which each user-defined type has its keyspace.
func qualifyType(t ast.Type, keyspace string) *ast.Type {
	if t.Kind == ast.UserType {
		t.Name.Keyspace = keyspace
	}
	t.Args = slices.Clone(t.Args)
	for i, arg := range t.Args {
		t.Args[i] = qualifyType(*arg, keyspace)
	}
	return &t
}

// FormatTermName formats a term as it appears in the name of a result column.
func FormatTermName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Marker:
		return "?"
	case *ast.Literal:
		if e.Kind == ast.String {
			return "'" + e.Text + "'"
		}
	}
	return e.String()
}
