package read

import (
	"bytes"
	"sort"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// maxEmptySpans is how many consecutive spans may be empty before a skip scan, which costs a seek.
const maxEmptySpans = 4

// startPartitions starts partitionPath on the partitions with an index from first up to end.
func (it *spanIterator) startPartitions(s *scan, first, end int, position *pagingPosition) {
	it.reset(partitionPath, position)
	it.nextPartition, it.endPartition = first, end
	if s.skippedCount > 0 {
		it.nextPartition, it.resumeKey = first+1, it.resumeKey[:0]
	}
}

func (it *spanIterator) advanceInPartitions(s *scan) (hasSpan bool, err error) {
	switch {
	case it.nextSpan < it.spanCount:
		return true, it.seekNextSpan(s)
	case it.nextPartition >= it.endPartition || s.bound.SpanCount() == 0:
		return false, nil
	}
	return true, it.openNextPartition(s)
}

func (it *spanIterator) seekNextSpan(s *scan) error {
	it.missCount++
	if it.missCount > maxEmptySpans && it.nextSpan < it.spanCount-1 {
		if err := it.skipEmptySpans(s); err != nil {
			return err
		}
	}
	span, err := it.getSpan(s, it.nextSpan)
	if err != nil {
		return err
	}
	err = s.cursor.seek(it.clipToResumeKey(span, s.query.isReversed))
	it.nextSpan++
	if it.nextSpan == it.spanCount {
		it.resumeKey = it.resumeKey[:0]
	}
	return err
}

func (it *spanIterator) openNextPartition(s *scan) error {
	q := s.query
	isInRange, err := s.bound.SelectPartition(it.nextPartition)
	it.nextPartition++
	it.nextSpan, it.spanCount, it.missCount = 0, s.bound.SpanCount(), 0
	isResuming := len(it.resumeKey) > 0
	switch {
	case !isInRange:
		it.spanCount, it.resumeKey = 0, it.resumeKey[:0]
		return err
	case q.readsStatics && !isResuming && !q.isReversed && !q.where.RestrictsClustering():
		// The static row comes first anyway, so one seek is enough.
		it.spanCount = 0
		return s.cursor.seek(s.bound.Keys.PartitionSpan())
	case isResuming:
		it.nextSpan = it.findSpan(s, it.resumeKey)
	}
	if q.readsStatics {
		it.pendingStaticKey = append(it.pendingStaticKey, s.bound.Keys.StaticKey()...)
	}
	return nil
}

// getSpan returns a span of the open partition, by its index in the order of reading.
func (it *spanIterator) getSpan(s *scan, index int) (rowdata.Span, error) {
	if s.query.isReversed {
		index = it.spanCount - 1 - index
	}
	return s.bound.Span(index)
}

// findSpan returns the index of the first span that does not end before key. If
// there is none it returns the last, since reading that one clears resumeKey.
func (it *spanIterator) findSpan(s *scan, key rowdata.Key) int {
	return sort.Search(it.spanCount-1, func(index int) bool {
		span, err := it.getSpan(s, index)
		if s.query.isReversed {
			return err != nil || bytes.Compare(span.Start, key) <= 0
		}
		return err != nil || bytes.Compare(key, span.End) < 0
	})
}

// skipEmptySpans moves nextSpan to the span of the next stored row, so that IN
// lists cost no more than the partition does, however large their product.
func (it *spanIterator) skipEmptySpans(s *scan) error {
	span, err := it.getSpan(s, it.nextSpan)
	if err != nil {
		return err
	}
	partition := s.bound.Keys.PartitionSpan()
	if s.query.isReversed {
		span.Start = partition.Start
	} else {
		span.End = partition.End
	}
	if err := s.cursor.seek(span); err != nil {
		return err
	}
	row, err := s.cursor.next()
	if row == nil {
		it.nextSpan = it.spanCount - 1
		return err
	}
	it.nextSpan = max(it.nextSpan, it.findSpan(s, row.Key))
	return nil
}
