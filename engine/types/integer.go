package types

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

var (
	tinyintSpec  = spec{codec: integerCodec{signedCodec{1}}, literals: integerLiteral, empty: emptyRejected}
	smallintSpec = spec{codec: integerCodec{signedCodec{2}}, literals: integerLiteral, empty: emptyRejected}
	intSpec      = spec{codec: integerCodec{signedCodec{4}}, literals: integerLiteral, fixedSize: 4}
	bigintSpec   = spec{codec: integerCodec{signedCodec{8}}, literals: integerLiteral, fixedSize: 8}
	counterSpec  = spec{codec: integerCodec{signedCodec{8}}, literals: integerLiteral}
)

// Int64 decodes a signed big-endian integer of up to 8 bytes: a tinyint, smallint,
// int, bigint or counter, a timestamp's milliseconds or a time's nanoseconds. Null
// and the zero-length value decode as 0.
func Int64(v []byte) int64 {
	switch len(v) {
	case 0:
		return 0
	case 4:
		return int64(int32(binary.BigEndian.Uint32(v)))
	case 8:
		return int64(binary.BigEndian.Uint64(v))
	}
	n := int64(int8(v[0]))
	for _, b := range v[1:] {
		n = n<<8 | int64(b)
	}
	return n
}

// AppendInt appends n as a value of t: an integer type, counter, varint,
// timestamp or time. High bits that do not fit are dropped.
func (t *Type) AppendInt(dst []byte, n int64) []byte {
	switch t.Kind {
	case KindTinyint:
		return append(dst, byte(n))
	case KindSmallint:
		return binary.BigEndian.AppendUint16(dst, uint16(n))
	case KindInt:
		return binary.BigEndian.AppendUint32(dst, uint32(n))
	case KindVarint:
		return appendLowBytes(dst, uint64(n), bits.Len64(uint64(n^n>>63))/8+1)
	}
	return binary.BigEndian.AppendUint64(dst, uint64(n))
}

// signedCodec is embedded by codecs whose values are signed integers of size bytes.
type signedCodec struct{ size int }

func (c signedCodec) fits(n int64) bool {
	unused := 64 - 8*c.size
	return n<<unused>>unused == n
}

func (c signedCodec) normalize(t *Type, v []byte) ([]byte, error) { return t.checkSize(v, c.size) }

func (signedCodec) compare(_ *Type, a, b []byte) int { return cmp.Compare(Int64(a), Int64(b)) }

func (signedCodec) appendKey(_ *Type, dst, v []byte) []byte { return appendIntKey(dst, Int64(v)) }

func (c signedCodec) decodeKey(t *Type, dst, key []byte, mask byte) (out, rest []byte, ok bool) {
	n, rest, ok := decodeIntKey(key, mask)
	return t.AppendInt(dst, n), rest, ok && c.fits(n)
}

// integerCodec is the codec of tinyint, smallint, int, bigint and counter.
type integerCodec struct{ signedCodec }

func (integerCodec) format(_ *Type, dst, v []byte, _ formatOptions) []byte {
	return strconv.AppendInt(dst, Int64(v), 10)
}

func (c integerCodec) parse(t *Type, dst []byte, text string) ([]byte, error) {
	n, err := strconv.ParseInt(text, 10, 8*c.size)
	if err != nil {
		return nil, c.newRangeError(t, text)
	}
	return t.AppendInt(dst, n), nil
}

func (c integerCodec) newRangeError(t *Type, text string) error {
	maxValue := int64(math.MaxInt64 >> (64 - 8*c.size))
	return cqlerr.Invalidf("%s is not a valid %s: use an integer from %d to %d", quoteExcerpt(text), t, ^maxValue, maxValue)
}

func (c integerCodec) fromJSON(t *Type, dst []byte, j JSON) ([]byte, error) {
	if j.Kind != JSONNumber {
		return nil, errMismatch
	}
	return c.parse(t, dst, j.Text)
}

func (c integerCodec) fromGo(t *Type, dst []byte, x any) ([]byte, error) {
	if n, ok := toInt64(x); ok {
		if !c.fits(n) {
			return nil, c.newRangeError(t, strconv.FormatInt(n, 10))
		}
		return t.AppendInt(dst, n), nil
	}
	if n := toBigInt(x); n != nil {
		return c.parse(t, dst, n.String())
	}
	return nil, errMismatch
}

func (integerCodec) scan(_ *Type, v []byte, dest any) error { return scanInt(Int64(v), dest) }

func (c integerCodec) toGo(_ *Type, v []byte) any {
	n := Int64(v)
	switch c.size {
	case 1:
		return int8(n)
	case 2:
		return int16(n)
	case 4:
		return int32(n)
	default:
		return n
	}
}

// toInt64 returns x if it is of a built-in integer type and fits an int64.
func toInt64(x any) (int64, bool) {
	switch x := x.(type) {
	case int:
		return int64(x), true
	case int64:
		return x, true
	case int32:
		return int64(x), true
	case int16:
		return int64(x), true
	case int8:
		return int64(x), true
	case uint:
		return int64(x), int64(x) >= 0
	case uint64:
		return int64(x), int64(x) >= 0
	case uint32:
		return int64(x), true
	case uint16:
		return int64(x), true
	case uint8:
		return int64(x), true
	}
	return 0, false
}

// toBigInt returns x if its integer type can exceed an int64, and otherwise nil.
func toBigInt(x any) *big.Int {
	switch x := x.(type) {
	case uint:
		return new(big.Int).SetUint64(uint64(x))
	case uint64:
		return new(big.Int).SetUint64(x)
	case big.Int:
		return &x
	case *big.Int:
		return x
	}
	return nil
}

func scanInt(n int64, dest any) error {
	switch d := dest.(type) {
	case *int:
		return assignInt(n, d)
	case *int64:
		*d = n
	case *int32:
		return assignInt(n, d)
	case *int16:
		return assignInt(n, d)
	case *int8:
		return assignInt(n, d)
	case *uint:
		return assignInt(n, d)
	case *uint64:
		return assignInt(n, d)
	case *uint32:
		return assignInt(n, d)
	case *uint16:
		return assignInt(n, d)
	case *uint8:
		return assignInt(n, d)
	case *float64:
		*d = float64(n)
	case *big.Int:
		d.SetInt64(n)
	default:
		return errMismatch
	}
	return nil
}

func assignInt[T int | int8 | int16 | int32 | uint | uint8 | uint16 | uint32 | uint64](n int64, dest *T) error {
	if int64(T(n)) != n || (T(n) < 0) != (n < 0) {
		return cqlerr.Invalidf("%d does not fit a Go %T", n, *dest)
	}
	*dest = T(n)
	return nil
}
