package where

import (
	"math"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// maxCombinations bounds the product of the IN lists, for the partitions and for the spans of each partition.
const maxCombinations = math.MaxInt32

// Bound is a clause with the values of one execution. It reuses its buffers across
// executions. A key or span that it returns is valid until it returns the next one.
type Bound struct {
	// Keys builds the keys of the partition that was last passed to SetPartition.
	Keys rowcodec.KeyBuilder

	clause *Clause
	env    *plan.Env
	// restrictions is indexed by restriction.slot.
	restrictions              []boundRestriction
	partitionCount, spanCount int
	// firstToken and lastToken are inclusive. If wrapsAround is set, the range wraps around
	// the end of the token ring, which has an effect only if the clause has a partition key.
	firstToken, lastToken int64
	wrapsAround           bool
	slice                 sliceRanges
	// expiryFilters is in the order of the clause's.
	expiryFilters []boundExpiryFilter

	scratch            [][]byte
	spanStart, spanEnd rowdata.Key
	// arena holds the element paths and index terms of this execution.
	arena rowdata.Arena
}

// Bind evaluates the clause's terms.
func (b *Bound) Bind(c *Clause, env *plan.Env) (err error) {
	b.clause = c
	b.env = env
	b.partitionCount = 0
	b.spanCount = 0
	b.arena.Reset()
	b.restrictions = slices.Grow(b.restrictions[:0], len(c.restrictions))[:len(c.restrictions)]
	for i, r := range c.restrictions {
		if err := b.restrictions[i].bind(r, env); err != nil {
			return err
		}
	}
	if err := b.bindExpiryFilters(); err != nil {
		return err
	}
	b.bindTokens()
	if c.hasPartitionKey {
		if b.partitionCount, err = b.countCombinations(c.partition, 1); err != nil {
			return err
		}
	}
	rangeCount := 1
	if c.clusteringSlice != nil {
		if err := b.slice.computeRanges(&b.restrictions[c.clusteringSlice.slot]); err != nil {
			return err
		}
		rangeCount = len(b.slice.ranges)
	}
	b.spanCount, err = b.countCombinations(c.clusteringPrefix, rangeCount)
	return err
}

// countCombinations returns the product of multiplier and the number of values of each restriction in group.
func (b *Bound) countCombinations(group []*restriction, multiplier int) (int, error) {
	product := int64(multiplier)
	for _, r := range group {
		product = min(product*int64(b.restrictions[r.slot].tupleCount), maxCombinations+1)
	}
	if product > maxCombinations {
		return 0, cqlerr.Invalidf("the IN lists multiply to more than %d keys; split the statement", maxCombinations)
	}
	return int(product), nil
}

// getCombination returns the key values of the combination with the given index. index is a mixed-radix
// number with one digit for each restriction of group, of which the last is the least significant.
func (b *Bound) getCombination(group []*restriction, index int) [][]byte {
	if len(group) == 0 {
		return nil
	}
	columnCount := group[len(group)-1].endPosition()
	b.scratch = slices.Grow(b.scratch[:0], columnCount)[:columnCount]
	for i := len(group) - 1; i >= 0; i-- {
		r := &b.restrictions[group[i].slot]
		tupleIndex := 0
		if r.tupleCount > 1 {
			tupleIndex = index % r.tupleCount
			index /= r.tupleCount
		}
		copy(b.scratch[r.firstColumn().Position:], r.getTuple(tupleIndex))
	}
	return b.scratch
}

// PartitionCount returns the number of partitions that a clause with [Clause.HasPartitionKey]
// selects. Their indexes follow the order of their key values.
func (b *Bound) PartitionCount() int { return b.partitionCount }

// SelectPartition sets Keys to the partition with the given index, and reports
// whether its token is in the clause's token range.
func (b *Bound) SelectPartition(index int) (bool, error) {
	if err := b.Keys.SetPartition(b.clause.table, b.getCombination(b.clause.partition, index)); err != nil {
		return false, err
	}
	meetsLowerBound := b.Keys.Token() >= b.firstToken
	meetsUpperBound := b.Keys.Token() <= b.lastToken
	return (meetsLowerBound && meetsUpperBound) || (b.wrapsAround && (meetsLowerBound || meetsUpperBound)), nil
}

// FindPartition returns the index of the partition with the given key values.
func (b *Bound) FindPartition(key [][]byte) (index int, found bool) {
	for i, r := range b.clause.partition {
		bound := &b.restrictions[r.slot]
		tupleIndex, found := bound.findTuple(key[i : i+1])
		if !found {
			return 0, false
		}
		index = index*bound.tupleCount + tupleIndex
	}
	return index, true
}

// SpanCount returns the number of spans that the clause selects in each partition.
// Their indexes follow key order, and they do not overlap.
func (b *Bound) SpanCount() int { return b.spanCount }

// RowKey returns the key and raw clustering of the row with the given index in the
// current partition, for a clause with [Clause.HasFullClusteringKey].
func (b *Bound) RowKey(index int) (rowdata.Key, []byte, error) {
	return b.Keys.RowKey(b.getCombination(b.clause.clusteringPrefix, index))
}

// Span returns the span with the given index in the current partition. It never includes the static row.
func (b *Bound) Span(index int) (rowdata.Span, error) {
	var suffixRange keyRange
	if b.clause.clusteringSlice != nil {
		rangeCount := len(b.slice.ranges)
		suffixRange = b.slice.ranges[index%rangeCount]
		index /= rangeCount
	}
	prefix, _, err := b.RowKey(index)
	if err != nil {
		return rowdata.Span{}, err
	}
	b.spanStart = append(append(b.spanStart[:0], prefix...), suffixRange.start...)
	if suffixRange.end == nil {
		b.spanEnd = rowdata.AppendPrefixEnd(b.spanEnd[:0], prefix)
	} else {
		b.spanEnd = append(append(b.spanEnd[:0], prefix...), suffixRange.end...)
	}
	return rowdata.Span{Start: b.spanStart, End: b.spanEnd}, nil
}
