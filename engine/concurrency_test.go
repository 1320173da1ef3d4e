package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Of several concurrent inserts of one key, exactly one applies and the others return its row, until its TTL expires.
func TestConcurrentInsertIfNotExistsAppliesOnce(t *testing.T) {
	db := newTestDB(t, vfs.NewMem(), Options{Keyspace: "ks"}, testSchema+`CREATE TABLE leases (name text PRIMARY KEY, holder int);`)
	const insert = `INSERT INTO leases (name, holder) VALUES ('job', ?) IF NOT EXISTS USING TTL 10`
	for range 100 {
		var appliedCount atomic.Int64
		var holders [6]int
		runConcurrently(len(holders), func(i int) {
			var name string
			holders[i] = i
			isApplied, err := scanApplied(db.QueryRow(background, insert, i), &name, &holders[i])
			if err != nil {
				t.Error(err)
			} else if isApplied {
				appliedCount.Add(1)
			}
		})
		if appliedCount.Load() != 1 || slices.Min(holders[:]) != slices.Max(holders[:]) {
			t.Fatalf("%d inserts applied and the reported holders are %v, expected 1 insert and one holder", appliedCount.Load(), holders)
		}
		db.clock.Advance(10 * time.Second)
	}
}

func TestConcurrentCounterUpdatesAreExact(t *testing.T) {
	const writerCount, iterationCount = 8, 400
	db := newTestDB(t, vfs.NewMem(), Options{Keyspace: "ks"}, testSchema+`CREATE TABLE hits (k int, c int, total counter STATIC, n counter, PRIMARY KEY (k, c));`)
	runConcurrently(writerCount, func(writer int) {
		for iteration := range iterationCount {
			const increment = `UPDATE hits SET n = n + ?, total = total + 1 WHERE k = ? AND c = 0`
			batch := Batch{Kind: CounterBatch}
			batch.Add(increment, 5, writer%2)
			batch.Add(increment, -2, 1-writer%2)
			batch.Add(increment, 1, writer%2)
			err := errors.Join(db.ExecBatch(background, &batch), db.Exec(background, `UPDATE hits SET n = n - 1 WHERE k IN (0, 1) AND c = 0`))
			if iteration%100 == writer {
				err = errors.Join(err, db.executor.Store.Flush(context.Background()))
			}
			if err != nil {
				t.Error(err)
			}
		}
	})
	db.reopen()
	expectedRow := fmt.Sprint(writerCount*iterationCount, " ", 3*writerCount*iterationCount/2)
	expectRows(t, db.DB, `SELECT n, total FROM hits`, expectedRow+"; "+expectedRow)
}

