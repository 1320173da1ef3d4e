package kv

import (
	"cmp"

	"github.com/cockroachdb/pebble/v2"

	"github.com/ebbdb/ebb/storage/internal/keys"
)

// Iterator reads one snapshot of the database, and keeps its SSTables on disk until it is
// closed. Each positioning method reports whether it is on a key. If it is not, check Err.
type Iterator struct{ iterator *pebble.Iterator }

// NewIterator returns an iterator over keyRange, whose buffers it copies. The zero range is every key.
func (db *DB) NewIterator(keyRange keys.Range) (Iterator, error) {
	iterator, err := db.pebble.NewIter(&pebble.IterOptions{LowerBound: keyRange.Start, UpperBound: keyRange.End})
	return Iterator{iterator}, wrapError(err)
}

// Clone returns another iterator on the same snapshot.
func (it Iterator) Clone() (Iterator, error) {
	iterator, err := it.iterator.Clone(pebble.CloneOptions{})
	return Iterator{iterator}, wrapError(err)
}

// IsOpen reports whether the iterator was opened and has not been closed.
func (it Iterator) IsOpen() bool { return it.iterator != nil }

// Close releases the snapshot, and returns the iterator's error. Closing again does nothing.
func (it *Iterator) Close() error {
	iterator := it.iterator
	if iterator == nil {
		return nil
	}
	it.iterator = nil
	return wrapError(iterator.Close())
}

// SetRange changes the iterator's bounds. It must then be positioned again.
func (it Iterator) SetRange(keyRange keys.Range) { it.iterator.SetBounds(keyRange.Start, keyRange.End) }

// First moves to the lowest key.
func (it Iterator) First() bool { return it.iterator.First() }

// Last moves to the highest key.
func (it Iterator) Last() bool { return it.iterator.Last() }

// SeekGE moves to the lowest key that is at least key.
func (it Iterator) SeekGE(key []byte) bool { return it.iterator.SeekGE(key) }

// SeekLT moves to the highest key below key.
func (it Iterator) SeekLT(key []byte) bool { return it.iterator.SeekLT(key) }

// Next moves to the next key.
func (it Iterator) Next() bool { return it.iterator.Next() }

// NextSkippingVersions is Next for a key that may have many old versions: it seeks past
// them, where Next steps through them. Pebble's NextPrefix means that only while the
// comparer takes the whole key as the prefix, which the default one does.
func (it Iterator) NextSkippingVersions() bool { return it.iterator.NextPrefix() }

// Prev moves to the previous key.
func (it Iterator) Prev() bool { return it.iterator.Prev() }

// Valid reports whether the iterator is on a key.
func (it Iterator) Valid() bool { return it.iterator.Valid() }

// Key returns the current key, which is valid until the iterator moves.
func (it Iterator) Key() []byte { return it.iterator.Key() }

// Value returns the current value, which is valid until the iterator moves.
func (it Iterator) Value() ([]byte, error) {
	value, err := it.iterator.ValueAndErr()
	if err != nil {
		return nil, wrapError(err)
	}
	return value, nil
}

// Err returns the error that stopped the iterator, if any.
func (it Iterator) Err() error { return wrapError(it.iterator.Error()) }

// CountSteps returns how many versions the iterator has passed, including those
// that are deleted but not yet compacted, and their size in bytes.
func (it Iterator) CountSteps() (versionCount, byteCount int64) {
	stats := it.iterator.Stats().InternalStats
	return int64(stats.PointCount), int64(stats.KeyBytes + stats.ValueBytes)
}

// Visitor receives a key and its value, and reports whether to continue.
type Visitor func(key, value []byte) (more bool, err error)

// ForEach visits the keys within the iterator's bounds, in order or in reverse.
func (it Iterator) ForEach(reverse bool, visit Visitor) error {
	start, step := it.First, it.Next
	if reverse {
		start, step = it.Last, it.Prev
	}
	for valid := start(); valid; valid = step() {
		value, err := it.Value()
		if err != nil {
			return err
		}
		more, err := visit(it.Key(), value)
		if !more || err != nil {
			return err
		}
	}
	return it.Err()
}

// ForEach visits the keys of a range in order.
func (db *DB) ForEach(keyRange keys.Range, visit Visitor) (err error) {
	iterator, err := db.NewIterator(keyRange)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, iterator.Close()) }()
	return iterator.ForEach(false, visit)
}
