package keys

import (
	"encoding/binary"

	"github.com/ebbdb/ebb/storage/rowdata"
)

const (
	// expiryBucketIDSize is the length of a second, a sequence number and an ordinal.
	expiryBucketIDSize = 5 + 8 + 4
	// MaxExpirySecond is the latest second that the expiry index can hold, in the year 36812.
	MaxExpirySecond = 1<<40 - 2
)

// ExpiryBucketID identifies a bucket of the expiry index, which lists rows that are due at one second.
type ExpiryBucketID struct {
	Second int64
	// Sequence increases with each commit, and Ordinal within a commit.
	Sequence int64
	Ordinal  uint32
}

// AppendExpiryPrefix appends the start of the keys of the buckets of one second.
func AppendExpiryPrefix(dst []byte, tableID uint32, second int64) []byte {
	dst = append(AppendPrefix(dst, tableID, ExpiryIndexSpace), byte(second>>32))
	return binary.BigEndian.AppendUint32(dst, uint32(second))
}

// AppendExpiryBucketKey appends the key of a bucket.
func AppendExpiryBucketKey(dst []byte, tableID uint32, id ExpiryBucketID) []byte {
	dst = binary.BigEndian.AppendUint64(AppendExpiryPrefix(dst, tableID, id.Second), uint64(id.Sequence))
	return binary.BigEndian.AppendUint32(dst, id.Ordinal)
}

// DecodeExpiryBucketKey is the inverse of [AppendExpiryBucketKey].
func DecodeExpiryBucketKey(key []byte) (ExpiryBucketID, error) {
	if len(key) != PrefixSize+expiryBucketIDSize {
		return ExpiryBucketID{}, malformedError("an expiry index key", key)
	}
	id := key[PrefixSize:]
	return ExpiryBucketID{
		Second:   int64(id[0])<<32 | int64(binary.BigEndian.Uint32(id[1:])),
		Sequence: int64(binary.BigEndian.Uint64(id[5:])),
		Ordinal:  binary.BigEndian.Uint32(id[13:]),
	}, nil
}

// AppendExpiryEntry appends a row to the value of a bucket.
func AppendExpiryEntry(bucket []byte, row rowdata.Key) []byte { return AppendSized(bucket, row) }

// ForEachExpiryEntry visits the rows in the value of a bucket, which has at least one.
func ForEachExpiryEntry(bucket []byte, visit func(rowdata.Key)) error {
	remainder := bucket
	for {
		row, rest, ok := CutSized(remainder)
		if !ok || !rowdata.Key(row).IsRow() {
			return malformedError("an expiry index bucket", bucket)
		}
		visit(row)
		if len(rest) == 0 {
			return nil
		}
		remainder = rest
	}
}

// FilterExpiryBucket returns the value of a bucket with only the rows for which shouldKeep is true.
func FilterExpiryBucket(bucket []byte, shouldKeep func(rowdata.Key) bool) (kept []byte, err error) {
	err = ForEachExpiryEntry(bucket, func(row rowdata.Key) {
		if shouldKeep(row) {
			kept = AppendExpiryEntry(kept, row)
		}
	})
	return kept, err
}
