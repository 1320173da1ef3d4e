package types

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// AppendPartitionKey appends the serialized partition key, from which the token is computed. A
// single-column key is its value. In a composite key each part, of at most 65,535 bytes, has a
// 2-byte length before it and a zero byte after it.
func AppendPartitionKey(dst []byte, parts [][]byte) []byte {
	if len(parts) == 1 {
		return append(dst, parts[0]...)
	}
	for _, part := range parts {
		dst = append(append(binary.BigEndian.AppendUint16(dst, uint16(len(part))), part...), 0)
	}
	return dst
}

// SplitPartitionKey appends the partCount parts of a key that [AppendPartitionKey]
// serialized. They alias key. The error is of kind [cqlerr.Damaged].
func SplitPartitionKey(dst [][]byte, key []byte, partCount int) ([][]byte, error) {
	if partCount == 1 {
		return append(dst, key), nil
	}
	rest, remainingParts := key, partCount
	for remainingParts > 0 && len(rest) > 2 {
		end := 2 + int(binary.BigEndian.Uint16(rest))
		if end >= len(rest) {
			break
		}
		dst = append(dst, rest[2:end:end])
		rest = rest[end+1:]
		remainingParts--
	}
	if remainingParts > 0 || len(rest) > 0 {
		return nil, cqlerr.New(cqlerr.Damaged, "cannot decode a stored partition key of %d columns from %d bytes", partCount, len(key))
	}
	return dst, nil
}

// Token returns the Murmur3Partitioner token of a serialized partition key.
//
// It is the first 64 bits of MurmurHash3 x64-128, except that Cassandra sign-extends the bytes
// after the last full block, so no Murmur3 library matches it.
func Token(key []byte) int64 {
	if len(key) == 0 {
		return math.MinInt64
	}
	var h1, h2 uint64
	size := uint64(len(key))
	for ; len(key) >= 16; key = key[16:] {
		h1 ^= mixK1(binary.LittleEndian.Uint64(key))
		h1 = (bits.RotateLeft64(h1, 27)+h2)*5 + 0x52dce729
		h2 ^= mixK2(binary.LittleEndian.Uint64(key[8:]))
		h2 = (bits.RotateLeft64(h2, 31)+h1)*5 + 0x38495ab5
	}
	var tail [2]uint64
	for i, b := range key {
		tail[i>>3&1] ^= uint64(int8(b)) << (8 * (i & 7))
	}
	h1 ^= mixK1(tail[0]) ^ size
	h2 ^= mixK2(tail[1]) ^ size
	h1 += h2
	h2 += h1
	if token := int64(fmix64(h1) + fmix64(h2)); token != math.MinInt64 {
		return token
	}
	return math.MaxInt64
}

const murmurC1, murmurC2 = 0x87c37b91114253d5, 0x4cf5ad432745937f

func mixK1(k uint64) uint64 { return bits.RotateLeft64(k*murmurC1, 31) * murmurC2 }

func mixK2(k uint64) uint64 { return bits.RotateLeft64(k*murmurC2, 33) * murmurC1 }

func fmix64(h uint64) uint64 {
	h = (h ^ h>>33) * 0xff51afd7ed558ccd
	h = (h ^ h>>33) * 0xc4ceb9fe1a85ec53
	return h ^ h>>33
}
