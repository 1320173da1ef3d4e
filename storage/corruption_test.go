package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ebbdb/ebb/storage/internal/guardfs"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/rowdata"
)

func TestCheckFindsWrongKeysAndRecords(t *testing.T) {
	rowKey := func(i int) []byte { return append(keys.AppendPrefix(nil, 1, keys.RowSpace), queueKey(i)...) }
	for name, corrupt := range map[string]func(f *fixture) error{
		"record":      func(f *fixture) error { return f.db.Set(rowKey(0), []byte{0, 2, 0xff}) },
		"missing row": func(f *fixture) error { return f.db.WriteMetadata(func(batch *kv.Batch) { batch.Delete(rowKey(1)) }) },
		"missing entry": func(f *fixture) error {
			return f.db.Set(rowKey(7), record.AppendRow(nil, nil, []rowdata.Cell{{Column: colA}}))
		},
		"expiry entry": func(f *fixture) error { return f.db.Set(keys.AppendExpiryPrefix(nil, 1, keys.MaxExpirySecond), nil) },
		"tombstone":    func(f *fixture) error { return f.db.Set(keys.AppendTombstonePrefix(nil, 1, 0), []byte{0, 2, 0xff}) },
		"log":          func(f *fixture) error { return f.db.Set(keys.ExpiryLogKey(1, 1), nil) },
	} {
		f := newFixture(t, withIndex(newPlainSchema(0), colA))
		f.writeRows(1, 3, f.newRowFunc(queueKey, 0))
		f.check()
		requireNoError(t, corrupt(f))
		expectError(t, name, f.Check(t.Context(), ignoreRow), rowdata.ErrCorruption)
	}
}

// corruptVersions returns corrupt versions of a file by name. A nil one is deleted.
func corruptVersions(content []byte) map[string][]byte {
	all := map[string][]byte{"deleted": nil}
	if len(content) == 0 {
		return all
	}
	offsets := []int{len(content) - 1, max(len(content)-60, 0)}
	for i, n := 0, 2**sampleDensity; i < n; i++ {
		offsets = append(offsets, i*len(content)/n)
	}
	for _, at := range offsets {
		flipped := bytes.Clone(content)
		flipped[at] ^= 0x11
		all[fmt.Sprint("flipped at ", at)], all[fmt.Sprint("truncated at ", at)] = flipped, content[:at]
	}
	return all
}

// TestCorruptFiles corrupts each file of a store in turn. That must be reported
// as corruption, or else change no result.
func TestCorruptFiles(t *testing.T) {
	for _, ending := range []string{"close", "crash", "backup"} {
		t.Run(ending, func(t *testing.T) {
			f := newFixture(t, newPlainSchema(0))
			write := func(first, end int) { requireNoError(t, f.tryWrite(1, first, end, f.newRowFunc(scatteredKey, 0))) }
			write(0, 40)
			requireNoError(t, f.Compact(t.Context()))
			write(40, 60)
			requireNoError(t, f.Flush(f.t.Context()))
			if ending == "crash" {
				// A small memtable fills up, and its WAL stays beside the next one.
				for i := 60; i < 660; i += 100 {
					write(i, i+100)
				}
			}
			write(700, 705)
			requireNoError(t, f.Sync())
			expected, err := f.tryScan(1)
			requireNoError(t, err)
			files := f.files()
			if ending == "backup" {
				f.path = "/copy"
				requireNoError(t, f.Backup(t.Context(), f.path))
			}
			if requireNoError(t, f.Close()); ending != "crash" {
				files = f.files()
			}
			names := slices.Sorted(maps.Keys(files))
			logs := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasSuffix(name, ".log") })
			for _, name := range names {
				for how, content := range corruptVersions(files[name]) {
					// The end of the WAL that was being written cannot be told from a torn write.
					if ending == "crash" && name == logs[len(logs)-1] && content != nil {
						continue
					}
					corrupted := maps.Clone(files)
					if corrupted[name] = content; content == nil {
						delete(corrupted, name)
					}
					f.setFiles(corrupted)
					if err := f.checkCorruptionIsReported(expected, strings.HasSuffix(name, ".sst")); err != nil {
						t.Errorf("%s %s of %d bytes: %v", name, how, len(files[name]), err)
					}
				}
			}
		})
	}
}

