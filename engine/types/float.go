package types

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

var (
	floatSpec  = spec{codec: floatCodec{size: 4, maxPlainDigits: 5}, literals: integerLiteral | floatLiteral, fixedSize: 4}
	doubleSpec = spec{codec: floatCodec{size: 8, maxPlainDigits: 12}, literals: integerLiteral | floatLiteral, fixedSize: 8}
)

// Float64 decodes a float or double. Null and the zero-length value decode as 0.
func Float64(v []byte) float64 {
	switch len(v) {
	case 4:
		return float64(math.Float32frombits(binary.BigEndian.Uint32(v)))
	case 8:
		return math.Float64frombits(binary.BigEndian.Uint64(v))
	}
	return 0
}

// AppendFloat appends f as a value of t, a float or double. Every NaN becomes
// Java's canonical NaN, because the bits determine the token.
func (t *Type) AppendFloat(dst []byte, f float64) []byte {
	if t.Kind == KindFloat {
		return binary.BigEndian.AppendUint32(dst, uint32(getFloatBits(f, 4)))
	}
	return binary.BigEndian.AppendUint64(dst, getFloatBits(f, 8))
}

func getFloatBits(f float64, size int) uint64 {
	nan := math.IsNaN(f)
	switch {
	case nan && size == 4:
		return 0x7fc00000
	case nan:
		return 0x7ff8000000000000
	case size == 4:
		return uint64(math.Float32bits(float32(f)))
	}
	return math.Float64bits(f)
}

// AppendJavaFloat appends f as Java's toString writes a float (bits 32) or a
// double (bits 64): 2.0, 1.0E10, NaN, -Infinity.
func AppendJavaFloat(dst []byte, f float64, bits int) []byte {
	abs := math.Abs(f)
	switch {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs == 0 || abs >= 1e-3 && abs < 1e7:
		dst = strconv.AppendFloat(dst, f, 'f', -1, bits)
		if f == math.Trunc(f) {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	var buf [32]byte
	text := strconv.AppendFloat(buf[:0], f, 'e', -1, bits)
	if bytes.IndexByte(text, '.') < 0 {
		text = strconv.AppendFloat(buf[:0], f, 'e', 1, bits)
	}
	mantissa, exponent, _ := bytes.Cut(text, []byte("e"))
	dst = append(append(dst, mantissa...), 'E')
	if exponent[0] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(exponent[1:], "0")...)
}

// floatCodec is the codec of float and double.
type floatCodec struct {
	size int
	// maxPlainDigits is the maximum number of integer digits that cqlsh prints without an exponent.
	maxPlainDigits int
}

func (c floatCodec) normalize(t *Type, v []byte) ([]byte, error) { return t.checkSize(v, c.size) }

func (c floatCodec) signBit() uint64 { return 1 << (8*c.size - 1) }

// toSortableBits maps v to an unsigned integer that sorts as Java's Double.compare does.
func (c floatCodec) toSortableBits(v []byte) uint64 {
	word := getFloatBits(Float64(v), c.size)
	sign := c.signBit()
	if word&sign != 0 {
		return ^word & (sign - 1)
	}
	return word | sign
}

func (c floatCodec) compare(_ *Type, a, b []byte) int {
	return cmp.Compare(c.toSortableBits(a), c.toSortableBits(b))
}

func (c floatCodec) appendKey(_ *Type, dst, v []byte) []byte {
	return appendWordKey(dst, c.toSortableBits(v), c.size)
}

func (c floatCodec) decodeKey(_ *Type, dst, key []byte, mask byte) (out, rest []byte, ok bool) {
	word, rest, ok := decodeWordKey(key, mask, c.size)
	if word&c.signBit() != 0 {
		word ^= c.signBit()
	} else {
		word = ^word
	}
	return appendLowBytes(dst, word, c.size), rest, ok
}

func (c floatCodec) format(_ *Type, dst, v []byte, s formatOptions) []byte {
	f, bits := Float64(v), 8*c.size
	finite := !math.IsNaN(f) && !math.IsInf(f, 0)
	switch {
	case !finite && s.hasMode(modeJSON):
		return append(dst, "null"...)
	case !finite || s.hasMode(modeJSON|modeCQL):
		return AppendJavaFloat(dst, f, bits)
	case math.Abs(f) >= math.Pow10(c.maxPlainDigits):
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	case math.Abs(f) < 1:
		return strconv.AppendFloat(dst, f, 'g', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}

func (c floatCodec) parse(t *Type, dst []byte, text string) ([]byte, error) {
	number := strings.TrimSpace(text)
	if _, unsigned := cutSign(number); unsigned == "NaN" {
		number = unsigned
	} else if unsigned != "Infinity" {
		// Java allows a type suffix, but not Go's underscores or its other
		// names for infinity.
		if last := len(number) - 1; last > 0 && strings.IndexByte("dDfF", number[last]) >= 0 {
			number = number[:last]
		}
		if unsigned == "" || unsigned[0] > '9' || strings.Contains(number, "_") {
			number = ""
		}
	}
	f, err := strconv.ParseFloat(number, 8*c.size)
	if err != nil && !errors.Is(err, strconv.ErrRange) { // overflow gives an infinity
		return nil, t.newTextError(text, "use a number such as 1.5 or 2e-3, NaN or Infinity")
	}
	return t.AppendFloat(dst, f), nil
}

func (c floatCodec) fromJSON(t *Type, dst []byte, j JSON) ([]byte, error) {
	switch {
	case j.Kind != JSONNumber:
		return nil, errMismatch
	case j.Text == "-0": // an integer, which has no negative zero
		return t.AppendFloat(dst, 0), nil
	}
	return c.parse(t, dst, j.Text)
}

func (c floatCodec) fromGo(t *Type, dst []byte, x any) ([]byte, error) {
	switch x := x.(type) {
	case float64:
		if c.size == 4 && overflowsFloat32(x) {
			return nil, cqlerr.Invalidf("%g is too large for type float", x)
		}
		return t.AppendFloat(dst, x), nil
	case float32:
		return t.AppendFloat(dst, float64(x)), nil
	}
	if n, ok := toInt64(x); ok {
		return t.AppendFloat(dst, float64(n)), nil
	}
	return nil, errMismatch
}

// overflowsDouble reports whether a literal has an exponent and is out of range for a double.
func overflowsDouble(literal string) bool {
	if !strings.ContainsAny(literal, "eE") {
		return false
	}
	_, err := strconv.ParseFloat(literal, 64)
	return errors.Is(err, strconv.ErrRange)
}

func overflowsFloat32(f float64) bool { return math.IsInf(float64(float32(f)), 0) && !math.IsInf(f, 0) }

func (floatCodec) scan(_ *Type, v []byte, dest any) error {
	f := Float64(v)
	switch d := dest.(type) {
	case *float64:
		*d = f
	case *float32:
		if overflowsFloat32(f) {
			return cqlerr.Invalidf("%g does not fit a Go float32", f)
		}
		*d = float32(f)
	default:
		return errMismatch
	}
	return nil
}

func (c floatCodec) toGo(_ *Type, v []byte) any {
	if c.size == 4 {
		return float32(Float64(v))
	}
	return Float64(v)
}
