package storage

import (
	"errors"
	"io/fs"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ebbdb/ebb/storage/rowdata"
)

const (
	volumeBytes   = 24 << 20
	rowsPerCommit = 100
)

func newVolumeFixture(t *testing.T, schemas ...rowdata.TableSchema) (*fixture, *quotaFS) {
	f := newUnopenedFixture(t, schemas...)
	volume := newQuotaFS(vfs.NewCrashableMem(), f.path, volumeBytes)
	f.opts.FS = volume
	requireNoError(t, f.tryOpen())
	return f, volume
}

// writeUntilFull commits and syncs rows from the number firstRow on, and returns the number of the first that was rejected.
func (f *fixture) writeUntilFull(tableID uint32, firstRow int, ttl int64) int {
	f.t.Helper()
	for row := firstRow; ; row += rowsPerCommit {
		if err := f.tryWrite(tableID, row, row+rowsPerCommit, f.newRowFunc(scatteredKey, ttl)); err != nil {
			expectError(f.t, "a write to a full volume", err, syscall.ENOSPC)
			expectError(f.t, "a write to a full volume", err, rowdata.ErrIO)
			return row
		}
		requireNoError(f.t, f.Sync())
	}
}

func TestFullVolumeCanBeFreed(t *testing.T) {
	for name, free := range map[string]func(*fixture) error{
		"drop": func(f *fixture) error {
			delete(f.schemas, 1)
			return f.UpdateSchema(f.t.Context(), SchemaUpdate{Drop: []uint32{1}})
		},
		"truncate": func(f *fixture) error { return f.Table(1).Truncate(f.t.Context()) },
		"compact":  func(f *fixture) error { f.advance(100); return f.Compact(f.t.Context()) },
		"expiry":   func(f *fixture) error { f.advance(100); runWorkersFor(time.Minute); return nil },
	} {
		for _, isFilledByOthers := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					f, volume := newVolumeFixture(t, newPlainSchema(0), newPlainSchema(0))
					f.writeRows(2, 10, f.newRowFunc(queueKey, 0))
					rowCount := f.writeUntilFull(1, 0, 100)
					if rowCount*400 < volumeBytes/2 || volume.rejectedCount.Load() > 0 {
						t.Errorf("%d rows were admitted, and the volume rejected %d writes", rowCount, volume.rejectedCount.Load())
					}
					requireNoError(t, f.Close())
					if isFilledByOthers {
						volume.fill()
					}
					requireNoError(t, f.tryOpen())
					f.expectRowCount(1, rowCount)
					requireNoError(t, errors.Join(free(f), f.Sync()))
					f.writeRows(2, 1000, f.newRowFunc(queueKey, 0))
					f.reopen()
					f.expectRowCount(2, 1000)
					f.check()
				})
			})
		}
	}
}

func TestGCOfOneColumnFitsInLittleFreeSpace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const rowCount = volumeBytes * 6 / 10 / 1000
		f, volume := newVolumeFixture(t, newPlainSchema(0))
		f.writeRows(1, rowCount, func(i int) (rowdata.Key, []rowdata.Cell) {
			return scatteredKey(i), []rowdata.Cell{
				{Column: colA, Value: randomBytes(i, 750)},
				{Column: colB, Value: randomBytes(-i, 200), ExpiresAt: f.now() + 10},
			}
		})
		runWorkersFor(time.Minute)
		freeBefore := volume.getFreeBytes()
		f.advance(10)
		runWorkersFor(5 * time.Minute)
		stats, err := f.Table(1).Stats()
		requireNoError(t, err)
		if freed := volume.getFreeBytes() - freeBefore; stats.CollectedCells != rowCount || freed < rowCount*100 || volume.rejectedCount.Load() > 0 {
			t.Errorf("%d of %d cells were collected, %d bytes were freed, and the volume rejected %d writes",
				stats.CollectedCells, rowCount, freed, volume.rejectedCount.Load())
		}
		f.writeRows(1, 10, f.newRowFunc(queueKey, 0))
		f.check()
	})
}

func TestStoreRecoversWhenOthersFreeTheVolume(t *testing.T) {
	f, volume := newVolumeFixture(t, newPlainSchema(0))
	f.writeRows(1, 1000, f.newRowFunc(scatteredKey, 0))
	f.write(1, queueKey(0), rowdata.Cell{Column: colA, ExpiresAt: f.now() + 1})
	requireNoError(t, f.Sync())
	// Not even the reserve is left.
	volume.externalBytes.Store(volumeBytes)
	rowCount := 1000
	if err := f.tryWrite(1, rowCount, rowCount+1, f.newRowFunc(scatteredKey, 0)); err == nil {
		rowCount++
		expectError(t, "Sync", f.Sync(), syscall.ENOSPC)
	}
	expectError(t, "a write", f.tryWrite(1, 5000, 5001, f.newRowFunc(scatteredKey, 0)), syscall.ENOSPC)
	f.advance(1)
	f.expectRowCount(1, rowCount)

	volume.externalBytes.Store(0)
	f.writeRows(1, 2000, f.newRowFunc(scatteredKey, 0))
	requireNoError(t, f.Sync())
	f.opts.FS = volume.MemFS
	f.simulateCrash()
	requireNoError(t, f.tryOpen())
	f.expectRowCount(1, 2000)
	f.check()
}

