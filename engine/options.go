package engine

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/ebbdb/ebb/storage"
)

// Options configures [Open]. The zero value is a store on disk that syncs every write.
type Options struct {
	// InMemory keeps nothing on disk, and allows ADVANCE. The directory must be "".
	InMemory bool
	// MustExist fails with [ErrNoStore] rather than create a store.
	MustExist bool
	// ReadOnly opens an existing store without changing any file, even on a read-only filesystem.
	// Writes fail with [ErrReadOnly]. Several readers may share a store, but not with a writer.
	ReadOnly bool
	// Keyspace is the keyspace of unqualified names. It need not exist yet.
	Keyspace string
	// Clock replaces the wall clock.
	Clock Clock
	// Sync says when writes reach the disk.
	Sync SyncMode
	// CacheSize bounds the bytes of cached data. Zero means [DefaultCacheSize], 256 MiB.
	CacheSize int64
	// Logger receives the failures of background work, and jumps of the clock. Nil discards them.
	Logger *slog.Logger
}

// DefaultCacheSize is the cache, in bytes, of a store whose options name none.
const DefaultCacheSize = storage.DefaultCacheSize

// SyncMode says when writes reach the disk.
type SyncMode uint8

const (
	// SyncAlways syncs each write before its call returns. Concurrent writers share a sync.
	SyncAlways SyncMode = iota
	// SyncPeriodic syncs in the background, so a power cut may lose the last second.
	SyncPeriodic
)

// UnmarshalText reads "always" or "periodic".
func (m *SyncMode) UnmarshalText(text []byte) error {
	switch string(text) {
	case "always":
		*m = SyncAlways
	case "periodic":
		*m = SyncPeriodic
	default:
		return fmt.Errorf("the sync mode is always or periodic, not %.40q", text)
	}
	return nil
}

// toStorage validates the options, and copies them into base.
func (o Options) toStorage(dir string, base storage.Options) (storage.Options, error) {
	switch {
	case o.InMemory && dir != "":
		return base, fmt.Errorf(`an in-memory store has no directory: pass "", not %q`, dir)
	case !o.InMemory && dir == "":
		return base, errors.New("a store needs a directory, or Options.InMemory")
	case o.InMemory && o.ReadOnly:
		return base, errors.New("an in-memory store starts empty, so it cannot have Options.ReadOnly")
	case o.CacheSize < 0:
		return base, fmt.Errorf("Options.CacheSize is %d, and cannot be negative", o.CacheSize)
	case o.Sync > SyncPeriodic:
		return base, fmt.Errorf("Options.Sync is %d, which is neither SyncAlways nor SyncPeriodic", o.Sync)
	}
	base.InMemory, base.MustExist, base.ReadOnly = o.InMemory, o.MustExist, o.ReadOnly
	base.PeriodicSync, base.CacheSize, base.Logger = o.Sync == SyncPeriodic, o.CacheSize, o.Logger
	if o.Clock != nil {
		base.Clock = o.Clock.Now
	}
	return base, nil
}
