package expiryindex

import (
	"cmp"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// memoryBucket is a bucket that is not in the database yet. The bytes of entries never change.
type memoryBucket struct {
	second  int64
	entries []byte
}

// Snapshot is the part of an index that a snapshot of the database lacks. It is immutable.
type Snapshot struct {
	index   *Index
	buckets []memoryBucket
	// takenAt is a second no earlier than that of any commit in the database's snapshot.
	takenAt int64
}

// TakeSnapshot calls openSnapshot, which opens a snapshot of the database, and returns the buckets
// that are in memory at that moment. No entry moves from memory to a batch in between.
func (x *Index) TakeSnapshot(openSnapshot func()) *Snapshot {
	x.mu.Lock()
	openSnapshot()
	snapshot := &Snapshot{index: x, buckets: make([]memoryBucket, 0, len(x.openBuckets))}
	for second, entries := range x.openBuckets {
		if len(entries) > 0 {
			snapshot.buckets = append(snapshot.buckets, memoryBucket{second, entries})
		}
	}
	for _, buckets := range x.committingBuckets {
		snapshot.buckets = append(snapshot.buckets, buckets...)
	}
	x.mu.Unlock()
	snapshot.takenAt = x.clock.Now()
	return snapshot
}

// forEachBucket visits buckets that together list every row with a cell that expires by lastSecond,
// until visit returns false. database is the snapshot that was opened in TakeSnapshot.
func (s *Snapshot) forEachBucket(database kv.Iterator, lastSecond int64, visit func(bucket []byte) (more bool, err error)) (err error) {
	// An entry that was overdue when it was written has the second of its commit.
	lastSecond = max(lastSecond, s.takenAt)
	for _, bucket := range s.buckets {
		if bucket.second > lastSecond {
			continue
		}
		if more, err := visit(bucket.entries); !more || err != nil {
			return err
		}
	}
	iterator, err := database.Clone()
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, iterator.Close()) }()
	iterator.SetRange(s.index.GetDueRange(lastSecond))
	return iterator.ForEach(false, func(_, bucket []byte) (bool, error) { return visit(bucket) })
}

// maxCandidateBytes bounds the memory of [Snapshot.ListRows]. An entry
// counts as its own size plus sliceHeaderBytes.
const (
	maxCandidateBytes = 16 << 20
	sliceHeaderBytes  = 24
)

// ListRows returns keys that include those of all rows with a cell that expires by lastSecond. They are in
// no order, and may repeat or belong to no such row. isComplete is false if they exceed maxCandidateBytes.
func (s *Snapshot) ListRows(database kv.Iterator, lastSecond int64) (rows [][]byte, isComplete bool, err error) {
	var list keys.List
	isComplete = true
	err = s.forEachBucket(database, lastSecond, func(bucket []byte) (bool, error) {
		err := keys.ForEachExpiryEntry(bucket, func(row rowdata.Key) { list.Add(row, nil) })
		isComplete = list.ByteCount()+sliceHeaderBytes*len(list.Keys) <= maxCandidateBytes
		return isComplete, err
	})
	if err != nil || !isComplete {
		return nil, false, err
	}
	return list.Keys, true, nil
}
