package selector

import (
	"cmp"
	"slices"
	"sync"

	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/functions"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/parser/ast"
)

// Selection is a compiled list of selectors. It is immutable.
type Selection struct {
	// Columns describes the result.
	Columns []plan.Column
	// ReadColumns lists the table's columns that the selectors read, once each.
	ReadColumns []*schema.Column
	// ReadsAllCells is set by TTL(*) and EXPIRY(*), which need every cell of the row.
	ReadsAllCells bool
	// HasAggregates is set if a selector contains an aggregate function.
	HasAggregates bool

	terms []expr.Term
	// plainColumns holds the column of each selector if all are distinct column names, and is otherwise nil.
	plainColumns []*schema.Column
	// keyedSteps holds every [key] and [from..to] step.
	keyedSteps []*step
	// elementReads holds what is read of each multi-cell column.
	elementReads []elementRead
	// slotCount is the length of Env.Values with the bind markers, inputs and aggregates.
	slotCount  int
	inputs     []input
	aggregates []aggregate
	// rowCountSlots holds the slot of each COUNT(*).
	rowCountSlots []slot
	// jsonFields is nil unless the statement is SELECT JSON.
	jsonFields    []jsonField
	projectorPool sync.Pool
}

// slot is the index in Env.Values of an input or an aggregate. As an [expr.Term] it evaluates to that value.
type slot int

func (s slot) Eval(env *plan.Env) ([]byte, error) { return env.Values[s], nil }

func (slot) IsUnset(*plan.Env) bool { return false }

// aggregate is one call of an aggregate function.
type aggregate struct {
	slot     slot
	function *functions.Function
	arg      expr.Term
}

// jsonField is a member of the object that SELECT JSON returns.
type jsonField struct {
	// prefix is the text between the previous value and this one: punctuation and the member's name.
	prefix    []byte
	valueType *types.Type
}

// compiler is the [expr.Source] of one selection.
type compiler struct {
	*Selection
	scope *expr.Scope
	table *schema.Table
	// columnSlots holds the slot of each column whose whole value is an input.
	columnSlots map[*schema.Column]slot
}

func newCompiler(scope *expr.Scope, table *schema.Table) *compiler {
	return &compiler{
		Selection:   &Selection{slotCount: len(scope.Markers)},
		scope:       scope,
		table:       table,
		columnSlots: map[*schema.Column]slot{},
	}
}

// Compile compiles selectors against a table. An empty selectors means *. json is set for SELECT JSON.
func Compile(scope *expr.Scope, table *schema.Table, selectors []ast.Selector, json bool) (*Selection, error) {
	c := newCompiler(scope, table)
	if len(selectors) == 0 {
		for _, column := range table.Columns {
			selectors = append(selectors, ast.Selector{Expr: &ast.Column{Name: column.Name}})
		}
	}
	for _, selector := range selectors {
		selected, err := scope.CompileSelector(selector.Expr, table, c)
		if err != nil {
			return nil, err
		}
		c.terms = append(c.terms, selected.Term)
		c.HasAggregates = c.HasAggregates || selected.Aggregate
		c.Columns = append(c.Columns, c.newResultColumn(cmp.Or(selector.Alias, selected.Name), selected.Type))
		if column, ok := selector.Expr.(*ast.Column); ok {
			c.plainColumns = append(c.plainColumns, table.FindColumn(column.Name))
		}
	}
	if len(c.plainColumns) < len(selectors) || len(c.columnSlots) < len(selectors) || json {
		c.plainColumns = nil
	}
	if json {
		c.wrapInJSON()
	}
	return c.Selection, nil
}

// ReadsKind reports whether the selectors read a column of the given kind.
func (s *Selection) ReadsKind(kind schema.ColumnKind) bool {
	return slices.ContainsFunc(s.ReadColumns, func(column *schema.Column) bool { return column.Kind == kind })
}

func (c *compiler) newResultColumn(name string, t *types.Type) plan.Column {
	return plan.Column{Keyspace: c.table.Keyspace, Table: c.table.Name, Name: name, Type: t}
}

// wrapInJSON replaces the result columns with the one column of SELECT JSON.
func (c *compiler) wrapInJSON() {
	separator := "{"
	for _, column := range c.Columns {
		prefix := append(types.AppendJSONName([]byte(separator), column.Name), ": "...)
		c.jsonFields = append(c.jsonFields, jsonField{prefix, column.Type})
		separator = ", "
	}
	c.Columns = []plan.Column{c.newResultColumn("[json]", types.Text)}
}

func (c *compiler) newSlot() slot {
	c.slotCount++
	return slot(c.slotCount - 1)
}

// Aggregate implements [expr.Source]. It returns the slot for the result of f(arg).
func (c *compiler) Aggregate(f *functions.Function, arg expr.Term) expr.Term {
	s := c.newSlot()
	c.aggregates = append(c.aggregates, aggregate{s, f, arg})
	return s
}
