package read

import (
	"bytes"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// spanIterator moves a scan's cursor from span to span of an access path.
type spanIterator struct {
	// path is the access path in use. It is never pointPath, indexRangePath or expiryPath, which start as others.
	path accessPath
	// resumeKey is the key to resume after. It is empty once it no longer matters.
	resumeKey rowdata.Key
	// pendingStaticKey, unless it is empty, is a static row to read before the next span.
	pendingStaticKey rowdata.Key

	// partitionPath has yet to open the partitions from nextPartition up to
	// endPartition, and to read the open one's spans from nextSpan up to spanCount.
	nextPartition, endPartition int
	nextSpan, spanCount         int

	// The other paths cover tokenSpan, and have begun on it if isStarted is set.
	tokenSpan rowdata.Span
	isStarted bool

	// missCount counts consecutive rows that did not match, or in partitionPath consecutive empty spans.
	missCount int
	// scanBudget, if above zero, is how many more rows tokenRangePath may read before it uses an index.
	scanBudget int

	// If hasCandidates is set, only the rows in candidates, or in their partitions, can still match.
	candidates    candidateQueue
	hasCandidates bool
	// nonCandidateCount counts consecutive rows that were not in candidates.
	nonCandidateCount int

	scratchKey rowdata.Key
}

// start positions the iterator at the beginning of the query's access path, or after position.
func (it *spanIterator) start(s *scan, position *pagingPosition) error {
	path := s.query.path
	// A point read gets here only with a paging state.
	if path == partitionPath || path == pointPath {
		firstPartition := 0
		if position != nil {
			firstPartition = position.partitionIndex
		}
		it.startPartitions(s, firstPartition, s.bound.PartitionCount(), position)
		return nil
	}
	it.reset(path, position)
	if path == indexRangePath {
		it.path = indexPath
		it.scanBudget = computeScanBudget(s, position != nil)
		if it.scanBudget > 0 {
			it.path = tokenRangePath
		}
	}
	if path == expiryPath {
		it.path = tokenRangePath
		it.scanBudget = computeScanBudget(s, position != nil)
	}
	return it.startTokenSpan(s, position)
}

func (it *spanIterator) reset(path accessPath, position *pagingPosition) {
	it.path, it.isStarted = path, false
	it.nextSpan, it.spanCount = 0, 0
	it.missCount, it.scanBudget = 0, 0
	it.hasCandidates, it.nonCandidateCount = false, 0
	it.resumeKey, it.pendingStaticKey = it.resumeKey[:0], it.pendingStaticKey[:0]
	if position != nil {
		it.resumeKey = append(it.resumeKey, position.key...)
	}
}

// advance seeks to the next span, and reports whether there was one. The span may be empty.
func (it *spanIterator) advance(s *scan) (hasSpan bool, err error) {
	switch {
	case len(it.pendingStaticKey) > 0:
		hasSpan, err = true, s.cursor.seek(it.getRowSpan(it.pendingStaticKey))
		it.pendingStaticKey = it.pendingStaticKey[:0]
	case it.path == partitionPath:
		hasSpan, err = it.advanceInPartitions(s)
	case it.path == staticIndexPath:
		hasSpan, err = it.advanceToIndexedPartition(s)
	case it.isStarted:
	case it.path == indexPath:
		it.seekIndex(s)
		hasSpan, it.isStarted = true, true
	default:
		err = s.cursor.seek(it.clipToResumeKey(it.tokenSpan, false))
		hasSpan, it.isStarted = true, true
	}
	return hasSpan && err == nil, err
}

// skipPartition skips the rest of the scan's partition, where that is cheaper than reading it.
func (it *spanIterator) skipPartition(s *scan) error {
	switch {
	case it.path == partitionPath:
		if it.nextSpan < it.spanCount {
			it.nextSpan, it.resumeKey = it.spanCount, it.resumeKey[:0]
		}
		s.cursor.isPositioned = false
	case it.path == staticIndexPath:
		s.cursor.isPositioned = false
	case it.path == tokenRangePath && s.skippedCount > maxRowsBeforeSeek:
		s.skippedCount = 1
		return it.seekPastPartition(s, s.partition)
	}
	return nil
}

// getRowSpan returns the span of one row. It is valid until the next use of scratchKey.
func (it *spanIterator) getRowSpan(key rowdata.Key) rowdata.Span {
	it.scratchKey = rowdata.AppendPrefixEnd(it.scratchKey[:0], key)
	return rowdata.Span{Start: key, End: it.scratchKey}
}

// clipToResumeKey removes from span what earlier pages have covered.
func (it *spanIterator) clipToResumeKey(span rowdata.Span, isReversed bool) rowdata.Span {
	switch {
	case len(it.resumeKey) == 0:
	case isReversed:
		if bytes.Compare(it.resumeKey, span.End) < 0 {
			span.End = it.resumeKey
		}
	default:
		if next := it.getRowSpan(it.resumeKey).End; bytes.Compare(next, span.Start) > 0 {
			span.Start = next
		}
	}
	return span
}
