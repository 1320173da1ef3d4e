package measure

import (
	"math/bits"
)

// Hash64 is a bijective mixing function: distinct inputs give distinct, pseudorandom outputs.
func Hash64(x uint64) uint64 {
	x = (x + 1) * 0x9e3779b97f4a7c15
	return bits.RotateLeft64(x^x>>29, 17) * 0xbf58476d1ce4e5b9
}
