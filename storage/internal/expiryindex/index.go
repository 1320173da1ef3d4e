// Package expiryindex tells the garbage collector which rows to visit, and when. Pebble has no
// compaction filter, so a row that holds anything that is or will be dead has an entry here at
// or before that second, unless a full scan of its table is pending. An entry may outlive its row.
//
// One Pebble key for each entry would double the cost of a write, so entries are stored in
// buckets: the key holds the second and a sequence number, and the value lists rows. A bucket
// fills in memory. While any does, the table has a dirty flag on disk, and if the next Open finds
// that flag, a full scan rebuilds the lost entries. A table with an expiry log cannot wait
// for that scan, and writes its buckets with each commit.
//
// A new bucket's second is not in the past and its sequence number is the highest, so it sorts
// after every bucket that the garbage collector has read, and is not deleted with those.
//
// Queries read the index too, through a [Snapshot], to find the rows that expire soon.
package expiryindex

import (
	"bytes"
	"cmp"
	"math"
	"sync"
	"sync/atomic"

	"github.com/ebbdb/ebb/storage/internal/clock"
	"github.com/ebbdb/ebb/storage/internal/hotkeys"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// NotDue is later than every second at which something can be due.
const NotDue = math.MaxInt64

// GetDueTime returns the second at which a cell first needs garbage collection, or NotDue.
func GetDueTime(cell *rowdata.Cell) int64 {
	if cell.ExpiresAt == rowdata.NoExpiration {
		return NotDue
	}
	return cell.ExpiresAt
}

// Index is the expiry index of one table.
type Index struct {
	db      *kv.DB
	clock   *clock.Clock
	hotKeys *hotkeys.Tracker
	tableID uint32
	// notify tells the garbage collector that NextDue has decreased.
	notify func()

	// CollectMu is held from reading a GCBatch until it has been deleted.
	CollectMu sync.Mutex
	// NextDue is a second no later than that of the earliest entry. Zero, with which a table starts, means now.
	NextDue atomic.Int64
	// BehindSince is the second at which the oldest entry that is being collected became due, or zero.
	BehindSince atomic.Int64

	// mu guards the next two fields. A [Snapshot] shares their bytes, so a bucket is only ever appended to.
	mu sync.Mutex
	// openBuckets has the values of the buckets that are filling, by second.
	openBuckets map[int64][]byte
	// committingBuckets has the buckets that are in each writer's batch, until its commit has ended.
	committingBuckets map[*Writer][]memoryBucket
	// isDirty says that the dirty flag is on disk. It is cleared only under the whole table's lock.
	isDirty atomic.Bool
}

// New returns the index of a table. Call MarkDirty if the table has the dirty flag.
func New(db *kv.DB, clock *clock.Clock, hotKeys *hotkeys.Tracker, tableID uint32, notify func()) *Index {
	return &Index{
		db: db, clock: clock, hotKeys: hotKeys, tableID: tableID, notify: notify,
		openBuckets: map[int64][]byte{}, committingBuckets: map[*Writer][]memoryBucket{},
	}
}

// MarkDirty records that the dirty flag is on disk.
func (x *Index) MarkDirty() { x.isDirty.Store(true) }

// IsDirty reports whether a crash now would make the next Open scan the table.
func (x *Index) IsDirty() bool { return x.isDirty.Load() }

// GetRange returns the keys of every bucket.
func (x *Index) GetRange() keys.Range { return keys.SpaceRange(x.tableID, keys.ExpiryIndexSpace) }

// GetDueRange returns the keys of the buckets that are due by the second now.
func (x *Index) GetDueRange(now int64) keys.Range {
	return keys.Range{Start: x.GetRange().Start, End: keys.AppendExpiryPrefix(nil, x.tableID, min(now, keys.MaxExpirySecond)+1)}
}

// GCBatch is the rows of some buckets that are due.
type GCBatch struct {
	// Rows has their row keys, sorted.
	Rows keys.List
	// Range holds the buckets. Its End is nil if there are none.
	Range keys.Range
	// Next is the earliest bucket that is left. Its Second is NotDue if there is none.
	Next keys.ExpiryBucketID
}

// ReadBatch fills batch from the buckets before limit, until it has maxRows. The caller holds CollectMu.
func (x *Index) ReadBatch(batch *GCBatch, limit keys.ExpiryBucketID, maxRows int) error {
	batch.Rows.Reset()
	batch.Range, batch.Next = keys.Range{Start: x.GetRange().Start}, keys.ExpiryBucketID{Second: NotDue}
	limitKey, rowPrefix := keys.AppendExpiryBucketKey(nil, x.tableID, limit), keys.AppendPrefix(nil, x.tableID, keys.RowSpace)
	defer batch.Rows.Sort()
	return x.db.ForEach(x.GetRange(), func(key, bucket []byte) (bool, error) {
		id, err := keys.DecodeExpiryBucketKey(key)
		if err != nil || bytes.Compare(key, limitKey) > 0 || len(batch.Rows.Keys) >= maxRows {
			batch.Next = id
			return false, err
		}
		batch.Range.End = keys.AppendSuccessor(batch.Range.End[:0], key)
		return true, keys.ForEachExpiryEntry(bucket, func(row rowdata.Key) { batch.Rows.Add(rowPrefix, row) })
	})
}

// DeleteEntriesBefore adds to batch the removal of the rows below firstKept from the buckets in bucketRange.
func (x *Index) DeleteEntriesBefore(batch *kv.Batch, bucketRange keys.Range, firstKept rowdata.Key) error {
	return x.db.ForEach(bucketRange, func(key, bucket []byte) (bool, error) {
		kept, err := keys.FilterExpiryBucket(bucket, func(row rowdata.Key) bool { return bytes.Compare(row, firstKept) >= 0 })
		if len(kept) == 0 {
			batch.Delete(key)
		} else if len(kept) < len(bucket) {
			batch.Set(key, kept)
		}
		return true, err
	})
}

// CountEntries counts the entries in bucketRange, stopping soon after maxCount. It also
// returns the key and the second of the first bucket.
func (x *Index) CountEntries(bucketRange keys.Range, maxCount int) (count int, firstKey []byte, firstSecond int64, err error) {
	err = x.db.ForEach(bucketRange, func(key, bucket []byte) (bool, error) {
		id, err := keys.DecodeExpiryBucketKey(key)
		if firstKey == nil {
			firstKey, firstSecond = bytes.Clone(key), id.Second
		}
		err = cmp.Or(err, keys.ForEachExpiryEntry(bucket, func(rowdata.Key) { count++ }))
		return count < maxCount, err
	})
	return count, firstKey, firstSecond, err
}

// VerifyEntry checks that a key of the expiry index and its value decode.
func VerifyEntry(key, value []byte) error {
	if _, err := keys.DecodeExpiryBucketKey(key); err != nil {
		return err
	}
	return keys.ForEachExpiryEntry(value, func(rowdata.Key) {})
}
