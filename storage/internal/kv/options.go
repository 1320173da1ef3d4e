package kv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/minio/minlz"

	"github.com/ebbdb/ebb/storage/internal/guardfs"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/internal/syncutil"
)

const (
	// MemtableBytes is the size of a full memtable.
	MemtableBytes = 32 << 20
	// maxOpenFiles bounds Pebble's cache of open SSTables, as does a quarter of the process's limit.
	maxOpenFiles = 1000
)

// newBaseOptions returns the settings that every Pebble database is opened with.
func newBaseOptions(fs vfs.FS, logger *slog.Logger) *pebble.Options {
	options := &pebble.Options{
		FS:                          fs,
		Merger:                      &pebble.Merger{Name: "ebb.cells", Merge: newValueMerger},
		Logger:                      pebbleLogger{logger},
		Cleaner:                     deletingCleaner{},
		FormatMajorVersion:          pebble.FormatTableFormatV6,
		MemTableSize:                MemtableBytes,
		MemTableStopWritesThreshold: 3,
		L0CompactionThreshold:       8,
		// Pebble's write stall has no timeout, so Admit applies the limit instead.
		L0StopWritesThreshold: math.MaxInt32,
		LBaseMaxBytes:         256 << 20,
		MaxOpenFiles:          int(min(maxOpenFiles, getFileDescriptorLimit()/4)),
		// The manifest names each file's first and last key, so erasure needs it
		// rewritten. With this limit Pebble does that whenever it has doubled.
		MaxManifestFileSize: 1,
		EventListener: &pebble.EventListener{
			// The default ends the process. The read that found the corruption fails too.
			DataCorruption: func(pebble.DataCorruptionInfo) {},
			BackgroundError: func(err error) {
				// An excise cancels the compactions that it overlaps, and Pebble retries them.
				if !errors.Is(err, guardfs.ErrCompactionAborted) && !errors.Is(err, pebble.ErrCancelledCompaction) {
					logger.Error("ebb: a flush or compaction failed", "error", err)
				}
			},
		},
	}
	for level := range options.Levels {
		options.Levels[level] = newLevelOptions(level == len(options.Levels)-1)
	}
	// An excise that Pebble queues as a flush would fail indefinitely if it met a corrupt block.
	options.Experimental.DisableIngestAsFlushable = func() bool { return true }
	options.Experimental.SpanPolicyFunc = newSpanPolicy(func() []uint32 { return nil })
	return options
}

// newPebbleOptions connects the base options to the parts of db.
func (db *DB) newPebbleOptions() *pebble.Options {
	options := newBaseOptions(compactionLimitFS{db.fs, &db.corruption}, db.options.Logger)
	options.ErrorIfNotExists, options.DisableWAL = !db.directory.isNew, db.options.InMemory
	// Pebble charges its memtables to the block cache.
	options.CacheSize = db.options.BlockCacheBytes + 2*MemtableBytes
	options.Experimental.CompactionScheduler = &db.scheduler
	options.Experimental.SpanPolicyFunc = newSpanPolicy(db.listIsolatedTables)
	options.EventListener.ManifestCreated = func(pebble.ManifestCreateInfo) { db.manifestCount.Add(1) }
	options.EventListener.FlushBegin = func(pebble.FlushInfo) { db.flushEpoch.Add(1) }
	options.EventListener.FlushEnd = db.handleFlushEnd
	options.EventListener.CompactionEnd = func(info pebble.CompactionInfo) {
		db.scheduler.handleCompactionEnd(info)
		db.monitor.signal.Notify()
	}
	options.EventListener.DataCorruption = func(info pebble.DataCorruptionInfo) {
		db.corruption.addSuspect(db.fs.PathBase(info.Path))
		db.monitor.signal.Notify()
	}
	return options
}

// IsolateTables keeps the given tables in SSTables of their own from now on, as corrupt tables are.
func (db *DB) IsolateTables(tableIDs []uint32) { db.isolatedTables.Store(&tableIDs) }

func (db *DB) listIsolatedTables() []uint32 {
	tableIDs := db.corruption.getTableIDs()
	if isolated := db.isolatedTables.Load(); isolated != nil {
		tableIDs = append(tableIDs, *isolated...)
	}
	slices.Sort(tableIDs)
	return tableIDs
}

// newSpanPolicy keeps some tables in SSTables of their own, so that their compactions involve
// no other table: StoreTable, whose clock record changes in every run, and those of getIsolated.
func newSpanPolicy(getIsolated func() []uint32) pebble.SpanPolicyFunc {
	return func(start []byte) (pebble.SpanPolicy, []byte, error) {
		if bytes.Compare(start, scratchRange.End) < 0 {
			return pebble.SpanPolicy{}, scratchRange.End, nil
		}
		for _, tableID := range append([]uint32{keys.StoreTable}, getIsolated()...) {
			tableRange := keys.TableRange(tableID)
			for _, boundary := range [][]byte{tableRange.Start, tableRange.End} {
				if bytes.Compare(start, boundary) < 0 {
					return pebble.SpanPolicy{}, boundary, nil
				}
			}
		}
		return pebble.SpanPolicy{}, nil, nil
	}
}

// newLevelOptions returns the settings of a level's files. Most data is in the bottom level, and stays there longest.
func newLevelOptions(isBottom bool) pebble.LevelOptions {
	level := pebble.LevelOptions{BlockSize: 6 << 10, IndexBlockSize: 256 << 10, FilterPolicy: bloom.FilterPolicy(10)}
	compression := *sstable.FastestCompression
	if isBottom {
		level.FilterPolicy = pebble.NoFilterPolicy // Pebble's reads would not consult it.
		compression = *sstable.MinLZCompression
		compression.DataBlocks.Level = minlz.LevelBalanced
	}
	// Decompressing adds about a third to a read that misses the cache, so it must save a quarter of the block.
	compression.MinReductionPercent = 25
	level.Compression = func() *sstable.CompressionProfile { return &compression }
	return level
}

// valueMerger returns a panic as an error, since it also runs in Pebble's own goroutines.
type valueMerger struct{ *record.Merger }

func newValueMerger(_, value []byte) (pebble.ValueMerger, error) {
	return valueMerger{record.NewMerger(value)}, nil
}

func (m valueMerger) MergeNewer(value []byte) (err error) {
	defer syncutil.RecoverPanic(&err)
	return m.Merger.MergeNewer(value)
}

func (m valueMerger) MergeOlder(value []byte) (err error) {
	defer syncutil.RecoverPanic(&err)
	return m.Merger.MergeOlder(value)
}

func (m valueMerger) Finish(bool) (_ []byte, _ io.Closer, err error) {
	defer syncutil.RecoverPanic(&err)
	return m.Result(), m.Merger, nil
}

// deletingCleaner deletes obsolete files. Embedding ArchiveCleaner, one level deeper so that
// its other methods are hidden, is the only way to stop Pebble from recycling WALs, which
// would keep expired values.
type deletingCleaner struct {
	pebble.DeleteCleaner
	noRecycling
}

type noRecycling struct{ pebble.ArchiveCleaner }

type pebbleLogger struct{ logger *slog.Logger }

func (l pebbleLogger) Infof(format string, args ...any) {
	if l.logger.Enabled(context.Background(), slog.LevelDebug) {
		l.logger.Debug("ebb: " + fmt.Sprintf(format, args...))
	}
}

func (l pebbleLogger) Errorf(format string, args ...any) {
	l.logger.Error("ebb: " + fmt.Sprintf(format, args...))
}

// Fatalf must not return. Failed writes never get here, because guardfs hides
// them from Pebble: what is left is a broken invariant.
func (pebbleLogger) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
