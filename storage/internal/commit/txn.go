package commit

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ebbdb/ebb/storage/internal/derived"
	"github.com/ebbdb/ebb/storage/internal/expiryindex"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/locks"
	"github.com/ebbdb/ebb/storage/internal/reader"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/internal/table"
	"github.com/ebbdb/ebb/storage/internal/tombstones"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Mode says what a transaction does beside writing.
type Mode uint8

const (
	// Blind writes do not depend on which cells are live.
	Blind Mode = iota
	// Reading transactions decide what to write by which cells are live.
	Reading
	// Conditional is Reading for a write that must take effect: see [RowUpdate.supersedeNewerCells].
	Conditional
	// SchemaChange is for dropping and redefining tables, which works even if their rows cannot be read.
	SchemaChange
)

// Txn is an atomic write. It holds its locks from Start until End. Its reads do not
// see its own writes, and the order of its writes does not matter: timestamps decide.
// Transactions are pooled.
type Txn struct {
	// Generation increases when the transaction ends, which invalidates the handles that refer to it.
	Generation atomic.Uint64
	// Batch is what CommitBatch commits.
	Batch kv.Batch

	manager *Manager
	mode    Mode
	locks   locks.Set
	// tables is sorted by id. The elements past its length are kept for reuse.
	tables            []*TableWriter
	now, systemMicros int64

	mutations mutationBuffer
	// lastRead describes the last row that a conditional transaction has read.
	lastRead struct {
		rowKey       []byte
		maxTimestamp int64
	}

	// changedStripes are those whose rows Batch changes, possibly repeated.
	changedStripes []*locks.Stripe
	// begunHooks are those whose BeforeCommit has run, and whose AfterCommit has not.
	begunHooks []derived.CommitHook
	// cacheUpdates holds pairs of a key and its new record.
	cacheUpdates keys.List
	clearsCache  bool
	// latestErased is the latest expiration time of a value that Batch removes. No reader
	// will find that cell expired, so the commit makes the store's time durable for them.
	latestErased int64

	reader    reader.PointReader
	rowUpdate RowUpdate
	// operandMerger and recordMerger are scratch space, as is value.
	operandMerger, recordMerger record.Merger
	value                       []byte
}

// TableWriter is a transaction's access to one table that it has locked.
type TableWriter struct {
	Table *table.Table
	// Schema cannot change while the table is locked. It is nil in a SchemaChange of an unusable table.
	Schema      *table.Schema
	Derived     derived.Writer
	Tombstones  tombstones.Writer
	ExpiryIndex expiryindex.Writer
	// pendingDeletes has, by stripe, the pending range deletes that the commit stores or removes.
	pendingDeletes map[int][]keys.RangeDelete
	collectedCells int64
}

var txnPool = sync.Pool{New: func() any { return new(Txn) }}

// NewTxn returns a transaction that has no locks yet. End must be called exactly once.
func (m *Manager) NewTxn(mode Mode) (*Txn, error) {
	if err := m.DB.Acquire(); err != nil {
		return nil, err
	}
	tx := txnPool.Get().(*Txn)
	tx.manager, tx.mode, tx.Batch = m, mode, m.DB.NewBatch()
	tx.reader.Source, tx.reader.HoldsLock = reader.Source{DB: m.DB, Cache: m.Cache}, true
	return tx, nil
}

// Begin starts a blind transaction with one lock.
func (m *Manager) Begin(ctx context.Context, t *table.Table, scope locks.Scope) (*Txn, error) {
	tx, err := m.NewTxn(Blind)
	if err != nil {
		return nil, err
	}
	tx.AddLock(t, scope)
	if err := tx.Start(ctx); err != nil {
		return nil, err
	}
	return tx, nil
}

// WriteMetadata commits what write adds to the batch under one lock of t, unless t was dropped.
func (m *Manager) WriteMetadata(ctx context.Context, t *table.Table, scope locks.Scope, write func(*Txn) error) error {
	tx, err := m.Begin(ctx, t, scope)
	if err != nil {
		return err
	}
	defer tx.End()
	if err := write(tx); err != nil {
		return err
	}
	return tx.CommitBatch(ctx, kv.WriteMetadata)
}

// AddLock requests a lock for Start to take.
func (tx *Txn) AddLock(t *table.Table, scope locks.Scope) {
	tx.locks.Add(&t.Locks, scope)
	tx.addTable(t)
}

func (tx *Txn) searchTables(tableID uint32) (index int, found bool) {
	if len(tx.tables) == 1 && tx.tables[0].Table.ID == tableID {
		return 0, true
	}
	return slices.BinarySearchFunc(tx.tables, tableID, func(writer *TableWriter, id uint32) int { return cmp.Compare(writer.Table.ID, id) })
}

func (tx *Txn) addTable(t *table.Table) *TableWriter {
	index, found := tx.searchTables(t.ID)
	if found {
		return tx.tables[index]
	}
	var writer *TableWriter
	if count := len(tx.tables); count < cap(tx.tables) {
		writer = tx.tables[:count+1][count]
	}
	if writer == nil {
		writer = new(TableWriter)
	}
	writer.Table = t
	tx.tables = slices.Insert(tx.tables, index, writer)
	return writer
}

