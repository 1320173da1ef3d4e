package types

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

var (
	collectionSpec = spec{codec: compositeCodec{}, empty: emptyRejected}
	tupleSpec      = spec{codec: compositeCodec{}}
)

// compositeCodec is the codec of list, set, map, vector, tuple and UDT. Its conversions from and to
// Go are in gocomposite.go. [jsonEncoder] and [JSONDecoder] convert its JSON.
type compositeCodec struct{ textOnlyJSON }

func (compositeCodec) normalize(t *Type, v []byte) ([]byte, error) {
	var (
		rebuilt [][]byte // nil until an element has to be replaced or reordered
		lastKey []byte
	)
	r := t.newElementReader(v)
	for r.next() {
		if err := t.checkElement(r.value); err != nil {
			return nil, err
		}
		e, err := r.elemType().Normalize(r.value)
		if err != nil {
			return nil, err
		}
		changed := len(e) > 0 && &e[0] != &r.value[0]
		if t.isSorted() && r.index%t.stride() == 0 {
			changed = changed || r.elemType().Compare(lastKey, e) >= 0
			lastKey = e
		}
		if changed && rebuilt == nil {
			if rebuilt, err = t.Unpack(nil, v); err != nil {
				return nil, err
			}
		}
		if changed {
			rebuilt[r.index] = e
		}
	}
	if rebuilt != nil {
		return t.Build(nil, rebuilt)
	}
	return v, r.err()
}

func (compositeCodec) compare(t *Type, a, b []byte) int {
	return t.compareElements(a, b, (*Type).Compare)
}

func (t *Type) compareElements(a, b []byte, compare func(t *Type, a, b []byte) int) int {
	ra, rb := t.newElementReader(a), t.newElementReader(b)
	for ra.next() && rb.next() {
		if order := compare(ra.elemType(), ra.value, rb.value); order != 0 {
			return order
		}
	}
	return cmp.Compare(ra.count, rb.count)
}

// The tag bytes of a composite value's key.
const (
	keyEnd     = 0x01
	keyNull    = 0x02
	keyElement = 0x03 // the element's key follows
)

// appendKey omits trailing nulls, so that adding a field to a UDT changes no key.
func (compositeCodec) appendKey(t *Type, dst, v []byte) []byte {
	end := len(dst)
	for r := t.newElementReader(v); r.next(); {
		if r.value == nil {
			dst = append(dst, keyNull)
			continue
		}
		dst = r.elemType().AppendKey(append(dst, keyElement), r.value, false)
		end = len(dst)
	}
	return append(dst[:end], keyEnd)
}

func (compositeCodec) decodeKey(t *Type, dst, key []byte, mask byte) (out, rest []byte, ok bool) {
	var buffer [8][]byte
	elems, scratch := buffer[:0], make([]byte, 0, 64)
	for len(key) > 0 {
		tag := key[0] ^ mask
		key = key[1:]
		switch {
		case tag == keyEnd:
			for t.hasFields() && len(elems) < len(t.Elems) {
				elems = append(elems, nil)
			}
			return t.Pack(dst, elems), key, len(elems)%t.stride() == 0
		case t.hasFields() && len(elems) == len(t.Elems):
			return nil, nil, false
		case tag == keyNull:
			elems = append(elems, nil)
		default:
			start := len(scratch)
			if scratch, key, ok = t.elemType(len(elems)).decodeKey(scratch, key, mask); !ok {
				return nil, nil, false
			}
			elems = append(elems, scratch[start:])
		}
	}
	return nil, nil, false
}

func (compositeCodec) format(t *Type, dst, v []byte, s formatOptions) []byte {
	switch s.mode {
	case modePlain:
		s.mode = modeCQL
	case modeCell:
		s.mode = modeNested
	}
	if s.hasMode(modeDisplay) && t.isSorted() {
		v = t.sortForDisplay(v)
	}
	brackets := t.getBrackets()
	dst = append(dst, brackets[0])
	for r := t.newElementReader(v); r.next(); {
		dst = r.appendSeparator(dst)
		if t.Kind == KindUDT {
			dst = append(appendFieldName(dst, t.FieldNames[r.index], s), ": "...)
		}
		dst = r.elemType().format(dst, r.value, s)
	}
	return append(dst, brackets[1])
}

// appendSeparator appends the text that precedes the current element.
func (r *elementReader) appendSeparator(dst []byte) []byte {
	switch {
	case r.t.Kind == KindMap && r.index%2 == 1:
		return append(dst, ": "...)
	case r.index > 0:
		return append(dst, ", "...)
	}
	return dst
}

func (t *Type) getBrackets() string {
	switch t.Kind {
	case KindMap, KindUDT, KindSet:
		return "{}"
	case KindTuple:
		return "()"
	}
	return "[]"
}

func appendFieldName(dst []byte, name string, s formatOptions) []byte {
	if s.hasMode(modeCQL) {
		return append(dst, ast.QuoteName(name)...)
	}
	return appendPrintable(dst, []byte(name), false)
}

// sortForDisplay re-sorts a set or map as cqlsh does. Python orders UUIDs by their bytes,
// addresses by their text, and other types as Cassandra does.
func (t *Type) sortForDisplay(v []byte) []byte {
	key := t.Elems[0]
	if !key.Contains(KindUUID) && !key.Contains(KindTimeUUID) && !key.Contains(KindInet) {
		return v
	}
	elems, err := t.Unpack(nil, v)
	if err != nil {
		return v
	}
	entries := slices.Collect(slices.Chunk(elems, t.stride()))
	slices.SortStableFunc(entries, func(a, b [][]byte) int { return key.compareAsPython(a[0], b[0]) })
	return t.Pack(nil, slices.Concat(entries...))
}

func (t *Type) compareAsPython(a, b []byte) int {
	switch {
	case t.Kind == KindUUID || t.Kind == KindTimeUUID:
		return bytes.Compare(a, b)
	case t.Kind == KindInet:
		return bytes.Compare(t.AppendText(nil, a), t.AppendText(nil, b))
	case t.IsScalar():
		return t.Compare(a, b)
	}
	return t.compareElements(a, b, (*Type).compareAsPython)
}

func (compositeCodec) parse(t *Type, _ []byte, _ string) ([]byte, error) {
	return nil, cqlerr.Invalidf("a value of type %s has no plain text form; write it as a CQL literal", t)
}

func (t *Type) newUnknownFieldError(name string) error {
	return cqlerr.Invalidf("type %s has no field %s", ast.QuoteName(t.Name), quoteExcerpt(name))
}

// wrapElementError prefixes err with the index of the element or the name of the field.
func (t *Type) wrapElementError(i int, err error) error {
	if t.Kind == KindUDT {
		return cqlerr.Invalidf("field %s: %w", ast.QuoteName(t.FieldNames[i]), err)
	}
	return cqlerr.Invalidf("element %d: %w", i/t.stride(), err)
}
