package reader

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/ebbdb/ebb/storage/internal/clock"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/internal/table"
)

// CursorSet opens a store's cursors, and knows which are open.
type CursorSet struct {
	source Source
	clock  *clock.Clock

	mu         sync.Mutex
	lastSerial uint64
	open       map[*Cursor]struct{}
}

var cursorPool = sync.Pool{New: func() any { return new(Cursor) }}

// NewCursorSet returns a set with no cursor.
func NewCursorSet(source Source, clock *clock.Clock) *CursorSet {
	return &CursorSet{source: source, clock: clock, open: map[*Cursor]struct{}{}}
}

// Open takes a snapshot of tables, in which cells expire as of the second now.
// The caller holds a reference to the database.
func (s *CursorSet) Open(ctx context.Context, now int64, tables []*table.Table) (*Cursor, error) {
	c := s.register(ctx, now, 0)
	commitNumber := s.source.DB.CommitCount()
	snapshot, err := s.source.DB.NewIterator(keys.Range{})
	if err != nil {
		s.Close(c)
		return nil, err
	}
	c.setSnapshot(snapshot, commitNumber)
	// A new schema is installed before the commit that deletes what it drops. So a
	// schema that is read after the snapshot has no index that the snapshot lacks.
	for _, t := range tables {
		schema, err := t.GetSchema()
		c.tables = append(c.tables, tableView{t, schema, err})
	}
	if len(c.tables) > 1 {
		slices.SortFunc(c.tables, func(a, b tableView) int { return cmp.Compare(a.table.ID, b.table.ID) })
	}
	return c, nil
}

// Fork opens another cursor on the snapshot of parent. The caller holds a reference to the database.
func (s *CursorSet) Fork(parent *Cursor) (*Cursor, error) {
	snapshot, err := parent.iterator.Clone()
	if err != nil {
		return nil, err
	}
	c := s.register(parent.ctx, parent.liveness.Now, parent.serial)
	c.setSnapshot(snapshot, parent.pointReader.snapshotCommit)
	c.tables = append(c.tables, parent.tables...)
	return c, nil
}

func (c *Cursor) setSnapshot(snapshot kv.Iterator, commitNumber int64) {
	c.iterator.Iterator, c.pointReader.snapshot, c.pointReader.snapshotCommit = snapshot, snapshot, commitNumber
}

// GetCommitNumber returns the number of a commit that the snapshot includes, with all earlier ones.
func (c *Cursor) GetCommitNumber() int64 { return c.pointReader.snapshotCommit }

// register takes a cursor from the pool. A serial of zero stands for a new snapshot.
func (s *CursorSet) register(ctx context.Context, now int64, serial uint64) *Cursor {
	c := cursorPool.Get().(*Cursor)
	c.set, c.ctx, c.pointReader.Source = s, ctx, s.source
	c.liveness, c.isDone, c.err = record.Liveness{Now: now}, true, nil
	s.mu.Lock()
	defer s.mu.Unlock()
	if serial == 0 {
		s.lastSerial++
		serial = s.lastSerial
	}
	c.serial = serial
	s.open[c] = struct{}{}
	return c
}

// Close releases a cursor, which must not be used again.
func (s *CursorSet) Close(c *Cursor) {
	c.closeIterators()
	s.mu.Lock()
	delete(s.open, c)
	s.mu.Unlock()
	if c.stored.Capacity()+c.lookup.Capacity()+c.pointReader.Capacity() <= record.MaxPooledBytes {
		clear(c.tables)
		c.set, c.ctx, c.tables, c.table, c.filter = nil, nil, c.tables[:0], nil, nil
		c.liveness, c.pointReader.Source, c.lookup.CoveredRecord = record.Liveness{}, Source{}, nil
		cursorPool.Put(c)
	}
}

// CloseAll releases every snapshot. The cursors then fail with ErrClosed, and must still be closed.
func (s *CursorSet) CloseAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.open {
		c.closeIterators()
	}
}

// WatchOpenCursors returns a function that reports whether any cursor that is open now still is.
func (s *CursorSet) WatchOpenCursors() (isAnyOpen func() bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	lastSerial := s.lastSerial
	return func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		for c := range s.open {
			if c.serial <= lastSerial {
				return true
			}
		}
		return false
	}
}
