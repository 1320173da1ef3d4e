package storage

import (
	"context"
	"errors"
	"math"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/rowdata"
)

func TestExpiredCellsStayExpiredAfterACrash(t *testing.T) {
	for name, before := range map[string]func(*fixture){
		"read":      func(*fixture) {},
		"collected": (*fixture).collectDue,
		"compacted": func(f *fixture) { requireNoError(f.t, f.Compact(f.t.Context())) },
		"overwritten": func(f *fixture) {
			f.write(1, queueKey(0), rowdata.Cell{Column: colA, Timestamp: 1})
			f.write(1, queueKey(0), rowdata.Cell{Column: colB, Kind: rowdata.KindTombstone})
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, withIndex(newPlainSchema(tenDays), colA))
			f.writeRows(1, 1, f.newRowFunc(queueKey, 60))
			requireNoError(t, f.Sync())
			f.advance(60)
			before(f)
			f.expectRowCount(1, 0)
			f.simulateCrash()
			f.advance(-60)
			requireNoError(t, f.tryOpen())
			f.expectRowCount(1, 0)
		})
	}
}

func TestTimeAndTimestampsNeverGoBack(t *testing.T) {
	f := newFixture(t, newPlainSchema(0))
	// As if the system's clock had once been an hour ahead.
	last := time.Now().Add(time.Hour).UnixMicro()
	f.clock.NextTimestamp(last)
	f.advance(100)
	for round := range 4 {
		tx, err := f.beginRow(1, queueKey(0))
		requireNoError(t, err)
		timestamp := nextTimestamp(tx)
		tx.Write(f.Table(1), queueKey(0), nil, []rowdata.Cell{{Column: colA, Timestamp: timestamp}})
		requireNoError(t, errors.Join(tx.Commit(t.Context()), f.Sync()))
		if now := f.Now().Unix(); timestamp <= last || now < startSecond+100 {
			t.Fatalf("round %d: timestamp %d after %d, at %d", round, timestamp, last, now)
		}
		last = timestamp
		if f.advance(-20); round%2 == 0 {
			f.simulateCrash()
			requireNoError(t, f.tryOpen())
		} else {
			f.reopen()
		}
	}
}

func TestResetClock(t *testing.T) {
	f := newFixture(t, withLog(newPlainSchema(100), 100), newPlainSchema(100))
	const year = 365 * 24 * 3600
	for table := range f.schemas {
		f.writeRows(table, 2, f.newRowFunc(queueKey, 3600))
		f.writeRows(table, 1, f.newRowFunc(scatteredKey, 2*year))
	}
	f.advance(year)
	f.write(2, queueKey(9), rowdata.Cell{Column: colA})
	requireNoError(t, f.Sync())
	f.simulateCrash()
	f.advance(-year)
	expectError(t, "Open", f.tryOpen(), rowdata.ErrClockBehind)

	f.opts.AcceptClockSkew = true
	requireNoError(t, f.tryOpen())
	requireNoError(t, f.ResetClock(t.Context()))
	f.opts.AcceptClockSkew = false
	f.simulateCrash()
	requireNoError(t, f.tryOpen())
	if now := f.Now().Unix(); now != f.now() {
		t.Fatalf("the store's time is %d, expected %d", now, f.now())
	}
	f.expectRowCount(1, 1)
	f.expectRowCount(2, 2)
	f.expectLogRange(1, 1, 2)

	// The expiry log and the tombstones are purged by the corrected clock.
	f.advance(100)
	f.expectLogRange(1, 3, 2)
	requireNoError(t, f.Compact(t.Context()))
	if n := f.countKeys(2, keys.TombstoneSpace); n != 0 {
		t.Fatalf("%d tombstones are left", n)
	}
}

func TestReadWaitsForOlderRenewal(t *testing.T) {
	for name, read := range map[string]func(*fixture) (bool, error){
		"get": func(f *fixture) (bool, error) {
			return f.Table(1).Get(context.Background(), queueKey(0), f.Now().Unix(), nil, new(rowdata.Row))
		},
		"cursor": func(f *fixture) (bool, error) {
			c, err := f.newCursor(f.Now().Unix())
			if err != nil {
				return false, err
			}
			defer c.Close()
			c.Seek(f.Table(1), rowdata.Span{}, false, nil)
			row, err := c.Next()
			return row != nil, err
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t, newPlainSchema(0))
			f.collector.Stop()
			f.write(1, queueKey(0), rowdata.Cell{Column: colA, Timestamp: 1, ExpiresAt: f.now() + 1})
			tx, err := f.beginRow(1, queueKey(0))
			requireNoError(t, err)
			f.second.Add(1)
			var reader sync.WaitGroup
			reader.Go(func() {
				if found, err := read(f); !found || err != nil {
					t.Errorf("%s: the cell was gone before it was renewed: %v", name, err)
				}
			})
			synctest.Wait()
			tx.Write(f.Table(1), queueKey(0), nil, []rowdata.Cell{{Column: colA, Timestamp: 1, TouchCount: 1, ExpiresAt: tx.Now() + 60}})
			requireNoError(t, tx.Commit(context.Background()))
			reader.Wait()
		})
	}
}

