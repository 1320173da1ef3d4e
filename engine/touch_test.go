package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/internal/progress"
)

// bulkRowCount is enough rows for several transactions of a bulk TOUCH.
const bulkRowCount = 2000

// newBulkTestDB returns a store whose table users has bulkRowCount permanent rows, with ids from 0.
func newBulkTestDB(t *testing.T, fs vfs.FS) *testDB {
	t.Helper()
	var script strings.Builder
	script.WriteString(testSchema + `CREATE TABLE users (id int PRIMARY KEY, state int, email text, tags set<int>, created_at timestamp);`)
	for id := range bulkRowCount {
		fmt.Fprintf(&script, `INSERT INTO users (id, state, email, tags, created_at) VALUES (%d, 0, 'e', {1}, '2030-01-01');`, id)
	}
	return newTestDB(t, fs, Options{Keyspace: "ks"}, script.String())
}

func TestBulkTouchResumesAfterCancel(t *testing.T) {
	db := newBulkTestDB(t, vfs.NewMem())
	const touch = `TOUCH email FROM users USING EXPIRY created_at + ? WHERE state = ? ALLOW FILTERING`
	ctx, cancel := context.WithCancel(background)
	defer cancel()
	var firstCount int64
	cancelAtFirstReport := func(rowCount int64) {
		firstCount = rowCount
		cancel()
	}
	err := db.Exec(progress.WithReporter(ctx, cancelAtFirstReport), touch, time.Hour, 0)
	expectErrorIs(t, err, context.Canceled)
	if firstCount == 0 || firstCount == bulkRowCount || !strings.Contains(err.Error(), fmt.Sprint("[touched] = ", firstCount)) {
		t.Fatalf("canceled after %d of %d rows with error %v", firstCount, bulkRowCount, err)
	}
	expectRows(t, db.DB, `SELECT COUNT(TTL(email)) FROM users`, fmt.Sprint(firstCount))

	var reports []int64
	var secondCount int64
	ctx = progress.WithReporter(background, func(rowCount int64) { reports = append(reports, rowCount) })
	requireNoError(t, db.QueryRow(ctx, touch, time.Hour, 0).Scan(&secondCount))
	if firstCount+secondCount != bulkRowCount || len(reports) < 2 || !slices.IsSorted(reports) || slices.Max(reports) != secondCount {
		t.Errorf("the runs touched %d and %d of %d rows, and the second reported %v", firstCount, secondCount, bulkRowCount, reports)
	}
	expectRows(t, db.DB, `SELECT COUNT(TTL(email)), MIN(TTL(email)), MAX(TTL(email)) FROM users`, fmt.Sprint(bulkRowCount, " 3600 3600"))
	// Touching no row is not a failed condition.
	db.exec(touch, time.Hour, 0)
}

// COMPACT fails with ErrPinned if a snapshot from before it is open, and blocks if a partition is locked.
func TestBulkTouchHoldsNoSnapshotBetweenTransactions(t *testing.T) {
	db := newBulkTestDB(t, vfs.NewMem())
	compactionCount := 0
	ctx := progress.WithReporter(background, func(int64) {
		db.exec(`COMPACT ks.users`)
		compactionCount++
	})
	requireNoError(t, db.Exec(ctx, `TOUCH email FROM users USING EXPIRY '2020-01-01' ALLOW FILTERING`))
	if compactionCount < 2 {
		t.Errorf("ran %d compactions, expected several", compactionCount)
	}
	expectRows(t, db.DB, `SELECT COUNT(*), COUNT(email) FROM users`, fmt.Sprint(bulkRowCount, " 0"))
}

func TestBulkTouchDoesNotResurrectCellsThatExpireMeanwhile(t *testing.T) {
	db := newBulkTestDB(t, vfs.NewMem())
	db.exec(`TOUCH email FROM users USING TTL ? ALLOW FILTERING`, 10*time.Second)
	ctx := progress.WithReporter(background, func(int64) { db.clock.Advance(10 * time.Second) })
	var touchedCount int
	requireNoError(t, db.QueryRow(ctx, `TOUCH email FROM users USING MIN TTL ? ALLOW FILTERING`, time.Hour).Scan(&touchedCount))
	if touchedCount == 0 || touchedCount == bulkRowCount {
		t.Errorf("touched %d of %d rows, expected only those of the first transaction", touchedCount, bulkRowCount)
	}
	expectRows(t, db.DB, `SELECT COUNT(email) FROM users`, fmt.Sprint(touchedCount))
}

