package kv

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/storage/internal/guardfs"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// scratchRange holds no stored key. Deletions in it are flushed into SSTables of their own.
var scratchRange = keys.SpaceRange(keys.StoreTable, keys.ScratchSpace)

func getScratchKey(index int) []byte {
	return binary.BigEndian.AppendUint32(slices.Clip(scratchRange.Start), uint32(index))
}

// rotateManifest flushes, makes Pebble start a new manifest, and deletes the older ones. They name the
// first and last key of every SSTable that there was, and the key of an element or of an index entry holds a value.
func (db *DB) rotateManifest(ctx context.Context) error {
	db.rotationMu.Lock()
	defer db.rotationMu.Unlock()
	initialCount := db.manifestCount.Load()
	isRotated := func() bool { return db.manifestCount.Load() != initialCount }
	for !isRotated() {
		if err := db.addManifestEdits(ctx, isRotated); err != nil {
			return err
		}
	}
	manifests, err := db.listManifests()
	if err != nil {
		return err
	}
	// An excise ends after any rotation that began before it, so the newest in the list is then complete.
	if err := db.exciseSafely(ctx, scratchRange); err != nil {
		return err
	}
	for _, name := range manifests[:len(manifests)-1] {
		_ = db.fs.Remove(db.directory.joinPath(name)) // RetryRemovals reports a failure
	}
	return nil
}

// addManifestEdits changes the list of SSTables until isRotated. Pebble has no call that rotates the manifest, but does
// so once its edits name more SSTables than are live. Excising one key at a time from a scratch SSTable makes
// such edits without writing a file, whereas repeated flushes would fill level 0 with small SSTables.
func (db *DB) addManifestEdits(ctx context.Context, isRotated func() bool) error {
	sstables, err := db.listSSTables()
	if err != nil {
		return err
	}
	keyCount := len(sstables) + 2
	err = db.WriteMetadata(func(batch *Batch) {
		for index := range keyCount {
			batch.Delete(getScratchKey(index))
		}
	})
	if err := cmp.Or(err, db.Flush(ctx)); err != nil {
		return err
	}
	for index := 1; index <= keyCount && !isRotated(); index++ {
		if err := db.CheckCanceled(ctx); err != nil {
			return err
		}
		if err := db.exciseSafely(ctx, keys.Range{Start: scratchRange.Start, End: getScratchKey(index)}); err != nil {
			return err
		}
	}
	return nil
}

// listManifests returns the names of the manifests, oldest first. There is at least one.
func (db *DB) listManifests() ([]string, error) {
	names, err := db.listFiles()
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, "MANIFEST-") })
	if len(names) == 0 {
		return nil, rowdata.CorruptionErrorf("%s has no manifest", db.directory.path)
	}
	slices.SortFunc(names, guardfs.CompareFileNames)
	return names, nil
}
