package types

import (
	"math/bits"
)

// appendVint appends Cassandra's unsigned vint: big-endian, with a leading one
// bit for each byte after the first.
func appendVint(dst []byte, n uint64) []byte {
	extra := min((bits.Len64(n|1)-1)/7, 8)
	return appendLowBytes(append(dst, ^(0xff>>extra)|byte(n>>(8*extra))), n, extra)
}

func readVint(b []byte) (n uint64, rest []byte, ok bool) {
	if len(b) == 0 {
		return 0, nil, false
	}
	extra := bits.LeadingZeros8(^b[0])
	n, rest, ok = readWord(b[1:], 0, extra)
	return n | uint64(b[0]&(0xff>>extra))<<(8*extra), rest, ok
}
