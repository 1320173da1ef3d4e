package engine

import (
	"context"
	"fmt"
	"iter"
	"strconv"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func newExpiryLogDB(t *testing.T, fs vfs.FS) *testDB {
	t.Helper()
	return newTestDB(t, fs, Options{Keyspace: "ks"}, testSchema+`ALTER TABLE t WITH expiry_log = 1000;`)
}

// expireCells writes one cell to table t for each key, and advances the clock until they expire.
func (db *testDB) expireCells(keys ...int) {
	db.exec(`UPDATE t USING TTL 1 SET n = 0 WHERE k IN ? AND c = 0`, keys)
	db.clock.Advance(time.Second)
}

// watcher pulls records from Watch one at a time.
type watcher struct {
	t    *testing.T
	pull func() (Expired, error, bool)
}

// startWatcher watches table t. It has a timeout, so that a missing record fails the test instead of blocking it.
func startWatcher(ctx context.Context, t *testing.T, db *DB, afterSeq int64) watcher {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	pull, stop := iter.Pull2(db.Watch(ctx, "t", afterSeq))
	t.Cleanup(func() {
		cancel()
		stop()
	})
	return watcher{t, pull}
}

func (w watcher) expectRecord(seq int64) Expired {
	w.t.Helper()
	record, err, _ := w.pull()
	if err != nil || record.Seq != seq {
		w.t.Fatalf("got record %+v and error %v, expected record %d", record, err, seq)
	}
	return record
}

// expectEnd returns the error with which the watch ends.
func (w watcher) expectEnd() error {
	w.t.Helper()
	record, err, _ := w.pull()
	_, _, hasMore := w.pull()
	if hasMore || err == nil {
		w.t.Errorf("got record %+v and error %v, expected the watch to end with an error", record, err)
	}
	return err
}

func TestWatchDeliversAfterClockAdvanceWithoutWrite(t *testing.T) {
	db := newExpiryLogDB(t, vfs.NewMem())
	db.expireCells(0)
	db.exec(`UPDATE t USING TTL 60 AND TIMESTAMP 1234567 SET v = 'code' WHERE k = 1 AND c = 2`)
	w := startWatcher(background, t, db.DB, 0)
	w.expectRecord(1)
	db.clock.Advance(time.Hour / 6)
	expected := Expired{
		Seq: 2, PrimaryKey: `{"k": 1, "c": 2}`, Column: "v", Value: `"code"`,
		WrittenAt: time.UnixMicro(1234567).UTC(), ExpiredAt: testStart.Add(61 * time.Second), RowExpired: true,
	}
	got := w.expectRecord(2)
	if got != expected {
		t.Errorf("got %+v, expected %+v", got, expected)
	}
}

// A consumer that saves its cursor receives each cell exactly once, across restarts, compactions and crashes.
func TestWatchDeliversEachCellOnce(t *testing.T) {
	const secondCount, cellsPerSecond = 12, 100
	fs := vfs.NewCrashableMem()
	db := newExpiryLogDB(t, fs)
	var batch Batch
	for n := range secondCount * cellsPerSecond {
		batch.Add(`UPDATE t USING TTL ? SET n = ? WHERE k = ? AND c = ?`, 1+n%secondCount, n, n%7, n)
	}
	requireNoError(t, db.ExecBatch(background, &batch))
	var cursor int64
	deliveryCounts := map[string]int{}
	consume := func(lastSeq int) {
		w := startWatcher(background, t, db.DB, cursor)
		for cursor < int64(lastSeq) {
			cursor++
			deliveryCounts[w.expectRecord(cursor).Value]++
		}
	}
	for second := 1; second <= secondCount; second++ {
		switch second % 3 {
		case 0: // the cells expire while the store is closed
			requireNoError(t, db.Close())
			db.clock.Advance(time.Second)
			db.open()
		case 1:
			db.clock.Advance(time.Second)
			db.exec(`COMPACT`)
		case 2: // a crash
			db.clock.Advance(time.Second)
			consume(second*cellsPerSecond - cellsPerSecond/2)
			fs = fs.CrashClone(vfs.CrashCloneCfg{})
			db.fs = fs
			db.reopen()
		}
		consume(second*cellsPerSecond - second%2)
	}
	for n := range secondCount * cellsPerSecond {
		deliveryCount := deliveryCounts[strconv.Itoa(n)]
		if deliveryCount != 1 {
			t.Errorf("cell %d was delivered %d times", n, deliveryCount)
		}
	}
	expectRows(t, db.DB, `SELECT COUNT(*) FROM system.expiry_log`, fmt.Sprint(cursor))
}

func TestWatchReportsLostCursor(t *testing.T) {
	for name, loseRecords := range map[string]func(*testDB){
		"retention expired": func(db *testDB) { db.clock.Advance(1000 * time.Second) },
		"truncated":         func(db *testDB) { db.exec(`TRUNCATE t`) },
		"disabled and re-enabled": func(db *testDB) {
			db.exec(`ALTER TABLE t WITH expiry_log = 0`)
			db.exec(`ALTER TABLE t WITH expiry_log = 1000`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			db := newExpiryLogDB(t, vfs.NewMem())
			db.expireCells(1, 2)
			startWatcher(background, t, db.DB, 1).expectRecord(2)
			loseRecords(db)
			expectErrorIs(t, startWatcher(background, t, db.DB, 1).expectEnd(), ErrCursorLost)
			db.reopen()
			db.expireCells(3)
			expectErrorIs(t, startWatcher(background, t, db.DB, 1).expectEnd(), ErrCursorLost)
			startWatcher(background, t, db.DB, 2).expectRecord(3)
			startWatcher(background, t, db.DB, 0).expectRecord(3)
		})
	}
}

func TestWatchContinuesAfterTruncate(t *testing.T) {
	db := newExpiryLogDB(t, vfs.NewMem())
	db.expireCells(1)
	w := startWatcher(background, t, db.DB, 0)
	w.expectRecord(1)
	db.exec(`UPDATE t USING TTL 1 SET n = 0 WHERE k = 2 AND c = 0`)
	db.exec(`TRUNCATE t`)
	db.expireCells(3)
	got := w.expectRecord(2)
	if got.PrimaryKey != `{"k": 3, "c": 0}` {
		t.Errorf("got %+v, expected the record of k = 3", got)
	}
}

func TestWatchTerminalErrors(t *testing.T) {
	startCaughtUpWatcher := func(ctx context.Context, t *testing.T) (*testDB, watcher) {
		db := newExpiryLogDB(t, vfs.NewMem())
		db.expireCells(1)
		w := startWatcher(ctx, t, db.DB, 0)
		w.expectRecord(1)
		return db, w
	}
	for _, cql := range []string{`DROP TABLE t`, `DROP KEYSPACE ks`, `ALTER TABLE t WITH expiry_log = 0`} {
		db, w := startCaughtUpWatcher(background, t)
		db.exec(cql)
		expectErrorKind(t, w.expectEnd(), Invalid, "table")
	}
	db, w := startCaughtUpWatcher(background, t)
	expectErrorKind(t, startWatcher(background, t, db.DB, 2).expectEnd(), Invalid, "cursor 2")
	expectErrorKind(t, startWatcher(background, t, db.DB, -1).expectEnd(), Invalid, "cursor -1")
	requireNoError(t, db.Close())
	expectErrorIs(t, w.expectEnd(), ErrClosed)

	ctx, cancel := context.WithCancel(background)
	_, w = startCaughtUpWatcher(ctx, t)
	cancel()
	expectErrorIs(t, w.expectEnd(), context.Canceled)
}

func TestStalledWatcherBlocksNoOtherOperation(t *testing.T) {
	db := newExpiryLogDB(t, vfs.NewMem())
	db.expireCells(1, 2)
	stalled := startWatcher(background, t, db.DB, 0)
	stalled.expectRecord(1)
	db.expireCells(3)
	db.exec(`COMPACT`)
	db.exec(`ALTER TABLE t ADD extra int`)
	startWatcher(background, t, db.DB, 2).expectRecord(3)
	stalled.expectRecord(2)
	stalled.expectRecord(3)
}
