package storage

import (
	"context"
	"encoding/binary"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ebbdb/ebb/storage/internal/gc"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/table"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// runWorkersFor lets the workers run for a duration of the fake clock.
func runWorkersFor(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestWorkersFreeTheDisk(t *testing.T) {
	const rows = 4000 // so that even their tombstones are more than MinGarbageBytes
	expire := func(f *fixture) { f.advance(100) }
	whole := func(key func(int) rowdata.Key, ttl int64) func(*fixture) {
		return func(f *fixture) { f.writeRows(1, rows, f.newRowFunc(key, ttl)) }
	}
	beside := func(c rowdata.Cell) func(*fixture) {
		return func(f *fixture) {
			f.writeRows(1, rows, func(i int) (rowdata.Key, []rowdata.Cell) {
				c.Value = randomBytes(i, 400)
				return scatteredKey(i), []rowdata.Cell{c, {Column: colB, Value: []byte("kept")}}
			})
		}
	}
	for name, test := range map[string]struct {
		schema        rowdata.TableSchema
		fill, discard func(*fixture)
		percent, rows int
	}{
		"expired rows":      {newPlainSchema(tenDays), whole(scatteredKey, 100), expire, 15, 0},
		"no grace":          {newPlainSchema(0), whole(scatteredKey, 100), expire, 2, 0},
		"index entries":     {withIndex(newPlainSchema(0), colA), whole(queueKey, 100), expire, 2, 0},
		"purged tombstones": {newPlainSchema(200), whole(scatteredKey, 100), func(f *fixture) { expire(f); runWorkersFor(time.Minute); f.advance(200) }, 2, 0},
		"trimmed log":       {withLog(newPlainSchema(0), 5), whole(queueKey, 100), func(f *fixture) { expire(f); runWorkersFor(time.Minute); f.advance(5) }, 2, 0},
		"expired column":    {newPlainSchema(tenDays), beside(rowdata.Cell{Column: colA, ExpiresAt: startSecond + 100}), expire, 15, rows},
		"expired elements":  {newCollectionSchema(0), beside(rowdata.Cell{Column: colMap, Path: []byte{1}, ExpiresAt: startSecond + 100}), expire, 15, rows},
		"dropped column":    {newPlainSchema(0), beside(rowdata.Cell{Column: colA}), func(f *fixture) { f.define(1, rowdata.TableSchema{Columns: []uint32{colB}}) }, 15, rows},
		"dropped index":     {withIndex(newPlainSchema(0), colA), whole(queueKey, 0), func(f *fixture) { f.define(1, newPlainSchema(0)) }, 60, rows},
		"truncated table":   {newPlainSchema(0), whole(scatteredKey, 0), func(f *fixture) { requireNoError(f.t, f.Table(1).Truncate(context.Background())) }, 2, 0},
		"dropped table":     {newPlainSchema(0), whole(scatteredKey, 0), func(f *fixture) { requireNoError(f.t, f.UpdateSchema(f.t.Context(), SchemaUpdate{Drop: []uint32{1}})) }, 2, -1},
		"deleted rows": {newPlainSchema(0), whole(scatteredKey, 0), func(f *fixture) {
			f.writeRows(1, rows, func(i int) (rowdata.Key, []rowdata.Cell) {
				return scatteredKey(i), []rowdata.Cell{{Column: rowdata.RowTombstoneColumn, Kind: rowdata.KindTombstone}}
			})
		}, 2, 0},
		"deleted partition": {newPlainSchema(tenDays), whole(queueKey, 0), func(f *fixture) {
			tx, err := f.beginAllTables()
			requireNoError(f.t, err)
			tx.DeleteRange(f.Table(1), rowdata.Span{Start: queueKey(0).Partition(), End: rowdata.AppendPrefixEnd(nil, queueKey(0).Partition())}, nextTimestamp(tx))
			requireNoError(f.t, tx.Commit(context.Background()))
		}, 2, 0},
		"expiry while closed": {newPlainSchema(0), whole(scatteredKey, 100), func(f *fixture) {
			requireNoError(f.t, f.Close())
			expire(f)
			requireNoError(f.t, f.tryOpen())
		}, 2, 0},
		"dropped column and crash": {newPlainSchema(0), beside(rowdata.Cell{Column: colA}), func(f *fixture) {
			f.define(1, rowdata.TableSchema{Columns: []uint32{colB}})
			requireNoError(f.t, f.Sync())
			f.simulateCrash()
			requireNoError(f.t, f.tryOpen())
		}, 15, rows},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t, test.schema)
				test.fill(f)
				requireNoError(t, f.Flush(f.t.Context()))
				runWorkersFor(time.Second)
				peak := f.size()
				test.discard(f)
				runWorkersFor(time.Minute)
				if size := f.size(); size*100 > peak*test.percent {
					t.Errorf("%d of %d bytes are left, expected at most %d%%", size, peak, test.percent)
				}
				if test.rows >= 0 {
					f.expectRowCount(1, test.rows)
				}
				f.check()
			})
		})
	}
}

func TestWorkersAreIdleWhileNothingIsDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newUnopenedFixture(t, newPlainSchema(0), withLog(newPlainSchema(0), 10))
		var operations, readings atomic.Int64
		f.opts.FS = errorfs.Wrap(f.opts.FS, errorfs.InjectorFunc(func(errorfs.Op) error { operations.Add(1); return nil }))
		clock := f.opts.Clock
		f.opts.Clock = func() time.Time { readings.Add(1); return clock() }
		f.opts.PeriodicSync = true
		requireNoError(t, f.tryOpen())
		during := func(what string, maxReadings int64) {
			t.Helper()
			runWorkersFor(time.Minute)
			operations.Store(0)
			readings.Store(0)
			commits := f.db.CommitCount()
			runWorkersFor(time.Minute)
			if operations.Load() > 0 || f.db.CommitCount() > commits || readings.Load() > maxReadings {
				t.Errorf("%s: %d file operations, %d commits and %d readings of the clock in a minute",
					what, operations.Load(), f.db.CommitCount()-commits, readings.Load())
			}
		}
		f.writeRows(1, 500, f.newRowFunc(queueKey, 0))
		during("with nothing to expire", 0)
		f.writeRows(1, 500, f.newRowFunc(scatteredKey, 100))
		f.writeRows(2, 500, f.newRowFunc(scatteredKey, 100))
		during("before the expiration", 8*int64(time.Minute/gc.PollInterval))
		f.advance(100)
		runWorkersFor(time.Second)
		f.advance(10)
		during("after garbage collection", 0)
		if stats, err := f.Table(1).Stats(); err != nil || stats.CollectedCells != 500 || stats.LagSeconds != 0 || stats.DiskBytes == 0 {
			t.Errorf("the figures are %+v, %v", stats, err)
		}
	})
}

func TestIdleStoreFlushesOnlyLargeWrites(t *testing.T) {
	for rows, expected := range map[int]int64{100: 0, 2 * kv.IdleFlushBytes / 400: 1} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t, newPlainSchema(0))
			f.writeRows(1, rows, f.newRowFunc(scatteredKey, 0))
			runWorkersFor(2 * time.Second)
			if m := f.db.Metrics(); min(m.FlushCount, 1) != expected || m.WALBytes > maxReplayBytes {
				t.Errorf("%d rows led to %d flushes, and left %d bytes of WAL", rows, m.FlushCount, m.WALBytes)
			}
		})
	}
}

func TestLogIsWrittenSoonAfterExpiration(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, withLog(newPlainSchema(0), 100), withLog(newPlainSchema(0), 100))
		f.writeRows(1, 3, f.newRowFunc(queueKey, 10))
		// A table that fails delays no other.
		f.writeRows(2, 1, f.newRowFunc(queueKey, 5))
		requireNoError(t, f.db.Set(append(keys.AppendPrefix(nil, 2, keys.RowSpace), queueKey(0)...), []byte{0, 2, 0xff}))
		f.advance(5)
		runWorkersFor(time.Second)
		changed, start := f.Table(1).SubscribeToLog(), time.Now()
		f.advance(5)
		<-changed
		records, err := f.Table(1).ReadLog(1, 9, false, 9)
		if requireNoError(t, err); len(records) != 3 || time.Since(start) > time.Second {
			t.Fatalf("%d records after %v", len(records), time.Since(start))
		}
	})
}

func TestBriefRunsShrinkAStore(t *testing.T) {
	f := newFixture(t, newPlainSchema(0))
	f.writeRows(1, 4000, f.newRowFunc(scatteredKey, 100))
	requireNoError(t, f.Close())
	peak := f.size()
	f.advance(100)
	for runs := 0; f.size() > peak/20; runs++ {
		if runs == 2000 {
			t.Fatalf("%d of %d bytes are left", f.size(), peak)
		}
		requireNoError(t, f.tryOpen())
		f.collector.Stop()
		requireNoError(t, f.Close())
	}
}

