// Package kv owns the Pebble database and its directory. It is the only package that
// holds a *pebble.DB, and every error that it returns wraps one of package rowdata's.
//
// Pebble writes through package guardfs, so a failed write never ends the process: the
// changes stay in memory, reads continue, and [DB.Recover] writes them once the disk allows.
// [DB.Admit] rejects commits before the disk is full, so that this is rare.
//
// A caller must hold a reference from [DB.Acquire] while it uses a DB, except in a
// goroutine that is known to end before [DB.Close].
package kv

import (
	"cmp"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/storage/internal/guardfs"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/syncutil"
)

// FS is a filesystem. Tests supply ones that crash or fail.
type FS = vfs.FS

// Options configures [Open].
type Options struct {
	// FS replaces the operating system's filesystem.
	FS FS
	// InMemory keeps every file in memory, writes no WAL, and ignores the path.
	InMemory bool
	// MustExist fails with ErrNoStore if there is no store. ReadOnly implies it.
	MustExist bool
	// ReadOnly changes no file. Commits are visible until Close, and never durable.
	ReadOnly bool
	// BlockCacheBytes bounds the cache of SSTable blocks.
	BlockCacheBytes int64
	// Logger receives the failures of background work. It must not be nil.
	Logger *slog.Logger
	// FlushNeeded is notified when [DB.NeedsFlush] may have become true.
	FlushNeeded syncutil.Signal
}

// DB is an open Pebble database. It is safe for concurrent use.
type DB struct {
	closeGuard
	pebble    *pebble.DB
	fs        *guardfs.FS
	directory *lockedDirectory
	options   Options

	scheduler    scheduler
	monitor      monitor
	space        spaceTracker
	corruption   corruptionTracker
	flushTrigger flushTrigger
	flushFailure flushFailure

	// recoverMu serializes Recover, and guards the directory's format version.
	recoverMu sync.Mutex
	// exciseMu serializes excises.
	exciseMu sync.Mutex
	// rotationMu serializes rotateManifest. erasureLock is held while it has an element.
	rotationMu  sync.Mutex
	erasureLock chan struct{}
	// manifestCount counts the manifests that were created, and flushEpoch the flushes that have begun.
	manifestCount, flushEpoch atomic.Int64
	// isolatedTables has the ids of the tables that get SSTables of their own.
	isolatedTables atomic.Pointer[[]uint32]
	// commitCount numbers the commits, and syncedCount is the last one that is known to be durable.
	commitCount, syncedCount atomic.Int64
}

// Open locks the directory at path, and opens or creates the database in it. It changes no
// file of an existing store until [DB.Start], so a caller that finds it unusable can still Close it unchanged.
func Open(path string, options Options) (*DB, error) {
	directory, err := openDirectory(path, options)
	if err != nil {
		return nil, err
	}
	db := &DB{directory: directory, options: options, erasureLock: make(chan struct{}, 1)}
	db.flushTrigger.signal = options.FlushNeeded
	db.monitor.signal = syncutil.NewSignal()
	db.flushFailure.occurred = make(chan struct{})
	db.fs, err = guardfs.New(directory.fs, directory.path, db.monitor.signal.Notify)
	if err != nil {
		return nil, errors.Join(wrapError(err), directory.close())
	}
	db.pebble, err = pebble.Open(directory.path, db.newPebbleOptions())
	if err != nil {
		return nil, errors.Join(directory.wrapReadError(err), wrapError(db.fs.Close()), directory.close())
	}
	return db, nil
}

// Start writes what opening has changed, and starts background work. An existing store
// that cannot be written stays open for reads, and recovers by itself.
func (db *DB) Start() error {
	if db.options.ReadOnly {
		return nil
	}
	db.space.init(db.directory.directory)
	err := db.Recover()
	if err != nil && db.directory.isNew {
		return err
	}
	if err != nil && db.removeOrphanedSSTables() {
		err = db.Recover()
	}
	if err != nil {
		db.options.Logger.Error("ebb: the store is open for reads only", "error", err)
	}
	db.startMonitor()
	return nil
}

