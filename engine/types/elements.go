package types

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// ElementHeaderSize is the size of the length before an element, and of the count before a collection.
const ElementHeaderSize = 4

// AppendElement appends an element of a collection or a field of a tuple or
// UDT: a 4-byte length, which is -1 for null, and the bytes.
func AppendElement(dst, e []byte) []byte {
	return append(binary.BigEndian.AppendUint32(dst, uint32(getWireLength(e))), e...)
}

// Pack appends the list, set, map, tuple, UDT or vector that has the given elements, without
// validating or sorting them. For a map, elems alternates keys and values. The result is never nil.
func (t *Type) Pack(dst []byte, elems [][]byte) []byte {
	if t.IsCollection() {
		dst = binary.BigEndian.AppendUint32(dst, uint32(len(elems)/t.stride()))
	}
	hasLengthPrefix := t.Kind == KindVector && t.FixedSize() == 0
	for _, e := range elems {
		switch {
		case t.Kind != KindVector:
			dst = AppendElement(dst, e)
		case hasLengthPrefix:
			dst = append(appendVint(dst, uint64(len(e))), e...)
		default:
			dst = append(dst, e...)
		}
	}
	return ensureNonNil(dst)
}

// Build is [Type.Pack] for user-supplied elements, each of which is valid. It rejects a
// wrong element count and disallowed nulls, and sorts a set or map. The last value of a
// duplicate key is kept. It may overwrite elems.
func (t *Type) Build(dst []byte, elems [][]byte) ([]byte, error) {
	return t.BuildLimited(dst, elems, fixedLimiter{})
}

// BuildLimited is [Type.Build] with a sort that limiter can cancel. One comparison
// of long decimals can take a millisecond.
func (t *Type) BuildLimited(dst []byte, elems [][]byte, limiter Limiter) ([]byte, error) {
	switch {
	case t.hasFields() && len(elems) > len(t.Elems):
		return nil, t.newElementCountError(len(t.Elems), len(elems))
	case t.Kind == KindVector && len(elems) != t.Dimension:
		return nil, t.newElementCountError(t.Dimension, len(elems))
	}
	for _, e := range elems {
		if err := t.checkElement(e); err != nil {
			return nil, err
		}
	}
	if t.isSorted() {
		var err error
		elems = t.sortUnique(elems, func(a, b []byte) int {
			err = cmp.Or(err, limiter.CheckSize(0))
			if err != nil {
				return 0
			}
			return t.Elems[0].Compare(a, b)
		})
		if err != nil {
			return nil, err
		}
	}
	return t.Pack(dst, elems), nil
}

func (t *Type) newElementCountError(expected, actual int) error {
	return cqlerr.Invalidf("a value of type %s must have %d elements, not %d", t, expected, actual)
}

func (t *Type) checkElement(e []byte) error {
	switch {
	case len(e) > 0 || t.hasFields():
		return nil
	case e == nil:
		return cqlerr.Invalidf("a value of type %s cannot hold null", t)
	case t.Kind == KindVector && t.Elems[0].isMeaninglessEmpty(e):
		return cqlerr.Invalidf("a value of type %s cannot hold an empty element", t)
	}
	return nil
}

// sortUnique sorts the elements of a set or map, and removes duplicate keys.
func (t *Type) sortUnique(elems [][]byte, compareKeys func(a, b []byte) int) [][]byte {
	stride := t.stride()
	sorted := true
	for i := stride; i < len(elems) && sorted; i += stride {
		sorted = compareKeys(elems[i-stride], elems[i]) < 0
	}
	if sorted {
		return elems
	}
	entries := slices.Collect(slices.Chunk(slices.Clone(elems), stride))
	slices.SortStableFunc(entries, func(a, b [][]byte) int { return compareKeys(a[0], b[0]) })
	elems = elems[:0]
	for i, entry := range entries {
		if i == 0 || compareKeys(entries[i-1][0], entry[0]) != 0 {
			elems = append(elems, entry...)
		} else if t.Kind == KindMap {
			elems[len(elems)-1] = entry[1]
		}
	}
	return elems
}

// Unpack appends the elements of v, which alias it. A map yields alternating keys and
// values. A tuple or UDT always yields one element for each field, nil for a missing
// one; for other types, null yields no elements.
func (t *Type) Unpack(dst [][]byte, v []byte) ([][]byte, error) {
	r := t.newElementReader(v)
	// The count may be corrupt, so the length of v bounds it.
	dst = slices.Grow(dst, int(min(r.count, int64(len(v)/ElementHeaderSize))))
	for r.next() {
		dst = append(dst, r.value)
	}
	return dst, r.err()
}

// hasFields reports whether t is a tuple or UDT, whose fields may be null or missing.
func (t *Type) hasFields() bool { return t.Kind == KindTuple || t.Kind == KindUDT }

func (t *Type) isSorted() bool { return t.Kind == KindSet || t.Kind == KindMap }

// stride is the number of elements in each entry of a collection.
func (t *Type) stride() int {
	if t.Kind == KindMap {
		return 2
	}
	return 1
}

// elemType returns the type of the element at index i in the result of Unpack.
func (t *Type) elemType(i int) *Type {
	if t.hasFields() {
		return t.Elems[i]
	}
	return t.Elems[i&(len(t.Elems)-1)]
}

// An elementReader iterates over the elements of a value. It checks every length
// against the remaining bytes, and does not allocate.
type elementReader struct {
	t         *Type
	rest      []byte
	count     int64
	fixedSize int // of a vector's elements
	malformed bool

	index int
	value []byte
}

func (t *Type) newElementReader(v []byte) elementReader {
	r := elementReader{t: t, rest: v, index: -1}
	switch {
	case t.hasFields():
		r.count = int64(len(t.Elems))
	case len(v) == 0:
	case t.Kind == KindVector:
		r.count = int64(t.Dimension)
		r.fixedSize = t.Elems[0].FixedSize()
	case len(v) < 4:
		r.malformed = true
	default:
		r.count = int64(binary.BigEndian.Uint32(v)) * int64(t.stride())
		r.rest = v[4:]
	}
	return r
}

func (r *elementReader) next() bool {
	if r.malformed || int64(r.index+1) >= r.count {
		return false
	}
	r.index++
	r.value = nil
	size, ok := uint64(r.fixedSize), true
	switch {
	case size > 0:
	case r.t.Kind == KindVector:
		size, r.rest, ok = readVint(r.rest)
	case len(r.rest) >= 4:
		size = uint64(binary.BigEndian.Uint32(r.rest))
		r.rest = r.rest[4:]
		if int32(size) < 0 {
			return true
		}
	case len(r.rest) == 0 && r.t.hasFields():
		return true
	default:
		ok = false
	}
	if !ok || size > uint64(len(r.rest)) {
		r.malformed = true
		return false
	}
	r.value, r.rest = r.rest[:size:size], r.rest[size:]
	return true
}

// elemType returns the type of the current element.
func (r *elementReader) elemType() *Type { return r.t.elemType(r.index) }

// err reports, once next has returned false, whether the value was malformed.
func (r *elementReader) err() error {
	switch {
	case r.malformed:
		return cqlerr.Invalidf("a value of type %s ends before its last element", r.t)
	case len(r.rest) > 0:
		return cqlerr.Invalidf("a value of type %s has %d bytes after its last element", r.t, len(r.rest))
	}
	return nil
}
