package commit

import (
	"bytes"
	"context"
	"math"
	"slices"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
)

// recordMutations tells the tables about the buffered mutations, which have been applied to the batch.
// A write is blind, so any of them may make a value obsolete.
func (tx *Txn) recordMutations() error {
	for _, writer := range tx.tables {
		if err := writer.Table.Erasure.MarkPending(tx.now); err != nil {
			return err
		}
	}
	buffer, writers := &tx.mutations, tx.tables
	byteCount := 0
	for i := range buffer.list {
		m := &buffer.list[i]
		rowKey := buffer.getRowKey(m)
		for writers[0].Table.ID != keys.TableID(rowKey) {
			writers[0].Table.AddUnflushedBytes(byteCount)
			writers, byteCount = writers[1:], 0
		}
		writer := writers[0]
		byteCount += len(buffer.getKey(m)) + len(buffer.getRecord(m))
		// The value may be shadowed as it arrives, and no other entry of the expiry index would lead to it.
		if m.minTimestamp <= max(writer.Table.Erasure.GetMaxTombstoneTimestamp(), writer.Schema.MaxDropTimestamp) {
			writer.ExpiryIndex.Add(rowKey, tx.now)
		}
	}
	writers[0].Table.AddUnflushedBytes(byteCount)
	return nil
}

// RemoveRows commits the removal of every cell in ranges, whatever its timestamp, along with what is in the batch
// already. It writes no tombstone. Each range is within one partition of a table that the transaction has locked.
func (tx *Txn) RemoveRows(ctx context.Context, ranges []keys.Range) error {
	var deletes []keys.RangeDelete
	for _, keyRange := range ranges {
		deletes = append(deletes, keys.RangeDelete{Range: keyRange, Timestamp: math.MaxInt64})
	}
	slices.SortFunc(deletes, func(a, b keys.RangeDelete) int { return bytes.Compare(a.Range.Start, b.Range.Start) })
	pass := rangeDeletePass{tx: tx, steps: newDeletionSteps(deletes)}
	if err := pass.run(ctx, deletes); err != nil {
		return err
	}
	if err := tx.CommitBatch(ctx, kv.WriteDelete); err != nil {
		return err
	}
	return tx.finishPendingDeletes()
}
