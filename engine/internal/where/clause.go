package where

import (
	"slices"

	"github.com/ebbdb/ebb/engine/internal/schema"
)

// Clause is a compiled WHERE clause. It is immutable.
type Clause struct {
	table *schema.Table
	// restrictions holds every restriction, indexed by restriction.slot.
	restrictions []*restriction
	// token is the restriction on token(), or nil.
	token *restriction
	// These hold the other restrictions by column kind, each in column order.
	partition, clustering, static, regular []*restriction
	// hasPartitionKey is set if every partition key column has = or IN.
	hasPartitionKey bool

	// The next three fields divide clustering. clusteringPrefix holds the = and IN on the first columns.
	clusteringPrefix []*restriction
	// clusteringSlice is the range that starts at the column after the prefix, or nil.
	clusteringSlice *restriction
	// filterRestrictions holds the remainder, which cannot locate rows and can only filter them.
	filterRestrictions []*restriction

	// usesIndex is set if Cassandra treats the query as an index query.
	usesIndex bool
	// lookup is nil if the rows are found by primary key or by a scan, even if usesIndex is set.
	lookup *indexLookup

	// expiryFilters holds the relations on TTL() and EXPIRY(), which are not among restrictions.
	expiryFilters []*expiryFilter
	// expiryLookup is the one of expiryFilters whose rows the expiry index finds, or nil.
	expiryLookup *expiryFilter
}

// getPrefixLength returns the number of columns that c.clusteringPrefix restricts.
func (c *Clause) getPrefixLength() int {
	if len(c.clusteringPrefix) == 0 {
		return 0
	}
	return c.clusteringPrefix[len(c.clusteringPrefix)-1].endPosition()
}

func hasKind(group []*restriction, kind restrictionKind) bool {
	return slices.ContainsFunc(group, func(r *restriction) bool { return r.kind == kind })
}

// HasPartitionKey reports whether every partition key column is restricted with = or IN.
func (c *Clause) HasPartitionKey() bool { return c.hasPartitionKey }

// RestrictsClustering reports whether a clustering column is restricted.
func (c *Clause) RestrictsClustering() bool { return len(c.clustering) > 0 }

// HasClusteringBounds reports whether [Bound.Span] can exclude rows of a partition.
func (c *Clause) HasClusteringBounds() bool { return len(c.filterRestrictions) < len(c.clustering) }

// HasFullClusteringKey reports whether every clustering column, if there are any, has = or IN.
func (c *Clause) HasFullClusteringKey() bool { return c.getPrefixLength() == len(c.table.Clustering) }

// HasPartitionIn reports whether the partition key has an IN. IN (v), with one term, counts as =.
func (c *Clause) HasPartitionIn() bool { return hasKind(c.partition, inRestriction) }

// HasClusteringIn reports whether the clustering key has an IN. IN (v), with one term, counts as =.
func (c *Clause) HasClusteringIn() bool { return hasKind(c.clustering, inRestriction) }

// SelectsWholePartitions reports whether [Bound.MatchRow] has nothing to evaluate.
func (c *Clause) SelectsWholePartitions() bool {
	return len(c.clustering)+len(c.regular) == 0 && !slices.ContainsFunc(c.expiryFilters, func(f *expiryFilter) bool { return !f.isStatic() })
}

// AllowsStaticOnlyRows reports whether no clustering or regular column is restricted.
// Only then can a partition that has only static cells produce a result row.
func (c *Clause) AllowsStaticOnlyRows() bool {
	isOnRegularColumn := func(f *expiryFilter) bool { return f.column != nil && !f.isStatic() }
	return len(c.clustering)+len(c.regular) == 0 && !slices.ContainsFunc(c.expiryFilters, isOnRegularColumn)
}

// FiltersCells reports whether the clause has a filter on anything but the primary key.
func (c *Clause) FiltersCells() bool { return len(c.static)+len(c.regular)+len(c.expiryFilters) > 0 }

// FiltersPartitions reports whether [Bound.MatchPartition] has any restriction to evaluate.
func (c *Clause) FiltersPartitions() bool {
	return len(c.static) > 0 || (!c.hasPartitionKey && len(c.partition) > 0) || slices.ContainsFunc(c.expiryFilters, (*expiryFilter).isStatic)
}

// HasEquality reports whether a key column is restricted with =.
func (c *Clause) HasEquality(column *schema.Column) bool {
	return slices.ContainsFunc(c.restrictions, func(r *restriction) bool { return r.kind == eqRestriction && slices.Contains(r.columns, column) })
}

// FilteredColumns lists the static and regular columns that the clause filters on. TTL(*) and EXPIRY(*) filter on all of them.
func (c *Clause) FilteredColumns() []*schema.Column {
	var columns []*schema.Column
	for _, r := range slices.Concat(c.static, c.regular) {
		columns = append(columns, r.firstColumn())
	}
	for _, column := range c.table.Columns[len(c.table.PrimaryKey()):] {
		if c.filtersExpiration(column) && !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	return columns
}

// filtersExpiration reports whether an expiry filter reads the cells of a column.
func (c *Clause) filtersExpiration(column *schema.Column) bool {
	return slices.ContainsFunc(c.expiryFilters, func(f *expiryFilter) bool { return f.column == nil || f.column == column })
}
