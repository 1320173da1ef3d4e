package where

import (
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// compiler compiles relations into restrictions.
type compiler struct {
	scope *expr.Scope
	table *schema.Table
}

func (c compiler) newReceiver(name string, t *types.Type) plan.Column {
	return plan.Column{Keyspace: c.table.Keyspace, Table: c.table.Name, Name: name, Type: t}
}

func (c compiler) compileRelation(relation *ast.Relation) (*restriction, error) {
	columns := make([]*schema.Column, len(relation.Columns))
	for i, name := range relation.Columns {
		var err error
		if columns[i], err = c.table.Column(name); err != nil {
			return nil, err
		}
		if slices.Contains(columns[:i], columns[i]) {
			return nil, cqlerr.Invalidf("column %s is named twice in one restriction", schema.Quote(name))
		}
	}
	if relation.Op == ast.NotEq || relation.Op == ast.IsNotNull || relation.Op == ast.Like {
		return nil, cqlerr.Invalidf("%s is not supported in WHERE: use =, IN, a range or CONTAINS", relation.Op)
	}
	switch {
	case relation.Kind == ast.TokenRelation:
		return c.compileToken(relation, columns)
	case relation.Kind == ast.TupleRelation:
		return c.compileTuple(relation, columns)
	case relation.Kind == ast.ElementRelation || relation.Op == ast.Contains || relation.Op == ast.ContainsKey:
		return c.compileElementPredicate(relation, columns[0])
	}
	column := columns[0]
	name := schema.Quote(column.Name)
	switch {
	case column.Type.IsMultiCell():
		return nil, cqlerr.Invalidf("%s is not frozen, so it cannot be compared as a whole with %s", name, relation.Op)
	case relation.Op != ast.Eq && relation.Op != ast.In && column.Type.ContainsDuration():
		return nil, cqlerr.Invalidf("durations have no order, so %s cannot be compared with %s", name, relation.Op)
	}
	return c.compileComparison(relation, &restriction{columns: columns})
}

func (c compiler) compileToken(relation *ast.Relation, columns []*schema.Column) (*restriction, error) {
	if !slices.Equal(columns, c.table.PartitionKey) {
		return nil, cqlerr.Invalidf("token() takes the whole partition key, in order: token(%s)", joinColumnNames(c.table.PartitionKey))
	}
	token := &schema.Column{Name: "partition key token", Type: types.Bigint}
	return c.compileComparison(relation, &restriction{columns: []*schema.Column{token}})
}

func (c compiler) compileTuple(relation *ast.Relation, columns []*schema.Column) (*restriction, error) {
	for i, column := range columns {
		if column.Kind != schema.Clustering {
			return nil, cqlerr.Invalidf("only clustering columns can be restricted as a tuple, and %s is not one", schema.Quote(column.Name))
		}
		if column.Position != columns[0].Position+i {
			return nil, cqlerr.Invalidf("the columns of (%s) must be consecutive and in primary key order", joinColumnNames(columns))
		}
	}
	return c.compileComparison(relation, &restriction{columns: columns, isTuple: true})
}

// compileComparison completes r with the operator and right operand of relation.
func (c compiler) compileComparison(relation *ast.Relation, r *restriction) (*restriction, error) {
	name := r.firstColumn().Name
	valueType := r.firstColumn().Type
	if r.isTuple {
		fields := make([]*types.Type, len(r.columns))
		for i, column := range r.columns {
			fields[i] = column.Type
		}
		name = strings.Join(relation.Columns, ",")
		valueType = types.TupleOf(fields...)
	}
	values := relation.Values
	switch {
	case relation.Op != ast.In:
		values = []ast.Expr{relation.Value}
	case relation.Value != nil:
		var err error
		r.kind = inRestriction
		r.operands = []operand{{columnCount: len(r.columns), valueType: valueType}}
		r.listMarker, err = c.scope.Compile(relation.Value, c.newReceiver("in("+name+")", types.ListOf(valueType)))
		return r, err
	case len(values) != 1:
		r.kind = inRestriction
	}
	for _, value := range values {
		o, err := c.compileOperand(r, value, name, valueType)
		if err != nil {
			return nil, err
		}
		switch relation.Op {
		case ast.Greater, ast.GreaterEq:
			r.kind = rangeRestriction
			r.lower = rangeBound{operand: o, isInclusive: relation.Op == ast.GreaterEq}
		case ast.Less, ast.LessEq:
			r.kind = rangeRestriction
			r.upper = rangeBound{operand: o, isInclusive: relation.Op == ast.LessEq}
		default:
			r.operands = append(r.operands, o)
		}
	}
	return r, nil
}

// compileOperand compiles one right operand of r. name and valueType describe it if it is a bind marker for a whole tuple.
func (c compiler) compileOperand(r *restriction, value ast.Expr, name string, valueType *types.Type) (o operand, err error) {
	o = operand{columnCount: len(r.columns), valueType: valueType}
	components := []ast.Expr{value}
	if r.isTuple {
		literal, ok := value.(*ast.Tuple)
		if !ok {
			o.tupleMarker, err = c.scope.Compile(value, c.newReceiver("("+name+")", valueType))
			return o, err
		}
		components = literal.Elems
		if len(components) != o.columnCount {
			return o, newTupleSizeError(r, len(components))
		}
	}
	o.terms = make([]expr.Term, o.columnCount)
	for i, column := range r.columns {
		if o.terms[i], err = c.scope.Compile(components[i], expr.NewColumnReceiver(c.table, column)); err != nil {
			return o, err
		}
	}
	return o, nil
}

// compileElementPredicate compiles CONTAINS, CONTAINS KEY and m[k] = v.
func (c compiler) compileElementPredicate(relation *ast.Relation, column *schema.Column) (*restriction, error) {
	t, name := column.Type, schema.Quote(column.Name)
	var predicate elementPredicate
	var key, value ast.Expr
	switch {
	case relation.Kind == ast.ElementRelation:
		if t.Kind != types.KindMap || !t.IsMultiCell() {
			return nil, cqlerr.Invalidf("only an element of a non-frozen map can be restricted, and %s is a %s", name, t)
		}
		if relation.Op != ast.Eq {
			return nil, cqlerr.Invalidf("an element of %s can be compared only with =, not with %s", name, relation.Op)
		}
		predicate.target = schema.Entries
		key = relation.Key
		value = relation.Value
	case relation.Op == ast.ContainsKey:
		if t.Kind != types.KindMap {
			return nil, cqlerr.Invalidf("CONTAINS KEY needs a map, and %s is a %s", name, t)
		}
		predicate.target = schema.Keys
		key = relation.Value
	default:
		if !t.IsCollection() {
			return nil, cqlerr.Invalidf("CONTAINS needs a list, set or map, and %s is a %s", name, t)
		}
		predicate.target = schema.Values
		value = relation.Value
	}
	var err error
	if key != nil {
		if predicate.key, err = c.scope.Compile(key, c.newReceiver("key("+column.Name+")", t.Elems[0])); err != nil {
			return nil, err
		}
	}
	if value != nil {
		if predicate.value, err = c.scope.Compile(value, c.newReceiver("value("+column.Name+")", t.Elems[len(t.Elems)-1])); err != nil {
			return nil, err
		}
	}
	return &restriction{kind: containsRestriction, columns: []*schema.Column{column}, predicates: []elementPredicate{predicate}}, nil
}
