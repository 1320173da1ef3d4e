package rowdata

import "slices"

// Arena is an append-only buffer for many short-lived byte slices. A slice that it
// returns stays valid until Reset, even if the arena is reallocated. The zero value is ready to use.
type Arena []byte

// Copy returns a copy of value in the arena. A nil value, which is a null, stays nil.
func (a *Arena) Copy(value []byte) []byte {
	if len(value) == 0 {
		return value[:0:0]
	}
	return a.Adopt(append(*a, value...))
}

// Adopt takes extended, the result of appending to the arena, and returns the appended bytes.
func (a *Arena) Adopt(extended []byte) []byte {
	start := len(*a)
	*a = extended
	return slices.Clip(extended[start:])
}

// Reset invalidates every slice that the arena has returned, and keeps its capacity.
func (a *Arena) Reset() { *a = (*a)[:0] }
