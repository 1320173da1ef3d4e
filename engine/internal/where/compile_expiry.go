package where

import (
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// expiryFilter combines the relations on TTL() and EXPIRY() of one column, or of the whole row.
// One cell of the column must satisfy them all.
type expiryFilter struct {
	// column is nil for TTL(*) and EXPIRY(*).
	column *schema.Column
	// name is the left side of the first relation, for error messages.
	name string
	// comparisons is empty if the only relation is IS NOT NULL.
	comparisons []expiryComparison
}

// expiryComparison is one relation of an expiryFilter.
type expiryComparison struct {
	name     string
	operator ast.Operator
	operand  expr.Term
	// operandType is timestamp for EXPIRY(), and int or duration for TTL().
	operandType *types.Type
}

func (f *expiryFilter) isStatic() bool { return f.column != nil && f.column.Kind == schema.Static }

func (f *expiryFilter) hasUpperBound() bool {
	return slices.ContainsFunc(f.comparisons, func(c expiryComparison) bool {
		return c.operator == ast.Less || c.operator == ast.LessEq || c.operator == ast.Eq
	})
}

// formatExpiryOperand returns the left side of an [ast.ExpiryRelation], such as TTL(*).
func formatExpiryOperand(relation *ast.Relation) string {
	argument := "*"
	if len(relation.Columns) > 0 {
		argument = ast.QuoteName(relation.Columns[0])
	}
	return strings.ToUpper(relation.Property.String()) + "(" + argument + ")"
}

// addExpiryRelation compiles an [ast.ExpiryRelation] into the filter of its column in filters, or into a new one.
func (c compiler) addExpiryRelation(filters []*expiryFilter, relation *ast.Relation) (_ []*expiryFilter, err error) {
	name := formatExpiryOperand(relation)
	var column *schema.Column
	if len(relation.Columns) > 0 {
		if column, err = c.table.Column(relation.Columns[0]); err != nil {
			return nil, err
		}
		if column.IsKey() {
			return nil, cqlerr.Invalidf("%s cannot be restricted, because a PRIMARY KEY column has no cell: use * for the whole row", name)
		}
	}
	index := slices.IndexFunc(filters, func(f *expiryFilter) bool { return f.column == column })
	if index < 0 {
		index = len(filters)
		filters = append(filters, &expiryFilter{column: column, name: name})
	}
	if relation.Op == ast.IsNotNull {
		return filters, nil
	}
	comparison, err := c.compileExpiryComparison(relation, name)
	filters[index].comparisons = append(filters[index].comparisons, comparison)
	return filters, err
}

func (c compiler) compileExpiryComparison(relation *ast.Relation, name string) (comparison expiryComparison, err error) {
	if relation.Op == ast.NotEq {
		return comparison, cqlerr.Invalidf("%s is not supported in WHERE: restrict %s with =, a range or IS NOT NULL", relation.Op, name)
	}
	comparison = expiryComparison{name: name, operator: relation.Op, operandType: types.Int}
	literal, isLiteral := relation.Value.(*ast.Literal)
	if relation.Property == ast.Expiry {
		comparison.operandType = types.Timestamp
	} else if isLiteral && literal.Kind == ast.Duration {
		comparison.operandType = types.DurationType
	}
	// A bind marker has the name of the selector's result column.
	argument := "*"
	if len(relation.Columns) > 0 {
		argument = relation.Columns[0]
	}
	receiver := c.newReceiver(relation.Property.String()+"("+argument+")", comparison.operandType)
	comparison.operand, err = c.scope.Compile(relation.Value, receiver)
	return comparison, err
}

// chooseExpiryLookup sets c.expiryLookup to the first filter with an upper bound, unless
// the partition key or a secondary index already locates the rows.
func (c *Clause) chooseExpiryLookup() {
	index := slices.IndexFunc(c.expiryFilters, (*expiryFilter).hasUpperBound)
	if index >= 0 && !c.hasPartitionKey && c.lookup == nil {
		c.expiryLookup = c.expiryFilters[index]
	}
}

// UsesExpiryIndex reports whether every matching row has a cell that expires by [Bound.ExpiryLimit],
// and no key or secondary index locates the rows. isStatic says that the cell is always a static one.
func (c *Clause) UsesExpiryIndex() (uses, isStatic bool) {
	return c.expiryLookup != nil, c.expiryLookup != nil && c.expiryLookup.isStatic()
}
