package where

import (
	"bytes"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// keyRange is the encoded clustering values from start up to, but excluding, end. A nil end is unbounded.
type keyRange struct{ start, end []byte }

// sliceRanges converts a range restriction on clustering columns to key ranges.
//
// (a, b) > (1, 2) is true where a > 1, and where a = 1 and b > 2. Each of those cases is
// one key range. It is at the start or the end of the keys that share its prefix, depending
// on the clustering order of its last column. If all the columns have the same order, the
// ranges are adjacent and merge into one. The result is the intersection of the ranges of the two bounds.
type sliceRanges struct {
	// ranges is in key order.
	ranges []keyRange
	// lower and upper hold the ranges that satisfy each bound.
	lower, upper []keyRange
	arena        rowdata.Arena
}

// computeRanges sets s.ranges for a range restriction.
func (s *sliceRanges) computeRanges(r *boundRestriction) error {
	for _, bound := range [...][][]byte{r.lowerValues(), r.upperValues()} {
		if err := rowcodec.CheckClustering(r.columns, bound); err != nil {
			return err
		}
	}
	s.arena.Reset()
	s.ranges = s.ranges[:0]
	s.lower = s.appendBoundRanges(s.lower[:0], r, r.lowerValues(), r.lower.isInclusive, true)
	s.upper = s.appendBoundRanges(s.upper[:0], r, r.upperValues(), r.upper.isInclusive, false)
	for _, lower := range s.lower {
		for _, upper := range s.upper {
			intersection := upper
			if bytes.Compare(lower.start, upper.start) > 0 {
				intersection.start = lower.start
			}
			if upper.end == nil || (lower.end != nil && bytes.Compare(lower.end, upper.end) < 0) {
				intersection.end = lower.end
			}
			if intersection.end == nil || bytes.Compare(intersection.start, intersection.end) < 0 {
				s.ranges = append(s.ranges, intersection)
			}
		}
	}
	slices.SortFunc(s.ranges, func(a, b keyRange) int { return bytes.Compare(a.start, b.start) })
	merged := s.ranges[:0]
	for _, next := range s.ranges {
		last := len(merged) - 1
		if last >= 0 && bytes.Equal(merged[last].end, next.start) {
			merged[last].end = next.end
		} else {
			merged = append(merged, next)
		}
	}
	s.ranges = merged
	return nil
}

// appendBoundRanges appends the key ranges that satisfy a lower or upper bound.
// If bound has no values, that is one range of all keys.
func (s *sliceRanges) appendBoundRanges(ranges []keyRange, r *boundRestriction, bound [][]byte, isInclusive, isLowerBound bool) []keyRange {
	// outer is the range of keys that equal bound in the columns before i. inner also equals it in column i.
	var outer keyRange
	for i, value := range bound {
		extended := rowcodec.AppendClustering(append(s.arena, outer.start...), r.columns[i], value)
		inner := keyRange{start: s.arena.Adopt(extended)}
		extended = rowdata.AppendPrefixEnd(s.arena, inner.start)
		if extended != nil {
			inner.end = s.arena.Adopt(extended)
		}
		if isLowerBound == r.columns[i].Descending {
			ranges = append(ranges, keyRange{start: outer.start, end: inner.start})
		} else if inner.end != nil {
			ranges = append(ranges, keyRange{start: inner.end, end: outer.end})
		}
		outer = inner
	}
	if isInclusive || len(bound) == 0 {
		ranges = append(ranges, outer)
	}
	return ranges
}
