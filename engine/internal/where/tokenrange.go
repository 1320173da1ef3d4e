package where

import (
	"math"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// bindTokens sets the token range from the restriction on token(), or to the whole ring if there is none.
func (b *Bound) bindTokens() {
	b.firstToken = math.MinInt64
	b.lastToken = math.MaxInt64
	b.wrapsAround = false
	r := b.clause.token
	if r == nil {
		return
	}
	values := b.restrictions[r.slot].values
	first := types.Int64(values[0])
	last := types.Int64(values[len(values)-1])
	excludesFirst := r.lower.isSet() && !r.lower.isInclusive
	excludesLast := r.upper.isSet() && !r.upper.isInclusive
	b.wrapsAround = first > last
	if r.kind == eqRestriction || r.lower.isSet() {
		b.firstToken = first
	}
	// As the upper bound of a scan, the minimum token means the end of the ring.
	if (r.kind == eqRestriction || r.upper.isSet()) && (last > math.MinInt64 || b.clause.hasPartitionKey) {
		b.lastToken = last
	}
	if excludesLast && last > math.MinInt64 {
		b.lastToken--
	}
	switch {
	case !excludesFirst:
	case first < math.MaxInt64:
		b.firstToken++
	case b.wrapsAround && b.clause.hasPartitionKey:
		// No token is above the maximum, so the range begins at the start of the ring.
		b.firstToken = math.MinInt64
		b.wrapsAround = false
	default:
		// No key has the minimum token, so this range is empty.
		b.firstToken = math.MinInt64
		b.lastToken = math.MinInt64
		b.wrapsAround = false
	}
}

// TokenSpan returns the span of the tokens that the clause selects. Its Start is not empty.
func (b *Bound) TokenSpan() rowdata.Span {
	b.spanStart = rowdata.AppendToken(b.spanStart[:0], b.firstToken)
	if b.lastToken == math.MaxInt64 {
		return rowdata.Span{Start: b.spanStart}
	}
	b.spanEnd = rowdata.AppendToken(b.spanEnd[:0], b.lastToken+1)
	return rowdata.Span{Start: b.spanStart, End: b.spanEnd}
}
