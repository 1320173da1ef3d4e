package storage

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// Each call would deadlock if it waited for the open transaction.
func TestOpenTxnDelaysNoOtherTable(t *testing.T) {
	f := newFixture(t, newPlainSchema(0), withLog(newPlainSchema(0), tenDays))
	f.writeRows(2, 10, f.newRowFunc(queueKey, 1))
	tx, err := f.beginRow(1, queueKey(0))
	requireNoError(t, err)
	defer tx.Abort()
	f.advance(1)
	f.expectRowCount(2, 0)
	f.writeRows(2, 5, f.newRowFunc(queueKey, 0))
	f.expectLogRange(2, 1, 10)
	f.define(2, newPlainSchema(0))
	requireNoError(t, f.Compact(t.Context(), f.Table(2)))
	requireNoError(t, f.Table(2).Truncate(t.Context()))
}

func TestCancellationEndsLockWaits(t *testing.T) {
	f := newFixture(t, newPlainSchema(0))
	tx, err := f.beginRow(1, queueKey(0))
	requireNoError(t, err)
	f.advance(1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	table := f.Table(1)
	_, err = f.Begin(ctx, TxnBlind, Partition{table, queueKey(0).Token()})
	expectError(t, "Begin", err, context.Canceled)
	_, err = f.BeginBulk(ctx, table)
	expectError(t, "BeginBulk", err, context.Canceled)
	_, err = f.NewCursor(ctx, f.now(), table)
	expectError(t, "NewCursor", err, context.Canceled)
	_, err = table.Get(ctx, queueKey(1), f.now(), nil, new(rowdata.Row))
	expectError(t, "Get", err, context.Canceled)
	expectError(t, "Truncate", table.Truncate(ctx), context.Canceled)
	expectError(t, "UpdateSchema", f.UpdateSchema(ctx, SchemaUpdate{Drop: []uint32{1}}), context.Canceled)

	// The canceled waits keep no lock.
	tx.Abort()
	f.writeRows(1, 3, f.newRowFunc(queueKey, 0))
	f.expectRowCount(1, 3)
}

// writeWidePartition writes rows whose index entries take several batches to delete.
func (f *fixture) writeWidePartition() (rowCount int) {
	rowCount = 1000
	f.writeRows(1, rowCount, func(i int) (rowdata.Key, []rowdata.Cell) {
		return queueKey(i), []rowdata.Cell{{Column: colA, Value: randomBytes(i, 20_000)}}
	})
	requireNoError(f.t, f.Sync())
	return rowCount
}

func TestLargeRangeDeleteIsAtomicForReaders(t *testing.T) {
	f := newFixture(t, withIndex(newPlainSchema(tenDays), colA))
	rowCount := f.writeWidePartition()
	var isDone atomic.Bool
	var reader sync.WaitGroup
	reader.Go(func() {
		for !isDone.Load() {
			if len(f.getRow(1, queueKey(0))) == 0 && len(f.getRow(1, queueKey(rowCount-1))) > 0 {
				t.Error("the first row is deleted and the last is not")
			}
			cursor, err := f.newCursor(f.now())
			requireNoError(t, err)
			cursor.Seek(f.Table(1), rowdata.Span{}, false, nil)
			if first, _ := cursor.Next(); first != nil && string(first.Key) != string(queueKey(0)) {
				t.Errorf("a snapshot starts at row %x", first.Key)
			}
			cursor.Close()
		}
	})
	commitsBefore := f.db.CommitCount()
	err := f.deletePartition(1, queueKey(0), 0)
	isDone.Store(true)
	reader.Wait()
	requireNoError(t, err)
	if commitCount := f.db.CommitCount() - commitsBefore; commitCount < 3 {
		t.Errorf("the delete took %d commits, expected at least 3", commitCount)
	}
	f.expectRowCount(1, 0)
	f.check()
}

func TestLargeRangeDeleteIsFinishedAfterCrash(t *testing.T) {
	schema := withIndex(newPlainSchema(tenDays), colA)
	appendTerm := schema.Indexes[0].AppendTerm
	var beforeLastRow func()
	schema.Indexes[0].AppendTerm = func(dst []byte, key rowdata.Key, cell *rowdata.Cell) []byte {
		if beforeLastRow != nil && string(key) == string(queueKey(999)) {
			beforeLastRow()
		}
		return appendTerm(dst, key, cell)
	}
	f := newFixture(t, schema)
	f.collector.Stop()
	f.writeWidePartition()
	var images []*vfs.MemFS
	beforeLastRow = func() {
		requireNoError(t, f.Sync())
		for range 3 {
			images = append(images, f.opts.FS.(*vfs.MemFS).CrashClone(vfs.CrashCloneCfg{}))
		}
	}
	requireNoError(t, errors.Join(f.deletePartition(1, queueKey(0), 0), f.Close()))
	beforeLastRow = nil
	for i, use := range []func(){
		func() { f.expectRowCount(1, 0) },
		func() { f.writeRows(1, 1, f.newRowFunc(queueKey, 0)); f.expectRowCount(1, 1) },
		func() { requireNoError(t, f.Table(1).Truncate(t.Context())); f.expectRowCount(1, 0) },
	} {
		f.opts.FS, f.opts.ReadOnly = images[i], i == 0
		requireNoError(t, f.tryOpen())
		if _, isPending := f.Table(1).state.PendingDeletes.GetVersion(); !isPending {
			t.Fatal("the crash image has no pending range delete")
		}
		use()
		f.check()
		requireNoError(t, f.Close())
	}
}

func TestCursorKeepsIndexThatIsDroppedLater(t *testing.T) {
	f := newFixture(t, withIndex(newPlainSchema(0), colA))
	f.writeRows(1, 3, f.newRowFunc(queueKey, 0))
	before, err := f.newCursor(f.now())
	requireNoError(t, err)
	defer before.Close()
	f.define(1, newPlainSchema(0))
	before.SeekIndex(f.Table(1), colA, rowdata.TermRange{}, rowdata.Span{}, nil)
	if rows, err := drain(before, func(*rowdata.Row) bool { return true }); err != nil || len(rows) != 3 {
		t.Errorf("the older snapshot gives %d rows, expected 3: %v", len(rows), err)
	}
	after, err := f.newCursor(f.now())
	requireNoError(t, err)
	defer after.Close()
	expectError(t, "CheckIndex", after.CheckIndex(f.Table(1), colA), rowdata.ErrIndexDropped)
}
