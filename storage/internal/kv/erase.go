package kv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/ebbdb/ebb/storage/internal/syncutil"
	"github.com/ebbdb/ebb/storage/rowdata"
)

const (
	// pinnedTimeout is how long erasure waits for older cursors to close.
	pinnedTimeout = 2 * time.Second
	// erasureTimeout is how long it waits for files that no cursor holds.
	erasureTimeout = 30 * time.Second
)

// EraseObsoleteFiles returns once the directory holds none of the current WALs and manifests, and
// no SSTable that has been replaced. isPinned reports whether a cursor still holds an older snapshot.
func (db *DB) EraseObsoleteFiles(ctx context.Context, isPinned func() bool) error {
	if db.options.InMemory {
		return nil
	}
	names, err := db.listFiles()
	if err != nil {
		return err
	}
	// The flush that precedes the rotation makes every WAL in names obsolete.
	if err := db.rotateManifest(ctx); err != nil {
		return err
	}
	start := time.Now()
	for {
		if err := cmp.Or(db.CheckCanceled(ctx), db.Recover(), wrapError(db.fs.RetryRemovals())); err != nil {
			return err
		}
		names, err = db.filterObsoleteFiles(names)
		switch elapsed := time.Since(start); {
		case err != nil:
			return err
		case len(names) == 0:
			return db.syncRemovals()
		case elapsed > pinnedTimeout && isPinned():
			return rowdata.ErrPinned
		case elapsed > erasureTimeout:
			return fmt.Errorf("%w: %s was replaced %s ago and is still not deleted", rowdata.ErrIO, db.directory.joinPath(names[0]), erasureTimeout)
		}
		syncutil.Sleep(ctx, time.Millisecond)
	}
}

// syncRemovals keeps a power failure from restoring the files that have been deleted.
func (db *DB) syncRemovals() error {
	directory, err := db.fs.OpenDir(db.directory.path)
	if err != nil {
		return wrapError(err)
	}
	return cmp.Or(wrapError(errors.Join(directory.Sync(), directory.Close())), db.Recover())
}

// listFiles returns the names of the files on the disk, once no change is left in memory.
func (db *DB) listFiles() ([]string, error) {
	if err := db.Recover(); err != nil {
		return nil, err
	}
	return db.directory.listFiles()
}

// filterObsoleteFiles returns those of the named files that still exist, and are WALs or
// SSTables that are not part of the store: no longer, or not yet.
func (db *DB) filterObsoleteFiles(names []string) (obsolete []string, err error) {
	live, err := listLiveFileNames(db.pebble)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if live[name] || !strings.HasSuffix(name, sstableSuffix) && !strings.HasSuffix(name, ".log") {
			continue
		}
		_, err := db.fs.Stat(db.directory.joinPath(name))
		if err == nil {
			obsolete = append(obsolete, name)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, wrapError(err)
		}
	}
	return obsolete, nil
}
