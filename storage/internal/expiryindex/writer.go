package expiryindex

import (
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/syncutil"
)

const (
	// bucketBytes is the size of a full bucket.
	bucketBytes = 4 << 10
	// maxOpenBuckets is how many buckets of a table may be filling.
	maxOpenBuckets = 1024
)

// Writer adds the entries of one commit to the index of one table.
type Writer struct {
	index *Index
	batch *kv.Batch
	now   int64

	// entries[i] is for the row rowKeys.Keys[i].
	entries []entry
	rowKeys keys.List
	// lastBucket has the sequence number and the ordinal of the commit's last bucket.
	lastBucket keys.ExpiryBucketID
	key        []byte
}

type entry struct {
	dueAt int64
	// isOptional says that an earlier entry of the row would do.
	isOptional bool
}

// Reset ends the previous commit, and starts one at the second now.
func (w *Writer) Reset(index *Index, batch *kv.Batch, now int64) {
	if hasWrittenBuckets := w.lastBucket.Ordinal > 0; hasWrittenBuckets {
		w.index.mu.Lock()
		delete(w.index.committingBuckets, w)
		w.index.mu.Unlock()
	}
	w.index, w.batch, w.now = index, batch, now
	w.entries, w.lastBucket = w.entries[:0], keys.ExpiryBucketID{}
	w.rowKeys.Reset()
}

// Add has the garbage collector visit a row at the second dueAt, unless that is NotDue.
func (w *Writer) Add(rowKey []byte, dueAt int64) { w.addEntry(rowKey, entry{dueAt: dueAt}) }

// AddUnlessPending is Add, unless the row is known to have an earlier entry. The garbage collector then
// finds the later expiration time at that entry, so a row that is renewed often needs no entry for each write.
func (w *Writer) AddUnlessPending(rowKey []byte, dueAt int64) {
	w.addEntry(rowKey, entry{dueAt: dueAt, isOptional: true})
}

func (w *Writer) addEntry(rowKey []byte, e entry) {
	if e.dueAt != NotDue {
		e.dueAt = min(max(e.dueAt, w.now, 1), keys.MaxExpirySecond)
		w.entries = append(w.entries, e)
		w.rowKeys.Add(rowKey, nil)
	}
}

// Size returns about how many bytes the added entries take.
func (w *Writer) Size() int { return w.rowKeys.ByteCount() }

// Prepare moves the added entries into buckets, and adds the full buckets to the batch, or
// all of them if writeThrough is set. The batch must then be committed.
func (w *Writer) Prepare(writeThrough bool) error {
	if len(w.entries) == 0 {
		return nil
	}
	x := w.index
	x.mu.Lock()
	defer x.mu.Unlock()
	for i, e := range w.entries {
		rowKey := w.rowKeys.Keys[i]
		if hasEarlierEntry := x.hotKeys.RecordExpiryEntry(rowKey, w.now, e.dueAt, e.isOptional); hasEarlierEntry {
			continue
		}
		bucket := keys.AppendExpiryEntry(x.openBuckets[e.dueAt], keys.StripPrefix(rowKey))
		if len(bucket) >= bucketBytes {
			w.writeBucket(e.dueAt, bucket)
			bucket = make([]byte, 0, cap(bucket))
		}
		x.openBuckets[e.dueAt] = bucket
		if len(x.openBuckets) > maxOpenBuckets {
			w.writeOpenBuckets()
		}
		if syncutil.AtomicMin(&x.NextDue, e.dueAt) {
			x.notify()
		}
	}
	if writeThrough {
		w.writeOpenBuckets()
	}
	if len(x.openBuckets) == 0 || x.isDirty.Swap(true) {
		return nil
	}
	return x.db.Set(keys.StateKey(x.tableID, keys.DirtyExpiryState), nil)
}

// writeBucket needs the index's mu.
func (w *Writer) writeBucket(second int64, bucket []byte) {
	if w.lastBucket.Ordinal == 0 {
		w.lastBucket.Sequence = w.index.clock.NextSequence()
	}
	w.lastBucket.Ordinal++
	w.lastBucket.Second = min(max(second, w.now), keys.MaxExpirySecond)
	w.key = keys.AppendExpiryBucketKey(w.key[:0], w.index.tableID, w.lastBucket)
	w.batch.Set(w.key, bucket)
	w.index.committingBuckets[w] = append(w.index.committingBuckets[w], memoryBucket{second, bucket})
}

// writeOpenBuckets needs the index's mu.
func (w *Writer) writeOpenBuckets() {
	for second, bucket := range w.index.openBuckets {
		if len(bucket) > 0 {
			w.writeBucket(second, bucket)
		}
	}
	clear(w.index.openBuckets)
}

// CloseBuckets adds the open buckets to the batch and removes the dirty flag, and reports whether
// it was set. The caller holds the whole table's lock, and must then commit the batch.
func (w *Writer) CloseBuckets() (wasDirty bool) {
	if !w.index.isDirty.Swap(false) {
		return false
	}
	w.index.mu.Lock()
	defer w.index.mu.Unlock()
	w.writeOpenBuckets()
	w.batch.Delete(keys.StateKey(w.index.tableID, keys.DirtyExpiryState))
	return true
}
