// Package erasure records whether the files of a table may hold obsolete values, and since when.
// A value is obsolete once it has expired, or has been deleted or overwritten.
//
// Package gc erases them in rounds. A round takes over what is pending when it begins, so
// what becomes obsolete while it runs stays pending for the next one.
package erasure

import (
	"cmp"
	"math"
	"sync"
	"sync/atomic"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// NotPending is later than every second at which a value can become obsolete.
const NotPending = math.MaxInt64

// State is the erasure state of one table. It is safe for concurrent use.
type State struct {
	db  *kv.DB
	key []byte
	// notify tells the worker that GetPendingSince has decreased.
	notify func()
	// isStored says that the table had a state record when it was loaded.
	isStored bool

	// mu guards the next three fields, and orders the writes of record.
	mu        sync.Mutex
	isDropped bool
	record    keys.ErasureRecord
	round     Round
	// pendingSince and maxTombstoneTimestamp copy the fields of record once they are in the WAL.
	pendingSince, maxTombstoneTimestamp atomic.Int64
}

// Round identifies a round of erasure. A round is abandoned when a later one begins.
type Round int64

// New returns the state of a table with nothing pending.
func New(db *kv.DB, tableID uint32, notify func()) *State {
	s := &State{db: db, key: keys.StateKey(tableID, keys.ErasureState), notify: notify}
	s.setRecord(keys.ErasureRecord{PendingSince: NotPending, RoundSince: NotPending, MaxTombstoneTimestamp: rowdata.NoTimestamp})
	return s
}

// LoadState reads the state record.
func (s *State) LoadState(value []byte) error {
	record, err := keys.DecodeErasureRecord(value)
	s.setRecord(record)
	s.isStored = true
	return err
}

func (s *State) setRecord(record keys.ErasureRecord) {
	s.record = record
	s.pendingSince.Store(record.PendingSince)
	s.maxTombstoneTimestamp.Store(record.MaxTombstoneTimestamp)
}

// update changes the record. In the WAL, the change precedes every later commit.
func (s *State) update(change func(*keys.ErasureRecord)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	record := s.record
	change(&record)
	if record == s.record || s.isDropped {
		return nil
	}
	if err := s.db.Set(s.key, record.Encode()); err != nil {
		return err
	}
	s.setRecord(record)
	return nil
}

// SetDropped precedes the commit that drops the table, after which the record must not be written.
func (s *State) SetDropped(isDropped bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isDropped = isDropped
}

// Initialize adds a state record to batch unless the table had one, and reports whether it did so.
// pendingSince is that of the new record. Nothing else may use the state meanwhile.
func (s *State) Initialize(batch *kv.Batch, pendingSince int64) (isNew bool) {
	if s.isStored || s.db.InMemory() {
		return false
	}
	record := s.record
	record.PendingSince = pendingSince
	s.setRecord(record)
	batch.Set(s.key, record.Encode())
	s.isStored = true
	return true
}

// MarkPending precedes a commit that may make obsolete a value, as of the given second. The
// caller holds a lock that excludes BeginRound until then. A store in memory has nothing to erase.
func (s *State) MarkPending(second int64) error {
	if s.pendingSince.Load() <= second || s.db.InMemory() {
		return nil
	}
	defer s.notify()
	return s.update(func(record *keys.ErasureRecord) { record.PendingSince = min(record.PendingSince, second) })
}

// GetPendingSince returns the earliest second at which a value that is not yet erased may have become obsolete, or NotPending.
func (s *State) GetPendingSince() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return min(s.record.PendingSince, s.record.RoundSince)
}

// BeginRound starts a round that covers every commit so far.
func (s *State) BeginRound() (round Round, err error) {
	err = s.update(func(record *keys.ErasureRecord) {
		s.round++
		round = s.round
		record.RoundSince = min(record.RoundSince, record.PendingSince)
		record.PendingSince, record.RoundSequence = NotPending, 0
	})
	return round, err
}

// SaveRound makes a round resumable. Its commits are in the SSTables with sequence numbers up to lastSequence.
func (s *State) SaveRound(round Round, lastSequence int64) error {
	return s.update(func(record *keys.ErasureRecord) {
		if round == s.round {
			record.RoundSequence = cmp.Or(lastSequence, 1)
		}
	})
}

// FindSavedRound returns the unfinished round that was passed to SaveRound, if there is one.
func (s *State) FindSavedRound() (round Round, lastSequence int64, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.round, s.record.RoundSequence, s.record.RoundSequence != 0
}

// FinishRound records that no file holds a value that the round covers.
func (s *State) FinishRound(round Round) error {
	return s.update(func(record *keys.ErasureRecord) {
		if round == s.round {
			record.RoundSince, record.RoundSequence = NotPending, 0
		}
	})
}

// RecordRowTombstone precedes a garbage collection that leaves, in a live row, a tombstone of
// the row or of a multi-cell column. No entry of the expiry index leads to that tombstone afterwards.
func (s *State) RecordRowTombstone(timestamp int64) error {
	if timestamp <= s.maxTombstoneTimestamp.Load() {
		return nil
	}
	return s.update(func(record *keys.ErasureRecord) {
		record.MaxTombstoneTimestamp = max(record.MaxTombstoneTimestamp, timestamp)
	})
}

// GetMaxTombstoneTimestamp returns the highest timestamp that was passed to RecordRowTombstone. A write that is
// not newer may store a value that is shadowed already, which only garbage collection of its row removes.
func (s *State) GetMaxTombstoneTimestamp() int64 { return s.maxTombstoneTimestamp.Load() }

// ForgetRowTombstones undoes every RecordRowTombstone, once no row has such a tombstone or all are to be collected again.
func (s *State) ForgetRowTombstones() error {
	return s.update(func(record *keys.ErasureRecord) { record.MaxTombstoneTimestamp = rowdata.NoTimestamp })
}