func (f *fixture) checkCorruptionIsReported(expected []string, checkMustFail bool) error {
	var actual []string
	err := f.tryOpen()
	if f.Store != nil {
		defer f.Close()
	}
	if err == nil {
		actual, err = f.tryScan(1)
	}
	if err == nil && !slices.Equal(actual, expected) {
		return fmt.Errorf("a scan gives %d rows without an error, expected %d", len(actual), len(expected))
	}
	for i := 0; i < 60 && err == nil; i++ {
		var exists bool
		if exists, err = f.Table(1).Get(context.Background(), scatteredKey(i), f.now(), nil, new(rowdata.Row)); err == nil && !exists {
			return fmt.Errorf("row %d is missing without an error", i)
		}
	}
	if f.Store != nil && (err != nil || checkMustFail) {
		if err := f.Check(f.t.Context(), ignoreRow); !errors.Is(err, rowdata.ErrCorruption) {
			return fmt.Errorf("the check gives %w", err)
		}
	}
	if errors.Is(err, rowdata.ErrCorruption) {
		return nil
	}
	return err
}

func TestOpenWithCorruptManifestDeletesNoFile(t *testing.T) {
	f := newFixture(t, newPlainSchema(0))
	f.writeRows(1, 10, f.newRowFunc(scatteredKey, 0))
	requireNoError(t, errors.Join(f.Flush(t.Context()), f.Close()))
	files := f.files()
	for name, content := range files {
		if strings.HasPrefix(name, "MANIFEST") {
			files[name] = content[:len(content)-1]
		}
	}
	f.setFiles(files)
	expectError(t, "Open", f.tryOpen(), rowdata.ErrCorruption)
	if !maps.EqualFunc(f.files(), files, bytes.Equal) {
		t.Fatal("a failed Open changed the directory")
	}
	delete(files, guardfs.MarksFile)
	f.setFiles(files)
	requireNoError(t, f.tryOpen())
}

func TestCorruptWALIsReportedUpToItsLast32KiB(t *testing.T) {
	for _, valueSize := range []int{400, 40_000, 1 << 20} {
		f := newFixture(t, newPlainSchema(0))
		f.collector.Stop()
		for row := range max(400_000/valueSize, 3) {
			f.write(1, queueKey(row), rowdata.Cell{Column: colA, Value: randomBytes(row, valueSize)})
			requireNoError(t, f.Sync())
		}
		f.simulateCrash()
		files := f.files()
		walName := slices.Max(slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(name string) bool { return !strings.HasSuffix(name, ".log") }))
		walSize := len(bytes.TrimRight(files[walName], "\x00"))
		for _, offset := range []int{walSize / 2, walSize - 32<<10 - 1} {
			files[walName][offset] ^= 1
			f.setFiles(files)
			expectError(t, fmt.Sprintf("values of %d bytes, offset %d of %d", valueSize, offset, walSize), f.tryOpen(), rowdata.ErrCorruption)
			files[walName][offset] ^= 1
		}
	}
}

// corruptSentinel changes the SSTable block that holds a sentinel, in a closed store.
func (f *fixture) corruptSentinel(sentinel int) {
	files := f.files()
	content := files[findSentinel(files, sentinel)]
	offset := bytes.Index(content, makeSentinel(sentinel))
	if offset < 0 {
		f.t.Fatalf("no file holds sentinel %d", sentinel)
	}
	copy(content[offset:], "XXXX")
	f.setFiles(files)
}

