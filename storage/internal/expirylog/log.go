// Package expirylog keeps a record of each cell of a table that expires. A record is added
// in the commit that erases the cell's value, and so exactly once. Records are numbered
// consecutively, and are deleted after the table's retention period.
package expirylog

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/syncutil"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Log is the expiry log of one table. It exists even while the table's schema has none, so that numbers are never reused.
type Log struct {
	db      *kv.DB
	tableID uint32
	// notify tells the worker that NextTrim has decreased.
	notify func()

	// mu is held from numbering records until they are visible, so that they appear in order. It guards the next two fields.
	mu      sync.Mutex
	lastSeq int64
	// lastCommit is a commit number no lower than that of the last commit that added records.
	lastCommit int64
	// NextTrim is a second no later than that at which the oldest record is to be deleted.
	NextTrim atomic.Int64
	// Changed is broadcast when the log grows, its table is redefined, or the store is closed.
	Changed syncutil.Broadcaster
}

// New returns an empty log.
func New(db *kv.DB, tableID uint32, notify func()) *Log {
	return &Log{db: db, tableID: tableID, notify: notify}
}

// LoadState reads the log's state record.
func (l *Log) LoadState(value []byte) error { return keys.DecodeIntegers(value, &l.lastSeq) }

// ApplySchema follows each definition of the log's table, and its drop.
func (l *Log) ApplySchema(schema rowdata.LogSchema) {
	l.mu.Lock()
	l.lastSeq = max(l.lastSeq, schema.SeqOffset)
	l.mu.Unlock()
	l.NextTrim.Store(0)
	l.Changed.Broadcast()
}

// GetRange returns the keys of every record.
func (l *Log) GetRange() keys.Range { return keys.SpaceRange(l.tableID, keys.ExpiryLogSpace) }

// GetLastSeq returns the highest sequence number that has been used.
func (l *Log) GetLastSeq() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lastSeq
}

// ReadLastSeq returns the highest sequence number in a snapshot, or zero. It repositions snapshot.
func (l *Log) ReadLastSeq(snapshot kv.Iterator) (lastSeq int64, err error) {
	snapshot.SetRange(keys.PrefixRange(keys.StateKey(l.tableID, keys.ExpiryLogState)))
	err = snapshot.ForEach(false, func(_, value []byte) (bool, error) { return false, keys.DecodeIntegers(value, &lastSeq) })
	return lastSeq, err
}

// Read returns up to limit records numbered from firstSeq to lastSeq, both included, starting at lastSeq
// if reverse is set. They are durable, so a number is never given to another record after a crash.
func (l *Log) Read(firstSeq, lastSeq int64, reverse bool, limit int) ([]rowdata.LogRecord, error) {
	firstSeq, lastSeq = max(firstSeq, 1), min(lastSeq, math.MaxInt64-1)
	if firstSeq > lastSeq || limit <= 0 {
		return nil, nil
	}
	l.mu.Lock()
	iterator, err := l.db.NewIterator(keys.Range{Start: keys.ExpiryLogKey(l.tableID, firstSeq), End: keys.ExpiryLogKey(l.tableID, lastSeq+1)})
	commitNumber := l.lastCommit
	l.mu.Unlock()
	if err != nil {
		return nil, err
	}
	var records []rowdata.LogRecord
	err = iterator.ForEach(reverse, func(key, value []byte) (bool, error) {
		record, err := keys.DecodeExpiryLogRecord(key, value)
		records = append(records, rowdata.LogRecord{Seq: record.Seq, Payload: bytes.Clone(record.Payload)})
		return len(records) < limit, err
	})
	err = cmp.Or(err, iterator.Close())
	if err == nil && len(records) > 0 && !l.db.IsDurable(commitNumber) {
		err = l.db.Sync()
	}
	if err != nil {
		return nil, err
	}
	return records, nil
}

// ExpiredRecords are the records at the start of a log whose retention period has ended.
type ExpiredRecords struct {
	// Range has a nil End if there are none.
	Range     keys.Range
	ByteCount int64
	// Since is the second at which the period of the first one ended.
	Since int64
}

// FindExpiredRecords returns the records that have been kept for retentionSeconds by the second now.
// If ctx ends, it returns those that it has found.
func (l *Log) FindExpiredRecords(ctx context.Context, now, retentionSeconds int64) (expired ExpiredRecords, err error) {
	expired.Range.Start, expired.Since = l.GetRange().Start, now
	err = l.db.ForEach(l.GetRange(), func(key, value []byte) (bool, error) {
		record, err := keys.DecodeExpiryLogRecord(key, value)
		if err != nil {
			return false, err
		}
		trimAt := record.LoggedAt + retentionSeconds
		if trimAt > now {
			syncutil.AtomicMin(&l.NextTrim, trimAt)
			return false, nil
		}
		expired.Since = min(expired.Since, trimAt)
		expired.ByteCount += int64(len(key) + len(value))
		expired.Range.End = keys.AppendSuccessor(expired.Range.End[:0], key)
		return ctx.Err() == nil, nil
	})
	return expired, err
}

// ApplyClockReset dates the records that were logged after the second now to now.
func (l *Log) ApplyClockReset(ctx context.Context, now int64) error {
	l.NextTrim.Store(0)
	return l.db.RewriteRange(ctx, l.GetRange(), func(batch *kv.Batch, key, value []byte) error {
		record, err := keys.DecodeExpiryLogRecord(key, value)
		if record.LoggedAt > now {
			batch.Set(key, append(keys.AppendExpiryLogHeader(nil, now), record.Payload...))
		}
		return err
	})
}
