package commit

import (
	"context"
	"slices"

	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/locks"
	"github.com/ebbdb/ebb/storage/internal/syncutil"
	"github.com/ebbdb/ebb/storage/internal/table"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// maxBatchBytes bounds a batch with its derived data.
const maxBatchBytes = 3 * rowdata.MaxTxnBytes / 2

// Commit applies the buffered mutations atomically, and makes them visible. They are durable
// after a sync, for which the caller waits once it has called End, so that writers share an fsync.
func (tx *Txn) Commit(ctx context.Context) error {
	if tx.mutations.isTooLarge() {
		return rowdata.ErrTooLarge
	}
	if tx.mutations.isEmpty() {
		return nil
	}
	manager := tx.manager
	if !manager.hasUserWrite.Load() {
		manager.hasUserWrite.Store(true)
	}
	if err := tx.applyMutations(ctx); err != nil {
		return err
	}
	if err := tx.recordMutations(); err != nil {
		return err
	}
	class := kv.WriteDelete
	if tx.mutations.hasValues {
		class = kv.WriteInsert
	}
	if err := tx.CommitBatch(ctx, class); err != nil {
		return err
	}
	syncutil.AtomicMax(&manager.lastUserCommit, manager.DB.CommitCount())
	return tx.finishPendingDeletes()
}

// CommitBatch is the commit protocol. Every change to a table passes through it, under the
// table's locks, which the transaction keeps. It leaves the transaction ready for another batch.
//
// The first two steps may fail, and then nothing has changed:
//
//  1. Admit the batch: check its size, and wait for disk space and for compactions.
//  2. If it erases expired values, make the store's time durable up to their expiration.
//
// The other steps fail only if the store can take no more writes:
//
//  3. Add the entries of the expiry index, to the batch or to its open buckets.
//  4. Write the records that must precede the batch in the WAL: the clock, which covers
//     the batch's time and timestamps, and the tombstone windows, which cover its tombstones.
//  5. Announce its pending range deletes, which makes new readers of their tables wait.
//  6. Run the hooks of derived data, which lock the expiry logs and number their records.
//  7. Mark the changed stripes as in progress, so that readers bypass the row cache.
//  8. Apply the batch, which makes it visible to iterators.
//  9. Update the row cache, and give the stripes the commit's number as their version.
//  10. Withdraw the range deletes that it has finished, and end the hooks.
func (tx *Txn) CommitBatch(ctx context.Context, class kv.WriteClass) error {
	manager := tx.manager
	defer tx.resetWriters()
	defer tx.resetBatch()
	defer tx.endHooks()
	size := tx.GetBatchSize()
	if size == 0 {
		return nil
	}

	if size > maxBatchBytes {
		return rowdata.ErrTooLarge
	}
	if err := manager.DB.Admit(ctx, class, size); err != nil {
		return err
	}
	if err := manager.Clock.Sync(tx.latestErased); err != nil && class != kv.WriteMetadata {
		return err
	}

	for _, writer := range tx.tables {
		if err := writer.ExpiryIndex.Prepare(writer.Table.HasExpiryLog()); err != nil {
			return err
		}
	}
	if tx.Batch.Size() == 0 && !tx.hasCommitHooks() {
		return nil
	}
	if err := manager.Clock.Persist(tx.now); err != nil {
		return err
	}
	for _, writer := range tx.tables {
		if err := writer.Tombstones.PersistWindow(); err != nil {
			return err
		}
	}
	for _, writer := range tx.tables {
		if writer.pendingDeletes != nil {
			writer.announcePendingDeletes(&tx.Batch)
		}
		for _, hook := range writer.Derived.Hooks {
			hook.BeforeCommit(&tx.Batch)
			tx.begunHooks = append(tx.begunHooks, hook)
		}
	}
	for _, stripe := range tx.changedStripes {
		stripe.Version.Store(locks.CommitInProgress)
	}
	commitNumber, err := tx.Batch.Commit()
	if err == nil {
		tx.updateCache()
	}
	for _, stripe := range tx.changedStripes {
		stripe.Version.Store(commitNumber)
	}
	for _, writer := range tx.tables {
		if writer.pendingDeletes != nil {
			writer.withdrawFinishedDeletes()
		}
		if writer.collectedCells > 0 {
			writer.Table.CollectedCells.Add(writer.collectedCells)
		}
	}
	if manager.Committed != nil {
		manager.Committed.Notify()
	}
	return err
}

// GetBatchSize returns about how many bytes CommitBatch would write.
func (tx *Txn) GetBatchSize() int {
	size := tx.Batch.Size()
	for _, writer := range tx.tables {
		size += writer.ExpiryIndex.Size() + len(writer.pendingDeletes)
		for _, hook := range writer.Derived.Hooks {
			size += hook.Size()
		}
	}
	return size
}

// hasCommitHooks reports whether the commit has writes that are not in Batch yet.
func (tx *Txn) hasCommitHooks() bool {
	for _, writer := range tx.tables {
		if len(writer.Derived.Hooks)+len(writer.pendingDeletes) > 0 {
			return true
		}
	}
	return false
}

func (tx *Txn) endHooks() {
	for _, hook := range slices.Backward(tx.begunHooks) {
		hook.AfterCommit()
	}
	tx.begunHooks = nil
}

func (tx *Txn) resetBatch() {
	tx.Batch.Close()
	tx.cacheUpdates.Reset()
	tx.changedStripes, tx.latestErased, tx.clearsCache = tx.changedStripes[:0], 0, false
}

// markRowChanged records that the batch changes a record of the row.
func (tx *Txn) markRowChanged(t *table.Table, rowKey []byte) {
	stripe := t.GetStripe(rowKey)
	if count := len(tx.changedStripes); count == 0 || tx.changedStripes[count-1] != stripe {
		tx.changedStripes = append(tx.changedStripes, stripe)
	}
}

// MarkTableChanged records that the batch changes every row of a table.
func (tx *Txn) MarkTableChanged(t *table.Table) {
	tx.clearsCache = true
	for index := range locks.StripeCount {
		tx.changedStripes = append(tx.changedStripes, t.Locks.GetStripe(index))
	}
}

// cacheAfterCommit gives the row cache a record's new value, which is empty if it is deleted.
func (tx *Txn) cacheAfterCommit(key, value []byte) {
	if tx.manager.Cache.IsEnabled() {
		tx.cacheUpdates.Add(key, nil)
		tx.cacheUpdates.Add(value, nil)
	}
}

func (tx *Txn) updateCache() {
	cache := tx.manager.Cache
	if tx.clearsCache {
		cache.Clear()
	}
	for pairs := tx.cacheUpdates.Keys; len(pairs) > 0; pairs = pairs[2:] {
		cache.Put(pairs[0], pairs[1])
	}
}
