package storage

import (
	"context"

	"github.com/ebbdb/ebb/storage/internal/commit"
	"github.com/ebbdb/ebb/storage/internal/locks"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// TxnMode says what a transaction does beside writing.
type TxnMode uint8

const (
	// TxnBlind reads nothing, so no reader ever waits for it.
	TxnBlind = TxnMode(commit.Blind)
	// TxnReading may read the rows that it has locked.
	TxnReading = TxnMode(commit.Reading)
	// TxnConditional is TxnReading for a write that must take effect: where a row
	// holds a later timestamp, the commit raises that of the cell that would lose.
	TxnConditional = TxnMode(commit.Conditional)
)

// Partition identifies a partition to lock.
type Partition struct {
	Table *Table
	Token int64
}

// Txn is an atomic write, for one goroutine. It holds its locks until Commit or Abort, after
// which its methods do nothing, or fail with ErrClosed. Get does not see its own writes,
// and the order of its writes does not matter: timestamps decide. Its methods copy their arguments.
type Txn struct {
	store *Store
	// pooled belongs to this handle while it has the same generation.
	pooled     *commit.Txn
	generation uint64
}

// Begin locks the partitions, and then reads the clock. It stops waiting for them when ctx ends.
func (s *Store) Begin(ctx context.Context, mode TxnMode, partitions ...Partition) (Txn, error) {
	tx, err := s.newTxn(commit.Mode(mode))
	if err != nil {
		return Txn{}, err
	}
	for _, partition := range partitions {
		if err := tx.addLock(partition.Table, locks.Scope(locks.GetStripeIndex(partition.Token))); err != nil {
			return Txn{}, err
		}
	}
	return tx, tx.pooled.Start(ctx)
}

// BeginBulk starts a blind transaction that locks whole tables, and so delays all their other writers.
func (s *Store) BeginBulk(ctx context.Context, tables ...*Table) (Txn, error) {
	tx, err := s.newTxn(commit.Blind)
	if err != nil {
		return Txn{}, err
	}
	for _, t := range tables {
		if err := tx.addLock(t, locks.WholeTable); err != nil {
			return Txn{}, err
		}
	}
	return tx, tx.pooled.Start(ctx)
}

func (s *Store) newTxn(mode commit.Mode) (Txn, error) {
	if s.isReadOnly() {
		return Txn{}, rowdata.ErrReadOnly
	}
	pooled, err := s.manager.NewTxn(mode)
	if err != nil {
		return Txn{}, err
	}
	return Txn{store: s, pooled: pooled, generation: pooled.Generation.Load()}, nil
}

// addLock aborts the transaction if the table rejects writes.
func (tx Txn) addLock(t *Table, scope locks.Scope) error {
	if err := tx.store.db.CheckTable(t.state.ID); err != nil {
		tx.Abort()
		return err
	}
	tx.pooled.AddLock(t.state, scope)
	return nil
}

// IsOpen reports whether the transaction has begun and has not ended.
func (tx Txn) IsOpen() bool { return tx.pooled != nil && tx.pooled.Generation.Load() == tx.generation }

// TryLockTable extends a transaction of BeginBulk to t, and reports whether it could without
// waiting. If it could not, the caller commits the transaction and begins another.
func (tx Txn) TryLockTable(t *Table) bool {
	return tx.IsOpen() && tx.store.db.CheckTable(t.state.ID) == nil && tx.pooled.TryLockTable(t.state)
}

// Now returns the store's time, in Unix seconds, when the locks had been taken.
func (tx Txn) Now() int64 {
	if !tx.IsOpen() {
		return 0
	}
	return tx.pooled.Now()
}

// NextTimestamp returns a new write timestamp, in microseconds of the system's clock. Each is above
// every earlier one of the store, until the clock is reset. sequence increases even across a reset.
func (tx Txn) NextTimestamp() (timestamp, sequence int64) {
	if !tx.IsOpen() {
		return 0, 0
	}
	timestamp = tx.pooled.NextTimestamp()
	return timestamp, tx.store.clock.ToSequence(timestamp)
}

// Get is [Table.Get] for a row of a locked partition.
func (tx Txn) Get(t *Table, key rowdata.Key, now int64, filter *rowdata.ColumnFilter, row *rowdata.Row) (bool, error) {
	if !tx.IsOpen() {
		return false, rowdata.ErrClosed
	}
	return tx.pooled.Get(t.state, key, now, filter, row)
}

// GetLastCommit returns the number of a commit after which none has changed the locked partition of key.
func (Txn) GetLastCommit(t *Table, key rowdata.Key) int64 {
	return t.state.Locks.GetStripe(locks.GetStripeIndex(key.Token())).Version.Load()
}

// NewCursor is [Store.NewCursor] for reading the locked partitions of t.
func (tx Txn) NewCursor(ctx context.Context, now int64, t *Table) (Cursor, error) {
	if !tx.IsOpen() {
		return Cursor{}, rowdata.ErrClosed
	}
	return tx.store.openCursor(ctx, now, []*Table{t})
}

// Write adds cells to a row. They may come in any order and hold several versions of a cell, and Write
// may reorder and change the slice. rawClustering is kept with the row, as [rowdata.Row] describes.
func (tx Txn) Write(t *Table, key rowdata.Key, rawClustering []byte, cells []rowdata.Cell) {
	if tx.IsOpen() {
		tx.pooled.Write(t.state, key, rawClustering, cells)
	}
}

// Increment adds to a counter. It has no effect on one that has a tombstone of its own.
func (tx Txn) Increment(t *Table, key rowdata.Key, rawClustering []byte, column uint32, delta, timestamp int64) {
	if tx.IsOpen() {
		tx.pooled.Increment(t.state, key, rawClustering, column, delta, timestamp)
	}
}

// IncrementExpiring adds delta to a counter whose count can expire. A count that is live at the Unix second
// now keeps its expiration time, if it has one. Any other count, expired or deleted, starts again from zero.
// increment gives the column, a timestamp from NextTimestamp, and the expiration time of a count that has none.
// Unlike other writes, the increments of one counter apply in the order of the calls.
func (tx Txn) IncrementExpiring(t *Table, key rowdata.Key, rawClustering []byte, increment rowdata.Cell, delta, now int64) {
	if tx.IsOpen() {
		tx.pooled.IncrementExpiring(t.state, key, rawClustering, increment, delta, now)
	}
}

// GetAfterWrites sets row to what Get will find once the transaction has committed, with at least the elements
// that filter selects. Abort still discards the writes. The transaction must have no DeleteRange, and
// afterwards must not write to the row or pass it to GetAfterWrites again.
func (tx Txn) GetAfterWrites(t *Table, key rowdata.Key, now int64, filter *rowdata.ColumnFilter, row *rowdata.Row) error {
	if !tx.IsOpen() {
		return rowdata.ErrClosed
	}
	return tx.pooled.ApplyRow(t.state, key, now, filter, row)
}

// DeleteRow deletes everything in one row whose timestamp is not above the given one.
func (tx Txn) DeleteRow(t *Table, key rowdata.Key, timestamp int64) {
	tx.Write(t, key, nil, []rowdata.Cell{{Column: rowdata.RowTombstoneColumn, Timestamp: timestamp, Kind: rowdata.KindTombstone}})
}

// DeleteRange is DeleteRow for every row, present or future, of a span. The span starts with a
// whole partition prefix, and ends within that partition or just after it. It reads the span,
// so DeleteRow is cheaper for a table with one row in each partition.
func (tx Txn) DeleteRange(t *Table, span rowdata.Span, timestamp int64) {
	if tx.IsOpen() {
		tx.pooled.DeleteRange(t.state, span, timestamp)
	}
}

// RoundDueTimes suits a transaction of many rows that each expire in a different second. It makes the commit
// cheaper, and costs garbage collection one more read of each row. No cell expires or is collected later for it.
func (tx Txn) RoundDueTimes() {
	if tx.IsOpen() {
		tx.pooled.RoundDueTimes()
	}
}

// IsFull reports whether a bulk write should be committed now.
func (tx Txn) IsFull() bool { return tx.IsOpen() && tx.pooled.IsFull() }

// Commit makes the writes visible, all at once, and ends the transaction. They are durable
// after [Store.Sync]. If ctx ends before they are visible, nothing is written.
func (tx Txn) Commit(ctx context.Context) error {
	if !tx.IsOpen() {
		return rowdata.ErrClosed
	}
	defer tx.pooled.End()
	return tx.pooled.Commit(ctx)
}

// Abort ends the transaction, if it is open, and writes nothing.
func (tx Txn) Abort() {
	if tx.IsOpen() {
		tx.pooled.End()
	}
}
