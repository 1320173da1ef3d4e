package storage

import (
	"bytes"
	"context"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// makeSentinel returns a value that no compression can shorten, and so appears in a file as it is.
func makeSentinel(i int) []byte { return randomBytes(1000+i, 40) }

// findSentinel returns the name of a file that holds the sentinel. It looks for the
// middle, since a key's first bytes may be shared with its neighbour.
func findSentinel(files map[string][]byte, i int) string {
	for name, content := range files {
		if bytes.Contains(content, makeSentinel(i)[12:28]) {
			return name
		}
	}
	return ""
}

func TestCompactErasesValues(t *testing.T) {
	for _, variant := range []string{"in memory", "flushed", "compacted", "one table"} {
		t.Run(variant, func(t *testing.T) {
			schema := withIndex(withIndex(newCollectionSchema(tenDays), colA), colMap)
			f := newFixture(t, schema, newCollectionSchema(tenDays), newCollectionSchema(tenDays))
			const kept = 0
			sentinelCount := 0
			next := func() []byte { sentinelCount++; return makeSentinel(sentinelCount) }
			soon := f.now() + 10
			for table := uint32(1); table <= 2; table++ {
				f.write(table, scatteredKey(0), rowdata.Cell{Column: colA, Value: makeSentinel(kept)}, rowdata.Cell{Column: colB, Value: next(), ExpiresAt: soon})
				f.write(table, scatteredKey(1), rowdata.Cell{Column: colA, Value: next(), ExpiresAt: soon})
				f.write(table, scatteredKey(2), rowdata.Cell{Column: colSet, Path: next(), ExpiresAt: soon})
				f.write(table, scatteredKey(3), rowdata.Cell{Column: colMap, Path: next(), Value: next(), ExpiresAt: soon})
				for i := range 4 {
					f.write(table, queueKey(i), rowdata.Cell{Column: colA, Value: next()}, rowdata.Cell{Column: colSet, Path: next()})
				}
				f.write(table, scatteredKey(4), rowdata.Cell{Column: colA, Value: next()})
				// An out-of-order write under a delete that has already been collected.
				f.write(table, scatteredKey(5), rowdata.Cell{Column: rowdata.RowTombstoneColumn, Timestamp: 5, Kind: rowdata.KindTombstone}, rowdata.Cell{Column: colA})
				f.collectDue()
			}
			f.write(2, scatteredKey(5), rowdata.Cell{Column: colB, Value: next(), Timestamp: 4})
			if variant != "one table" {
				f.write(3, scatteredKey(0), rowdata.Cell{Column: colSet, Path: next()})
			}
			requireNoError(t, f.Sync())
			if variant == "flushed" {
				requireNoError(t, f.Flush(f.t.Context()))
			}
			for i, files := 0, f.files(); i <= sentinelCount; i++ {
				if findSentinel(files, i) == "" {
					t.Fatalf("the test cannot see sentinel %d", i)
				}
			}
			if variant == "compacted" {
				requireNoError(t, f.Compact(t.Context()))
			}

			f.advance(10)
			for table := uint32(1); table <= 2; table++ {
				tx, err := f.beginAllTables()
				requireNoError(t, err)
				tx.DeleteRow(f.Table(table), queueKey(0), nextTimestamp(tx))
				tx.DeleteRange(f.Table(table), rowdata.Span{Start: queueKey(1), End: queueKey(3)}, nextTimestamp(tx))
				requireNoError(t, tx.Commit(context.Background()))
				f.write(table, queueKey(3), rowdata.Cell{Column: colA, Kind: rowdata.KindTombstone}, rowdata.Cell{Column: colSet, Kind: rowdata.KindTombstone})
				f.write(table, scatteredKey(4), rowdata.Cell{Column: colA, Value: []byte("overwritten")})
			}
			requireNoError(t, f.UpdateSchema(f.t.Context(), SchemaUpdate{Drop: []uint32{3}}))
			if variant == "one table" {
				requireNoError(t, f.Compact(t.Context(), f.Table(1), f.Table(2)))
			} else {
				requireNoError(t, f.Compact(t.Context()))
			}
			for i, files := 0, f.files(); i <= sentinelCount; i++ {
				if name := findSentinel(files, i); (name != "") != (i == kept) {
					t.Errorf("sentinel %d is in the file %q", i, name)
				}
			}
			f.check()
		})
	}
}

func TestCompactReportsAPinningReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, newPlainSchema(0))
		f.write(1, queueKey(0), rowdata.Cell{Column: colA, Value: makeSentinel(0), ExpiresAt: f.now() + 1})
		requireNoError(t, f.Flush(f.t.Context()))
		cursor, err := f.newCursor(f.now())
		requireNoError(t, err)
		f.advance(1)
		expectError(t, "Compact", f.Compact(t.Context()), rowdata.ErrPinned)
		cursor.Close()
		requireNoError(t, f.Compact(t.Context()))
		if name := findSentinel(f.files(), 0); name != "" {
			t.Fatalf("%s still holds the value", name)
		}
	})
}