func TestResetClockAdjustsCellsFromTheFuture(t *testing.T) {
	const year = 365 * 24 * 3600
	f := newFixture(t, withIndex(newCollectionSchema(tenDays), colA))
	f.write(1, scatteredKey(0), rowdata.Cell{Column: colA, ExpiresAt: f.now() + 2*year, TTL: 2 * year})
	f.write(1, scatteredKey(1), rowdata.Cell{Column: colA, Timestamp: math.MaxInt64})
	f.advance(year)
	future := time.Now().AddDate(1, 0, 0).UnixMicro()
	f.clock.NextTimestamp(future)
	f.write(1, scatteredKey(2), rowdata.Cell{Column: colA, ExpiresAt: f.now() + 60, TTL: 60})
	f.write(1, scatteredKey(3), rowdata.Cell{Column: colSet, Timestamp: future - 1, Kind: rowdata.KindTombstone}, rowdata.Cell{Column: colSet, Path: []byte{1}})
	f.write(1, scatteredKey(4), rowdata.Cell{Column: rowdata.RowTombstoneColumn, Kind: rowdata.KindTombstone})
	requireNoError(t, f.deletePartition(1, queueKey(0), 0))
	f.advance(20)
	sequenceBefore := f.clock.NextSequence()
	requireNoError(t, f.Close())
	f.advance(-year)

	// The first reset is interrupted after it has changed the clock.
	f.opts.AcceptClockSkew = true
	requireNoError(t, f.tryOpen())
	f.collector.Stop()
	f.collectDue()
	_, err := f.clock.StartReset()
	requireNoError(t, err)
	f.simulateCrash()
	f.opts.AcceptClockSkew = false
	expectError(t, "Open after an interrupted reset", f.tryOpen(), rowdata.ErrClockBehind)
	f.opts.AcceptClockSkew = true
	requireNoError(t, f.tryOpen())
	requireNoError(t, f.ResetClock(t.Context()))
	f.opts.AcceptClockSkew = false
	f.reopen()

	for row, expected := range map[int]int64{0: 2*year - 20, 2: 40} {
		if actual := f.getRow(1, scatteredKey(row))[0].ExpiresAt - f.now(); actual != expected {
			t.Errorf("row %d has %d seconds left, expected %d", row, actual, expected)
		}
	}
	if timestamp := f.getRow(1, scatteredKey(1))[0].Timestamp; timestamp != math.MaxInt64 {
		t.Errorf("an explicit timestamp became %d", timestamp)
	}
	if cells := f.getRow(1, scatteredKey(3)); len(cells) != 1 {
		t.Errorf("the collection has the cells %v, expected one element", cells)
	}
	if sequence := f.clock.NextSequence(); sequence <= sequenceBefore {
		t.Errorf("the sequence went from %d to %d", sequenceBefore, sequence)
	}
	f.advance(40)
	f.collectDue()
	if stats, err := f.Table(1).Stats(); err != nil || stats.CollectedCells != 1 {
		t.Errorf("%d cells were collected, expected 1: %v", stats.CollectedCells, err)
	}
	// A client's timestamp is the current time.
	for _, key := range []rowdata.Key{scatteredKey(2), scatteredKey(4), queueKey(0)} {
		f.write(1, key, rowdata.Cell{Column: colA, Value: []byte("new"), Timestamp: time.Now().UnixMicro() + 1})
		if cells := f.getRow(1, key); len(cells) != 1 || string(cells[0].Value) != "new" {
			t.Errorf("a later write to row %x left %v", key, cells)
		}
	}
	f.check()
}

func TestOpenRejectsTimestampsFromTheFuture(t *testing.T) {
	f := newUnopenedFixture(t, newPlainSchema(0))
	f.opts.Clock = nil
	requireNoError(t, f.tryOpen())
	f.clock.NextTimestamp(time.Now().Add(time.Hour).UnixMicro())
	requireNoError(t, f.Close())
	expectError(t, "Open", f.tryOpen(), rowdata.ErrClockBehind)
}

func TestClockJumpIsLogged(t *testing.T) {
	f := newUnopenedFixture(t, newPlainSchema(0))
	logs := f.recordLogs()
	requireNoError(t, f.tryOpen())
	for _, step := range []struct{ seconds, expectedCount int }{{290, 0}, {-290, 0}, {310, 1}, {0, 1}, {-310, 2}} {
		f.advance(int64(step.seconds))
		f.Now()
		if count := logs.count("ebb check --reset-clock"); count != step.expectedCount {
			t.Fatalf("after a step of %d seconds, %d jumps are logged, expected %d", step.seconds, count, step.expectedCount)
		}
	}
}
