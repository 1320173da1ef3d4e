package kv

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// corruptionTracker knows which tables have a corrupt block. Such a table cannot be
// compacted, so writes to it are rejected, and its keys are kept apart from the other
// tables', whose compactions then continue. Excising the table clears the condition.
type corruptionTracker struct {
	// suspectsMu guards suspects, the names of the files in which Pebble has reported corruption.
	suspectsMu sync.Mutex
	suspects   map[string]bool

	// probeMu is held while the files are probed. It guards confirmed, the suspects in which a probe has failed.
	probeMu   sync.Mutex
	confirmed map[string]bool
	// tables maps each affected table to the name of a corrupt file. It is nil if there is none.
	tables atomic.Pointer[map[uint32]string]
}

func (t *corruptionTracker) addSuspect(name string) {
	t.suspectsMu.Lock()
	defer t.suspectsMu.Unlock()
	if t.suspects == nil {
		t.suspects = map[string]bool{}
	}
	t.suspects[name] = true
}

func (t *corruptionTracker) takeSuspects() map[string]bool {
	t.suspectsMu.Lock()
	defer t.suspectsMu.Unlock()
	suspects := t.suspects
	t.suspects = nil
	return suspects
}

func (t *corruptionTracker) getTables() map[uint32]string {
	if tables := t.tables.Load(); tables != nil {
		return *tables
	}
	return nil
}

// getTableIDs returns the affected tables in order.
func (t *corruptionTracker) getTableIDs() []uint32 { return slices.Sorted(maps.Keys(t.getTables())) }

func (t *corruptionTracker) overlaps(keyRange keys.Range) bool {
	return slices.ContainsFunc(t.getTableIDs(), func(tableID uint32) bool { return keys.TableRange(tableID).Overlaps(keyRange) })
}

// CheckTable returns an error if the table is known to have a corrupt block.
func (db *DB) CheckTable(tableID uint32) error {
	if name, ok := db.corruption.getTables()[tableID]; ok {
		return rowdata.CorruptionErrorf("%s has a corrupt block of this table, so the table rejects writes; "+
			"restore a backup, or use TRUNCATE or DROP TABLE", db.directory.joinPath(name))
	}
	return nil
}

// isolateCorruption finds the tables that the suspect files affect, and splits the SSTables at
// their boundaries. With reprobe it also tests again the files that are known to be corrupt.
func (db *DB) isolateCorruption(ctx context.Context, reprobe bool) error {
	tracker := &db.corruption
	tracker.probeMu.Lock()
	defer tracker.probeMu.Unlock()
	names := tracker.takeSuspects()
	maps.DeleteFunc(names, func(name string, _ bool) bool { return tracker.confirmed[name] })
	if len(names) == 0 && (!reprobe || len(tracker.confirmed) == 0) {
		return nil
	}
	sstables, err := db.listSSTables()
	if err != nil {
		return err
	}
	confirmed, tables := map[string]bool{}, map[uint32]string{}
	for _, info := range sstables {
		if name := getFileName(&info); names[name] || tracker.confirmed[name] {
			for _, tableID := range db.findCorruptTables(ctx, &info) {
				confirmed[name], tables[tableID] = true, name
			}
		}
	}
	previousTables := tracker.getTables()
	tracker.confirmed = confirmed
	if len(tables) == 0 {
		tracker.tables.Store(nil)
		return nil
	}
	tracker.tables.Store(&tables)
	for tableID, name := range tables {
		if _, known := previousTables[tableID]; !known {
			db.options.Logger.Error("ebb: an SSTable is corrupt, and its table rejects writes until it is truncated or dropped",
				"file", db.directory.joinPath(name), "table_id", tableID)
			// A split fails if the boundary is in the corrupt block. Both tables are then affected.
			_ = db.splitSSTables(ctx, keys.TableRange(tableID).Start)
			_ = db.splitSSTables(ctx, keys.TableRange(tableID).End)
		}
	}
	return nil
}

// findCorruptTables returns the tables whose part of an SSTable cannot be read.
func (db *DB) findCorruptTables(ctx context.Context, info *pebble.SSTableInfo) (tableIDs []uint32) {
	bounds := getBounds(&info.TableInfo)
	firstID, lastID := max(keys.TableID(bounds.Start), keys.StoreTable+1), keys.TableID(bounds.End)
	for tableID := firstID; tableID <= lastID && ctx.Err() == nil; tableID++ {
		part, overlaps := bounds.Intersect(keys.TableRange(tableID))
		if !overlaps {
			continue
		}
		err := db.readSSTable(ctx, getFileName(info), func(reader *sstable.Reader) error { return scanSSTable(reader, part) })
		if err != nil && !isSystemError(err) && !errors.Is(err, fs.ErrNotExist) {
			tableIDs = append(tableIDs, tableID)
		}
	}
	return tableIDs
}

func scanSSTable(reader *sstable.Reader, keyRange keys.Range) error {
	iterator, err := reader.NewIter(sstable.NoTransforms, keyRange.Start, keyRange.End, sstable.AssertNoBlobHandles)
	if err != nil {
		return err
	}
	entry := iterator.SeekGE(keyRange.Start, 0)
	for entry != nil {
		entry = iterator.Next()
	}
	return errors.Join(iterator.Error(), iterator.Close())
}

// compactionLimitFS reports no free space to Pebble while a table is corrupt. Pebble then does
// not widen a compaction to neighbouring SSTables, among which would be the corrupt one.
type compactionLimitFS struct {
	vfs.FS
	corruption *corruptionTracker
}

func (f compactionLimitFS) GetDiskUsage(path string) (vfs.DiskUsage, error) {
	if f.corruption.tables.Load() != nil {
		return vfs.DiskUsage{}, nil
	}
	return f.FS.GetDiskUsage(path)
}

// VerifySSTables verifies the checksum of every live block, and the order of the keys.
func (db *DB) VerifySSTables(ctx context.Context) error {
	sstables, err := db.listSSTables()
	if err != nil {
		return err
	}
	for _, info := range sstables {
		if err := db.CheckCanceled(ctx); err != nil {
			return err
		}
		name := getFileName(&info)
		verify := (*sstable.Reader).ValidateBlockChecksums
		if info.Virtual {
			// The rest of the file may be a corrupt table that was dropped.
			verify = func(reader *sstable.Reader) error { return scanSSTable(reader, getBounds(&info.TableInfo)) }
		}
		// A compaction may have replaced the file since. Open has verified that none was missing.
		if err := db.readSSTable(ctx, name, verify); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return db.directory.wrapReadError(fmt.Errorf("%s: %w", name, err))
		}
	}
	return wrapError(db.pebble.CheckLevels(nil))
}
