package gc

import (
	"bytes"
	"slices"

	"github.com/ebbdb/ebb/storage/internal/commit"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/locks"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// maxEditKeys is how many keys of the expiry index or the expiry log a purge edits in one commit.
const maxEditKeys = 256

// purge is the removal of some partitions from one table.
type purge struct {
	*Pass
	partitions []rowdata.Key
	// lastBucketSequence and lastLogSeq separate what precedes the removal of the rows from what later writes add.
	lastBucketSequence, lastLogSeq int64
	matchesPayload                 func(payload []byte) bool
}

// PurgePartitions deletes partitions with every trace of them, and compacts the SSTables that held any.
// [kv.DB.EraseObsoleteFiles] must follow it. If it is interrupted, running it again completes it.
func (p *Pass) PurgePartitions(partitions []rowdata.Key) error {
	schema, err := p.table.GetSchema()
	if err != nil {
		return err
	}
	partitions = slices.Clone(partitions)
	slices.SortFunc(partitions, compareKeys)
	partitions = slices.CompactFunc(partitions, func(a, b rowdata.Key) bool { return bytes.Equal(a, b) })
	job := purge{Pass: p, partitions: partitions, matchesPayload: func([]byte) bool { return false }}
	if schema.ExpiryLog.NewPartitionMatcher != nil {
		job.matchesPayload = schema.ExpiryLog.NewPartitionMatcher(partitions)
	}
	if err := job.flushUnrelatedWrites(); err != nil {
		return err
	}
	if err := job.removeRowsAndEntries(); err != nil {
		return err
	}
	if err := job.editValues(p.table.ExpiryLog.GetRange(), job.redactLogRecord); err != nil {
		return err
	}
	if err := p.manager.DB.Sync(); err != nil {
		return err
	}
	return p.manager.DB.EraseMatches(p.ctx, newPurgePattern(p.table.ID, partitions, job.matchesPayload))
}

func compareKeys(a, b rowdata.Key) int { return bytes.Compare(a, b) }

// flushUnrelatedWrites keeps other keys out of the SSTables of the purge's deletions, which must be compacted whole.
func (p *purge) flushUnrelatedWrites() error {
	err := p.manager.WriteMetadata(p.ctx, p.table, locks.WholeTable, func(tx *commit.Txn) error {
		WriteOpenBuckets(tx, p.table)
		return p.table.Erasure.MarkPending(tx.Now())
	})
	if err != nil || p.manager.DB.InMemory() {
		return err
	}
	return p.manager.DB.Flush(p.ctx)
}

func (p *purge) removeRowsAndEntries() error {
	p.collector.urgentCount.Add(1)
	defer p.collector.urgentCount.Add(-1)
	index := p.table.ExpiryIndex
	index.CollectMu.Lock()
	defer index.CollectMu.Unlock()
	if err := p.removeRows(); err != nil {
		return err
	}
	return p.editValues(index.GetRange(), p.removeExpiryEntries)
}

// removeRows removes the rows with their index entries and tombstones, atomically.
func (p *purge) removeRows() error {
	t := p.table
	tx, err := p.manager.Begin(p.ctx, t, locks.WholeTable)
	if err != nil {
		return err
	}
	defer tx.End()
	if err := t.Erasure.MarkPending(tx.Now()); err != nil {
		return err
	}
	WriteOpenBuckets(tx, t)
	if err := tx.CommitBatch(p.ctx, kv.WriteMetadata); err != nil {
		return err
	}
	// A later write must add its own entry to the expiry index.
	p.manager.HotKeys.Clear()
	var ranges []keys.Range
	for _, partition := range p.partitions {
		ranges = append(ranges, keys.PrefixRange(slices.Concat(t.RowPrefix, partition)))
		if err := t.Tombstones.DeletePartition(&tx.Batch, partition); err != nil {
			return err
		}
	}
	if t.FullScan.IsPending() {
		t.RewindFullScanToToken(&tx.Batch)
	}
	if err := tx.RemoveRows(p.ctx, ranges); err != nil {
		return err
	}
	p.lastBucketSequence, p.lastLogSeq = p.manager.Clock.NextSequence(), t.ExpiryLog.GetLastSeq()
	return nil
}

// valueEdit returns the new value of a key, which is empty to delete it, and whether that differs.
type valueEdit func(key, value []byte) (edited []byte, isChanged bool, err error)

func (p *purge) removeExpiryEntries(key, bucket []byte) (kept []byte, isChanged bool, err error) {
	id, err := keys.DecodeExpiryBucketKey(key)
	if err != nil || id.Sequence > p.lastBucketSequence {
		return nil, false, err
	}
	kept, err = keys.FilterExpiryBucket(bucket, func(row rowdata.Key) bool {
		_, isPurged := slices.BinarySearchFunc(p.partitions, row.Partition(), compareKeys)
		return !isPurged
	})
	return kept, len(kept) < len(bucket), err
}

// redactLogRecord removes a record's payload. The record stays, so that sequence numbers have no gaps.
func (p *purge) redactLogRecord(key, value []byte) (redacted []byte, isChanged bool, err error) {
	record, err := keys.DecodeExpiryLogRecord(key, value)
	if err != nil || record.Seq > p.lastLogSeq || len(record.Payload) == 0 || !p.matchesPayload(record.Payload) {
		return nil, false, err
	}
	return keys.AppendExpiryLogHeader(nil, record.LoggedAt), true, nil
}

// editValues applies edit to each key of a range. It finds the keys that change without holding a lock.
func (p *purge) editValues(keyRange keys.Range, edit valueEdit) error {
	var changedKeys [][]byte
	err := p.manager.DB.ForEach(keyRange, func(key, value []byte) (bool, error) {
		_, isChanged, err := edit(key, value)
		if isChanged {
			changedKeys = append(changedKeys, bytes.Clone(key))
		}
		if err == nil && len(changedKeys) == maxEditKeys {
			err = p.commitEdits(changedKeys, edit)
			changedKeys = nil
		}
		if err != nil {
			return false, err
		}
		return true, p.manager.DB.CheckCanceled(p.ctx)
	})
	if err != nil {
		return err
	}
	return p.commitEdits(changedKeys, edit)
}

// commitEdits reads the keys again under the lock, since TRUNCATE or the log's retention may have deleted them.
func (p *purge) commitEdits(changedKeys [][]byte, edit valueEdit) error {
	return p.manager.WriteMetadata(p.ctx, p.table, locks.Metadata, func(tx *commit.Txn) error {
		for _, key := range changedKeys {
			value, err := p.manager.DB.Get(nil, key)
			if err != nil {
				return err
			}
			if len(value) == 0 {
				continue
			}
			edited, isChanged, err := edit(key, value)
			switch {
			case err != nil:
				return err
			case isChanged && len(edited) == 0:
				tx.Batch.Delete(key)
			case isChanged:
				tx.Batch.Set(key, edited)
			}
		}
		return nil
	})
}
