package storage

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebbdb/ebb/storage/internal/clock"
	"github.com/ebbdb/ebb/storage/internal/commit"
	"github.com/ebbdb/ebb/storage/internal/gc"
	"github.com/ebbdb/ebb/storage/internal/hotkeys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/reader"
	"github.com/ebbdb/ebb/storage/internal/table"
	"github.com/ebbdb/ebb/storage/rowdata"
)

const (
	// DefaultCacheSize is the cache size, in bytes, of a store whose options name none.
	DefaultCacheSize = 256 << 20
	// maxReplayBytes is the most WAL that Close leaves for the next Open.
	maxReplayBytes = 256 << 10
)

// FS is a filesystem. Tests supply ones that crash or fail.
type FS = kv.FS

// Options configures [Open]. The zero value is a durable store on disk.
type Options struct {
	// InMemory keeps everything in memory, and ignores the directory.
	InMemory bool
	// MustExist fails with ErrNoStore rather than create a store.
	MustExist bool
	// ReadOnly changes no file, and makes every write fail with ErrReadOnly. It implies MustExist.
	ReadOnly bool
	// PeriodicSync syncs in the background instead of in [Store.Sync].
	PeriodicSync bool
	// AcceptClockSkew opens the store however far the clock is behind, for [Store.ResetClock].
	AcceptClockSkew bool
	// Clock replaces the wall clock. It must be safe for concurrent use.
	Clock func() time.Time
	// CacheSize bounds, in bytes, the block cache and the row cache together.
	CacheSize int64
	// Logger receives failures of background work, and jumps of the clock. Nil discards them.
	Logger *slog.Logger
	// FS replaces the operating system's filesystem.
	FS FS
	// Load, if not nil, is called before the store changes any file. It must define every table that
	// the store holds, with [Store.UpdateSchema]. If it fails, Open fails and the directory is unchanged.
	Load func(*Store) error
}

// Store is an open store. It is safe for concurrent use.
type Store struct {
	db        *kv.DB
	clock     *clock.Clock
	cache     *reader.RowCache
	cursors   *reader.CursorSet
	manager   *commit.Manager
	collector *gc.Collector
	// syncer is nil unless the store syncs periodically.
	syncer *periodicSyncer

	// schemaMu serializes UpdateSchema.
	schemaMu sync.Mutex
	tables   table.Registry
	// handles maps the id of each table to its *Table.
	handles sync.Map

	// isLoaded says that Options.Load has returned. Until then, even a read-only store takes schema updates.
	isLoaded  bool
	isClosing atomic.Bool
}

// Open opens the store in the directory at path, or creates one if that is missing or empty.
func Open(path string, options Options) (*Store, error) {
	logger, signals := newSafeLogger(options.Logger), table.NewSignals()
	cache, blockCacheBytes := reader.NewRowCache(cmp.Or(options.CacheSize, DefaultCacheSize))
	db, err := kv.Open(path, kv.Options{
		FS: options.FS, InMemory: options.InMemory, MustExist: options.MustExist, ReadOnly: options.ReadOnly,
		BlockCacheBytes: blockCacheBytes, Logger: logger, FlushNeeded: signals.GC,
	})
	if err != nil {
		return nil, err
	}
	s := &Store{db: db, cache: cache}
	isOpen := false
	defer func() {
		if !isOpen {
			_ = s.release() // the failure to open is what matters
		}
	}()
	s.clock, err = clock.Open(db, clock.Options{Wall: options.Clock, AcceptSkew: options.AcceptClockSkew, Logger: logger})
	if err != nil {
		return nil, err
	}
	s.cursors = reader.NewCursorSet(reader.Source{DB: db, Cache: cache}, s.clock)
	s.manager = &commit.Manager{Cache: cache, Dependencies: table.Dependencies{DB: db, Clock: s.clock, HotKeys: hotkeys.NewTracker(), Signals: signals}}
	s.collector, err = gc.New(s.manager, &s.tables, s.cursors, logger)
	if err != nil {
		return nil, err
	}
	if err := s.start(options); err != nil {
		return nil, err
	}
	isOpen = true
	return s, nil
}

func (s *Store) start(options Options) error {
	if options.Load != nil {
		if err := options.Load(s); err != nil {
			return err
		}
	}
	if err := s.db.Start(); err != nil {
		return err
	}
	s.isLoaded = true
	if options.ReadOnly {
		return nil
	}
	if options.PeriodicSync && !options.InMemory {
		s.syncer = startPeriodicSyncer(s.manager, s.collector)
	}
	s.collector.Start()
	return nil
}

// Now returns the store's time. It follows the wall clock forward, and continues
// from the monotonic clock while the wall clock is behind it.
func (s *Store) Now() time.Time {
	micros, _ := s.clock.Read()
	return time.UnixMicro(micros)
}

// DisableGC ends background garbage collection permanently, so that a read as of an
// earlier second still finds its cells. Tables with an expiry log are still collected.
func (s *Store) DisableGC() { s.manager.IsGCDisabled.Store(true) }

// Sync returns once every commit so far is durable. Concurrent calls share an
// fsync, and with nothing to sync it costs nothing. With PeriodicSync it does not wait.
func (s *Store) Sync() error {
	if s.db.IsDurable(s.db.CommitCount()) {
		return nil
	}
	if err := s.db.Acquire(); err != nil {
		return err
	}
	defer s.db.Release()
	if s.syncer != nil {
		return s.db.Recover()
	}
	return s.db.Sync()
}

func (s *Store) isReadOnly() bool { return s.isLoaded && s.db.ReadOnly() }

// acquireForWrite is [kv.DB.Acquire] for a call that changes the store.
func (s *Store) acquireForWrite() error {
	if s.isReadOnly() {
		return rowdata.ErrReadOnly
	}
	return s.db.Acquire()
}

// Close does a short slice of garbage collection and erasure, makes every write durable and releases the
// directory. Open cursors fail from then on. It also reports a panic of background work.
func (s *Store) Close() error {
	if s.isClosing.Swap(true) {
		return rowdata.ErrClosed
	}
	s.collector.Stop()
	if s.syncer != nil {
		s.syncer.stop()
	}
	isPersistent := !s.db.InMemory() && !s.db.ReadOnly()
	if isPersistent && s.db.Recover() == nil {
		s.collector.RunAtClose()
	}
	s.db.RejectCalls()
	s.cursors.CloseAll()
	for _, t := range s.tables.List() {
		t.ExpiryLog.Changed.Broadcast()
	}
	var syncErr error
	if isPersistent {
		syncErr = s.syncAtClose()
	}
	return errors.Join(syncErr, s.release(), s.collector.GetPanic())
}

// syncAtClose writes the store's last record, and spares the next Open a long replay.
// It fails only if a caller's write is not durable.
func (s *Store) syncAtClose() error {
	s.collector.RunLogged("saving the clock", s.clock.PersistFinal)
	if err := s.db.Sync(); err != nil {
		if s.manager.HasUnsyncedUserWrites() {
			return err
		}
		return nil
	}
	if s.db.Metrics().WALBytes > maxReplayBytes {
		s.collector.RunLogged("flush at close", func() error { return s.flush(context.Background()) })
	}
	return nil
}

func (s *Store) release() error {
	s.cache.Clear()
	return s.db.Close()
}
