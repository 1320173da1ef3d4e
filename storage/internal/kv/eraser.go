package kv

import (
	"context"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/ebbdb/ebb/storage/internal/keys"
)

const (
	// longStepBytes and briefStepBytes are about how much one step of an [Eraser] reads.
	longStepBytes  = 256 << 20
	briefStepBytes = 8 << 20
	// maxSparseBytes is the size up to which the SSTables above the bottom level are split rather than compacted whole.
	maxSparseBytes = 1 << 20
)

// Eraser removes from the live SSTables the obsolete versions and the deletions of one range, in steps.
// Without snapshots, one SSTable has one version of a key. So only the keys of an SSTable above the bottom
// level can have obsolete versions, and the work is proportional to what was written, not to the range.
type Eraser struct {
	db *DB
	// remaining is the part of the range that no step has covered. Its End is nil once it is empty.
	remaining    keys.Range
	lastSequence int64
}

// NewEraser returns an eraser of the writes up to lastSequence, a result of [DB.FlushAll]. Whatever the range, which may be
// the zero value, it also rewrites virtual SSTables, whose files may hold what was excised. [DB.EraseObsoleteFiles] must follow it.
func (db *DB) NewEraser(keyRange keys.Range, lastSequence int64) *Eraser {
	return &Eraser{db: db, remaining: keyRange, lastSequence: lastSequence}
}

// Step does a bounded part of the work. A brief step is small, and compacts without first checking
// whether that is needed, so that a new Eraser with the same arguments does not repeat it.
func (e *Eraser) Step(ctx context.Context, isBrief bool) (isDone bool, err error) {
	unlock, err := e.db.lockErasure(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	if e.remaining.End != nil {
		return false, e.eraseNextPieces(ctx, isBrief)
	}
	return e.rewriteVirtualSSTables(ctx, isBrief)
}

func (e *Eraser) isCovered(info *pebble.SSTableInfo) bool {
	return int64(info.SmallestSeqNum) <= e.lastSequence
}

// listCandidates returns the bounds of the SSTables that can make a version in the remaining
// range obsolete, and the size of those above the bottom level.
func (e *Eraser) listCandidates() (candidates []keys.Range, upperBytes int64, err error) {
	levels, err := e.db.pebble.SSTables(withRange(e.remaining), pebble.WithProperties())
	for level, sstables := range levels {
		isBottom := level == len(levels)-1
		for _, info := range sstables {
			if !isBottom {
				upperBytes += int64(info.Size)
			}
			if e.isCovered(&info) && (!isBottom || hasDeletions(&info)) {
				candidates = append(candidates, getBounds(&info.TableInfo))
			}
		}
	}
	return candidates, upperBytes, wrapError(err)
}

func (e *Eraser) eraseNextPieces(ctx context.Context, isBrief bool) error {
	candidates, upperBytes, err := e.listCandidates()
	if err != nil {
		return err
	}
	boundaries, err := e.db.chooseBoundaries(e.remaining, minPieceBytes)
	if err != nil {
		return err
	}
	budget := int64(longStepBytes)
	if isBrief {
		budget = briefStepBytes
	}
	var pieces []keys.Range
	for ; len(boundaries) > 1 && budget > 0; boundaries = boundaries[1:] {
		piece := keys.Range{Start: boundaries[0], End: boundaries[1]}
		if !slices.ContainsFunc(candidates, piece.Overlaps) {
			continue
		}
		size, err := e.db.DiskUsage(piece)
		if err != nil {
			return err
		}
		budget -= size
		needsCompaction := isBrief
		if !isBrief {
			needsCompaction, err = e.db.hasObsoleteVersions(ctx, piece)
			if err != nil {
				return err
			}
		}
		if needsCompaction {
			pieces = append(pieces, piece)
		}
	}
	if err := e.db.eraseRanges(ctx, pieces, e.lastSequence, isBrief || upperBytes <= maxSparseBytes); err != nil {
		return err
	}
	e.remaining.Start = boundaries[0]
	if len(boundaries) == 1 {
		e.remaining = keys.Range{}
	}
	return nil
}

// hasObsoleteVersions reads a range, and reports whether it has a deletion, or a key with two versions.
// Writes are blind, so only this tells a table that receives new rows from one whose rows are overwritten.
func (db *DB) hasObsoleteVersions(ctx context.Context, keyRange keys.Range) (bool, error) {
	statistics, err := db.pebble.ScanStatistics(ctx, keyRange.Start, keyRange.End, pebble.ScanStatisticsOptions{})
	if err != nil {
		return false, wrapError(err)
	}
	obsoleteCount := 0
	for _, count := range statistics.Accumulated.KindsCount {
		obsoleteCount += count
	}
	for _, kind := range []pebble.InternalKeyKind{pebble.InternalKeyKindSet, pebble.InternalKeyKindSetWithDelete, pebble.InternalKeyKindMerge} {
		obsoleteCount -= statistics.Accumulated.LatestKindsCount[kind]
	}
	return obsoleteCount > 0, nil
}

// rewriteVirtualSSTables reports whether none was left. It skips those of corrupt tables, which cannot be compacted.
func (e *Eraser) rewriteVirtualSSTables(ctx context.Context, isBrief bool) (isDone bool, err error) {
	sstables, err := e.db.listSSTables()
	if err != nil {
		return false, err
	}
	var ranges []keys.Range
	for _, info := range sstables {
		if bounds := getPrefixBounds(&info); info.Virtual && e.isCovered(&info) && !e.db.corruption.overlaps(bounds) {
			ranges = append(ranges, bounds)
		}
	}
	if len(ranges) == 0 {
		return true, nil
	}
	if isBrief {
		ranges, err = e.db.takeBriefPart(ranges)
		if err != nil {
			return false, err
		}
	}
	return false, e.db.eraseRanges(ctx, ranges, e.lastSequence, isBrief)
}

// takeBriefPart returns the first of ranges, of which the last may be truncated, that hold about briefStepBytes.
func (db *DB) takeBriefPart(ranges []keys.Range) ([]keys.Range, error) {
	budget := int64(briefStepBytes)
	for i := range ranges {
		boundaries, err := db.chooseBoundaries(ranges[i], budget)
		if err != nil {
			return nil, err
		}
		ranges[i].End = boundaries[1]
		size, err := db.DiskUsage(ranges[i])
		budget -= size
		if err != nil || budget <= 0 {
			return ranges[:i+1], err
		}
	}
	return ranges, nil
}