func TestCompactRetriesFailedRemoval(t *testing.T) {
	f := newUnopenedFixture(t, newPlainSchema(0))
	var hasFailed atomic.Bool
	f.opts.FS = errorfs.Wrap(f.opts.FS, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpRemove && strings.HasSuffix(op.Path, ".sst") && !hasFailed.Swap(true) {
			return syscall.EIO
		}
		return nil
	}))
	requireNoError(t, f.tryOpen())
	f.write(1, queueKey(0), rowdata.Cell{Column: colA, Value: makeSentinel(0), ExpiresAt: f.now() + 1})
	requireNoError(t, f.Flush(f.t.Context()))
	f.advance(1)
	requireNoError(t, f.Compact(t.Context()))
	if name := findSentinel(f.files(), 0); name != "" || !hasFailed.Load() {
		t.Fatalf("the value is in the file %q, and a removal has failed: %t", name, hasFailed.Load())
	}
}

func TestTombstonesLastForGracePeriod(t *testing.T) {
	f := newFixture(t, newPlainSchema(100))
	f.write(1, queueKey(0), rowdata.Cell{Column: colA, Timestamp: 10, ExpiresAt: f.now() + 1})
	for _, step := range []struct{ seconds, rows int }{{1, 0}, {99, 0}, {1, 1}} {
		f.advance(int64(step.seconds))
		requireNoError(t, f.Compact(t.Context()))
		f.reopen()
		f.write(1, queueKey(0), rowdata.Cell{Column: colA, Timestamp: 9})
		f.expectRowCount(1, step.rows)
	}
}

func TestCompactFailsIfItCannotTellThatAFileIsGone(t *testing.T) {
	f := newUnopenedFixture(t, newPlainSchema(0))
	var isFailing atomic.Bool
	f.opts.FS = errorfs.Wrap(f.opts.FS, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if isFailing.Load() && op.Kind == errorfs.OpStat {
			return syscall.EIO
		}
		return nil
	}))
	requireNoError(t, f.tryOpen())
	f.write(1, queueKey(0), rowdata.Cell{Column: colA, Value: makeSentinel(0), ExpiresAt: f.now() + 1})
	requireNoError(t, f.Flush(t.Context()))
	cursor, err := f.newCursor(f.now())
	requireNoError(t, err)
	defer cursor.Close()
	f.advance(1)
	isFailing.Store(true)
	expectError(t, "Compact", f.Compact(t.Context()), syscall.EIO)
}

// The truncated rows stay in a file that only the neighbouring tables still use.
func TestCompactErasesTruncatedValuesFromSharedFile(t *testing.T) {
	f := newFixture(t, newPlainSchema(0), newPlainSchema(0), newPlainSchema(0))
	f.collector.Stop()
	for tableID := range f.schemas {
		f.write(tableID, queueKey(0), rowdata.Cell{Column: colA, Value: makeSentinel(int(tableID))})
	}
	requireNoError(t, f.Compact(t.Context()))
	requireNoError(t, f.Table(2).Truncate(t.Context()))
	requireNoError(t, f.Compact(t.Context(), f.Table(2)))
	for tableID := range f.schemas {
		if name := findSentinel(f.files(), int(tableID)); (name == "") != (tableID == 2) {
			t.Errorf("the value of table %d is in the file %q", tableID, name)
		}
	}
}
