package kv

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/ebbdb/ebb/storage/internal/keys"
)

// minPieceBytes is the smallest amount of data that is worth a compaction of its own.
const minPieceBytes = 1 << 20

// Compact flushes, and compacts a range into the bottom level, which drops what was deleted
// in it. A compaction deletes its inputs only at its end, so if the outputs might not fit on
// the volume, it works in pieces that do.
func (db *DB) Compact(ctx context.Context, keyRange keys.Range) error {
	if err := db.Flush(ctx); err != nil {
		return err
	}
	return db.compactFlushed(ctx, keyRange)
}

// compactFlushed is Compact, but flushes only if the memtable overlaps the range.
func (db *DB) compactFlushed(ctx context.Context, keyRange keys.Range) error {
	db.space.bytesSinceCompaction.Store(0)
	size, err := db.DiskUsage(keyRange)
	if err != nil {
		return err
	}
	if size <= db.space.measure(db.fs.WALBytes()).headroom {
		// Pebble may add the SSTables of neighbouring keys, which then may not fit.
		if err := db.compactRange(ctx, keyRange); !IsDiskFull(err) {
			return err
		}
	}
	return db.compactInPieces(ctx, keyRange)
}

func (db *DB) compactRange(ctx context.Context, keyRange keys.Range) error {
	if err := db.Recover(); err != nil {
		return err
	}
	err := db.scheduler.runManual(ctx, func(ctx context.Context) error {
		return db.pebble.Compact(ctx, keyRange.Start, keyRange.End, false)
	})
	return cmp.Or(ctx.Err(), db.Recover(), wrapError(err))
}

func (db *DB) compactInPieces(ctx context.Context, keyRange keys.Range) error {
	db.waitForObsoleteFiles(ctx, true)
	if err := db.Recover(); err != nil {
		return err
	}
	pieces, err := db.splitIntoPieces(ctx, keyRange)
	if err != nil {
		return err
	}
	// A piece that does not fit is retried after the others, which may free space.
	for len(pieces) > 0 {
		var remaining []keys.Range
		var diskFullErr error
		for _, piece := range pieces {
			err := db.compactRange(ctx, piece)
			if IsDiskFull(err) {
				remaining, diskFullErr = append(remaining, piece), err
			} else if err != nil {
				return err
			}
			db.waitForObsoleteFiles(ctx, true)
		}
		if len(remaining) == len(pieces) && !db.space.releaseReserve() {
			return diskFullErr
		}
		pieces = remaining
	}
	return nil
}

// splitIntoPieces divides a range into pieces of about a quarter of the free space, and splits
// the SSTables between them. Otherwise one SSTable that spans many pieces would pull them all into a compaction.
func (db *DB) splitIntoPieces(ctx context.Context, keyRange keys.Range) ([]keys.Range, error) {
	boundaries, err := db.chooseBoundaries(keyRange, max(db.space.measure(db.fs.WALBytes()).free/4, minPieceBytes))
	if err != nil {
		return nil, err
	}
	var pieces []keys.Range
	for i, boundary := range boundaries {
		if err := db.splitSSTables(ctx, boundary); err != nil {
			return nil, err
		}
		if i > 0 {
			// Pebble includes the end of a compaction's range.
			pieces = append(pieces, keys.Range{Start: boundaries[i-1], End: newUnusedKeyBefore(boundary, 0xfe)})
		}
	}
	return slices.DeleteFunc(pieces, func(piece keys.Range) bool { return bytes.Compare(piece.Start, piece.End) >= 0 }), nil
}

// chooseBoundaries returns the ends of keyRange, and between them the first keys of SSTables that are
// about pieceBytes apart. None falls inside an SSTable of the bottom level, where most data is.
func (db *DB) chooseBoundaries(keyRange keys.Range, pieceBytes int64) ([][]byte, error) {
	levels, err := db.pebble.SSTables(withRange(keyRange))
	if err != nil {
		return nil, wrapError(err)
	}
	var candidates [][]byte
	for _, info := range slices.Concat(levels...) {
		if _, isInside := findSSTable(levels[len(levels)-1], info.Smallest.UserKey); !isInside {
			candidates = append(candidates, info.Smallest.UserKey)
		}
	}
	slices.SortFunc(candidates, bytes.Compare)
	boundaries := [][]byte{keyRange.Start}
	for _, key := range candidates {
		piece := keys.Range{Start: boundaries[len(boundaries)-1], End: key}
		if bytes.Compare(piece.Start, piece.End) >= 0 {
			continue
		}
		size, err := db.DiskUsage(piece)
		if err != nil {
			return nil, err
		}
		if size >= pieceBytes {
			boundaries = append(boundaries, key)
		}
	}
	return append(boundaries, keyRange.End), nil
}

// findSSTable returns the index of the one of a level's sorted SSTables that key is inside. A first key is not inside.
func findSSTable(level []pebble.SSTableInfo, key []byte) (index int, isInside bool) {
	index, isFirstKey := slices.BinarySearchFunc(level, key, func(info pebble.SSTableInfo, key []byte) int {
		return bytes.Compare(info.Smallest.UserKey, key)
	})
	return index - 1, !isFirstKey && index > 0 && bytes.Compare(key, getBounds(&level[index-1].TableInfo).End) < 0
}

// HasSSTables reports whether an SSTable overlaps the range.
func (db *DB) HasSSTables(keyRange keys.Range) (bool, error) {
	sstables, err := db.listSSTables(withRange(keyRange))
	return len(sstables) > 0, err
}

// FindOldestSSTable returns the part of keyRange that its oldest SSTable holds, and that SSTable's
// size. The size is zero if there is none.
func (db *DB) FindOldestSSTable(keyRange keys.Range) (part keys.Range, size int64, err error) {
	sstables, err := db.listSSTables(withRange(keyRange))
	if err != nil || len(sstables) == 0 {
		return keys.Range{}, 0, err
	}
	oldest := slices.MinFunc(sstables, func(a, b pebble.SSTableInfo) int { return cmp.Compare(a.FileNum, b.FileNum) })
	part, _ = keyRange.Intersect(getBounds(&oldest.TableInfo))
	return part, int64(oldest.Size), nil
}
