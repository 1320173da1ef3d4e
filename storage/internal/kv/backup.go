package kv

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"

	"github.com/ebbdb/ebb/storage/internal/guardfs"
)

// backupBatchBytes is how much a backup copies in one batch.
const backupBatchBytes = 1 << 20

// Entry is a key and its value.
type Entry struct{ Key, Value []byte }

// Backup copies the snapshot of source into a new store at path, which must be missing or
// empty, and then writes override there. The copy opens as a store only once it is complete.
func (db *DB) Backup(ctx context.Context, path string, source Iterator, override Entry) error {
	target, err := db.validateBackupTarget(path)
	if err != nil {
		return err
	}
	createdPaths, err := target.create()
	if err != nil {
		return err
	}
	lock, err := target.lock(false)
	if err != nil {
		return err
	}
	err = db.writeBackup(ctx, target, source, override)
	if err == nil {
		return wrapError(lock.Close())
	}
	err = errors.Join(err, target.removeFiles(), wrapError(lock.Close()))
	target.removeEmpty(createdPaths)
	return err
}

func (db *DB) validateBackupTarget(path string) (directory, error) {
	target, err := newDirectory(db.options.FS, path)
	if err != nil {
		return target, err
	}
	if target.isInside(db.directory.directory) {
		return target, fmt.Errorf("the backup target %s is inside the store's directory %s; choose a directory outside it", path, db.directory.path)
	}
	names, err := target.listFiles()
	if err == nil && len(names) > 0 {
		err = fmt.Errorf("%s is not empty; back up into an empty or new directory", path)
	}
	return target, err
}

func (db *DB) writeBackup(ctx context.Context, target directory, source Iterator, override Entry) error {
	fs, err := guardfs.New(target.fs, target.path, func() {})
	if err != nil {
		return wrapError(err)
	}
	defer fs.Close()
	options := newBaseOptions(fs, db.options.Logger)
	options.DisableWAL = true
	database, err := pebble.Open(target.path, options)
	if err != nil {
		return wrapError(err)
	}
	// Persist also reports a write that has failed since its last call.
	checkProgress := func() error { return cmp.Or(db.CheckCanceled(ctx), wrapError(fs.Persist())) }
	err = copyEntries(source, override, database, checkProgress)
	if err := cmp.Or(err, wrapError(database.Close()), checkProgress()); err != nil {
		return err
	}
	if err := target.writeTempFormat(); err != nil {
		return err
	}
	return target.installFormat()
}

func copyEntries(source Iterator, override Entry, target *pebble.DB, checkProgress func() error) error {
	batch := target.NewBatch()
	defer batch.Close()
	for valid := source.First(); valid; valid = source.NextSkippingVersions() {
		value, err := source.Value()
		if err != nil {
			return err
		}
		_ = batch.Set(source.Key(), value, nil)
		if batch.Len() < backupBatchBytes {
			continue
		}
		if err := cmp.Or(checkProgress(), wrapError(batch.Commit(pebble.NoSync))); err != nil {
			return err
		}
		batch.Reset()
	}
	if err := source.Err(); err != nil {
		return err
	}
	_ = batch.Set(override.Key, override.Value, nil)
	if err := batch.Commit(pebble.NoSync); err != nil {
		return wrapError(err)
	}
	return wrapError(target.Flush())
}
