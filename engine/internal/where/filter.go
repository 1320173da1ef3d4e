package where

import (
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// MatchPartition evaluates the restrictions whose result is the same for every row of a partition:
// those on static columns and, unless [Clause.HasPartitionKey], those on the partition key. It does
// not check the token, which [Bound.TokenSpan] and [Bound.SelectPartition] do.
func (b *Bound) MatchPartition(row *rowcodec.Row) (bool, error) {
	if !b.clause.hasPartitionKey {
		matches, err := b.matchRestrictions(b.clause.partition, row)
		if err != nil || !matches {
			return false, err
		}
	}
	if !b.matchExpiryFilters(row, true) {
		return false, nil
	}
	return b.matchRestrictions(b.clause.static, row)
}

// MatchRow evaluates the restrictions on clustering and regular columns, and on TTL(*) and EXPIRY(*).
// Set inSpan if row is from a [Bound.Span], to skip the restrictions that the span already enforces.
func (b *Bound) MatchRow(row *rowcodec.Row, inSpan bool) (bool, error) {
	clustering := b.clause.clustering
	if inSpan {
		clustering = b.clause.filterRestrictions
	}
	matches, err := b.matchRestrictions(clustering, row)
	if err != nil || !matches || !b.matchExpiryFilters(row, false) {
		return false, err
	}
	return b.matchRestrictions(b.clause.regular, row)
}

// AppendElementRanges appends the collection elements that the filters read.
func (b *Bound) AppendElementRanges(ranges []rowdata.ElementRange) []rowdata.ElementRange {
	for i := range b.restrictions {
		r := &b.restrictions[i]
		column := r.firstColumn()
		if !column.Type.IsMultiCell() {
			continue
		}
		for j := range r.predicates {
			elementRange := rowdata.ElementRange{Column: column.ID}
			predicate := r.getPredicate(j)
			key := predicate.GetLookupKey(column.Type)
			if key != nil {
				elementRange.From = b.arena.Adopt(rowcodec.AppendPath(b.arena, column.Type, key))
				elementRange.To = elementRange.From
			}
			ranges = append(ranges, elementRange)
		}
	}
	if len(b.expiryFilters) == 0 {
		return ranges
	}
	for _, column := range b.clause.table.Columns {
		if column.Type.IsMultiCell() && b.clause.filtersExpiration(column) {
			ranges = append(ranges, rowdata.ElementRange{Column: column.ID})
		}
	}
	return ranges
}

func (b *Bound) matchRestrictions(group []*restriction, row *rowcodec.Row) (bool, error) {
	for _, r := range group {
		matches, err := b.matchRestriction(&b.restrictions[r.slot], row)
		if err != nil || !matches {
			return false, err
		}
	}
	return true, nil
}

// matchRestriction reports whether row satisfies r. A null column satisfies no restriction.
func (b *Bound) matchRestriction(r *boundRestriction, row *rowcodec.Row) (bool, error) {
	if r.kind == containsRestriction {
		return b.matchElementPredicates(r, row)
	}
	stored := b.scratch[:0]
	for _, column := range r.columns {
		value, err := row.Value(column)
		if value == nil {
			return false, err
		}
		stored = append(stored, rowcodec.ApplyAnalyzer(r.analyzer, value))
	}
	b.scratch = stored
	if r.kind == rangeRestriction {
		return r.lower.accepts(r.compareWithBound(stored, r.lowerValues())) &&
			r.upper.accepts(-r.compareWithBound(stored, r.upperValues())), nil
	}
	_, found := r.findTuple(stored)
	return found, nil
}

// compareWithBound compares the first len(bound) values of stored with bound, in
// ascending order of their types. It ignores the clustering order.
func (r *boundRestriction) compareWithBound(stored, bound [][]byte) int {
	for i, value := range bound {
		order := r.columns[i].Type.Compare(stored[i], value)
		if order != 0 {
			return order
		}
	}
	return 0
}

// accepts reports whether a value satisfies the bound. order is positive if the value
// is on the inner side of the bound, zero if it equals the bound, and otherwise negative.
func (b *rangeBound) accepts(order int) bool {
	return !b.isSet() || order > 0 || (order == 0 && b.isInclusive)
}

// matchElementPredicates evaluates each CONTAINS, CONTAINS KEY and m[k] = v on one column.
func (b *Bound) matchElementPredicates(r *boundRestriction, row *rowcodec.Row) (bool, error) {
	column := r.firstColumn()
	t := column.Type
	isUnpacked := false
	for i := range r.predicates {
		if err := b.env.Err(); err != nil {
			return false, err
		}
		predicate := r.getPredicate(i)
		key := predicate.GetLookupKey(t)
		if key != nil {
			cell := row.FindElementCell(column, key)
			if cell == nil {
				return false, nil
			}
			if r.predicates[i].target == schema.Entries && t.Elems[1].Compare(rowcodec.GetElementValue(t, cell), predicate.Value) != 0 {
				return false, nil
			}
			continue
		}
		// Each call of row.Value grows the row's arena, so the predicates share one result.
		if !isUnpacked {
			collection, err := row.Value(column)
			if err != nil {
				return false, err
			}
			if b.scratch, err = t.Unpack(b.scratch[:0], collection); err != nil {
				return false, err
			}
			isUnpacked = true
		}
		matches, err := predicate.MatchElements(b.env, t, b.scratch)
		if !matches {
			return false, err
		}
	}
	return true, nil
}