// A crash during a bulk TOUCH leaves each row wholly changed or unchanged, and a second run finishes it.
func TestCrashDuringBulkTouch(t *testing.T) {
	fs := newCrashFS(0)
	db := newBulkTestDB(t, fs)
	const touch = `TOUCH email, tags FROM users USING EXPIRY created_at + 1h ALLOW FILTERING`
	var images []*vfs.MemFS
	// The sync makes a prefix of the transactions durable, as a concurrent writer would.
	ctx := progress.WithReporter(background, func(int64) {
		images = append(images, fs.captureImage())
		requireNoError(t, db.executor.Sync())
	})
	fs.setCrashPeriod(3)
	requireNoError(t, db.Exec(ctx, touch))
	fs.setCrashPeriod(0)
	partialCount := 0
	for _, image := range append(images, fs.drainImages()...) {
		requireNoError(t, verifyCrashImage(image, db.options, func(recovered *DB) error {
			var emailCount, tagCount int
			requireNoError(t, recovered.QueryRow(background, `SELECT COUNT(TTL(email)), COUNT(TTL(tags[1])) FROM users`).Scan(&emailCount, &tagCount))
			if emailCount != tagCount {
				t.Errorf("%d rows have a new TTL in email, and %d in tags", emailCount, tagCount)
			}
			if 0 < emailCount && emailCount < bulkRowCount {
				partialCount++
			}
			expectRows(t, recovered, touch, fmt.Sprint(bulkRowCount-emailCount))
			return nil
		}))
	}
	if partialCount == 0 {
		t.Error("no crash image has only some rows touched")
	}
}

func TestCrashKeepsFinishedBulkTouch(t *testing.T) {
	fs := vfs.NewCrashableMem()
	db := newBulkTestDB(t, fs)
	db.exec(`TOUCH email FROM users USING TTL 1h ALLOW FILTERING`)
	requireNoError(t, verifyCrashImage(fs.CrashClone(vfs.CrashCloneCfg{}), db.options, func(recovered *DB) error {
		expectRows(t, recovered, `SELECT COUNT(TTL(email)) FROM users`, fmt.Sprint(bulkRowCount))
		return nil
	}))
}

// A writer takes each row out of the filter while bulk TOUCHes expire the rows that are in it. No such write may be lost.
func TestConcurrentBulkTouchExpiresOnlyMatchingRows(t *testing.T) {
	db := newBulkTestDB(t, vfs.NewMem())
	const writerCount = 2
	runConcurrently(writerCount+1, func(i int) {
		if i == writerCount {
			for range 10 {
				if err := db.Exec(background, `TOUCH email FROM users USING EXPIRY '2020-01-01' WHERE state = 0 ALLOW FILTERING`); err != nil {
					t.Error(err)
				}
				if err := db.Exec(background, `TOUCH email FROM users USING TTL 5 WHERE state = 2 ALLOW FILTERING`); err != nil {
					t.Error(err)
				}
			}
			return
		}
		for id := i; id < bulkRowCount; id += writerCount {
			for _, state := range []int{2, 1} {
				if err := db.Exec(background, `UPDATE users SET state = ?, email = 'kept' WHERE id = ?`, state, id); err != nil {
					t.Error(err)
				}
			}
		}
	})
	expectRows(t, db.DB, `SELECT COUNT(email), COUNT(TTL(email)) FROM users`, fmt.Sprint(bulkRowCount, " 0"))
}

// Every holder tries to extend the lease to its own TTL, which only the current one may.
func TestConcurrentTouchIfRenewsOnlyOwnLease(t *testing.T) {
	db := newTestDB(t, vfs.NewMem(), Options{Keyspace: "ks"}, testSchema)
	runConcurrently(4, func(holder int) {
		for range 300 {
			err := db.Exec(background, `UPDATE t USING TTL ? SET n = ? WHERE k = 0 AND c = 0`, 100*holder+1, holder)
			if err == nil {
				_, err = db.QueryRow(background, `TOUCH FROM t USING TTL ? WHERE k = 0 AND c = 0 IF n = ?`, 100*holder+2, holder).Applied()
			}
			var currentHolder, ttl int
			if err == nil {
				err = db.QueryRow(background, `SELECT n, TTL(n) FROM t WHERE k = 0 AND c = 0`).Scan(&currentHolder, &ttl)
			}
			if err != nil || ttl/100 != currentHolder {
				t.Errorf("holder %d has TTL %d, with error %v", currentHolder, ttl, err)
			}
		}
	})
}

// The expiry index lists these rows early, under rounded seconds. Each cell must still be logged in the second that it expires.
func TestBulkTouchWithRowExpiryIsCollectedOnTime(t *testing.T) {
	const rowCount = 20
	db := newTestDB(t, vfs.NewMem(), Options{Keyspace: "ks"}, testSchema+
		`CREATE TABLE users (id int PRIMARY KEY, email text, created_at timestamp) WITH expiry_log = 1d;`)
	for id := range rowCount {
		db.exec(`INSERT INTO users (id, email, created_at) VALUES (?, 'e', ?)`, id, testStart.Add(time.Duration(id)*time.Second))
	}
	db.exec(`TOUCH email FROM users USING EXPIRY created_at + 30d ALLOW FILTERING`)
	db.clock.Advance(30*24*time.Hour - time.Second)
	for expiredCount := range rowCount + 1 {
		expectRows(t, db.DB, `SELECT COUNT(*) FROM system.expiry_log WHERE keyspace_name = 'ks' AND table_name = 'users'`, fmt.Sprint(expiredCount))
		db.clock.Advance(time.Second)
	}
}
