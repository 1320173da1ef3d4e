package kv

import (
	"context"

	"github.com/cockroachdb/pebble/v2"

	"github.com/ebbdb/ebb/storage/internal/keys"
)

// Batch is a set of writes that are committed atomically. Its methods copy their
// arguments, and cannot fail. It allocates nothing until its first write.
type Batch struct {
	db    *DB
	batch *pebble.Batch
}

// NewBatch returns an empty batch, which must be closed.
func (db *DB) NewBatch() Batch { return Batch{db: db} }

func (b *Batch) getBatch() *pebble.Batch {
	if b.batch == nil {
		b.batch = b.db.pebble.NewBatch()
	}
	return b.batch
}

// Set replaces the value of key.
func (b *Batch) Set(key, value []byte) { _ = b.getBatch().Set(key, value, nil) }

// Merge adds a version of a record, to be combined with the others by record.Merger.
func (b *Batch) Merge(key, record []byte) { _ = b.getBatch().Merge(key, record, nil) }

// Delete removes key.
func (b *Batch) Delete(key []byte) { _ = b.getBatch().Delete(key, nil) }

// DeleteRange removes the keys of a range.
func (b *Batch) DeleteRange(keyRange keys.Range) {
	_ = b.getBatch().DeleteRange(keyRange.Start, keyRange.End, nil)
	b.db.flushTrigger.addRangeDelete()
}

// DeleteLargeRange is DeleteRange for a range that may hold many keys, and so is worth a flush.
func (b *Batch) DeleteLargeRange(keyRange keys.Range) {
	b.DeleteRange(keyRange)
	b.CountObsoleteVersions(IdleFlushVersions)
}

// CountObsoleteVersions records that the batch deletes or replaces versions which may be in the memtable.
func (b *Batch) CountObsoleteVersions(count int64) { b.db.flushTrigger.addVersions(count) }

// Size returns the length of the batch in bytes, which is zero if it is empty.
func (b *Batch) Size() int {
	if b.batch == nil {
		return 0
	}
	return b.batch.Len()
}

// Commit makes the writes visible without syncing them, and returns the commit's number.
// The caller has called [DB.Admit]. It fails only if the store can take no more writes.
func (b *Batch) Commit() (commitNumber int64, err error) {
	db := b.db
	db.flushTrigger.addBytes(int64(b.Size()))
	err = wrapError(db.pebble.Apply(b.getBatch(), pebble.NoSync))
	return db.commitCount.Add(1), err
}

// Close discards the writes, if they were not committed. The batch is then empty, and can be used again.
func (b *Batch) Close() {
	if b.batch != nil {
		_ = b.batch.Close()
		b.batch = nil
	}
}

// WriteMetadata commits what build adds to a batch, with no partition lock and whatever the free space.
func (db *DB) WriteMetadata(build func(*Batch)) error {
	if err := db.checkFatalError(); err != nil {
		return err
	}
	batch := db.NewBatch()
	defer batch.Close()
	build(&batch)
	_, err := batch.Commit()
	return err
}

// rewriteBatchBytes is the size of the commits of RewriteRange.
const rewriteBatchBytes = 1 << 20

// RewriteRange calls rewrite with each key of a snapshot of keyRange, and commits what it adds
// to the batch, in several commits. No other commit may write to the range meanwhile.
func (db *DB) RewriteRange(ctx context.Context, keyRange keys.Range, rewrite func(batch *Batch, key, value []byte) error) error {
	batch := db.NewBatch()
	defer batch.Close()
	commit := func() error {
		defer batch.Close()
		if err := db.Admit(ctx, WriteGC, batch.Size()); err != nil {
			return err
		}
		_, err := batch.Commit()
		return err
	}
	err := db.ForEach(keyRange, func(key, value []byte) (bool, error) {
		if err := rewrite(&batch, key, value); err != nil || batch.Size() < rewriteBatchBytes {
			return true, err
		}
		return true, commit()
	})
	if err != nil {
		return err
	}
	return commit()
}
