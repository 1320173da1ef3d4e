package rowdata

import (
	"bytes"
	"encoding/binary"
)

// Key is a position in a table. Keys sort bytewise: by token, then partition
// key, then the static row, then the other rows by their clustering bytes.
// The clustering bytes are the caller's, and no row's may be a prefix of another's.
//
// The methods that extend a key append to it, as the built-in append does.
type Key []byte

// TokenSize is the length of the token that starts every key.
const TokenSize = 8

// partitionTerminator follows the partition key, in which every zero is followed by 0xff.
var partitionTerminator = []byte{0, 1}

// The byte after partitionTerminator.
const (
	staticRowTag    = 0
	clusteredRowTag = 1
)

// AppendToken appends the position before every partition with the given token.
func AppendToken(dst []byte, token int64) Key {
	return binary.BigEndian.AppendUint64(dst, uint64(token)^1<<63)
}

// AppendPartition appends the prefix that all of a partition's keys share.
func AppendPartition(dst []byte, token int64, partitionKey []byte) Key {
	dst = AppendToken(dst, token)
	for _, b := range partitionKey {
		dst = append(dst, b)
		if b == 0 {
			dst = append(dst, 0xff)
		}
	}
	return append(dst, partitionTerminator...)
}

// Static extends a partition's prefix to the key of its static row.
func (k Key) Static() Key { return append(k, staticRowTag) }

// Rows extends a partition's prefix to that of its rows other than the static
// one. A row's key is this followed by its clustering bytes, if the table has any.
func (k Key) Rows() Key { return append(k, clusteredRowTag) }

// AppendPrefixEnd appends the first position after every key that starts with
// prefix. If there is none it returns nil, which is a span's unbounded end.
func AppendPrefixEnd(dst, prefix []byte) Key {
	for length := len(prefix); length > 0; length-- {
		if prefix[length-1] != 0xff {
			return append(append(dst, prefix[:length-1]...), prefix[length-1]+1)
		}
	}
	return nil
}

// Token returns the token of the key's partition.
func (k Key) Token() int64 { return int64(binary.BigEndian.Uint64(k) ^ 1<<63) }

// Partition returns the partition's prefix of k, or nil if k does not hold a whole one.
func (k Key) Partition() Key {
	index := bytes.Index(k[min(TokenSize, len(k)):], partitionTerminator)
	if index < 0 {
		return nil
	}
	end := TokenSize + index + len(partitionTerminator)
	return k[:end:end]
}

// Split returns the parts of a row's key.
func (k Key) Split() (partition Key, static bool, clustering []byte) {
	partition = k.Partition()
	return partition, k[len(partition)] == staticRowTag, k[len(partition)+1:]
}

// AppendPartitionKey appends the partition key that was given to [AppendPartition]. k is what that returned.
func (k Key) AppendPartitionKey(dst []byte) []byte {
	for i := TokenSize; i < len(k)-len(partitionTerminator); i++ {
		dst = append(dst, k[i])
		if k[i] == 0 {
			i++
		}
	}
	return dst
}

// IsRow reports whether k is long enough to be the key of a row.
func (k Key) IsRow() bool {
	partition := k.Partition()
	return partition != nil && len(k) > len(partition)
}

// Span is the keys from Start up to, but excluding, End. An empty Start or End is unbounded.
// Neither may fall among the elements of a row: to exclude a row, use [AppendPrefixEnd].
type Span struct{ Start, End Key }

// Contains reports whether the span holds k.
func (s Span) Contains(k Key) bool {
	return bytes.Compare(s.Start, k) <= 0 && (len(s.End) == 0 || bytes.Compare(k, s.End) < 0)
}

// Empty reports whether the span can hold no key.
func (s Span) Empty() bool { return len(s.End) > 0 && bytes.Compare(s.Start, s.End) >= 0 }
