package where

import (
	"slices"

	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// WriteOptions describes the statement that a clause belongs to.
type WriteOptions struct {
	// StatementName is UPDATE, DELETE or TOUCH, for error messages.
	StatementName string
	// StaticOnly is set if the statement updates and tests only static columns.
	StaticOnly bool
	// AllowRanges allows a clustering prefix or range instead of a full clustering key.
	AllowRanges bool
}

// CompileWrite compiles the clause of an UPDATE, DELETE or TOUCH. The result
// restricts the whole partition key with = or IN, and has no filters.
func CompileWrite(scope *expr.Scope, table *schema.Table, relations []ast.Relation, options WriteOptions) (*Clause, error) {
	c, err := compileClause(scope, table, relations, func(*restriction) bool { return true })
	if err != nil {
		return nil, err
	}
	missingColumns := findUnrestrictedColumns(table.PartitionKey, c.partition)
	switch {
	case len(c.expiryFilters) > 0:
		return nil, cqlerr.Invalidf("%s cannot find rows by %s: give their primary key", options.StatementName, c.expiryFilters[0].name)
	case hasKind(c.restrictions, containsRestriction):
		return nil, cqlerr.Invalidf("%s cannot find rows by the contents of a collection: give their primary key", options.StatementName)
	case c.token != nil && !c.hasPartitionKey:
		return nil, cqlerr.Invalidf("%s cannot find rows by token(): give their partition key", options.StatementName)
	case len(missingColumns) > 0:
		return nil, cqlerr.Invalidf("%s needs the whole partition key: add %s to WHERE", options.StatementName, joinColumnNames(missingColumns))
	case !c.hasPartitionKey:
		return nil, cqlerr.Invalidf("%s takes only = and IN on the partition key", options.StatementName)
	case options.StaticOnly && c.RestrictsClustering():
		return nil, cqlerr.Invalidf("this %s changes only static columns, so it cannot restrict clustering columns", options.StatementName)
	case !options.AllowRanges && hasKind(c.clustering, rangeRestriction):
		return nil, cqlerr.Invalidf("%s takes only = and IN on clustering columns", options.StatementName)
	case !options.AllowRanges && !options.StaticOnly && !c.HasFullClusteringKey():
		return nil, cqlerr.Invalidf("%s needs the whole clustering key: add %s to WHERE", options.StatementName, joinColumnNames(findUnrestrictedColumns(table.Clustering, c.clustering)))
	case len(c.filterRestrictions) > 0:
		return nil, c.newFilterRestrictionError()
	case len(c.FilteredColumns()) > 0:
		return nil, cqlerr.Invalidf("the WHERE of %s takes only primary key columns, not %s", options.StatementName, joinColumnNames(c.FilteredColumns()))
	}
	return c, nil
}

func findUnrestrictedColumns(columns []*schema.Column, group []*restriction) []*schema.Column {
	return slices.DeleteFunc(slices.Clone(columns), func(column *schema.Column) bool {
		return slices.ContainsFunc(group, func(r *restriction) bool { return slices.Contains(r.columns, column) })
	})
}
