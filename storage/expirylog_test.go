package storage

import (
	"context"
	"testing"

	"github.com/ebbdb/ebb/storage/internal/gc"
	"github.com/ebbdb/ebb/storage/rowdata"
)

func (f *fixture) expectLogRange(table uint32, expectedFirst, expectedLast int64) {
	f.t.Helper()
	first, last, err := f.Table(table).CatchUpLog(f.t.Context())
	if requireNoError(f.t, err); first != expectedFirst || last != expectedLast {
		f.t.Fatalf("the log goes from %d to %d, expected %d to %d", first, last, expectedFirst, expectedLast)
	}
}

func TestLogIsTrimmedAndKeepsItsNumbers(t *testing.T) {
	f := newFixture(t, withLog(newPlainSchema(0), 100))
	f.writeRows(1, 3, f.newRowFunc(queueKey, 10))
	f.writeRows(1, 2, f.newRowFunc(scatteredKey, 60))
	f.expectLogRange(1, 1, 0)
	f.advance(10)
	f.expectLogRange(1, 1, 3)
	f.advance(99)
	f.expectLogRange(1, 1, 5)
	f.advance(1)
	f.expectLogRange(1, 4, 5)
	records, err := f.Table(1).ReadLog(1, 9, true, 1)
	if requireNoError(t, err); len(records) != 1 || records[0].Seq != 5 {
		t.Fatalf("the last record is %v", records)
	}
	requireNoError(t, f.Table(1).Truncate(context.Background()))
	f.reopen()
	f.expectLogRange(1, 6, 5)
}

func TestLogRecordsThatWereReadSurviveACrash(t *testing.T) {
	f := newFixture(t, withLog(newPlainSchema(0), 100))
	f.writeRows(1, 3, f.newRowFunc(queueKey, 10))
	f.advance(10)
	f.expectLogRange(1, 1, 3)
	f.simulateCrash()
	requireNoError(t, f.tryOpen())
	f.expectLogRange(1, 1, 3)
}

func TestLogThatStartsBeforeCrashHasEarlierCells(t *testing.T) {
	f := newFixture(t, newPlainSchema(0))
	f.collector.Stop()
	f.writeRows(1, 3, f.newRowFunc(queueKey, 10))
	f.collectDue()
	f.writeRows(1, 2, f.newRowFunc(scatteredKey, 10))
	f.define(1, withLog(newPlainSchema(0), 100))
	requireNoError(t, f.Sync())
	f.simulateCrash()
	requireNoError(t, f.tryOpen())
	f.advance(10)
	f.expectLogRange(1, 1, 5)
}

func TestLogStartsAndEndsWithItsSchema(t *testing.T) {
	f := newFixture(t, newPlainSchema(0))
	f.writeRows(1, 3, f.newRowFunc(queueKey, 10))
	f.writeRows(1, 2, f.newRowFunc(scatteredKey, 60))
	f.advance(10)
	f.define(1, withLog(newPlainSchema(0), 100))
	f.advance(50)
	f.expectLogRange(1, 1, 2)
	f.define(1, newPlainSchema(0))
	f.expectLogRange(1, 3, 2)
}

func TestLargeValuesAreLoggedAFewAtATime(t *testing.T) {
	f := newFixture(t, withLog(newPlainSchema(0), 100))
	f.collector.Stop()
	const rows = 6
	f.writeRows(1, rows, func(i int) (rowdata.Key, []rowdata.Cell) {
		return queueKey(i), []rowdata.Cell{{Column: colA, Value: make([]byte, gc.MaxChunkBytes/2), ExpiresAt: f.now() + 1}}
	})
	f.advance(1)
	before := f.db.CommitCount()
	f.expectLogRange(1, 1, rows)
	if commits := f.db.CommitCount() - before; commits < rows {
		t.Fatalf("%d rows, each of which fills a chunk, were logged in %d commits", rows, commits)
	}
}
