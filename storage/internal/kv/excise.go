package kv

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/ebbdb/ebb/storage/internal/keys"
)

// Excise frees the SSTables of a range whose deletion has been committed, without reading them,
// and so even if they are corrupt. No commit may write to the range meanwhile. An SSTable that
// also holds other keys stays on the disk until [DB.RewriteVirtualSSTables].
func (db *DB) Excise(ctx context.Context, keyRange keys.Range) error {
	// The deletion must not be durable later than the excise is.
	if err := db.Flush(ctx); err != nil {
		return err
	}
	if err := db.exciseSafely(ctx, keyRange); err != nil {
		return err
	}
	if db.IsLowOnSpace() {
		db.waitForObsoleteFiles(ctx, true)
	}
	// A compaction that is still reading the corrupt block would make the next manual one fail.
	if db.corruption.overlaps(keyRange) {
		if err := db.scheduler.waitForRunning(ctx); err != nil {
			return err
		}
	}
	db.monitor.notifyFilesChanged()
	return db.isolateCorruption(ctx, true)
}

// splitSSTables makes two virtual SSTables of each one that has keys on both sides of boundary.
// It excises a range that holds no key, which rewrites no data.
func (db *DB) splitSSTables(ctx context.Context, boundary []byte) error {
	if len(bytes.TrimRight(boundary, "\x00")) == 0 {
		return nil
	}
	key := newUnusedKeyBefore(boundary, 0xff)
	gap := keys.Range{Start: key, End: keys.AppendSuccessor(nil, key)}
	if isSpanned, err := db.HasSSTables(gap); !isSpanned {
		return err
	}
	return db.exciseSafely(ctx, gap)
}

// newUnusedKeyBefore returns a key just below key that is never stored, because it ends in
// random bytes. The results for one key are ordered by rank. key must have a byte other than zero.
func newUnusedKeyBefore(key []byte, rank byte) []byte {
	unused := bytes.Clone(bytes.TrimRight(key, "\x00"))
	unused[len(unused)-1]--
	unused = append(append(unused, bytes.Repeat([]byte{0xff}, 32)...), rank)
	return append(unused, rand.Text()...)
}

// exciseSafely guards against a fault of Pebble 2.1. It seeks to each end of the range to find what
// is left of an SSTable, and takes a read error there for "nothing", which drops the neighbouring
// keys. So the same seeks are made first. If a read still fails during the excise, its result
// never reaches the disk, and the store rejects every call until it is opened again.
func (db *DB) exciseSafely(ctx context.Context, keyRange keys.Range) error {
	db.exciseMu.Lock()
	defer db.exciseMu.Unlock()
	sstables, err := db.listSSTables(withRange(keyRange))
	if err != nil {
		return err
	}
	for _, info := range sstables {
		if err := db.verifyBoundaries(ctx, &info, keyRange); err != nil {
			return err
		}
	}
	excise := func() error { return db.pebble.Excise(ctx, pebble.KeyRange(keyRange)) }
	err = db.fs.FailOnReadError(excise, func(cause error) {
		db.rejection.CompareAndSwap(nil, new(fmt.Errorf("%w; the store rejects all calls until it is opened again", wrapError(cause))))
	})
	return errors.Join(wrapError(err), db.checkFatalError())
}

// verifyBoundaries reads the keys of an SSTable that are next to keyRange.
func (db *DB) verifyBoundaries(ctx context.Context, info *pebble.SSTableInfo, keyRange keys.Range) error {
	bounds, name := getBounds(&info.TableInfo), getFileName(info)
	hasLeft, hasRight := bytes.Compare(bounds.Start, keyRange.Start) < 0, bytes.Compare(keyRange.End, bounds.End) < 0
	if !hasLeft && !hasRight {
		return nil
	}
	err := db.readSSTable(ctx, name, func(reader *sstable.Reader) error {
		iterator, err := reader.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles)
		if err != nil {
			return err
		}
		if hasLeft {
			iterator.SeekLT(keyRange.Start, 0)
		}
		if hasRight && iterator.Error() == nil {
			iterator.SeekGE(keyRange.End, 0)
		}
		return errors.Join(iterator.Error(), iterator.Close())
	})
	// The file is missing if a compaction has replaced it since.
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return db.directory.wrapReadError(fmt.Errorf("%s: %w", name, err))
}
