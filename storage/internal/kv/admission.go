package kv

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"github.com/ebbdb/ebb/storage/internal/syncutil"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// WriteClass says how much of the disk a commit may use. The classes that can free space may use more.
type WriteClass uint8

const (
	// WriteInsert adds data. It leaves the margin for compactions, and the reserve file.
	WriteInsert WriteClass = iota
	// WriteDelete only deletes. It may use half of the margin.
	WriteDelete
	// WriteGC is garbage collection. It may use the margin and the reserve file.
	WriteGC
	// WriteMetadata is a few state records or range deletes. It is admitted even if they must stay in memory.
	WriteMetadata
)

const (
	// maxBudgetBytes is how much is admitted between two measurements of the free space.
	maxBudgetBytes = 2 << 20
	// minFreeBytes is what garbage collection leaves free.
	minFreeBytes = 512 << 10
	// minUsefulWALBytes is the size of the smallest WAL that is worth a flush to free it.
	minUsefulWALBytes = 128 << 10
	// minBulkBytes is the smallest size to which a low volume limits a bulk commit.
	minBulkBytes = 128 << 10
	// deletionTimeout bounds the wait for Pebble to delete obsolete files.
	deletionTimeout = 2 * time.Second
)

// Admit decides whether a batch of size bytes may be committed. It waits while level 0 is too
// deep, and fails with ErrIO if the disk lacks space or cannot be written.
func (db *DB) Admit(ctx context.Context, class WriteClass, size int) error {
	if class == WriteMetadata || db.options.ReadOnly {
		return db.checkFatalError()
	}
	if err := db.Recover(); err != nil {
		return err
	}
	if db.monitor.isStalled.Load() {
		err := db.monitor.stallEnded.WaitUntil(ctx, func() bool { return !db.monitor.isStalled.Load() })
		if err != nil {
			return err
		}
	}
	// The batch is written twice: to the WAL, and by the flush.
	requiredBytes := 2 * int64(size)
	if db.space.budget.Add(-requiredBytes) >= 0 || db.claimSpace(class, requiredBytes) {
		return nil
	}
	if err := db.freeTransientSpace(ctx); err != nil {
		return err
	}
	if db.claimSpace(class, requiredBytes) || class == WriteGC && db.space.releaseReserve() && db.claimSpace(class, requiredBytes) {
		return nil
	}
	space := db.space.getLast()
	return fmt.Errorf("%w: %s: %w: the write needs %d bytes, %d are free, and %d are kept for compaction; "+
		"free space on the volume, or delete data with DELETE, TRUNCATE, DROP TABLE or COMPACT",
		rowdata.ErrIO, db.directory.path, syscall.ENOSPC, requiredBytes, max(space.free, 0), space.free-space.headroom)
}

// claimSpace measures the free space, and reports whether a commit of the class may use requiredBytes.
func (db *DB) claimSpace(class WriteClass, requiredBytes int64) bool {
	space := db.space.adjustReserve(db.fs.WALBytes())
	available := space.headroom
	switch class {
	case WriteDelete:
		available = space.free - space.margin/2
	case WriteGC:
		available = space.free - minFreeBytes
	}
	db.space.budget.Store(0)
	if available < requiredBytes {
		return false
	}
	if space.isLow() {
		db.space.bytesSinceCompaction.Add(requiredBytes)
	} else {
		db.space.budget.Store(min(space.headroom-requiredBytes, maxBudgetBytes))
	}
	return true
}

// freeTransientSpace waits for the space that the WALs and a running compaction take.
func (db *DB) freeTransientSpace(ctx context.Context) error {
	if db.fs.WALBytes() >= minUsefulWALBytes {
		if err := db.Flush(ctx); err != nil {
			return err
		}
	}
	if err := db.scheduler.waitForRunning(ctx); err != nil {
		return err
	}
	db.waitForObsoleteFiles(ctx, false)
	return db.Recover()
}

// waitForObsoleteFiles gives Pebble time to delete the files that it has replaced. With
// includeInUse it also waits for those that an iterator or one of Pebble's jobs still reads.
func (db *DB) waitForObsoleteFiles(ctx context.Context, includeInUse bool) {
	ctx, cancel := context.WithTimeout(ctx, deletionTimeout)
	defer cancel()
	for ctx.Err() == nil {
		sstables := db.pebble.Metrics().Table
		if sstables.ObsoleteCount == 0 && (sstables.ZombieCount == 0 || !includeInUse) && db.fs.WALCount() <= 1 {
			return
		}
		syncutil.Sleep(ctx, time.Millisecond)
	}
}

// IsLowOnSpace reports whether the volume is nearly full, or cannot be written.
func (db *DB) IsLowOnSpace() bool {
	return !db.options.ReadOnly && (db.fs.Err() != nil || db.space.measure(db.fs.WALBytes()).isLow())
}

// NeedsCompactionForSpace reports whether garbage collection must compact what it has
// rewritten before it continues, because those writes are filling a low volume.
func (db *DB) NeedsCompactionForSpace() bool {
	space := db.space.getLast()
	return space.isLow() && db.space.bytesSinceCompaction.Load() >= max(space.free/2, minFreeBytes)
}

// MaxBulkBytes returns the size of a bulk commit that is likely to be admitted, even with index entries.
func (db *DB) MaxBulkBytes() int64 { return max(db.space.getLast().headroom/8, minBulkBytes) }