// Close releases the directory. The caller has called RejectCalls, and has closed every iterator.
func (db *DB) Close() error {
	if db.stopMonitor() {
		db.reduceReadAmplification()
	}
	db.fs.AbortCompactions()
	err := wrapError(db.pebble.Close())
	return errors.Join(err, wrapError(db.fs.Close()), db.directory.close())
}

// InMemory reports whether the database keeps nothing on disk.
func (db *DB) InMemory() bool { return db.options.InMemory }

// IsNew reports whether Open created the database.
func (db *DB) IsNew() bool { return db.directory.isNew }

// ReadOnly reports whether the database was opened with [Options.ReadOnly].
func (db *DB) ReadOnly() bool { return db.options.ReadOnly }

// Get appends the value of key to dst, or nothing if there is none.
func (db *DB) Get(dst, key []byte) ([]byte, error) {
	value, closer, err := db.pebble.Get(key)
	if err == pebble.ErrNotFound { //nolint:errorlint // Pebble returns it unwrapped, and this path is hot.
		return dst, nil
	}
	if err != nil {
		return dst, wrapError(err)
	}
	return append(dst, value...), wrapError(closer.Close())
}

// Set writes one state record outside any batch. In the WAL it precedes every later commit.
func (db *DB) Set(key, value []byte) error {
	if err := db.checkFatalError(); err != nil {
		return err
	}
	return wrapError(db.pebble.Set(key, value, pebble.NoSync))
}

// DiskUsage estimates the bytes of the SSTables that hold a range.
func (db *DB) DiskUsage(keyRange keys.Range) (int64, error) {
	size, err := db.pebble.EstimateDiskUsage(keyRange.Start, keyRange.End)
	return int64(size), wrapError(err)
}

// GetSSTableBytes returns the size of the live SSTables after the latest flush or compaction.
func (db *DB) GetSSTableBytes() int64 { return db.space.sstableBytes.Load() }

// GetFlushEpoch returns a number that increases when the memtable's contents move to SSTables.
func (db *DB) GetFlushEpoch() int64 { return db.flushEpoch.Load() }

// CommitCount returns the number of the latest commit.
func (db *DB) CommitCount() int64 { return db.commitCount.Load() }

// IsDurable reports whether the commit with the given number has been synced. Without a disk, all count as synced.
func (db *DB) IsDurable(commitNumber int64) bool {
	return db.options.InMemory || db.options.ReadOnly || commitNumber <= db.syncedCount.Load()
}

// Sync makes every write so far durable. Concurrent calls share an fsync.
func (db *DB) Sync() error {
	if db.options.InMemory || db.options.ReadOnly {
		return nil
	}
	commitCount := db.commitCount.Load()
	if err := db.checkFatalError(); err != nil {
		return err
	}
	if err := cmp.Or(wrapError(db.pebble.LogData(nil, pebble.Sync)), db.Recover()); err != nil {
		return err
	}
	syncutil.AtomicMax(&db.syncedCount, commitCount)
	return nil
}

// Metrics describes the state of the LSM tree.
type Metrics struct {
	// WALBytes is the amount of data that the next Open would replay.
	WALBytes int64
	// SSTableBytes is the size of the live SSTables.
	SSTableBytes                int64
	L0Sublevels                 int
	FlushCount, CompactionCount int64
}

// Metrics returns the current figures.
func (db *DB) Metrics() Metrics {
	metrics := db.pebble.Metrics()
	return Metrics{
		WALBytes: int64(metrics.WAL.Size), SSTableBytes: metrics.Total().TablesSize,
		L0Sublevels: int(metrics.Levels[0].Sublevels), FlushCount: metrics.Flush.Count, CompactionCount: metrics.Compact.Count,
	}
}
