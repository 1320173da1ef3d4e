package keys

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"

	"github.com/ebbdb/ebb/storage/rowdata"
)

const (
	// tombstonePrefixSize is the length of what [AppendTombstonePrefix] appends.
	tombstonePrefixSize = PrefixSize + 4
	// rangeTombstoneTag follows a partition's prefix, where a row's key has 0 or 1.
	rangeTombstoneTag = 2
)

// AppendTombstonePrefix appends the start of the keys of one tombstone window.
// The key of a row's tombstones is this prefix followed by the row's key.
func AppendTombstonePrefix(dst []byte, tableID, windowID uint32) []byte {
	return binary.BigEndian.AppendUint32(AppendPrefix(dst, tableID, TombstoneSpace), windowID)
}

// AppendElementTombstoneKey extends a window's prefix to the key of an element's
// tombstone. It hashes the path, which is user data.
func AppendElementTombstoneKey(prefix []byte, row rowdata.Key, column uint32, path []byte) []byte {
	hash := sha256.Sum256(AppendElementKey(nil, row, column, path))
	return AppendElementKey(prefix, row, column, hash[:16])
}

// RangeTombstone shadows the rows in a span of one partition, up to a timestamp.
type RangeTombstone struct {
	Partition rowdata.Key
	// Span holds keys without the partition's prefix.
	Span      rowdata.Span
	Timestamp int64
}

// NewRangeTombstone returns the tombstone that a range delete leaves.
func NewRangeTombstone(rangeDelete RangeDelete) RangeTombstone {
	start := StripPrefix(rangeDelete.Range.Start)
	partition := start.Partition()
	tombstone := RangeTombstone{Partition: partition, Timestamp: rangeDelete.Timestamp}
	tombstone.Span.Start = start[len(partition):]
	if end, inPartition := bytes.CutPrefix(StripPrefix(rangeDelete.Range.End), partition); inPartition {
		tombstone.Span.End = end
	}
	return tombstone
}

// AppendRangeTombstonePrefix extends a window's prefix to that of one partition's
// range tombstones. They sort by descending timestamp.
func AppendRangeTombstonePrefix(prefix []byte, partition rowdata.Key) []byte {
	return append(append(prefix, partition...), rangeTombstoneTag)
}

// AppendRangeTombstoneKey extends a window's prefix to the key of a range tombstone, which has no value.
func AppendRangeTombstoneKey(prefix []byte, tombstone RangeTombstone) []byte {
	key := AppendRangeTombstonePrefix(prefix, tombstone.Partition)
	key = binary.BigEndian.AppendUint64(key, ^(uint64(tombstone.Timestamp) ^ 1<<63))
	return append(AppendSized(key, tombstone.Span.Start), tombstone.Span.End...)
}

// DecodeRangeTombstoneKey is the inverse of [AppendRangeTombstoneKey]. The result points into key.
func DecodeRangeTombstoneKey(key []byte) (RangeTombstone, error) {
	relative := rowdata.Key(key[min(tombstonePrefixSize, len(key)):])
	partition := relative.Partition()
	fields := relative[len(partition):]
	if partition == nil || len(fields) < 1+8 || fields[0] != rangeTombstoneTag {
		return RangeTombstone{}, malformedError("a range tombstone", key)
	}
	start, end, ok := CutSized(fields[1+8:])
	if !ok {
		return RangeTombstone{}, malformedError("a range tombstone", key)
	}
	timestamp := int64(^binary.BigEndian.Uint64(fields[1:]) ^ 1<<63)
	return RangeTombstone{Partition: partition, Span: rowdata.Span{Start: start, End: end}, Timestamp: timestamp}, nil
}
