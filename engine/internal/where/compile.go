package where

import (
	"cmp"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// compileClause merges the relations into restrictions, and classifies those. mustLocateRows reports
// whether a clustering restriction cannot be a filter, and so is rejected if it follows a range.
func compileClause(scope *expr.Scope, table *schema.Table, relations []ast.Relation, mustLocateRows func(*restriction) bool) (*Clause, error) {
	c := &Clause{table: table}
	// groups is indexed by schema.ColumnKind.
	groups := [...]*[]*restriction{&c.partition, &c.clustering, &c.static, &c.regular}
	var tokens []*restriction
	for i := range relations {
		if relations[i].Kind == ast.ExpiryRelation {
			var err error
			if c.expiryFilters, err = (compiler{scope, table}).addExpiryRelation(c.expiryFilters, &relations[i]); err != nil {
				return nil, err
			}
			continue
		}
		r, err := compiler{scope, table}.compileRelation(&relations[i])
		if err != nil {
			return nil, err
		}
		group := groups[r.firstColumn().Kind]
		if relations[i].Kind == ast.TokenRelation {
			group = &tokens
			if len(tokens) > 0 {
				// Restrictions merge only if they have the same synthetic column.
				r.columns = tokens[0].columns
			}
		}
		if group == &c.clustering && mustLocateRows(r) {
			if err := checkAfterRange(c.clustering, r); err != nil {
				return nil, err
			}
		}
		if *group, err = addRestriction(*group, r); err != nil {
			return nil, err
		}
	}
	if len(tokens) > 0 {
		c.token = tokens[0]
	}
	c.restrictions = slices.Concat(c.partition, c.clustering, c.static, c.regular, tokens)
	for slot, r := range c.restrictions {
		r.slot = slot
	}
	c.classifyRestrictions()
	c.setRoutingKey(scope)
	return c, nil
}

// classifyRestrictions decides which restrictions locate rows, and which only filter them.
func (c *Clause) classifyRestrictions() {
	c.hasPartitionKey = len(c.partition) == len(c.table.PartitionKey) &&
		!hasKind(c.partition, rangeRestriction) && !hasKind(c.partition, containsRestriction)
	for _, r := range c.clustering {
		switch {
		case r.kind == containsRestriction || r.firstColumn().Position != c.getPrefixLength():
			c.filterRestrictions = append(c.filterRestrictions, r)
		case r.kind == rangeRestriction:
			c.clusteringSlice = r
		default:
			c.clusteringPrefix = append(c.clusteringPrefix, r)
		}
	}
	for _, r := range slices.Concat(c.filterRestrictions, c.static, c.regular) {
		r.allowsNull = r.kind == inRestriction
	}
	for _, r := range c.partition {
		r.allowsNull = r.kind == inRestriction && !c.hasPartitionKey
	}
}

// addRestriction merges r into each restriction of group that shares a column
// with it. If there is none, it inserts r in column order.
func addRestriction(group []*restriction, r *restriction) ([]*restriction, error) {
	isMerged := false
	for _, other := range group {
		if other.overlaps(r) {
			if err := other.merge(r); err != nil {
				return nil, err
			}
			isMerged = true
		}
	}
	if isMerged {
		return group, nil
	}
	index, _ := slices.BinarySearchFunc(group, r, func(a, b *restriction) int { return cmp.Compare(a.firstColumn().Index, b.firstColumn().Index) })
	return slices.Insert(group, index, r), nil
}

// checkAfterRange compares r with the last clustering restriction in group. It returns an
// error if the one on the earlier column is a range, and the other starts at a later column.
func checkAfterRange(group []*restriction, r *restriction) error {
	if len(group) == 0 {
		return nil
	}
	before, after := group[len(group)-1], r
	if before.firstColumn().Position > after.firstColumn().Position {
		before, after = after, before
	}
	if before.kind == rangeRestriction && before.firstColumn() != after.firstColumn() {
		return newAfterRangeError(before, after)
	}
	return nil
}

func newAfterRangeError(before, after *restriction) error {
	return cqlerr.Invalidf("clustering column %s cannot be restricted after the range on %s; only a SELECT with ALLOW FILTERING can",
		schema.Quote(after.firstColumn().Name), schema.Quote(before.firstColumn().Name))
}

// newFilterRestrictionError explains why the first of c.filterRestrictions cannot locate rows.
func (c *Clause) newFilterRestrictionError() error {
	r := c.filterRestrictions[0]
	switch {
	case r.kind == containsRestriction:
		return cqlerr.Invalidf("CONTAINS on clustering column %s needs ALLOW FILTERING", schema.Quote(r.firstColumn().Name))
	case c.clusteringSlice != nil:
		return newAfterRangeError(c.clusteringSlice, r)
	}
	return cqlerr.Invalidf("clustering column %s cannot be restricted unless %s, which precedes it, is too; only a SELECT with ALLOW FILTERING can skip one",
		schema.Quote(r.firstColumn().Name), schema.Quote(c.table.Clustering[c.getPrefixLength()].Name))
}

// setRoutingKey records in scope which bind markers form the partition key, for token-aware drivers.
func (c *Clause) setRoutingKey(scope *expr.Scope) {
	terms := make([]expr.Term, len(c.table.PartitionKey))
	for _, r := range c.partition {
		if r.kind == eqRestriction {
			terms[r.firstColumn().Position] = r.operands[0].terms[0]
		}
	}
	scope.SetPartitionKeyMarkers(terms)
}
