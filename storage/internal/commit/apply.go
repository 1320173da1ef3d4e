package commit

import (
	"bytes"
	"context"

	"github.com/ebbdb/ebb/storage/internal/expiryindex"
	"github.com/ebbdb/ebb/storage/internal/hotkeys"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// cancelCheckRows is how many rows a commit processes between two tests of its context.
const cancelCheckRows = 1024

// applyMutations turns the buffered writes into the batch. Going in key order brings
// each row's mutations together, and is also Pebble's fast path.
func (tx *Txn) applyMutations(ctx context.Context) error {
	buffer := &tx.mutations
	buffer.sort()
	deletions, err := tx.applyRangeDeletes(ctx)
	if err != nil {
		return err
	}
	remaining, writers := buffer.list, tx.tables
	for rowCount := 1; len(remaining) > 0; rowCount++ {
		rowKey, count := buffer.getRowKey(&remaining[0]), 1
		for count < len(remaining) && remaining[count].order == remaining[0].order && bytes.Equal(buffer.getRowKey(&remaining[count]), rowKey) {
			count++
		}
		for writers[0].Table.ID != keys.TableID(rowKey) {
			writers = writers[1:]
		}
		if err := tx.applyRow(writers[0], remaining[:count], deletions.getTimestamp(rowKey), nil); err != nil {
			return err
		}
		if rowCount%cancelCheckRows == 0 {
			if err := tx.checkProgress(ctx); err != nil {
				return err
			}
		}
		remaining = remaining[count:]
	}
	return nil
}

// checkProgress stops a commit that was canceled, or whose batch has grown too large.
func (tx *Txn) checkProgress(ctx context.Context) error {
	if tx.GetBatchSize() > maxBatchBytes {
		return rowdata.ErrTooLarge
	}
	return ctx.Err()
}

// rowSummary combines the fields of the same names in one row's mutations.
type rowSummary struct {
	minTimestamp, dueAt int64
	kinds               mutationKind
	touchesElements     bool
}

func summarize(mutations []mutation) rowSummary {
	summary := rowSummary{minTimestamp: expiryindex.NotDue, dueAt: expiryindex.NotDue}
	for i := range mutations {
		m := &mutations[i]
		summary.minTimestamp, summary.dueAt = min(summary.minTimestamp, m.minTimestamp), min(summary.dueAt, m.dueAt)
		summary.kinds |= m.kind
		summary.touchesElements = summary.touchesElements || m.touchesElements
	}
	return summary
}

// applyRow writes one row's mutations. deletionTimestamp is that of the latest
// range delete over the row in the same transaction, or NoTimestamp. If readBack is
// not nil, it leaves the row's new state in tx.rowUpdate, with the elements that readBack selects.
func (tx *Txn) applyRow(writer *TableWriter, mutations []mutation, deletionTimestamp int64, readBack *readBackRequest) error {
	if mutations[0].isApplied {
		return nil
	}
	schema, rowKey, summary := writer.Schema, tx.mutations.getRowKey(&mutations[0]), summarize(mutations)
	tx.markRowChanged(writer.Table, rowKey)
	isOutOfOrder := writer.Table.Tombstones.MayShadow(summary.minTimestamp, summary.kinds&mutationIncrement != 0)
	// Increments can be merged in any order only if no delete shadows some of them.
	needsRead := readBack != nil || isOutOfOrder || deletionTimestamp != rowdata.NoTimestamp || len(schema.Derived) > 0 ||
		schema.IsCounter && summary.kinds != mutationIncrement
	if tx.mode == Conditional && !needsRead {
		needsRead = summary.touchesElements || len(schema.DropTimestamps) > 0 || !tx.wasReadBefore(rowKey, summary.minTimestamp)
	}
	dueAt := summary.dueAt
	if needsRead {
		update := tx.StartRowUpdate(writer)
		if err := update.applyMutations(mutations, deletionTimestamp, isOutOfOrder, readBack); err != nil {
			return err
		}
		dueAt = min(dueAt, update.newCountDueAt)
		if update.needsGC() {
			dueAt = tx.now
		}
	} else if err := tx.mergeMutations(mutations); err != nil {
		return err
	}
	if tx.mutations.roundsDueTimes {
		dueAt = roundDueTime(dueAt, tx.now)
	}
	writer.ExpiryIndex.AddUnlessPending(rowKey, dueAt)
	return nil
}

// mergeMutations writes one row's mutations blindly, as one merge operand for each key.
func (tx *Txn) mergeMutations(mutations []mutation) error {
	buffer := &tx.mutations
	for len(mutations) > 0 {
		key, operand := buffer.getKey(&mutations[0]), buffer.getRecord(&mutations[0])
		mutations = mutations[1:]
		if len(mutations) > 0 && bytes.Equal(buffer.getKey(&mutations[0]), key) {
			tx.operandMerger.Reset(operand)
			for len(mutations) > 0 && bytes.Equal(buffer.getKey(&mutations[0]), key) {
				if err := tx.operandMerger.MergeNewer(buffer.getRecord(&mutations[0])); err != nil {
					return err
				}
				mutations = mutations[1:]
			}
			operand = tx.operandMerger.Result()
		}
		if err := tx.mergeRecord(key, operand); err != nil {
			return err
		}
	}
	return nil
}

// mergeRecord writes a merge operand, and keeps a cached record current. It reads Pebble only
// to collapse the operands of a hot record: a read pays for each one since the last whole record.
func (tx *Txn) mergeRecord(key, operand []byte) (err error) {
	manager := tx.manager
	shouldCollapse := manager.HotKeys.CountMerge(key)
	var isCached bool
	tx.value, isCached = manager.Cache.Get(tx.value[:0], key)
	if !isCached && !shouldCollapse {
		tx.Batch.Merge(key, operand)
		return nil
	}
	if !isCached {
		tx.value, err = manager.DB.Get(tx.value[:0], key)
		if err != nil {
			return err
		}
	}
	merged := operand
	if len(tx.value) > 0 {
		tx.recordMerger.Reset(tx.value)
		if err := tx.recordMerger.MergeNewer(operand); err != nil {
			return err
		}
		merged = tx.recordMerger.Result()
	}
	if shouldCollapse {
		tx.Batch.CountObsoleteVersions(hotkeys.MaxMergeChain)
	}
	if shouldCollapse || len(merged) <= len(operand) {
		tx.Batch.Set(key, merged)
	} else {
		tx.Batch.Merge(key, operand)
	}
	tx.cacheAfterCommit(key, merged)
	return nil
}
