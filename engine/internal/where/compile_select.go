package where

import (
	"slices"

	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// CompileSelect compiles the clause of a SELECT.
func CompileSelect(scope *expr.Scope, table *schema.Table, relations []ast.Relation, allowFiltering bool) (*Clause, error) {
	hasSupportingIndex := func(r *restriction) bool { return slices.ContainsFunc(table.Indexes, r.isSupportedBy) }
	mustLocateRows := func(r *restriction) bool { return !allowFiltering && !hasSupportingIndex(r) }
	c, err := compileClause(scope, table, relations, mustLocateRows)
	if err != nil {
		return nil, err
	}

	// filters are the restrictions that the primary key cannot evaluate. In an index
	// query, Cassandra also counts those on the primary key that it is not certain to use.
	nonKeyRestrictions := slices.Concat(c.static, c.regular)
	hasIndex := slices.ContainsFunc(c.restrictions, func(r *restriction) bool { return r != c.token && hasSupportingIndex(r) })
	c.usesIndex = hasIndex && (!c.hasPartitionKey || len(c.filterRestrictions) > 0 || len(nonKeyRestrictions) > 0)
	var filters []*restriction
	if !c.hasPartitionKey {
		filters = append(filters, c.partition...)
	}
	scansByTokenOnly := c.token != nil && len(c.partition) == 0 && !slices.ContainsFunc(c.clustering, hasSupportingIndex)
	if len(c.filterRestrictions) > 0 || (c.usesIndex && !c.hasPartitionKey && !scansByTokenOnly) {
		filters = append(filters, c.clustering...)
	}
	if err := c.checkTupleFilters(filters, hasSupportingIndex); err != nil {
		return nil, err
	}
	filters = append(filters, nonKeyRestrictions...)

	switch {
	case c.usesIndex && c.HasPartitionIn() && (c.hasPartitionKey || c.token == nil):
		return nil, cqlerr.Invalidf("a query that uses an index cannot have IN on the partition key: query one partition at a time")
	case allowFiltering:
	case len(c.expiryFilters) > 0:
		return nil, cqlerr.Invalidf("a restriction on %s is a filter, which may read many rows to return a few; add ALLOW FILTERING to run it", c.expiryFilters[0].name)
	case len(c.filterRestrictions) > 0 && !hasIndex:
		return nil, c.newFilterRestrictionError()
	case !c.hasPartitionKey && len(filters) == 0 && c.RestrictsClustering():
		return nil, newNeedsFilteringError(c.clustering)
	case len(filters) > 0 && !hasSupportingIndexGroup(table.Indexes, filters):
		return nil, newNeedsFilteringError(filters)
	}
	if c.usesIndex {
		c.chooseIndex()
	}
	c.chooseExpiryLookup()
	return c, nil
}

// UsesIndex reports whether Cassandra's rules for index queries apply. [Clause.Index] may still be nil.
func (c *Clause) UsesIndex() bool { return c.usesIndex }

func newNeedsFilteringError(filters []*restriction) error {
	var columns []*schema.Column
	for _, r := range filters {
		columns = append(columns, r.columns...)
	}
	return cqlerr.Invalidf("neither the primary key nor one index supports the restrictions on %s, so this query may read many rows to return a few; add ALLOW FILTERING to run it anyway",
		joinColumnNames(columns))
}

// checkTupleFilters rejects the tuple restrictions that Cassandra cannot filter
// by: a range, or an IN on several columns.
func (c *Clause) checkTupleFilters(filters []*restriction, hasSupportingIndex func(*restriction) bool) error {
	locatesRows := true
	for _, r := range filters {
		if r.firstColumn().Kind != schema.Clustering {
			continue
		}
		locatesRows = locatesRows && !slices.Contains(c.filterRestrictions, r) && !hasSupportingIndex(r)
		if !locatesRows && r.isTuple && (r.kind == rangeRestriction || (r.kind == inRestriction && len(r.columns) > 1)) {
			return cqlerr.Invalidf("a tuple range or tuple IN cannot filter, so (%s) must follow = or IN on every earlier clustering column, and use no index", joinColumnNames(r.columns))
		}
	}
	return nil
}

// hasSupportingIndexGroup reports whether one legacy secondary index, or all the
// storage-attached indexes (SAI) together, support every one of filters.
func hasSupportingIndexGroup(indexes []*schema.Index, filters []*restriction) bool {
	var saiIndexes []*schema.Index
	for i, index := range indexes {
		if index.SAI {
			saiIndexes = append(saiIndexes, index)
		} else if supportsAllFilters(indexes[i:i+1], filters) {
			return true
		}
	}
	return supportsAllFilters(saiIndexes, filters)
}

// supportsAllFilters reports whether each column of each filter has an index in group that supports the filter.
func supportsAllFilters(group []*schema.Index, filters []*restriction) bool {
	for _, r := range filters {
		for _, column := range r.columns {
			isSupported := slices.ContainsFunc(group, func(index *schema.Index) bool {
				// Only SAI supports several predicates on one column.
				return index.Column == column && r.isSupportedBy(index) && (index.SAI || len(r.predicates) < 2)
			})
			if !isSupported {
				return false
			}
		}
	}
	return true
}
