package where

import (
	"slices"

	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// indexLookup is the index that a query reads, and the restriction that supplies the terms to look up.
type indexLookup struct {
	index *schema.Index
	*restriction
	// predicateIndex selects one of the predicates of a containsRestriction.
	predicateIndex int
}

// isSupportedBy reports whether the index can find the rows that satisfy r.
func (r *restriction) isSupportedBy(index *schema.Index) bool {
	if !slices.Contains(r.columns, index.Column) {
		return false
	}
	indexesWholeValue := index.Target == schema.Simple || index.Target == schema.Full
	switch r.kind {
	case eqRestriction:
		return indexesWholeValue
	case rangeRestriction:
		return indexesWholeValue && index.SAI && supportsRangeQueries(index.Column.Type)
	case containsRestriction:
		return r.findPredicate(index) >= 0
	}
	return false
}

// findPredicate returns the position in r.predicates of the first that index supports, or -1.
func (r *restriction) findPredicate(index *schema.Index) int {
	return slices.IndexFunc(r.predicates, func(predicate elementPredicate) bool { return predicate.target == index.Target })
}

// supportsRangeQueries reports whether a storage-attached index (SAI) supports ranges on a column of type t.
func supportsRangeQueries(t *types.Type) bool {
	return t.IsScalar() && !t.IsText() && t.Kind != types.KindBlob && t.Kind != types.KindBoolean && t.Kind != types.KindUUID
}

// chooseIndex sets c.lookup to the best index, if one is better than the primary key. It also gives
// each restriction the analyzer of an index that supports it, whether or not that index is read.
func (c *Clause) chooseIndex() {
	for _, index := range c.table.Indexes {
		for _, r := range c.restrictions {
			if rowcodec.HasAnalyzer(index) && r.isSupportedBy(index) {
				r.setAnalyzer(index)
			}
		}
	}
	bestScore := 0
	for _, index := range c.table.Indexes {
		for _, r := range c.restrictions {
			if !r.isSupportedBy(index) {
				continue
			}
			lookup := &indexLookup{index: index, restriction: r, predicateIndex: r.findPredicate(index)}
			score := c.scoreIndex(lookup)
			if score > bestScore {
				c.lookup = lookup
				bestScore = score
			}
		}
	}
}

func (r *restriction) setAnalyzer(index *schema.Index) {
	if r.kind == eqRestriction {
		r.analyzer = index
	}
	for i := range r.predicates {
		if r.predicates[i].target == index.Target {
			r.predicates[i].analyzer = index
		}
	}
}

// scoreIndex ranks a lookup without statistics. Higher is better: one term ranks above a range, and an
// index whose entries point to rows ranks above one whose entries point to partitions. Zero means do not use it.
func (c *Clause) scoreIndex(lookup *indexLookup) int {
	analyzer := lookup.analyzer
	if lookup.kind == containsRestriction {
		analyzer = lookup.predicates[lookup.predicateIndex].analyzer
	}
	kind := lookup.index.Column.Kind
	pointsToRows := kind == schema.Regular || kind == schema.Clustering
	switch {
	case analyzer != nil && analyzer != lookup.index, lookup.kind == rangeRestriction && lookup.isTuple:
		return 0
	case c.hasPartitionKey && (lookup.kind == rangeRestriction || !pointsToRows || c.HasFullClusteringKey()):
		// The primary key is the better access path. In a range of terms, this partition's
		// entries are interleaved with those of every other partition.
		return 0
	case lookup.kind == rangeRestriction && (!lookup.lower.isSet() || !lookup.upper.isSet()):
		return 1
	case lookup.kind == rangeRestriction:
		return 2
	case !pointsToRows:
		return 3
	}
	return 4
}

// Index returns the index that finds the clause's rows, or nil.
func (c *Clause) Index() *schema.Index {
	if c.lookup == nil {
		return nil
	}
	return c.lookup.index
}

// IndexBoundCount returns the number of bounds, 1 or 2, of the term range that is
// read from [Clause.Index]. It returns 0 if a single term is read.
func (c *Clause) IndexBoundCount() int {
	return min(c.lookup.lower.columnCount, 1) + min(c.lookup.upper.columnCount, 1)
}

// TermRange returns a range of terms of [Clause.Index] that has an entry for every matching row.
func (b *Bound) TermRange() rowdata.TermRange {
	lookup := b.clause.lookup
	r := &b.restrictions[lookup.slot]
	switch lookup.kind {
	case containsRestriction:
		predicate := r.getPredicate(lookup.predicateIndex)
		return rowdata.TermRange{Equal: b.encodeTerm(predicate.Key, predicate.Value)}
	case eqRestriction:
		value := r.values[slices.Index(lookup.columns, lookup.index.Column)]
		return rowdata.TermRange{Equal: b.encodeTerm(nil, value)}
	}
	// The filters test each row again, so the range may include an exclusive bound.
	var terms rowdata.TermRange
	if lookup.lower.isSet() {
		terms.Start = b.encodeTerm(nil, r.lowerValues()[0])
		if !lookup.lower.isInclusive {
			terms.Start = b.getPrefixEnd(terms.Start, terms.Start)
		}
	}
	if lookup.upper.isSet() {
		terms.End = b.encodeTerm(nil, r.upperValues()[0])
		if lookup.upper.isInclusive {
			terms.End = b.getPrefixEnd(terms.End, nil)
		}
	}
	return terms
}

// encodeTerm returns the result of [rowcodec.AppendTerm] for [Clause.Index], in b.arena.
func (b *Bound) encodeTerm(key, value []byte) []byte {
	return b.arena.Adopt(rowcodec.AppendTerm(b.arena, b.clause.lookup.index, key, value))
}

// getPrefixEnd returns the first position after term, or fallback if there is none.
func (b *Bound) getPrefixEnd(term, fallback []byte) []byte {
	extended := rowdata.AppendPrefixEnd(b.arena, term)
	if extended == nil {
		return fallback
	}
	return b.arena.Adopt(extended)
}