func TestBriefRunsFreeLargeTables(t *testing.T) {
	for name, discard := range map[string]func(*fixture) error{
		"dropped":   func(f *fixture) error { return f.UpdateSchema(f.t.Context(), SchemaUpdate{Drop: []uint32{2}}) },
		"truncated": func(f *fixture) error { return f.Table(2).Truncate(context.Background()) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, newPlainSchema(0), newPlainSchema(0), newPlainSchema(0))
			f.writeRows(1, 10, f.newRowFunc(queueKey, 0))
			f.writeRows(3, 10, f.newRowFunc(queueKey, 0))
			f.writeRows(2, 200, func(i int) (rowdata.Key, []rowdata.Cell) {
				return queueKey(i), []rowdata.Cell{{Column: colA, Value: randomBytes(i, gc.MaxCloseReadBytes/180)}}
			})
			requireNoError(t, f.Flush(f.t.Context()))
			requireNoError(t, discard(f))
			for runs := 0; runs == 0 || f.size() > gc.MaxCloseReadBytes/4; runs++ {
				if f.reopen(); runs == 20 {
					t.Fatalf("%d bytes are left", f.size())
				}
			}
			f.expectRowCount(1, 10)
			f.expectRowCount(2, 0)
			f.expectRowCount(3, 10)
			f.check()
			requireNoError(t, f.Compact(t.Context()))
			if size := f.size(); size > table.MinGarbageBytes {
				t.Fatalf("%d bytes are left after Compact", size)
			}
		})
	}
}

func TestBriefRunsSeldomCompact(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, newPlainSchema(0))
		for run := range 3 * kv.MaxIdleL0Sublevels {
			f.writeRows(1, 10, f.newRowFunc(scatteredKey, 0))
			f.reopen()
			if m := f.db.Metrics(); m.CompactionCount > 0 || m.L0Sublevels > kv.MaxIdleL0Sublevels+2 {
				t.Fatalf("run %d: %d compactions in Open, and %d sublevels", run, m.CompactionCount, m.L0Sublevels)
			}
		}
	})
}

