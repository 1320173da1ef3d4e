package write

import (
	"bytes"
	"context"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/read"
	"github.com/ebbdb/ebb/storage"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// matchReader reads the locked rows of one transaction of a bulk TOUCH. A seek costs several
// times as much as a step to the next row, so it reads each run of adjacent matches with one seek.
// It reads nothing for a row whose copy in the page is still current.
type matchReader struct {
	tx     storage.Txn
	now    int64
	table  *storage.Table
	filter *rowdata.ColumnFilter
	cursor storage.Cursor
	// isInRun is set once cursor has been positioned. current is then its row, or nil after the run's last.
	isInRun bool
	current *rowdata.Row

	// staticCursor is opened on first use. Its row is staticRow, which has the key staticKey or is nil.
	staticCursor storage.Cursor
	staticKey    rowdata.Key
	staticRow    *rowdata.Row

	// pageCommit is the last commit in the page's snapshot. ownCommit is the previous transaction's,
	// if every partition that it locked was unchanged since that snapshot. hasChangedPartition is the opposite, for this one.
	pageCommit, ownCommit int64
	hasChangedPartition   bool
	copied                rowdata.Row

	// spanEnd is scratch space.
	spanEnd rowdata.Key
}

// open takes a snapshot for the transaction, the time and the selected elements of source.
func (r *matchReader) open(ctx context.Context, source *rowReader, table *storage.Table) (err error) {
	r.table, r.filter = table, source.getFilter()
	r.tx, r.now, r.hasChangedPartition = source.tx, source.now, false
	r.isInRun, r.staticKey = false, r.staticKey[:0]
	r.cursor, err = source.tx.NewCursor(ctx, source.now, table)
	return err
}

func (r *matchReader) startPage(commitNumber int64) {
	r.pageCommit, r.ownCommit = commitNumber, commitNumber
}

// recordCommit follows the transaction's commit. lastKey is that of its last match, whose lock the next one may take again.
func (r *matchReader) recordCommit(lastKey rowdata.Key) {
	r.ownCommit = r.pageCommit
	if !r.hasChangedPartition {
		r.ownCommit = r.tx.GetLastCommit(r.table, lastKey)
	}
}

// checkPartition records whether another writer may have changed the partition of key since the page was read, and reports that.
func (r *matchReader) checkPartition(key rowdata.Key) (mayBeChanged bool) {
	lastCommit := r.tx.GetLastCommit(r.table, key)
	mayBeChanged = lastCommit > r.pageCommit && lastCommit != r.ownCommit
	r.hasChangedPartition = r.hasChangedPartition || mayBeChanged
	return mayBeChanged
}

// isCopyCurrent reports whether reading the row of match would return its copy.
func (r *matchReader) isCopyCurrent(match *read.Match) bool {
	if r.checkPartition(match.Key) || len(match.Cells) == 0 {
		return false
	}
	return !slices.ContainsFunc(match.Cells, func(cell rowdata.Cell) bool { return cell.IsExpired(r.now) })
}

func (r *matchReader) close() {
	r.staticCursor.Close()
	r.cursor.Close()
}

// readFirstMatch returns the regular row of matches[0], or nil if it is no longer live. The row
// is valid until the next call, whose matches must be a suffix of these.
func (r *matchReader) readFirstMatch(matches []read.Match) (_ *rowdata.Row, err error) {
	key := matches[0].Key
	if r.isCopyCurrent(&matches[0]) {
		r.isInRun = false
		r.copied = rowdata.Row{Key: key, RawClustering: matches[0].RawClustering, Cells: matches[0].Cells}
		return &r.copied, nil
	}
	if !r.isInRun || !matches[0].IsAdjacent {
		last := 0
		for last+1 < len(matches) && matches[last+1].IsAdjacent {
			last++
		}
		r.isInRun = true
		r.current, err = r.seek(r.cursor, key, matches[last].Key)
	}
	// This also skips the rows that were inserted into the run after it was found.
	for r.current != nil && bytes.Compare(r.current.Key, key) < 0 {
		r.current, err = r.cursor.Next()
	}
	if r.current == nil || !bytes.Equal(r.current.Key, key) {
		return nil, err
	}
	return r.current, nil
}

// readStaticRow returns the static row of a partition, or nil. It is valid until a call for another partition.
func (r *matchReader) readStaticRow(partition rowdata.Key) (_ *rowdata.Row, err error) {
	if bytes.HasPrefix(r.staticKey, partition) {
		return r.staticRow, nil
	}
	r.checkPartition(partition)
	if !r.staticCursor.IsOpen() {
		r.staticCursor, err = r.cursor.Fork()
		if err != nil {
			return nil, err
		}
	}
	r.staticKey = append(r.staticKey[:0], partition...).Static()
	r.staticRow, err = r.seek(r.staticCursor, r.staticKey, r.staticKey)
	return r.staticRow, err
}

// seek limits cursor to the rows from firstKey to lastKey, inclusive, and returns the first that is live, or nil.
func (r *matchReader) seek(cursor storage.Cursor, firstKey, lastKey rowdata.Key) (*rowdata.Row, error) {
	r.spanEnd = rowdata.AppendPrefixEnd(r.spanEnd[:0], lastKey)
	cursor.Seek(r.table, rowdata.Span{Start: firstKey, End: r.spanEnd}, false, r.filter)
	return cursor.Next()
}
