package kv

import (
	"context"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/ebbdb/ebb/storage/internal/keys"
)

const sstableSuffix = ".sst"

// getFileName returns the name of the file that holds an SSTable. Virtual SSTables,
// which an excise leaves, are parts of a file, and may share one.
func getFileName(info *pebble.SSTableInfo) string { return info.BackingSSTNum.String() + sstableSuffix }

// getBounds returns the smallest range that holds every key of an SSTable.
func getBounds(info *pebble.TableInfo) keys.Range {
	if info.Largest.IsExclusiveSentinel() {
		return keys.Range{Start: info.Smallest.UserKey, End: info.Largest.UserKey}
	}
	return keys.Range{Start: info.Smallest.UserKey, End: keys.AppendSuccessor(nil, info.Largest.UserKey)}
}

func withRange(keyRange keys.Range) pebble.SSTablesOption {
	return pebble.WithKeyRangeFilter(keyRange.Start, keyRange.End)
}

// listSSTables returns the live SSTables of every level.
func (db *DB) listSSTables(options ...pebble.SSTablesOption) ([]pebble.SSTableInfo, error) {
	levels, err := db.pebble.SSTables(options...)
	return slices.Concat(levels...), wrapError(err)
}

func listLiveFileNames(database *pebble.DB) (map[string]bool, error) {
	levels, err := database.SSTables()
	names := map[string]bool{}
	for _, info := range slices.Concat(levels...) {
		names[getFileName(&info)] = true
	}
	return names, wrapError(err)
}

// readSSTable calls read with a reader of the named file, which bypasses the block cache.
func (db *DB) readSSTable(ctx context.Context, name string, read func(*sstable.Reader) error) error {
	file, err := db.fs.Open(db.directory.joinPath(name))
	if err != nil {
		return err
	}
	readable, err := sstable.NewSimpleReadable(file)
	if err != nil {
		return errors.Join(err, file.Close())
	}
	options := newBaseOptions(db.fs, db.options.Logger)
	options.EnsureDefaults()
	reader, err := sstable.NewReader(ctx, readable, options.MakeReaderOptions())
	if err != nil {
		return errors.Join(err, readable.Close())
	}
	return errors.Join(read(reader), reader.Close())
}
