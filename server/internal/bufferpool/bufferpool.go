// Package bufferpool reuses byte buffers, whose capacities are powers of two.
//
// A buffer of up to [SmallSize] stays with its owner between requests. A larger one
// returns to a pool, and one over 4 MiB is left to the garbage collector.
package bufferpool

import (
	"math/bits"
	"sync"
)

// SmallSize is the largest capacity that [Recycle] leaves with the buffer's owner.
const SmallSize = 32 << 10

// The smallest and largest pooled capacities, as base-2 logarithms.
const (
	minSizeClass = 9
	maxSizeClass = 22
)

// pools[class] holds buffers with a capacity of 1<<class.
var pools [maxSizeClass + 1]sync.Pool

// RoundUp returns the smallest buffer capacity that holds size bytes.
func RoundUp(size int) int { return 1 << max(bits.Len(uint(size-1)), minSizeClass) }

// Get returns an empty buffer with the given capacity, which must come from [RoundUp].
func Get(capacity int) []byte {
	class := bits.Len(uint(capacity)) - 1
	if class <= maxSizeClass {
		if pooled, ok := pools[class].Get().(*[]byte); ok {
			return *pooled
		}
	}
	return make([]byte, 0, capacity)
}

// Put takes ownership of buf, and pools it if its capacity is in the pooled range.
func Put(buf []byte) {
	class := bits.Len(uint(cap(buf))) - 1
	if minSizeClass <= class && class <= maxSizeClass {
		pools[class].Put(new(buf[: 0 : 1<<class]))
	}
}

// Recycle returns buf[:0] if its capacity is at most [SmallSize]. Otherwise it calls [Put] and returns nil.
func Recycle(buf []byte) []byte {
	if cap(buf) <= SmallSize {
		return buf[:0]
	}
	Put(buf)
	return nil
}
