package reader

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ebbdb/ebb/storage/internal/index"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/internal/table"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// cancelCheckRows is how many dead rows a cursor skips between two tests of its context.
const cancelCheckRows = 1024

// Cursor reads the live rows of some tables from one snapshot, however often it seeks.
// It is for one goroutine at a time. Cursors are pooled.
type Cursor struct {
	// Generation increases when the cursor is closed, which invalidates the handles that refer to it.
	Generation atomic.Uint64
	set        *CursorSet
	ctx        context.Context
	// serial orders cursors by the age of their snapshots.
	serial uint64
	// tables is sorted by id.
	tables []tableView

	// mu lets [CursorSet.CloseAll] take the iterators away.
	mu       sync.Mutex
	iterator RowIterator
	// pointReader reads the rows that an index leads to.
	pointReader PointReader
	lookup      index.Lookup

	// The next fields describe the current seek.
	table               *table.Table
	bounds              keys.Range
	liveness            record.Liveness
	filter              *rowdata.ColumnFilter
	isReverse, isLookup bool
	// isSeekPending says that Next has yet to position the iterator.
	isSeekPending, isDone bool
	err                   error

	stored record.StoredRow
	row    rowdata.Row
}

// tableView is a table with the schema that it had in the snapshot, or the reason why it has none.
type tableView struct {
	table  *table.Table
	schema *table.Schema
	err    error
}

// GetSchema returns the schema that one of the cursor's tables had in the snapshot.
func (c *Cursor) GetSchema(t *table.Table) (*table.Schema, error) {
	position, found := slices.BinarySearchFunc(c.tables, t.ID, func(view tableView, id uint32) int { return cmp.Compare(view.table.ID, id) })
	if !found {
		panic("storage: a cursor was used with a table that it was not opened for")
	}
	return c.tables[position].schema, c.tables[position].err
}

// GetIterator returns the iterator of the snapshot, for the caller to position.
// The caller holds a reference to the database, and then seeks the cursor again.
func (c *Cursor) GetIterator() kv.Iterator { return c.iterator.Iterator }

// Seek makes Next return the rows of a span, in key order or its reverse. A partition's static
// row is a row like the others. The cursor copies span, and keeps filter until the next seek.
func (c *Cursor) Seek(t *table.Table, span rowdata.Span, reverse bool, filter *rowdata.ColumnFilter) {
	c.startSeek(t, filter)
	c.bounds.SetSpan(t.RowPrefix, span)
	c.isReverse, c.isDone = reverse, span.Empty()
}

// SeekIndex makes Next return, once each and in key order, the live rows of span
// that have an entry among terms. The caller checks that a row still matches.
func (c *Cursor) SeekIndex(t *table.Table, indexID uint32, terms rowdata.TermRange, span rowdata.Span, filter *rowdata.ColumnFilter) {
	schema := c.startSeek(t, filter)
	if schema == nil {
		return
	}
	var found *index.Index
	found, c.err = schema.FindIndex(indexID)
	if c.err == nil {
		c.isLookup, c.isDone = true, !c.lookup.Reset(found, terms, span)
	}
}

// startSeek returns nil if the table cannot be read.
func (c *Cursor) startSeek(t *table.Table, filter *rowdata.ColumnFilter) *table.Schema {
	var schema *table.Schema
	schema, c.err = c.GetSchema(t)
	if c.err != nil {
		return nil
	}
	c.table, c.liveness.Layout, c.filter = t, &schema.Layout, filter
	c.isSeekPending, c.isLookup = true, false
	return schema
}

// Next returns the next row, or nil after the last. The row is valid until the next call of Next or Close.
func (c *Cursor) Next() (*rowdata.Row, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case !c.iterator.IsOpen():
		return nil, rowdata.ErrClosed
	case c.err != nil || c.isDone:
		return nil, c.err
	case c.isSeekPending:
		c.position()
	}
	var found bool
	found, c.err = c.findLiveRow()
	c.set.clock.SyncForRead(c.liveness.LatestExpiration)
	if !found || c.err != nil {
		c.isDone = true
		return nil, c.err
	}
	c.stored.View(&c.row)
	return &c.row, nil
}

// HasSeenExpiredCell reports whether the cursor has skipped a cell that has expired and still has its value.
func (c *Cursor) HasSeenExpiredCell() bool { return c.liveness.LatestExpiration != 0 }

func (c *Cursor) position() {
	c.isSeekPending = false
	if c.isLookup {
		c.lookup.Start(c.iterator.Iterator)
		return
	}
	c.iterator.SetRange(c.bounds)
	if c.isReverse {
		c.iterator.Last()
	} else {
		c.iterator.First()
	}
}

func (c *Cursor) findLiveRow() (found bool, err error) {
	for skippedCount := 1; ; skippedCount++ {
		switch {
		case c.isLookup:
			if hasRow, err := c.lookup.Next(); !hasRow {
				return false, err
			}
			found, err = c.readIndexedRow()
		case !c.iterator.Valid():
			return false, c.iterator.Err()
		case c.isReverse:
			found, err = c.iterator.readLiveBackward(&c.stored, c.filter, &c.liveness)
		default:
			found, err = c.iterator.readLive(&c.stored, c.filter, &c.liveness)
		}
		if found || err != nil {
			return found, err
		}
		if skippedCount%cancelCheckRows == 0 {
			if err := c.pointReader.DB.CheckCanceled(c.ctx); err != nil {
				return false, err
			}
		}
	}
}

// readIndexedRow reads the lookup's row, from its covering entry if that has all that is needed.
func (c *Cursor) readIndexedRow() (isLive bool, err error) {
	hasElements := c.liveness.Layout.HasElements()
	needsElements := hasElements && (c.filter == nil || len(c.filter.Elements) > 0)
	if len(c.lookup.CoveredRecord) > 0 && !needsElements {
		if err := c.stored.SetRecord(c.lookup.RowKey, c.lookup.CoveredRecord); err != nil {
			return false, err
		}
		if isLive := c.liveness.FilterRow(&c.stored); isLive || !hasElements {
			return isLive, nil
		}
	}
	c.stored.Reset(c.lookup.RowKey)
	return c.pointReader.readLive(c.table, &c.stored, c.filter, &c.liveness)
}

// closeIterators drops their errors, which Next has already returned.
func (c *Cursor) closeIterators() {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.pointReader.iterator.Close()
	_ = c.iterator.Close()
	c.pointReader.snapshot = kv.Iterator{}
}
