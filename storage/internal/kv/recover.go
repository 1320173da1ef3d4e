package kv

import (
	"fmt"
	"log/slog"
	"strings"

	"github.com/cockroachdb/pebble/v2"

	"github.com/ebbdb/ebb/storage/internal/guardfs"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// checkFatalError returns the failure, if any, after which nothing can be written until the store is reopened.
func (db *DB) checkFatalError() error {
	err := db.flushFailure.getError()
	if err == nil {
		err = db.fs.PermanentFailure()
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w; the store rejects writes until it is opened again", wrapError(err))
}

// Recover writes the changes that a failed file operation left in memory, and returns nil
// once the store is writable. It costs nothing if no operation has failed.
func (db *DB) Recover() error {
	if err := db.checkFatalError(); err != nil || db.fs.Err() == nil {
		return err
	}
	if db.options.ReadOnly {
		return rowdata.ErrReadOnly
	}
	db.recoverMu.Lock()
	defer db.recoverMu.Unlock()
	db.space.budget.Store(0)
	err := db.persist()
	if err != nil && db.space.releaseReserve() {
		err = db.persist()
	}
	if err == nil {
		db.monitor.notifyFilesChanged()
		return nil
	}
	if fatal := db.checkFatalError(); fatal != nil {
		return fatal
	}
	return fmt.Errorf("%w; the store rejects writes until its files can be written", err)
}

func (db *DB) persist() error {
	if err := db.directory.upgradeFormat(); err != nil {
		return err
	}
	if err := db.fs.Persist(); err != nil {
		return wrapError(err)
	}
	return db.directory.completeFormat()
}

// removeOrphanedSSTables deletes what a flush or compaction left when the store was last
// open, and reports whether there was any. Pebble deletes those only after it has flushed
// the WALs, for which a full disk has no space.
func (db *DB) removeOrphanedSSTables() (removed bool) {
	directory := db.directory
	live, err := listSSTablesOnDisk(directory.directory)
	if err != nil {
		return false
	}
	for _, name := range directory.initialFiles {
		if strings.HasSuffix(name, sstableSuffix) && !live[name] && directory.fs.Remove(directory.joinPath(name)) == nil {
			removed = true
		}
	}
	return removed
}

// listSSTablesOnDisk returns the names of the SSTables to which the manifest on the disk refers.
func listSSTablesOnDisk(d directory) (map[string]bool, error) {
	fs, err := guardfs.New(d.fs, d.path, func() {})
	if err != nil {
		return nil, err
	}
	defer fs.Close()
	options := newBaseOptions(fs, slog.New(slog.DiscardHandler))
	options.ReadOnly = true
	database, err := pebble.Open(d.path, options)
	if err != nil {
		return nil, err
	}
	defer database.Close()
	return listLiveFileNames(database)
}
