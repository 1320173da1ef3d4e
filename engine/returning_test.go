package engine

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	limitsSchema = testSchema + `CREATE TABLE limits (user text PRIMARY KEY, hits counter DEFAULT TTL 1m, total counter);`
	rateLimiter  = `UPDATE limits SET hits = hits + 1 WHERE user = ? RETURNING hits, TTL(hits)`
)

func TestReturningReportsWhetherWriteApplied(t *testing.T) {
	db, _ := openInMemory(t)
	for _, test := range []struct {
		cql               string
		isApplied, hasRow bool
	}{
		{`DELETE FROM t WHERE k = 1 AND c = 1 RETURNING v`, true, false},
		{`UPDATE t SET v = null WHERE k = 1 AND c = 1 RETURNING v`, true, true},
		{`UPDATE t SET v = 'a' WHERE k = 1 AND c = 1 IF EXISTS RETURNING v`, false, false},
		{`DELETE FROM t WHERE k = 1 AND c = 1 IF v = 'a' RETURNING v`, false, false},
		{`TOUCH * FROM t USING TTL 5 WHERE k = 1 AND c = 1 RETURNING v`, false, false},
	} {
		if err := db.Exec(background, test.cql); errors.Is(err, ErrNotApplied) == test.isApplied || test.isApplied && err != nil {
			t.Errorf("%s: Exec returned %v, expected applied: %t", test.cql, err, test.isApplied)
		}
		row := db.QueryRow(background, test.cql)
		isApplied, err := row.Applied()
		requireNoError(t, err)
		hasRow := !errors.Is(row.Scan(new(*string)), ErrNoRows)
		if isApplied != test.isApplied || hasRow != test.hasRow {
			t.Errorf("%s: got applied %t and a row %t, expected %t and %t", test.cql, isApplied, hasRow, test.isApplied, test.hasRow)
		}
	}
}

// Each increment returns a distinct count, and each window's counts run from 1 with no gap,
// while the clock, garbage collection and blind increments of another counter race with them.
func TestConcurrentRateLimiterIsExact(t *testing.T) {
	const writerCount, iterationCount = 6, 300
	db := newTestDB(t, vfs.NewMem(), Options{Keyspace: "ks"}, limitsSchema)
	var mu sync.Mutex
	// These are by the expiration time of the window.
	incrementCounts, hitSums := map[int64]int64{}, map[int64]int64{}
	var totalIterations atomic.Int64
	runConcurrently(writerCount, func(int) {
		for range iterationCount {
			var hits, expiresAt int64
			err := errors.Join(
				db.QueryRow(background, `UPDATE limits SET hits = hits + 1 WHERE user = 'a' RETURNING hits, to_unix_timestamp(EXPIRY(hits))`).Scan(&hits, &expiresAt),
				db.Exec(background, `UPDATE limits SET total = total + 1 WHERE user = 'a'`))
			mu.Lock()
			incrementCounts[expiresAt]++
			hitSums[expiresAt] += hits
			mu.Unlock()
			switch totalIterations.Add(1) % 100 {
			case 0, 50:
				db.clock.Advance(40 * time.Second)
			case 1:
				err = errors.Join(err, db.Exec(background, `COMPACT ks.limits`))
			}
			if err != nil {
				t.Error(err)
			}
		}
	})
	for expiresAt, count := range incrementCounts {
		if expected := count * (count + 1) / 2; hitSums[expiresAt] != expected {
			t.Errorf("the %d counts of the window that ends at %d sum to %d, expected %d", count, expiresAt, hitSums[expiresAt], expected)
		}
	}
	if len(incrementCounts) < 10 {
		t.Errorf("got %d windows, expected at least 10", len(incrementCounts))
	}
	expectRows(t, db.DB, `SELECT total FROM limits`, "1800")
}

// Of several concurrent deletes of one row, exactly one returns it.
func TestConcurrentDeleteReturnsRowOnce(t *testing.T) {
	db := newTestDB(t, vfs.NewMem(), Options{Keyspace: "ks"}, testSchema)
	for range 100 {
		db.exec(`INSERT INTO t (k, c, n) VALUES (0, 0, 1)`)
		var sum atomic.Int64
		runConcurrently(4, func(int) {
			var n int64
			if err := db.QueryRow(background, `DELETE FROM t WHERE k = 0 AND c = 0 RETURNING n`).Scan(&n); err != nil && !errors.Is(err, ErrNoRows) {
				t.Error(err)
			}
			sum.Add(n)
		})
		if sum.Load() != 1 {
			t.Fatalf("%d deletes returned the row, expected 1", sum.Load())
		}
	}
}

// A returned count survives a crash. The count of the window before it does not, even if the clock goes back.
func TestCrashKeepsReturnedCount(t *testing.T) {
	fs := vfs.NewCrashableMem()
	db := newTestDB(t, fs, Options{Keyspace: "ks"}, limitsSchema)
	for i, expected := range []struct {
		hits int
		ttl  time.Duration
	}{{1, time.Minute}, {2, 35 * time.Second}, {3, 10 * time.Second}, {1, time.Minute}, {2, 35 * time.Second}} {
		var hits int
		var ttl time.Duration
		requireNoError(t, db.QueryRow(background, rateLimiter, "a").Scan(&hits, &ttl))
		if hits != expected.hits || ttl != expected.ttl {
			t.Errorf("increment %d returned %d and %v, expected %v", i, hits, ttl, expected)
		}
		rolledBack := Options{Keyspace: "ks", Clock: NewManualClock(testStart)}
		requireNoError(t, verifyCrashImage(fs.CrashClone(vfs.CrashCloneCfg{}), rolledBack, func(recovered *DB) error {
			err := recovered.QueryRow(background, rateLimiter, "a").Scan(&hits, &ttl)
			if hits != expected.hits+1 || ttl != expected.ttl {
				t.Errorf("after increment %d and a crash, got %d and %v, expected %d and %v", i, hits, ttl, expected.hits+1, expected.ttl)
			}
			return err
		}))
		db.clock.Advance(25 * time.Second)
	}
}