func TestCorruptBlockAffectsOnlyItsTable(t *testing.T) {
	for name, repair := range map[string]func(*fixture) error{
		"drop":     func(f *fixture) error { return f.UpdateSchema(f.t.Context(), SchemaUpdate{Drop: []uint32{2}}) },
		"truncate": func(f *fixture) error { return f.Table(2).Truncate(f.t.Context()) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t, newPlainSchema(0), newPlainSchema(0), newPlainSchema(0))
				for tableID := range f.schemas {
					f.writeRows(tableID, 200, f.newRowFunc(queueKey, 0))
				}
				f.write(2, queueKey(100), rowdata.Cell{Column: colB, Value: makeSentinel(0)})
				requireNoError(t, errors.Join(f.Flush(t.Context()), f.Close()))
				f.corruptSentinel(0)
				requireNoError(t, f.tryOpen())

				// Nothing reads the block, so only a compaction can find it.
				var corruptTableErr error
				for range 30 {
					f.writeRows(1, 200, f.newRowFunc(queueKey, 0))
					corruptTableErr = f.tryWrite(2, 0, 200, f.newRowFunc(queueKey, 0))
					f.writeRows(3, 200, f.newRowFunc(queueKey, 0))
					requireNoError(t, f.Flush(t.Context()))
					runWorkersFor(100 * time.Millisecond)
				}
				expectError(t, "a write to the corrupt table", corruptTableErr, rowdata.ErrCorruption)
				if depth := f.db.Metrics().L0Sublevels; depth > 20 {
					t.Errorf("level 0 has %d sublevels, so the other tables are not being compacted", depth)
				}

				requireNoError(t, repair(f))
				if f.Table(2) != nil {
					f.writeRows(2, 5, f.newRowFunc(queueKey, 0))
					f.expectRowCount(2, 5)
				}
				f.check()
				requireNoError(t, f.Compact(t.Context()))
				f.expectRowCount(1, 200)
				f.expectRowCount(3, 200)
			})
		})
	}
}

// Here the corrupt block also holds the tables' state records, which Open reads.
func TestTablesThatShareCorruptBlockCanBeDropped(t *testing.T) {
	f := newFixture(t, newPlainSchema(0), newPlainSchema(0))
	for tableID := range f.schemas {
		f.write(tableID, queueKey(0), rowdata.Cell{Column: colA, Value: makeSentinel(int(tableID)), ExpiresAt: f.now() + 100})
	}
	requireNoError(t, errors.Join(f.Flush(t.Context()), f.Close()))
	f.corruptSentinel(1)
	for tableID := uint32(1); tableID <= 2; tableID++ {
		requireNoError(t, f.tryOpen())
		_, err := f.tryScan(tableID)
		expectError(t, "a read", err, rowdata.ErrCorruption)
		requireNoError(t, errors.Join(f.UpdateSchema(t.Context(), SchemaUpdate{Drop: []uint32{tableID}}), f.Close()))
		delete(f.schemas, tableID)
	}
	requireNoError(t, f.tryOpen())
	f.check()
}

// Each read of an SSTable during a drop fails in turn. None may cost the neighbouring tables a row.
func TestReadErrorDuringDropLosesNoOtherTable(t *testing.T) {
	for failedRead := int64(1); ; failedRead++ {
		f := newUnopenedFixture(t, newPlainSchema(0), newPlainSchema(0), newPlainSchema(0))
		disk := f.opts.FS
		var remainingReads atomic.Int64
		f.opts.FS = errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind == errorfs.OpFileReadAt && remainingReads.Add(-1) == 0 {
				return &fs.PathError{Op: "read", Path: op.Path, Err: syscall.EIO}
			}
			return nil
		}))
		requireNoError(t, f.tryOpen())
		f.collector.Stop()
		for tableID := range f.schemas {
			f.writeRows(tableID, 50, f.newRowFunc(queueKey, 0))
		}
		requireNoError(t, errors.Join(f.Flush(t.Context()), f.UpdateSchema(t.Context(), SchemaUpdate{Drop: []uint32{2}}), f.Sync()))
		delete(f.schemas, 2)
		remainingReads.Store(failedRead)
		_ = f.collector.FreeDroppedTables(t.Context())
		hasFailed := remainingReads.Swap(0) <= 0
		for tableID := range f.schemas {
			if rows, err := f.tryScan(tableID); err == nil && len(rows) != 50 {
				t.Errorf("read %d: table %d has %d rows and no error, expected 50", failedRead, tableID, len(rows))
			}
		}
		_ = f.Close()
		f.opts.FS = disk
		requireNoError(t, f.tryOpen())
		f.expectRowCount(1, 50)
		f.expectRowCount(3, 50)
		if !hasFailed {
			if failedRead < 5 {
				t.Errorf("the drop made only %d reads", failedRead-1)
			}
			return
		}
	}
}
