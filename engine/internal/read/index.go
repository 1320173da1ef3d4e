package read

import (
	"bytes"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// maxRowsPerMatch is how sparse matches may be for a table scan to be faster than an index range.
const maxRowsPerMatch = 32

// computeScanBudget returns how many rows indexRangePath and expiryPath read from the table before they use their index.
//
// A range's entries are not in the order of the rows, so all must be read before the first row is known,
// and again for each page. Where many rows may match, it scans the table for as long as matches are frequent.
func computeScanBudget(s *scan, isResuming bool) int {
	switch {
	case isResuming:
		return maxRowsPerMatch + s.env.PageSize
	case s.query.path == expiryPath || s.query.where.IndexBoundCount() == 1:
		return maxRowsPerMatch
	}
	return 0
}

// switchToIndex continues with indexPath after the scan's current row.
func (it *spanIterator) switchToIndex(s *scan) {
	it.path, it.isStarted, it.scanBudget = indexPath, false, 0
	it.resumeKey = append(it.resumeKey[:0], s.row.Key()...)
	s.cursor.isPositioned = false
}

func (it *spanIterator) seekIndex(s *scan) {
	span := it.clipToResumeKey(it.tokenSpan, false)
	s.cursor.stored.SeekIndex(s.query.stored, s.query.where.Index().ID, s.bound.TermRange(), span, s.cursor.filter)
	s.cursor.isPositioned = true
}

var noElements rowdata.ColumnFilter

// advanceToIndexedPartition seeks to the partition of the next static row that the index finds.
func (it *spanIterator) advanceToIndexedPartition(s *scan) (hasSpan bool, err error) {
	indexCursor, err := s.cursor.getSecondary()
	if err != nil {
		return false, err
	}
	if !it.isStarted {
		span := it.tokenSpan
		if partition := it.resumeKey.Partition(); bytes.Compare(partition, span.Start) > 0 {
			span.Start = partition
		}
		it.isStarted = true
		indexCursor.SeekIndex(s.query.stored, s.query.where.Index().ID, s.bound.TermRange(), span, &noElements)
	}
	staticRow, err := indexCursor.Next()
	if staticRow == nil {
		return false, err
	}
	partition := staticRow.Key.Partition()
	return true, s.cursor.seek(it.clipToResumeKey(rowdata.Span{Start: partition, End: rowdata.AppendPrefixEnd(nil, partition)}, false))
}

// readStaticRow reads the static row of the scan's partition, which indexPath does not return.
func (it *spanIterator) readStaticRow(s *scan) (*rowdata.Row, error) {
	staticCursor, err := s.cursor.getSecondary()
	if err != nil {
		return nil, err
	}
	key := append(it.pendingStaticKey[:0], s.partition...).Static()
	staticCursor.Seek(s.query.stored, it.getRowSpan(key), false, s.cursor.filter)
	it.pendingStaticKey = key[:0]
	return staticCursor.Next()
}
