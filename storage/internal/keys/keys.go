// Package keys encodes and decodes every Pebble key and state record of docs/format.md.
//
// A Pebble key starts with a table id and a [Space]. In this package and those above
// it, a "row key" of type []byte includes that prefix, and a [rowdata.Key] does not.
package keys

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// Space is the part of a table that a Pebble key belongs to.
type Space byte

// The spaces, in key order.
const (
	ScratchSpace     Space = 'a' // in StoreTable only, and never stored
	CatalogSpace     Space = 'c' // in StoreTable only
	ExpiryIndexSpace Space = 'd'
	TombstoneSpace   Space = 'g'
	IndexSpace       Space = 'i'
	ExpiryLogSpace   Space = 'l'
	RowSpace         Space = 'r'
	StateSpace       Space = 's'
)

const (
	// StoreTable is the table id of the keys that belong to the whole store.
	StoreTable = 0
	// TableIDSize is the length of the table id that starts every key.
	TableIDSize = 4
	// PrefixSize is the length of a table id and a space.
	PrefixSize = TableIDSize + 1
	// ColumnIDSize is the length of the column id in an element's key.
	ColumnIDSize = 4
)

// Range is the Pebble keys from Start up to, but excluding, End.
type Range struct{ Start, End []byte }

// PrefixRange returns the range of the keys that start with prefix.
func PrefixRange(prefix []byte) Range { return Range{prefix, rowdata.AppendPrefixEnd(nil, prefix)} }

// SpaceRange returns the keys of one space of a table.
func SpaceRange(tableID uint32, space Space) Range {
	return PrefixRange(AppendPrefix(nil, tableID, space))
}

// TableRange returns every key of a table.
func TableRange(tableID uint32) Range {
	return PrefixRange(binary.BigEndian.AppendUint32(nil, tableID))
}

// DataRange returns the keys of a table that TRUNCATE deletes: all but its state records.
func DataRange(tableID uint32) Range {
	return Range{TableRange(tableID).Start, AppendPrefix(nil, tableID, StateSpace)}
}

// ValueRange returns the keys of a table that can hold a cell's value: its indexes, its expiry log and its rows.
func ValueRange(tableID uint32) Range {
	return Range{AppendPrefix(nil, tableID, IndexSpace), AppendPrefix(nil, tableID, StateSpace)}
}

// UserTablesRange returns the keys of every table but StoreTable.
func UserTablesRange() Range {
	return Range{TableRange(StoreTable).End, bytes.Repeat([]byte{0xff}, PrefixSize)}
}

// SetSpan makes r the keys of span that follow prefix, reusing the buffers of r.
func (r *Range) SetSpan(prefix []byte, span rowdata.Span) {
	r.Start = append(append(r.Start[:0], prefix...), span.Start...)
	if len(span.End) == 0 {
		r.End = rowdata.AppendPrefixEnd(r.End[:0], prefix)
	} else {
		r.End = append(append(r.End[:0], prefix...), span.End...)
	}
}

// Overlaps reports whether a key can be in both ranges.
func (r Range) Overlaps(other Range) bool {
	return bytes.Compare(r.Start, other.End) < 0 && bytes.Compare(other.Start, r.End) < 0
}

// Intersect returns the keys that are in both ranges, and whether there can be any.
func (r Range) Intersect(other Range) (Range, bool) {
	start := slices.MaxFunc([][]byte{r.Start, other.Start}, bytes.Compare)
	end := slices.MinFunc([][]byte{r.End, other.End}, bytes.Compare)
	return Range{start, end}, r.Overlaps(other)
}

// AppendSuccessor appends the first key after key.
func AppendSuccessor(dst, key []byte) []byte { return append(append(dst, key...), 0) }

// AppendPrefix appends the start of every key in one space of a table.
func AppendPrefix(dst []byte, tableID uint32, space Space) []byte {
	return append(binary.BigEndian.AppendUint32(dst, tableID), byte(space))
}

// TableID returns the table of a key, which must have at least TableIDSize bytes.
func TableID(key []byte) uint32 { return binary.BigEndian.Uint32(key) }

// GetSpace returns the space of a key, which must have at least PrefixSize bytes.
func GetSpace(key []byte) Space { return Space(key[TableIDSize]) }

// CatalogKey returns the key of a catalog entry.
func CatalogKey(name string) []byte {
	return append(AppendPrefix(nil, StoreTable, CatalogSpace), name...)
}

// CatalogName returns the name that was given to [CatalogKey].
func CatalogName(key []byte) string { return string(key[PrefixSize:]) }

// AppendElementKey appends the key of an element of the given row.
func AppendElementKey(dst, rowKey []byte, column uint32, path []byte) []byte {
	return append(binary.BigEndian.AppendUint32(append(dst, rowKey...), column), path...)
}

// StripPrefix removes the table id and the space from a row key.
func StripPrefix(rowKey []byte) rowdata.Key { return rowKey[PrefixSize:] }

// PartitionPrefix returns the part of a row key that the rows of its partition share.
func PartitionPrefix(rowKey []byte) []byte {
	return rowKey[:PrefixSize+len(StripPrefix(rowKey).Partition())]
}

// ReadUvarint returns the number that starts data, and the bytes after it. The
// remainder is nil if data starts with no valid number.
func ReadUvarint(data []byte) (value uint64, remainder []byte) {
	value, size := binary.Uvarint(data)
	if size <= 0 {
		return 0, nil
	}
	return value, data[size:]
}

// AppendSized appends value after its length.
func AppendSized(dst, value []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
}

// CutSized returns the value that [AppendSized] wrote at the start of data, and the bytes after it.
func CutSized(data []byte) (value, remainder []byte, ok bool) {
	size, remainder := ReadUvarint(data)
	if remainder == nil || size > uint64(len(remainder)) {
		return nil, nil, false
	}
	return remainder[:size:size], remainder[size:], true
}

// malformedError describes a key or value that does not decode. It omits the bytes, which may be user data.
func malformedError(description string, data []byte) error {
	return rowdata.CorruptionErrorf("%s of %d bytes does not decode", description, len(data))
}
