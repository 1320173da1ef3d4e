// Package tombstones keeps what remains of garbage collected data for gc_grace_seconds: keys and
// timestamps, without values. They are outside the range that reads scan. Only an out-of-order
// write, whose timestamp is not above the newest tombstone's, is checked against them before it
// is stored. So every stored cell supersedes every tombstone here, and reads never consult them.
//
// Tombstones are grouped in windows of time. A window is deleted as a whole once its
// grace period has passed, so a tombstone needs no entry in the expiry index.
package tombstones

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/syncutil"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// MinWindowAge is how much real time a window outlives its last write, so that even
// with no grace period a delete shadows the writes that closely follow it.
const MinWindowAge = 5 * time.Second

// Store is the tombstones of one table.
type Store struct {
	db      *kv.DB
	tableID uint32
	// notify tells the garbage collector that a window will need to be deleted.
	notify func()
	// maxTimestamp is the highest timestamp of any tombstone.
	maxTimestamp atomic.Int64

	mu      sync.Mutex
	windows []*window
}

type window struct {
	id uint32
	// openedAt is the second from which the window took tombstones.
	openedAt int64
	// maxTimestamp is its highest timestamp, and lastDeletedAt its latest second of expiration or deletion.
	maxTimestamp, lastDeletedAt int64
	lastWriteTime               time.Time
}

func (w *window) encode() []byte {
	return keys.EncodeIntegers(w.openedAt, w.maxTimestamp, w.lastDeletedAt)
}

// NewStore returns a store with no windows.
func NewStore(db *kv.DB, tableID uint32, notify func()) *Store {
	s := &Store{db: db, tableID: tableID, notify: notify}
	s.maxTimestamp.Store(rowdata.NoTimestamp)
	return s
}

// LoadWindow adds a window from its state record.
func (s *Store) LoadWindow(key, value []byte) (err error) {
	w := new(window)
	w.id, err = keys.DecodeStateID(key)
	if err != nil {
		return err
	}
	if err := keys.DecodeIntegers(value, &w.openedAt, &w.maxTimestamp, &w.lastDeletedAt); err != nil {
		return err
	}
	s.windows = append(s.windows, w)
	syncutil.AtomicMax(&s.maxTimestamp, w.maxTimestamp)
	return nil
}

func (s *Store) getStateKey(windowID uint32) []byte {
	return keys.StateKeyWithID(s.tableID, keys.TombstoneWindowState, windowID)
}

func (s *Store) getPrefix(windowID uint32) []byte {
	return slices.Clip(keys.AppendTombstonePrefix(nil, s.tableID, windowID))
}

// MayShadow reports whether a tombstone could shadow a write with the given timestamp.
// A counter's tombstone shadows increments of any timestamp.
func (s *Store) MayShadow(timestamp int64, isCounter bool) bool {
	maxTimestamp := s.maxTimestamp.Load()
	return timestamp <= maxTimestamp || isCounter && maxTimestamp != rowdata.NoTimestamp
}

// IsEmpty reports whether there is no window.
func (s *Store) IsEmpty() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.windows) == 0
}

// getCurrentWindow returns the window that takes tombstones now. There are about three at a time.
func (s *Store) getCurrentWindow(now, graceSeconds int64) *window {
	s.mu.Lock()
	defer s.mu.Unlock()
	var id uint32
	if count := len(s.windows); count > 0 {
		last := s.windows[count-1]
		if now-last.openedAt < max(graceSeconds/2, int64(MinWindowAge.Seconds())) {
			return last
		}
		id = last.id + 1
	}
	w := &window{id: id, openedAt: now, maxTimestamp: rowdata.NoTimestamp}
	s.windows = append(s.windows, w)
	return w
}

func (s *Store) findWindows(matches func(*window) bool) (ids []uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.windows {
		if matches(w) {
			ids = append(ids, w.id)
		}
	}
	return ids
}

// FindExpiredWindows returns the windows whose grace period has passed by the
// second now, and which have had no write for minAge.
func (s *Store) FindExpiredWindows(now, graceSeconds int64, minAge time.Duration) []uint32 {
	return s.findWindows(func(w *window) bool {
		return w.lastDeletedAt+graceSeconds <= now && time.Since(w.lastWriteTime) >= minAge
	})
}

// ListWindows returns every window.
func (s *Store) ListWindows() []uint32 { return s.findWindows(func(*window) bool { return true }) }

// DeleteWindows adds the deletion of windows to batch, and returns their size on disk. The
// caller holds the whole table's lock, and calls RemoveWindows once batch is committed.
func (s *Store) DeleteWindows(batch *kv.Batch, ids []uint32) (diskBytes int64, err error) {
	for _, id := range ids {
		windowRange := keys.PrefixRange(s.getPrefix(id))
		size, err := s.db.DiskUsage(windowRange)
		if err != nil {
			return 0, err
		}
		diskBytes += size
		batch.DeleteRange(windowRange)
		batch.Delete(s.getStateKey(id))
	}
	return diskBytes, nil
}

// DeletePartition adds the deletion of a partition's tombstones to batch. The caller holds the partition's lock.
func (s *Store) DeletePartition(batch *kv.Batch, partition rowdata.Key) error {
	for _, id := range s.ListWindows() {
		keyRange := keys.PrefixRange(append(s.getPrefix(id), partition...))
		err := s.db.ForEach(keyRange, func(_, _ []byte) (bool, error) {
			batch.DeleteRange(keyRange)
			return false, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// RemoveWindows forgets windows that have been deleted.
func (s *Store) RemoveWindows(ids []uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.windows = slices.DeleteFunc(s.windows, func(w *window) bool { return slices.Contains(ids, w.id) })
	s.updateMaxTimestamp()
}

// updateMaxTimestamp needs mu.
func (s *Store) updateMaxTimestamp() {
	maxTimestamp := int64(rowdata.NoTimestamp)
	for _, w := range s.windows {
		maxTimestamp = max(maxTimestamp, w.maxTimestamp)
	}
	s.maxTimestamp.Store(maxTimestamp)
}
