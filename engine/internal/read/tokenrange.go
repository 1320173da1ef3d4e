package read

import (
	"bytes"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// maxRowsBeforeSeek is how many consecutive rows may be rejected before a skip scan, which costs a seek.
const maxRowsBeforeSeek = 8

// startTokenSpan sets the span that tokenRangePath reads, and to which the index paths are limited.
func (it *spanIterator) startTokenSpan(s *scan, position *pagingPosition) error {
	span := s.bound.TokenSpan()
	if s.query.where.HasPartitionKey() {
		isInRange, err := s.bound.SelectPartition(0)
		if !isInRange {
			it.path, it.scanBudget, it.isStarted = tokenRangePath, 0, true
			return err
		}
		span = s.bound.Keys.PartitionSpan()
	}
	it.tokenSpan.Start = append(it.tokenSpan.Start[:0], span.Start...)
	it.tokenSpan.End = append(it.tokenSpan.End[:0], span.End...)
	if position != nil && s.query.readsStatics {
		it.pendingStaticKey = append(it.pendingStaticKey, position.key.Partition()...).Static()
	}
	return nil
}

// recordMatch is called for each row that is in the result.
func (it *spanIterator) recordMatch() {
	it.missCount, it.nonCandidateCount = 0, 0
	if it.scanBudget > 0 {
		it.scanBudget += maxRowsPerMatch
	}
}

// recordMiss is called when the scan's current row has been rejected.
func (it *spanIterator) recordMiss(s *scan) error {
	if it.path != tokenRangePath {
		return nil
	}
	switch {
	case s.query.path == expiryPath:
		if hasSkipped, err := it.skipToCandidate(s); hasSkipped || err != nil {
			return err
		}
	case it.scanBudget == 1:
		it.switchToIndex(s)
		return nil
	case it.scanBudget > 1:
		it.scanBudget--
	}
	it.missCount++
	if it.missCount > maxRowsBeforeSeek && s.skippedCount == 0 && s.query.where.HasClusteringBounds() {
		return it.skipToNextSpan(s)
	}
	return nil
}

// skipToNextSpan moves from the scan's current row to the next one of its partition that the clustering restrictions name.
func (it *spanIterator) skipToNextSpan(s *scan) error {
	it.missCount, it.spanCount = 0, s.bound.SpanCount()
	if it.spanCount == 0 {
		s.cursor.isPositioned = false
		return nil
	}
	key := s.row.Key()
	s.bound.Keys.SetPartitionOf(s.query.table, key)
	span, err := s.bound.Span(it.findSpan(s, key))
	switch {
	case err != nil:
		return err
	case bytes.Compare(key, span.Start) < 0:
		return s.cursor.seek(rowdata.Span{Start: span.Start, End: it.tokenSpan.End})
	case bytes.Compare(key, span.End) >= 0:
		return it.seekPastPartition(s, key.Partition())
	}
	return nil
}

func (it *spanIterator) seekPastPartition(s *scan, partition rowdata.Key) error {
	it.scratchKey = rowdata.AppendPrefixEnd(it.scratchKey[:0], partition)
	return s.cursor.seek(rowdata.Span{Start: it.scratchKey, End: it.tokenSpan.End})
}