func TestGCProgressesWithExpiredContext(t *testing.T) {
	f := newFixture(t, newPlainSchema(0))
	f.collector.Stop()
	// The rows stay, so only the expiry index tells which ones are done.
	f.writeRows(1, 50, func(i int) (rowdata.Key, []rowdata.Cell) {
		return scatteredKey(i), []rowdata.Cell{{Column: colA, ExpiresAt: f.now() + 1}, {Column: colB}}
	})
	f.advance(1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for left := 50; left > 0; {
		if err := f.collector.NewPass(ctx, f.Table(1).state).CollectUntilDeadline(); err != nil {
			expectError(t, "slice", err, context.Canceled)
		}
		before := left
		if left = f.countExpiryEntries(1); left >= before {
			t.Fatalf("%d entries are left of %d", left, before)
		}
	}
	if n := f.Table(1).state.CollectedCells.Load(); n != 50 {
		t.Fatalf("%d cells were collected", n)
	}
}

// countExpiryEntries counts the stored entries of a table's expiry index.
func (f *fixture) countExpiryEntries(table uint32) (count int) {
	requireNoError(f.t, f.db.ForEach(keys.SpaceRange(table, keys.ExpiryIndexSpace), func(_, bucket []byte) (bool, error) {
		return true, keys.ForEachExpiryEntry(bucket, func(rowdata.Key) { count++ })
	}))
	return count
}

func TestGCRebuildsExpiryIndexAfterCrash(t *testing.T) {
	for _, crash := range []bool{false, true} {
		f := newFixture(t, newPlainSchema(0))
		f.collector.Stop()
		f.writeRows(1, 20, f.newRowFunc(scatteredKey, 10))
		requireNoError(t, f.Sync())
		if f.countExpiryEntries(1) != 0 {
			t.Fatal("a bucket was written before it was full")
		}
		if crash {
			f.simulateCrash()
			requireNoError(t, f.tryOpen())
		} else {
			f.reopen()
		}
		f.collector.Stop()
		if isPending := f.Table(1).state.FullScan.IsPending(); isPending != crash {
			t.Fatalf("crash %v: a full scan is pending: %v", crash, isPending)
		}
		f.collectDue()
		f.reopen()
		f.advance(10)
		if f.collectDue(); f.countKeys(1, keys.RowSpace) != 0 {
			t.Fatalf("crash %v: %d rows are left", crash, f.countKeys(1, keys.RowSpace))
		}
	}
}

func TestGCSwitchesToFullScan(t *testing.T) {
	const rows = 12_000
	f := newFixture(t, newPlainSchema(0))
	f.collector.Stop()
	row := func(ttl int64) func(int) (rowdata.Key, []rowdata.Cell) {
		return func(i int) (rowdata.Key, []rowdata.Cell) {
			return scatteredKey(i), []rowdata.Cell{{Column: colA, ExpiresAt: f.now() + ttl}}
		}
	}
	f.writeRows(1, rows, row(10))
	// These rows count on their earlier entries.
	f.writeRows(1, rows/2, row(100))
	requireNoError(t, f.Flush(f.t.Context()))
	f.advance(15)
	requireNoError(t, f.newPass(1).ReplaceBacklogWithFullScan())
	if lag := f.Table(1).state.GetLag(f.now()); !f.Table(1).state.FullScan.IsPending() || lag != 5 {
		t.Fatalf("no full scan is pending, or its lag of %d is wrong", lag)
	}
	pass := f.newPass(1)
	pass.Throttle = func() error { return errStopped }
	expectError(t, "full scan", pass.FinishFullScan(), errStopped)
	requireNoError(t, f.Sync())
	f.simulateCrash()
	requireNoError(t, f.tryOpen())
	for _, expected := range []int{rows / 2, 0} {
		if f.collectDue(); f.countKeys(1, keys.RowSpace) != expected {
			t.Fatalf("%d rows are stored, expected %d", f.countKeys(1, keys.RowSpace), expected)
		}
		f.advance(100)
	}
}

// TestGCKeepsRenewedCells has writers renew and touch rows while the clock runs and they are collected.
func TestGCKeepsRenewedCells(t *testing.T) {
	for _, schema := range []rowdata.TableSchema{newPlainSchema(tenDays), withLog(withIndex(newPlainSchema(tenDays), colA), tenDays)} {
		f := newUnopenedFixture(t, schema)
		f.opts.CacheSize = 64 << 20
		requireNoError(t, f.tryOpen())
		const writers, rows = 3, 8
		// expirations holds what was last committed for each row, under the row's lock.
		var expirations [rows]int64
		var expired atomic.Int64
		renew := func(n int) error {
			i := n % rows
			tx, err := f.beginRow(1, scatteredKey(i))
			if err != nil {
				return err
			}
			var row rowdata.Row
			exists, err := tx.Get(f.Table(1), scatteredKey(i), tx.Now(), nil, &row)
			if err != nil || exists != (expirations[i] > tx.Now()) {
				t.Errorf("row %d that expires at %d at %d: exists is %t, %v", i, expirations[i], tx.Now(), exists, err)
			}
			c := rowdata.Cell{Column: colA, Timestamp: nextTimestamp(tx), Value: binary.AppendUvarint(nil, uint64(n))}
			if exists && n%3 > 0 {
				c = row.Cells[0]
				c.TouchCount++
			} else if !exists {
				expired.Add(1)
			}
			c.ExpiresAt = tx.Now() + int64(1+n%3)
			expirations[i] = c.ExpiresAt
			tx.Write(f.Table(1), scatteredKey(i), nil, []rowdata.Cell{c})
			return tx.Commit(context.Background())
		}
		var running sync.WaitGroup
		for w := range writers {
			running.Go(func() {
				for n := 0; n < 400 && !t.Failed(); n++ {
					err := renew(n + w)
					if n%10 == w && err == nil {
						f.advance(1)
						err = f.tryCollectDue(t.Context())
					}
					if err != nil {
						t.Error(err)
					}
				}
			})
		}
		running.Wait()
		f.advance(3)
		f.collectDue()
		if n := f.countKeys(1, keys.RowSpace); n != 0 {
			t.Errorf("%d rows were never collected", n)
		}
		if schema.ExpiryLog.RetentionSeconds > 0 {
			f.expectLogRange(1, 1, expired.Load())
		}
		f.check()
	}
}

func TestWorkerPanicBecomesError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var isPanicking atomic.Bool
		schema := withLog(newPlainSchema(0), tenDays)
		appendPayload := schema.ExpiryLog.AppendPayload
		schema.ExpiryLog.AppendPayload = func(dst []byte, key rowdata.Key, rawClustering []byte, cell *rowdata.Cell) []byte {
			if isPanicking.Load() {
				panic("a fault in the payload")
			}
			return appendPayload(dst, key, rawClustering, cell)
		}
		f := newUnopenedFixture(t, schema)
		logs, wallClock := f.recordLogs(), f.opts.Clock
		var isClockPanicking atomic.Bool
		f.opts.Clock = func() time.Time {
			if isClockPanicking.Load() {
				panic("a fault in the clock")
			}
			return wallClock()
		}
		requireNoError(t, f.tryOpen())
		f.writeRows(1, 3, f.newRowFunc(queueKey, 10))
		isPanicking.Store(true)
		f.advance(10)
		runWorkersFor(time.Second)
		isClockPanicking.Store(true)
		runWorkersFor(time.Minute)
		isPanicking.Store(false)
		isClockPanicking.Store(false)
		runWorkersFor(time.Minute)
		if logs.count("a fault in the payload") == 0 || logs.count("a fault in the clock") == 0 {
			t.Error("a panic was not logged")
		}
		// No lock or entry was lost.
		if lastSeq := f.Table(1).GetLastLogSeq(); lastSeq != 3 {
			t.Errorf("%d cells were logged, expected 3", lastSeq)
		}
		f.writeRows(1, 3, f.newRowFunc(queueKey, 0))
		expectError(t, "Close", f.Close(), rowdata.ErrPanic)
	})
}
