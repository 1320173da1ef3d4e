package types

import (
	"bytes"
	"math/bits"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// keyEmpty is the key of the zero-length value in every type. All other keys
// start with a greater byte.
const keyEmpty = 0x00

// AppendKey appends the byte-comparable encoding of v, which is not null. Keys sort in the order
// of [Type.Compare], or in reverse if desc is set. No key is a prefix of another, so keys can be
// concatenated. Values that compare equal have the same key.
func (t *Type) AppendKey(dst, v []byte, desc bool) []byte {
	start := len(dst)
	if len(v) == 0 {
		dst = append(dst, keyEmpty)
	} else {
		dst = t.spec().appendKey(t, dst, v)
	}
	if desc {
		invertBits(dst[start:])
	}
	return dst
}

// DecodeKey decodes one value from the start of key, appends it to dst, and returns the
// remaining bytes of key. The error is of kind [cqlerr.Damaged].
func (t *Type) DecodeKey(dst, key []byte, desc bool) (out, rest []byte, err error) {
	var mask byte
	if desc {
		mask = 0xff
	}
	out, rest, ok := t.decodeKey(dst, key, mask)
	if !ok {
		return nil, nil, cqlerr.New(cqlerr.Damaged, "cannot decode a stored key of type %s from %d bytes", t, len(key))
	}
	return out, rest, nil
}

func (t *Type) decodeKey(dst, key []byte, mask byte) (out, rest []byte, ok bool) {
	switch {
	case len(key) == 0:
		return nil, nil, false
	case key[0]^mask == keyEmpty:
		return ensureNonNil(dst), key[1:], true
	}
	return t.spec().decodeKey(t, dst, key, mask)
}

// IsKeyLossless reports whether [Type.DecodeKey] returns the value that was encoded, rather than
// only an equal one. A decimal loses its scale. Other types lose only what no client
// displays: the payload of a NaN, the padding of a varint, the byte value of true, and
// whether trailing null fields were written.
func (t *Type) IsKeyLossless() bool { return !t.Contains(KindDecimal) }

func invertBits(b []byte) {
	for i := range b {
		b[i] = ^b[i]
	}
}

// The first byte of an integer's key.
const (
	keyBigNegative = 0x01 // a varint below the range of int64
	keyNegative    = 0x0a // minus n: the n low bytes follow
	keyZero        = 0x1a // plus the value, and nothing follows
	keyPositive    = 0xf6 // plus n: the n low bytes follow
	keyBigPositive = 0xff // a varint above the range of int64
)

func appendIntKey(dst []byte, n int64) []byte {
	switch {
	case n > keyPositive-keyZero:
		size := (bits.Len64(uint64(n)) + 7) / 8
		return appendLowBytes(append(dst, byte(keyPositive+size)), uint64(n), size)
	case n < keyNegative-keyZero:
		size := (bits.Len64(uint64(^n)) + 7) / 8
		return appendLowBytes(append(dst, byte(keyNegative-size)), uint64(n), size)
	}
	return append(dst, byte(keyZero+n))
}

func decodeIntKey(key []byte, mask byte) (n int64, rest []byte, ok bool) {
	if len(key) == 0 {
		return 0, nil, false
	}
	var size int
	first := int(key[0] ^ mask)
	switch {
	case first > keyPositive:
		size = first - keyPositive
	case first < keyNegative:
		size, n = keyNegative-first, -1
	default:
		n = int64(first - keyZero)
	}
	if size > 8 || size >= len(key) {
		return 0, nil, false
	}
	for _, b := range key[1 : 1+size] {
		n = n<<8 | int64(b^mask)
	}
	return n, key[1+size:], true
}

// appendLowBytes appends the low size bytes of n, big-endian.
func appendLowBytes(dst []byte, n uint64, size int) []byte {
	for i := size - 1; i >= 0; i-- {
		dst = append(dst, byte(n>>(8*i)))
	}
	return dst
}

// keyEscape precedes bytes that would otherwise be ambiguous with keyEmpty or keyEscape.
const keyEscape = 0x01

// appendBytesKey escapes 00 as 01 01 and 01 as 01 02, and ends with 00.
func appendBytesKey(dst, v []byte) []byte {
	start := 0
	for i, b := range v {
		if b <= keyEscape {
			dst = append(append(dst, v[start:i]...), keyEscape, b+1)
			start = i + 1
		}
	}
	return append(append(dst, v[start:]...), keyEmpty)
}

func decodeBytesKey(dst, key []byte, mask byte) (out, rest []byte, ok bool) {
	end := bytes.IndexByte(key, keyEmpty^mask)
	if end < 0 {
		return nil, nil, false
	}
	body, rest := key[:end], key[end+1:]
	for {
		i := bytes.IndexByte(body, keyEscape^mask)
		if i < 0 {
			return appendXORed(dst, body, mask), rest, true
		}
		if i+1 == len(body) {
			return nil, nil, false
		}
		dst = append(appendXORed(dst, body[:i], mask), (body[i+1]^mask)-1)
		body = body[i+2:]
	}
}

func appendXORed(dst, b []byte, mask byte) []byte {
	dst = append(dst, b...)
	if mask != 0 {
		invertBits(dst[len(dst)-len(b):])
	}
	return dst
}

// appendWordKey appends the low size bytes of an unsigned word, after keyEscape
// in the rare case that the first is 00 or 01.
func appendWordKey(dst []byte, word uint64, size int) []byte {
	if byte(word>>(8*(size-1))) <= keyEscape {
		dst = append(dst, keyEscape)
	}
	return appendLowBytes(dst, word, size)
}

func decodeWordKey(key []byte, mask byte, size int) (word uint64, rest []byte, ok bool) {
	if key[0]^mask == keyEscape {
		key = key[1:]
	}
	return readWord(key, mask, size)
}

// readWord reads size big-endian bytes that were XORed with flip.
func readWord(b []byte, mask byte, size int) (word uint64, rest []byte, ok bool) {
	if len(b) < size {
		return 0, nil, false
	}
	for _, c := range b[:size] {
		word = word<<8 | uint64(c^mask)
	}
	return word, b[size:], true
}
