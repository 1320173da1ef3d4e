package kv

import (
	"context"

	"github.com/cockroachdb/pebble/v2"

	"github.com/ebbdb/ebb/storage/internal/keys"
)

// rewriteSSTables replaces SSTables by new files. Pebble leaves one that is alone in its range
// as it is, so each gets an overlapping range key deletion, which affects none of ebb's keys.
func (db *DB) rewriteSSTables(ctx context.Context, sstables []pebble.SSTableInfo) error {
	if len(sstables) == 0 {
		return nil
	}
	var ranges []keys.Range
	for _, info := range sstables {
		ranges = append(ranges, getBounds(&info.TableInfo))
	}
	err := db.WriteMetadata(func(batch *Batch) {
		for _, keyRange := range ranges {
			_ = batch.getBatch().RangeKeyDelete(keyRange.Start, keyRange.End, nil)
		}
	})
	if err != nil {
		return err
	}
	for _, keyRange := range ranges {
		if err := db.Compact(ctx, keyRange); err != nil {
			return err
		}
	}
	return nil
}

// RewriteVirtualSSTables frees the files that an excise has left at least minGarbageBytes
// of garbage in. It skips one whose rewrite would read more than maxReadBytes.
func (db *DB) RewriteVirtualSSTables(ctx context.Context, minGarbageBytes, maxReadBytes int64) error {
	sstables, err := db.listSSTables()
	if err != nil {
		return err
	}
	byFile := map[string][]pebble.SSTableInfo{}
	for _, info := range sstables {
		if info.Virtual {
			byFile[getFileName(&info)] = append(byFile[getFileName(&info)], info)
		}
	}
	var selected []pebble.SSTableInfo
	for name, parts := range byFile {
		// The file is missing if a compaction has replaced it since.
		fileInfo, err := db.fs.Stat(db.directory.joinPath(name))
		if err != nil {
			continue
		}
		garbageBytes, readBytes, isCorrupt := fileInfo.Size(), int64(0), false
		for _, part := range parts {
			bounds := getBounds(&part.TableInfo)
			size, err := db.DiskUsage(bounds)
			if err != nil {
				return err
			}
			garbageBytes, readBytes = garbageBytes-int64(part.Size), readBytes+size
			isCorrupt = isCorrupt || db.corruption.overlaps(bounds)
		}
		if garbageBytes >= minGarbageBytes && readBytes <= maxReadBytes && !isCorrupt {
			selected = append(selected, parts...)
		}
	}
	return db.rewriteSSTables(ctx, selected)
}

// RewriteForErasure compacts ranges until no live SSTable holds a key or value that was deleted in them.
func (db *DB) RewriteForErasure(ctx context.Context, ranges []keys.Range) error {
	unlock, err := db.lockErasure(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	lastSequence, err := db.FlushAll(ctx)
	if err != nil {
		return err
	}
	err = db.eraseRanges(ctx, ranges, lastSequence, false)
	// The file of a virtual SSTable in any range may hold what was excised from these.
	eraser := db.NewEraser(keys.Range{}, lastSequence)
	for isDone := false; !isDone && err == nil; {
		isDone, err = eraser.rewriteVirtualSSTables(ctx, false)
	}
	return err
}
