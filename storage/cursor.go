package storage

import (
	"context"

	"github.com/ebbdb/ebb/storage/internal/reader"
	"github.com/ebbdb/ebb/storage/internal/table"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Cursor reads live rows from one snapshot, however often it seeks. It is for one goroutine
// at a time. It keeps the snapshot's SSTables on disk until Close, after which its methods
// do nothing, or fail with ErrClosed.
type Cursor struct {
	store *Store
	// pooled belongs to this handle while it has the same generation.
	pooled     *reader.Cursor
	generation uint64
}

// NewCursor takes a snapshot of tables, with their schemas, in which cells expire
// as of the second now. The cursor fails once ctx has ended.
func (s *Store) NewCursor(ctx context.Context, now int64, tables ...*Table) (Cursor, error) {
	return s.openWhenReadable(ctx, now, tables, func() (Cursor, error) { return s.openCursor(ctx, now, tables) })
}

// openWhenReadable calls open, possibly several times, until it returns a cursor on a consistent snapshot of tables.
func (s *Store) openWhenReadable(ctx context.Context, now int64, tables []*Table, open func() (Cursor, error)) (Cursor, error) {
	if err := s.db.Acquire(); err != nil {
		return Cursor{}, err
	}
	defer s.db.Release()
	for {
		// The snapshot must not fall between the batches of a large range delete.
		version, isPending := getPendingDeletesVersion(tables)
		for _, t := range tables {
			if err := s.manager.WaitUntilReadable(ctx, t.state, now); err != nil {
				return Cursor{}, err
			}
		}
		if isPending {
			continue
		}
		cursor, err := open()
		if latestVersion, _ := getPendingDeletesVersion(tables); err != nil || latestVersion == version {
			return cursor, err
		}
		cursor.Close()
	}
}

// getPendingDeletesVersion sums the tables' versions, which only increase.
func getPendingDeletesVersion(tables []*Table) (versionSum int64, isAnyPending bool) {
	for _, t := range tables {
		version, isPending := t.state.PendingDeletes.GetVersion()
		versionSum, isAnyPending = versionSum+version, isAnyPending || isPending
	}
	return versionSum, isAnyPending
}

func (s *Store) openCursor(ctx context.Context, now int64, tables []*Table) (Cursor, error) {
	states := make([]*table.Table, 0, 1)
	for _, t := range tables {
		states = append(states, t.state)
	}
	return s.wrapCursor(s.cursors.Open(ctx, now, states))
}

func (s *Store) wrapCursor(pooled *reader.Cursor, err error) (Cursor, error) {
	if err != nil {
		return Cursor{}, err
	}
	return Cursor{store: s, pooled: pooled, generation: pooled.Generation.Load()}, nil
}

// IsOpen reports whether the cursor was opened and has not been closed.
func (c Cursor) IsOpen() bool { return c.pooled != nil && c.pooled.Generation.Load() == c.generation }

// acquire is [kv.DB.Acquire] for a call on an open cursor.
func (c Cursor) acquire() error {
	if !c.IsOpen() {
		return rowdata.ErrClosed
	}
	return c.store.db.Acquire()
}

// GetCommitNumber returns the number of a commit that the snapshot includes, with all earlier ones. It is zero for a closed cursor.
func (c Cursor) GetCommitNumber() int64 {
	if !c.IsOpen() {
		return 0
	}
	return c.pooled.GetCommitNumber()
}

// Fork opens another cursor on the same snapshot. Each must be closed.
func (c Cursor) Fork() (Cursor, error) {
	if err := c.acquire(); err != nil {
		return Cursor{}, err
	}
	defer c.store.db.Release()
	return c.store.wrapCursor(c.store.cursors.Fork(c.pooled))
}

// CheckIndex fails with ErrIndexDropped unless the snapshot has the index.
func (c Cursor) CheckIndex(t *Table, indexID uint32) error {
	if !c.IsOpen() {
		return rowdata.ErrClosed
	}
	schema, err := c.pooled.GetSchema(t.state)
	if err == nil {
		_, err = schema.FindIndex(indexID)
	}
	return err
}

// Seek makes Next return the rows of a span, in key order or its reverse. A partition's static
// row is a row like the others. The cursor copies span, and keeps filter until the next seek.
func (c Cursor) Seek(t *Table, span rowdata.Span, reverse bool, filter *rowdata.ColumnFilter) {
	if c.IsOpen() {
		c.pooled.Seek(t.state, span, reverse, filter)
	}
}

// SeekIndex makes Next return, once each and in key order, the live rows of span
// that have an entry among terms. The caller checks that a row still matches.
func (c Cursor) SeekIndex(t *Table, indexID uint32, terms rowdata.TermRange, span rowdata.Span, filter *rowdata.ColumnFilter) {
	if c.IsOpen() {
		c.pooled.SeekIndex(t.state, indexID, terms, span, filter)
	}
}

// Next returns the next row, or nil after the last. The row is valid until the next call of Next or Close.
func (c Cursor) Next() (*rowdata.Row, error) {
	if !c.IsOpen() {
		return nil, rowdata.ErrClosed
	}
	return c.pooled.Next()
}

// FindLogPosition returns a sequence number for the snapshot of a table's expiry log. It is that of the
// last record, or one more if cells have expired and are not logged yet. It reads the whole table.
func (c Cursor) FindLogPosition(t *Table) (int64, error) {
	scan, err := c.Fork()
	if err != nil {
		return 0, err
	}
	defer scan.Close()
	lastSeq, err := scan.readLastLogSeq(t)
	if err != nil || !t.HasExpiryLog() {
		return lastSeq, err
	}
	scan.Seek(t, rowdata.Span{}, false, nil)
	for {
		row, err := scan.Next()
		if scan.pooled.HasSeenExpiredCell() {
			return lastSeq + 1, err
		}
		if row == nil {
			return lastSeq, err
		}
	}
}

func (c Cursor) readLastLogSeq(t *Table) (int64, error) {
	if err := c.acquire(); err != nil {
		return 0, err
	}
	defer c.store.db.Release()
	schema, err := c.pooled.GetSchema(t.state)
	if err != nil {
		return 0, err
	}
	lastSeq, err := t.state.ExpiryLog.ReadLastSeq(c.pooled.GetIterator())
	return max(lastSeq, schema.ExpiryLog.SeqOffset), err
}

// Close releases the snapshot, if the cursor is open.
func (c Cursor) Close() {
	if c.pooled != nil && c.pooled.Generation.CompareAndSwap(c.generation, c.generation+1) {
		c.store.cursors.Close(c.pooled)
	}
}
