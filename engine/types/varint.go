package types

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/big"
	"strconv"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

var varintSpec = spec{codec: varintCodec{}, literals: integerLiteral}

// MaxDigits is the number of digits that a varint or decimal can always hold. There is
// a limit because base conversion takes superlinear time.
const MaxDigits = 100_000

// maxVarintSize is the size in bytes of the largest number of MaxDigits digits.
const maxVarintSize = 41_525

var errTooManyDigits = cqlerr.Invalidf("a varint or decimal can have at most %d digits", MaxDigits)

// BigInt decodes a varint, or any other signed big-endian integer.
func BigInt(v []byte) *big.Int {
	if len(v) <= 8 {
		return big.NewInt(Int64(v))
	}
	n := new(big.Int).SetBytes(v)
	if int8(v[0]) < 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(v))))
	}
	return n
}

// AppendBigInt appends n as a varint in its shortest form.
func AppendBigInt(dst []byte, n *big.Int) []byte {
	if n.IsInt64() {
		return Varint.AppendInt(dst, n.Int64())
	}
	negative := n.Sign() < 0
	if negative {
		n = new(big.Int).Not(n)
	}
	v := n.FillBytes(make([]byte, n.BitLen()/8+1))
	if negative {
		invertBits(v)
	}
	return append(dst, v...)
}

func appendBoundedBigInt(dst []byte, n *big.Int) ([]byte, error) {
	out := AppendBigInt(dst, n)
	if len(out)-len(dst) > maxVarintSize {
		return nil, errTooManyDigits
	}
	return out, nil
}

// appendDigits appends the varint whose decimal digits are those of high, then
// those of low.
func appendDigits(dst []byte, negative bool, high, low string) ([]byte, error) {
	const maxInt64Digits, extraDigits = 18, 10
	count := len(high) + len(low)
	switch {
	case count > MaxDigits+extraDigits:
		return nil, errTooManyDigits
	case count > maxInt64Digits:
		n, _ := new(big.Int).SetString(high+low, 10)
		if negative {
			n.Neg(n)
		}
		return appendBoundedBigInt(dst, n)
	}
	var n int64
	for _, digits := range [...]string{high, low} {
		for i := range len(digits) {
			n = n*10 + int64(digits[i]-'0')
		}
	}
	if negative {
		n = -n
	}
	return Varint.AppendInt(dst, n), nil
}

// trimVarint removes redundant leading sign-extension bytes.
func trimVarint(v []byte) []byte {
	for len(v) > 1 && int8(v[0]) == int8(v[1])>>7 {
		v = v[1:]
	}
	return v
}

func compareVarints(a, b []byte) int {
	a, b = trimVarint(a), trimVarint(b)
	// A longer number is further from zero.
	signedLength := func(v []byte) int { return len(v) * int(int8(v[0])>>7|1) }
	return cmp.Or(cmp.Compare(signedLength(a), signedLength(b)), bytes.Compare(a, b))
}

func formatVarint(dst, v []byte) []byte {
	if len(v) <= 8 {
		return strconv.AppendInt(dst, Int64(v), 10)
	}
	return append(dst, BigInt(v).String()...)
}

type varintCodec struct{}

func (varintCodec) normalize(_ *Type, v []byte) ([]byte, error) {
	if len(v) > maxVarintSize {
		return nil, errTooManyDigits
	}
	return v, nil
}

func (varintCodec) compare(_ *Type, a, b []byte) int { return compareVarints(a, b) }

func (varintCodec) appendKey(_ *Type, dst, v []byte) []byte {
	v = trimVarint(v)
	switch {
	case len(v) <= 8:
		return appendIntKey(dst, Int64(v))
	case int8(v[0]) < 0:
		dst = binary.BigEndian.AppendUint32(append(dst, keyBigNegative), ^uint32(len(v)))
	default:
		dst = binary.BigEndian.AppendUint32(append(dst, keyBigPositive), uint32(len(v)))
	}
	return append(dst, v...)
}

func (varintCodec) decodeKey(t *Type, dst, key []byte, mask byte) (out, rest []byte, ok bool) {
	sizeMask := mask
	switch key[0] ^ mask {
	case keyBigNegative:
		sizeMask = ^mask
	case keyBigPositive:
	default:
		n, rest, ok := decodeIntKey(key, mask)
		return t.AppendInt(dst, n), rest, ok
	}
	size, rest, ok := readWord(key[1:], sizeMask, 4)
	if !ok || size > uint64(len(rest)) {
		return nil, nil, false
	}
	return appendXORed(dst, rest[:size], mask), rest[size:], true
}

func (varintCodec) format(_ *Type, dst, v []byte, _ formatOptions) []byte {
	return formatVarint(dst, v)
}

func (varintCodec) parse(t *Type, dst []byte, text string) ([]byte, error) {
	negative, rest := cutSign(text)
	digits, rest := cutDigits(rest)
	if digits == "" || rest != "" {
		return nil, t.newTextError(text, "use an integer")
	}
	return appendDigits(dst, negative, digits, "")
}

func (c varintCodec) fromJSON(t *Type, dst []byte, j JSON) ([]byte, error) {
	if j.Kind != JSONNumber {
		return nil, errMismatch
	}
	return c.parse(t, dst, j.Text)
}

func (c varintCodec) fromGo(t *Type, dst []byte, x any) ([]byte, error) {
	if n, ok := toInt64(x); ok {
		return t.AppendInt(dst, n), nil
	}
	if n := toBigInt(x); n != nil {
		return appendBoundedBigInt(dst, n)
	}
	return t.fromGoString(dst, x)
}

func (varintCodec) scan(_ *Type, v []byte, dest any) error {
	v = trimVarint(v)
	if len(v) <= 8 {
		return scanInt(Int64(v), dest)
	}
	n := BigInt(v)
	switch d := dest.(type) {
	case *big.Int:
		d.Set(n)
		return nil
	case *uint64:
		if n.IsUint64() {
			*d = n.Uint64()
			return nil
		}
	case *int, *int8, *int16, *int32, *int64, *uint, *uint8, *uint16, *uint32:
	default:
		return errMismatch
	}
	return cqlerr.Invalidf("the varint %s does not fit a Go %T; scan it into a *big.Int", quoteExcerpt(n.String()), dest)
}

func (varintCodec) toGo(_ *Type, v []byte) any { return BigInt(v) }