// TTL renewals race with the clock and with garbage collection. Each row has one
// writer, which tracks a lower bound of the expiration time of the row's cells.
func TestConcurrentGCKeepsRenewedCells(t *testing.T) {
	for name, options := range map[string]string{"no gc grace": "gc_grace_seconds = 0", "expiry log": "expiry_log = 100000"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := newTestDB(t, vfs.NewMem(), Options{Keyspace: "ks"}, testSchema+
				`CREATE TABLE s (k int, c int, v int, m map<int, int>, PRIMARY KEY (k, c)) WITH `+options+`;`)
			const writerCount, ttl = 4, 2
			var totalIterations, activeWriters, compactionCount, liveReadCount atomic.Int64
			activeWriters.Store(writerCount)
			runCompactions := func() {
				for activeWriters.Load() > 0 {
					if err := db.Exec(background, `COMPACT ks.s`); err != nil {
						t.Error(err)
					}
					compactionCount.Add(1)
				}
			}
			renewRow := func(c int) {
				defer activeWriters.Add(-1)
				rng := rand.New(rand.NewPCG(0, uint64(c)))
				var expected int
				var minExpiresAt int64
				for iteration := 1; iteration <= 1500 && !t.Failed(); iteration++ {
					if totalIterations.Add(1)%5 == 0 {
						db.clock.Advance(time.Second)
					}
					startTime := db.Now().Unix()
					var err error
					if rng.IntN(2) == 0 {
						expected = iteration
						entries := map[int]int{expected % 2: expected}
						err = db.Exec(background, `INSERT INTO s (k, c, v, m) VALUES (0, ?, ?, ?) USING TTL ?`, c, expected, entries, ttl)
					} else {
						err = db.Exec(background, `TOUCH FROM s USING TTL ? WHERE k = 0 AND c = ?`, ttl, c)
						if errors.Is(err, ErrNotApplied) {
							now := db.Now().Unix()
							if now < minExpiresAt {
								t.Errorf("row %d expired %d s early", c, minExpiresAt-now)
							}
							continue
						}
					}
					minExpiresAt = startTime + ttl
					runtime.Gosched()
					var value, element int
					if err == nil {
						err = db.QueryRow(background, `SELECT v, m[?] FROM s WHERE k = 0 AND c = ?`, expected%2, c).Scan(&value, &element)
					}
					if errors.Is(err, ErrNoRows) && db.Now().Unix() >= minExpiresAt {
						continue
					}
					liveReadCount.Add(1)
					if err != nil || value != expected || element != expected {
						t.Errorf("row %d: got value %d, element %d and error %v, expected %d", c, value, element, err, expected)
					}
				}
			}
			runConcurrently(writerCount+1, func(i int) {
				if i == writerCount {
					runCompactions()
				} else {
					renewRow(i)
				}
			})
			if compactionCount.Load() == 0 || liveReadCount.Load() == 0 {
				t.Errorf("ran %d compactions and %d reads of a live row, expected some of each", compactionCount.Load(), liveReadCount.Load())
			}
			db.clock.Advance(ttl * time.Second)
			expectRows(t, db.DB, `SELECT COUNT(*) FROM s`, "0")
		})
	}
}

// TOUCH preserves write timestamps, so it cannot overwrite a concurrent write.
func TestConcurrentTouchLosesNoWrite(t *testing.T) {
	db := newTestDB(t, vfs.NewMem(), Options{Keyspace: "ks"}, testSchema+`INSERT INTO t (k, c, n) VALUES (0, 0, 0);`)
	runConcurrently(3, func(i int) {
		for iteration := 1; iteration <= 2000; iteration++ {
			if i > 0 {
				if err := db.Exec(background, `TOUCH * FROM t USING TTL ? WHERE k = 0 AND c = 0`, iteration%3*100); err != nil {
					t.Error(err)
				}
				continue
			}
			var got int
			err := db.Exec(background, `UPDATE t USING TIMESTAMP ? SET n = ? WHERE k = 0 AND c = 0`, int64(1<<60+iteration), iteration)
			if err == nil {
				err = db.QueryRow(background, `SELECT n FROM t WHERE k = 0 AND c = 0`).Scan(&got)
			}
			if err != nil || got != iteration {
				t.Errorf("wrote %d, and read %d with error %v", iteration, got, err)
			}
		}
	})
}

// Each batch writes opposite amounts to two partitions, so a read that sees a partial batch has a nonzero sum.
func TestConcurrentReadsSeeBatchesAtomically(t *testing.T) {
	db := newTestDB(t, vfs.NewMem(), Options{Keyspace: "ks"}, testSchema+`INSERT INTO t (k, c, n) VALUES (0, 0, 0);`)
	runConcurrently(4, func(i int) {
		for amount := range 1000 {
			var sum int
			var err error
			switch i {
			case 0:
				err = db.QueryRow(background, `SELECT SUM(n) FROM t`).Scan(&sum)
			case 1:
				err = db.QueryRow(background, `SELECT SUM(n) FROM t WHERE k IN (1, 2) AND c = 0`).Scan(&sum)
			default:
				err = db.Exec(background, `BEGIN BATCH UPDATE t SET n = ? WHERE k = ? AND c = 0; UPDATE t SET n = ? WHERE k = ? AND c = 0; APPLY BATCH`,
					amount, i-1, -amount, 4-i)
			}
			if err != nil || sum != 0 {
				t.Errorf("got the sum %d and error %v, expected 0", sum, err)
			}
		}
	})
}
