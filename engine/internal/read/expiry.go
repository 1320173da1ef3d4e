package read

import (
	"bytes"
	"container/heap"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// maxMissesBeforeSeek is how many consecutive rows that are not candidates expiryPath reads before it seeks.
const maxMissesBeforeSeek = 2

// candidateQueue holds the keys that the expiry index lists for a query. It is a min-heap,
// because a page or a LIMIT may need only the first few keys.
type candidateQueue [][]byte

func (q candidateQueue) Len() int           { return len(q) }
func (q candidateQueue) Less(i, j int) bool { return bytes.Compare(q[i], q[j]) < 0 }
func (q candidateQueue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *candidateQueue) Push(key any)      { *q = append(*q, key.([]byte)) }

// Pop returns nil, to avoid an allocation. Read the first key before [heap.Pop].
func (q *candidateQueue) Pop() any {
	*q = (*q)[:len(*q)-1]
	return nil
}

// removeThrough removes the keys up to and including key, and reports whether key was among them.
func (q *candidateQueue) removeThrough(key rowdata.Key) (isCandidate bool) {
	for len(*q) > 0 && bytes.Compare((*q)[0], key) <= 0 {
		isCandidate = bytes.Equal((*q)[0], key)
		heap.Pop(q)
	}
	return isCandidate
}

// loadCandidates reads the expiry index for the rows after the scan's current one.
// If the index cannot list them, the table scan continues.
func (it *spanIterator) loadCandidates(s *scan) error {
	rowKeys, isComplete, err := s.cursor.expiryIndex.ListRows(s.bound.ExpiryLimit())
	if !isComplete {
		return err
	}
	_, needsStaticRow := s.query.where.UsesExpiryIndex()
	remaining := rowdata.Span{Start: s.row.Key(), End: it.tokenSpan.End}
	it.candidates = rowKeys[:0]
	for _, key := range rowKeys {
		if remaining.Contains(key) && (!needsStaticRow || isStaticKey(key)) {
			it.candidates = append(it.candidates, key)
		}
	}
	heap.Init(&it.candidates)
	it.hasCandidates = true
	return nil
}

func isStaticKey(key rowdata.Key) bool {
	_, isStatic, _ := key.Split()
	return isStatic
}

// skipToCandidate is called in expiryPath when the scan's current row has been rejected. It reports
// whether it has moved the cursor, which then continues at the next candidate, or ends if there is none.
//
// The rows between candidates cannot match, so reading them is only slower. A candidate that is a
// static row is followed by its partition's first row, which shows that it does not stand alone.
func (it *spanIterator) skipToCandidate(s *scan) (hasSkipped bool, err error) {
	if it.scanBudget > 0 {
		it.scanBudget--
		if it.scanBudget == 0 {
			err = it.loadCandidates(s)
		}
	}
	// Where a static cell has matched, any row of its partition may.
	_, needsStaticRow := s.query.where.UsesExpiryIndex()
	if !it.hasCandidates || (needsStaticRow && s.isPartitionMatched) {
		return false, err
	}
	it.nonCandidateCount++
	if it.candidates.removeThrough(s.row.Key()) {
		it.nonCandidateCount = 0
	}
	if it.nonCandidateCount <= maxMissesBeforeSeek {
		return false, nil
	}
	it.nonCandidateCount, it.missCount = 0, 0
	s.cursor.isPositioned = false
	if len(it.candidates) == 0 {
		return true, nil
	}
	next := rowdata.Key(it.candidates[0])
	if s.query.readsStatics && !s.inPartition(next) && !isStaticKey(next) {
		it.pendingStaticKey = append(it.pendingStaticKey, next.Partition()...).Static()
	}
	it.tokenSpan.Start = append(it.tokenSpan.Start[:0], next...)
	it.isStarted = false
	return true, nil
}
