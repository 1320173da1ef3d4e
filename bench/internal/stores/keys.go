package stores

import (
	"encoding/binary"
	"math"
)

const (
	dataPrefix  = 'd'
	indexPrefix = 'i'
	// keySize is the length of a row's key: dataPrefix, the partition key and the clustering key.
	keySize = 13
	// partitionPrefixSize is the length of dataPrefix and the partition key.
	partitionPrefixSize = 9
)

// appendKey appends the key that the key-value stores use for row k.
func appendKey(dst []byte, k Key) []byte {
	dst = append(dst, dataPrefix)
	dst = binary.BigEndian.AppendUint64(dst, uint64(k.Partition))
	return binary.BigEndian.AppendUint32(dst, uint32(k.Clustering))
}

func parseKey(key []byte) Key {
	return Key{int64(binary.BigEndian.Uint64(key[1:])), int32(binary.BigEndian.Uint32(key[partitionPrefixSize:]))}
}

// scanStartKey returns the key that about skipFraction of the partitions precede.
func scanStartKey(skipFraction float64) []byte {
	return appendKey(nil, Key{Partition: int64(skipFraction * math.MaxInt64)})
}

func appendIndexPrefix(dst []byte, tag int64) []byte {
	return appendInt64(append(dst, indexPrefix), tag)
}

func appendInt64(dst []byte, n int64) []byte { return binary.BigEndian.AppendUint64(dst, uint64(n)) }

func parseInt64(src []byte) int64 { return int64(binary.BigEndian.Uint64(src)) }
