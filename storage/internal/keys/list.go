package keys

import (
	"bytes"
	"slices"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// List holds many keys in one buffer. The zero value is empty.
type List struct {
	Keys  [][]byte
	arena rowdata.Arena
}

// Reset empties the list, and keeps its capacity.
func (l *List) Reset() {
	l.Keys = l.Keys[:0]
	l.arena.Reset()
}

// Add appends a copy of the key that is prefix followed by suffix.
func (l *List) Add(prefix, suffix []byte) {
	l.Keys = append(l.Keys, l.arena.Adopt(append(append(l.arena, prefix...), suffix...)))
}

// ByteCount returns the total length of the keys that were added.
func (l *List) ByteCount() int { return len(l.arena) }

// Capacity returns the size of the list's buffer, in bytes.
func (l *List) Capacity() int { return cap(l.arena) }

// Sort orders the keys and removes duplicates.
func (l *List) Sort() {
	slices.SortFunc(l.Keys, bytes.Compare)
	l.Keys = slices.CompactFunc(l.Keys, bytes.Equal)
}

// Truncate keeps the first count keys, and frees the bytes of the others.
func (l *List) Truncate(count int) {
	kept := l.Keys[:count]
	l.Keys, l.arena = l.Keys[:0], nil
	for _, key := range kept {
		l.Add(key, nil)
	}
}
