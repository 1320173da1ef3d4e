package kv

import (
	"bytes"
	"context"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// maxErasureFlushes is how many flushes eraseRanges tolerates before it compacts its remaining ranges as one.
// A compaction flushes if concurrent writes overlap its range, and must then merge that flush too.
const maxErasureFlushes = 4

// FlushAll flushes, and returns a Pebble sequence number such that every SSTable with a write that
// precedes the call, now and after any compaction, has a smallest sequence number at or below it.
func (db *DB) FlushAll(ctx context.Context) (lastSequence int64, err error) {
	if err := db.Flush(ctx); err != nil {
		return 0, err
	}
	sstables, err := db.listSSTables()
	for _, info := range sstables {
		lastSequence = max(lastSequence, int64(info.LargestSeqNum))
	}
	return lastSequence, err
}

// getPrefixBounds returns a range that holds every key of an SSTable, and can be passed to eraseRanges.
func getPrefixBounds(info *pebble.SSTableInfo) keys.Range {
	return keys.Range{Start: info.Smallest.UserKey, End: rowdata.AppendPrefixEnd(nil, info.Largest.UserKey)}
}

func hasDeletions(info *pebble.SSTableInfo) bool {
	return info.Properties.NumDeletions+info.Properties.NumRangeKeyDels > 0
}

// eraseRanges compacts ranges until no SSTable that overlaps them holds an obsolete version or a deletion up to
// lastSequence, or is virtual. Pebble compacts whole SSTables, with all that they overlap in the next level.
// shouldSplit prevents that outside the ranges, at the price of virtual SSTables there. The caller holds erasureLock.
func (db *DB) eraseRanges(ctx context.Context, ranges []keys.Range, lastSequence int64, shouldSplit bool) error {
	ranges, err := db.alignToBottomLevel(ranges)
	if err != nil {
		return err
	}
	initialFlushCount := db.flushEpoch.Load()
	for len(ranges) > 0 {
		keyRange := ranges[0]
		ranges = ranges[1:]
		if len(ranges) > 0 && db.flushEpoch.Load()-initialFlushCount > maxErasureFlushes {
			keyRange.End, ranges = ranges[len(ranges)-1].End, nil
		}
		if err := db.compactAlignedRange(ctx, keyRange, shouldSplit); err != nil {
			return err
		}
		// Pebble may move an SSTable down whole, with the keys of its deletions in it.
		sstables, err := db.listSSTables(withRange(excludeEnd(keyRange)), pebble.WithProperties())
		if err != nil {
			return err
		}
		sstables = slices.DeleteFunc(sstables, func(info pebble.SSTableInfo) bool {
			return int64(info.SmallestSeqNum) > lastSequence && info.Properties.NumRangeKeyDels == 0 || !info.Virtual && !hasDeletions(&info)
		})
		if err := db.rewriteSSTables(ctx, sstables); err != nil {
			return err
		}
	}
	return nil
}

// excludeEnd adapts a range to Pebble's compactions, which include the end.
func excludeEnd(keyRange keys.Range) keys.Range {
	if end := newUnusedKeyBefore(keyRange.End, 0xfe); bytes.Compare(keyRange.Start, end) < 0 {
		keyRange.End = end
	}
	return keyRange
}

func (db *DB) compactAlignedRange(ctx context.Context, keyRange keys.Range, shouldSplit bool) error {
	if shouldSplit {
		for _, boundary := range [][]byte{keyRange.Start, keyRange.End} {
			if err := db.splitSSTables(ctx, boundary); err != nil {
				return err
			}
		}
	}
	return db.compactFlushed(ctx, excludeEnd(keyRange))
}

// alignToBottomLevel widens ranges so that none ends inside an SSTable of the bottom level, and merges those that then meet.
func (db *DB) alignToBottomLevel(ranges []keys.Range) (aligned []keys.Range, err error) {
	levels, err := db.pebble.SSTables()
	if err != nil {
		return nil, wrapError(err)
	}
	bottom := levels[len(levels)-1]
	slices.SortFunc(ranges, func(a, b keys.Range) int { return bytes.Compare(a.Start, b.Start) })
	for _, keyRange := range ranges {
		if index, isInside := findSSTable(bottom, keyRange.Start); isInside {
			keyRange.Start = bottom[index].Smallest.UserKey
		}
		index, isInside := findSSTable(bottom, keyRange.End)
		if isInside && index+1 < len(bottom) {
			keyRange.End = bottom[index+1].Smallest.UserKey
		} else if isInside {
			keyRange.End = getPrefixBounds(&bottom[index]).End
		}
		last := len(aligned) - 1
		if last < 0 || bytes.Compare(aligned[last].End, keyRange.Start) < 0 {
			aligned = append(aligned, keyRange)
		} else if bytes.Compare(aligned[last].End, keyRange.End) < 0 {
			aligned[last].End = keyRange.End
		}
	}
	return aligned, nil
}

// lockErasure serializes the callers of eraseRanges, each of which may leave virtual SSTables for the other.
func (db *DB) lockErasure(ctx context.Context) (unlock func(), err error) {
	select {
	case db.erasureLock <- struct{}{}:
		return func() { <-db.erasureLock }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