// GetWriter returns the writer of a table that the transaction has locked.
func (tx *Txn) GetWriter(t *table.Table) *TableWriter {
	index, found := tx.searchTables(t.ID)
	if !found {
		panic("storage: a transaction was used with a table that it has not locked")
	}
	return tx.tables[index]
}

// Start takes the requested locks, and then reads the clock. If it fails or panics, it ends the transaction.
func (tx *Txn) Start(ctx context.Context) error {
	isStarted := false
	defer func() {
		if !isStarted {
			tx.End()
		}
	}()
	if err := tx.locks.Acquire(ctx); err != nil {
		return err
	}
	for _, writer := range tx.tables {
		var err error
		writer.Schema, err = writer.Table.GetSchema()
		if err != nil && tx.mode != SchemaChange {
			return err
		}
	}
	if tx.mode == Reading || tx.mode == Conditional {
		tx.locks.SetTxnTime(-1)
		tx.readClock()
		tx.locks.SetTxnTime(tx.now)
	} else {
		tx.readClock()
	}
	if tx.mode != SchemaChange {
		if err := tx.finishPendingDeletes(); err != nil {
			return err
		}
	}
	isStarted = true
	return nil
}

// TryLockTable makes a blind transaction that locks whole tables cover t too. It reports false
// if that would have to wait, or if t needs the checks of Start. No batch may be in progress.
func (tx *Txn) TryLockTable(t *table.Table) bool {
	if _, found := tx.searchTables(t.ID); found {
		return true
	}
	if !tx.locks.TryLockTable(&t.Locks) {
		return false
	}
	schema, err := t.GetSchema()
	if _, isPending := t.PendingDeletes.GetVersion(); err != nil || isPending {
		return false
	}
	tx.addTable(t).Schema = schema
	// The clock must be read after each lock is taken.
	tx.readClock()
	return true
}

func (tx *Txn) readClock() {
	var storeMicros int64
	storeMicros, tx.systemMicros = tx.manager.Clock.Read()
	tx.now = storeMicros / 1e6
	tx.resetWriters()
}

func (tx *Txn) resetWriters() {
	for _, writer := range tx.tables {
		var graceSeconds int64
		if writer.Schema != nil {
			graceSeconds = writer.Schema.GCGraceSeconds
		}
		writer.Derived.Reset(&tx.Batch)
		writer.Tombstones.Reset(writer.Table.Tombstones, &tx.Batch, tx.now, graceSeconds)
		writer.ExpiryIndex.Reset(writer.Table.ExpiryIndex, &tx.Batch, tx.now)
		writer.pendingDeletes, writer.collectedCells = nil, 0
	}
}

// Now returns the store's time, in Unix seconds, when the locks had been taken.
func (tx *Txn) Now() int64 { return tx.now }

// NextTimestamp returns a new write timestamp, in microseconds of the system's clock.
func (tx *Txn) NextTimestamp() int64 { return tx.manager.Clock.NextTimestamp(tx.systemMicros) }

// HasWaiters reports whether a goroutine is waiting for a lock of one of the transaction's tables.
func (tx *Txn) HasWaiters() bool {
	for _, writer := range tx.tables {
		if writer.Table.Locks.HasWaiters() {
			return true
		}
	}
	return false
}

// Get reads the live cells of a locked row as of the second now, and reports whether the row is live.
func (tx *Txn) Get(t *table.Table, key rowdata.Key, now int64, filter *rowdata.ColumnFilter, row *rowdata.Row) (bool, error) {
	liveness := record.Liveness{Layout: &tx.GetWriter(t).Schema.Layout, Now: now}
	if tx.mode == Conditional {
		tx.lastRead.rowKey = append(append(tx.lastRead.rowKey[:0], t.RowPrefix...), key...)
		tx.lastRead.maxTimestamp = rowdata.NoTimestamp
		liveness.MaxTimestamp = &tx.lastRead.maxTimestamp
	}
	isLive, err := tx.reader.Get(t, key, filter, &liveness, row)
	if err != nil {
		tx.lastRead.rowKey = tx.lastRead.rowKey[:0]
		return false, err
	}
	return isLive, tx.manager.Clock.Sync(liveness.LatestExpiration)
}

// wasReadBefore reports whether the transaction has read the row's own record, and found only timestamps below timestamp.
func (tx *Txn) wasReadBefore(rowKey []byte, timestamp int64) bool {
	return tx.lastRead.maxTimestamp < timestamp && bytes.Equal(tx.lastRead.rowKey, rowKey)
}

// End releases the locks, and discards what was not committed.
func (tx *Txn) End() {
	db := tx.manager.DB
	tx.Generation.Add(1)
	tx.resetBatch()
	tx.locks.Release()
	db.Release()
	if tx.mutations.capacity() > maxBulkBytes || tx.rowUpdate.Stored.Capacity()+tx.reader.Capacity() > record.MaxPooledBytes {
		return
	}
	for _, writer := range tx.tables {
		writer.Table, writer.Schema = nil, nil
	}
	tx.manager, tx.tables, tx.lastRead.rowKey = nil, tx.tables[:0], tx.lastRead.rowKey[:0]
	tx.mutations.reset()
	txnPool.Put(tx)
}