// After a crash the WAL may be larger than the free space, and a compaction may have left its outputs.
func TestDropFreesVolumeThatCannotFlushItsWAL(t *testing.T) {
	f := newFixture(t, newPlainSchema(0), newPlainSchema(0))
	f.collector.Stop()
	f.writeRows(2, 10, f.newRowFunc(queueKey, 0))
	requireNoError(t, f.tryWrite(1, 0, 45_000, f.newRowFunc(scatteredKey, 0)))
	requireNoError(t, f.Sync())
	files := f.files()
	requireNoError(t, f.Close())
	files["999999.sst"] = randomBytes(0, 5<<20)
	f.setFiles(files)
	volume := newQuotaFS(f.opts.FS.(*vfs.MemFS), f.path, 2*volumeBytes)
	volume.fill()
	f.opts.FS = volume
	requireNoError(t, f.tryOpen())
	f.expectRowCount(1, 45_000)
	requireNoError(t, f.UpdateSchema(t.Context(), SchemaUpdate{Drop: []uint32{1}}))
	requireNoError(t, f.Sync())
	delete(f.schemas, 1)
	f.writeRows(2, 20, f.newRowFunc(queueKey, 0))
	f.reopen()
	f.expectRowCount(2, 20)
}

// Each file operation of a recovery is followed by a crash, which must leave every acknowledged row.
func TestCrashDuringRecovery(t *testing.T) {
	f := newUnopenedFixture(t, withIndex(newPlainSchema(0), colA))
	disk := f.opts.FS.(*vfs.MemFS)
	var isFailing, isRecording atomic.Bool
	images := make(chan *vfs.MemFS, 1000)
	f.opts.FS = errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		isSync := op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData || op.Kind == errorfs.OpFileSyncTo
		switch {
		case op.Kind.ReadOrWrite() != errorfs.OpIsWrite:
		case isFailing.Load() && !isSync:
			return &fs.PathError{Op: "fault", Path: op.Path, Err: syscall.ENOSPC}
		case isRecording.Load():
			images <- disk.CrashClone(vfs.CrashCloneCfg{})
			images <- disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: newRandom(1)})
		}
		return nil
	}))
	requireNoError(t, f.tryOpen())
	f.collector.Stop()
	f.writeRows(1, 10, f.newRowFunc(scatteredKey, 0))
	requireNoError(t, f.Sync())
	f.writeRows(1, 20, f.newRowFunc(scatteredKey, 0))
	isFailing.Store(true)
	for round := range 6 {
		requireNoError(t, f.UpdateSchema(t.Context(), SchemaUpdate{Drop: []uint32{uint32(100 + round)}}))
		expectError(t, "Flush", f.Flush(t.Context()), syscall.ENOSPC)
	}
	isRecording.Store(true)
	isFailing.Store(false)
	requireNoError(t, f.Sync())
	isRecording.Store(false)
	requireNoError(t, f.Close())
	images <- disk.CrashClone(vfs.CrashCloneCfg{})
	close(images)
	if len(images) < 20 {
		t.Fatalf("the recovery left %d crash images, expected at least 20", len(images))
	}
	rowCount := 0
	for image := range images {
		f.opts.FS = image
		requireNoError(t, f.tryOpen())
		rows, err := f.tryScan(1)
		requireNoError(t, err)
		if rowCount = len(rows); rowCount != 10 && rowCount != 20 {
			t.Errorf("a crash left %d rows, expected 10 or 20", rowCount)
		}
		f.check()
		requireNoError(t, f.Close())
	}
	if rowCount != 20 {
		t.Errorf("the recovered store has %d rows, expected 20", rowCount)
	}
}

func TestStoreRecoversFromFileDescriptorShortage(t *testing.T) {
	f := newUnopenedFixture(t, newPlainSchema(0))
	var isExhausted atomic.Bool
	disk := f.opts.FS
	f.opts.FS = errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if isExhausted.Load() && (op.Kind == errorfs.OpCreate || op.Kind == errorfs.OpOpen || op.Kind == errorfs.OpOpenDir) {
			return &fs.PathError{Op: "open", Path: op.Path, Err: syscall.EMFILE}
		}
		return nil
	}))
	requireNoError(t, f.tryOpen())
	f.writeRows(1, 10, f.newRowFunc(scatteredKey, 0))
	isExhausted.Store(true)
	expectError(t, "Flush", f.Flush(t.Context()), syscall.EMFILE)
	expectError(t, "a write", f.tryWrite(1, 10, 11, f.newRowFunc(scatteredKey, 0)), syscall.EMFILE)
	f.expectRowCount(1, 10)
	isExhausted.Store(false)
	f.writeRows(1, 20, f.newRowFunc(scatteredKey, 0))
	requireNoError(t, f.Sync())
	f.opts.FS = disk
	f.simulateCrash()
	requireNoError(t, f.tryOpen())
	f.expectRowCount(1, 20)
}
