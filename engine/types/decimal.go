package types

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"

	"gopkg.in/inf.v0"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

var decimalSpec = spec{codec: decimalCodec{}, literals: integerLiteral | floatLiteral}

// Dec decodes a decimal. Its scale can be any int32, so check it before
// arithmetic that rescales, which includes Cmp and String.
func Dec(v []byte) *inf.Dec {
	if len(v) == 0 {
		return new(inf.Dec)
	}
	return inf.NewDecBig(BigInt(v[4:]), inf.Scale(Int64(v[:4])))
}

// AppendDec appends d as a decimal.
func AppendDec(dst []byte, d *inf.Dec) []byte {
	return AppendBigInt(Int.AppendInt(dst, int64(d.Scale())), d.UnscaledBig())
}

// decimalCodec encodes a decimal as a 4-byte scale followed by the unscaled value as
// a varint. The number is unscaled × 10^-scale. The codec never computes that power,
// so 1e2000000000 costs the same as 1e2.
type decimalCodec struct{}

// splitDecimal returns the sign, unscaled digits and scale of v. It formats the digits into buf.
func splitDecimal(buf, v []byte) (negative bool, digits []byte, scale int64) {
	digits, negative = bytes.CutPrefix(formatVarint(buf, v[4:]), []byte("-"))
	return negative, digits, Int64(v[:4])
}

func (decimalCodec) normalize(_ *Type, v []byte) ([]byte, error) {
	switch {
	case len(v) <= 4:
		return nil, cqlerr.Invalidf("a value of type decimal must have at least 5 bytes, not %d", len(v))
	case len(v) > 4+maxVarintSize:
		return nil, errTooManyDigits
	}
	return v, nil
}

func (c decimalCodec) compare(t *Type, a, b []byte) int {
	if bytes.Equal(a[:4], b[:4]) {
		return compareVarints(a[4:], b[4:])
	}
	if max(len(a), len(b)) > maxShortDecimalSize {
		return compareLongDecimals(Dec(a), Dec(b))
	}
	var bufA, bufB [32]byte
	return bytes.Compare(c.appendKey(t, bufA[:0], a), c.appendKey(t, bufB[:0], b))
}

// maxShortDecimalSize is the size up to which converting a decimal to digits is cheap.
const maxShortDecimalSize = 32

// compareLongDecimals avoids the conversion to digits, which takes milliseconds
// for the longest. It rescales only numbers of nearly equal magnitude, whose scales
// therefore differ by no more than their lengths.
func compareLongDecimals(a, b *inf.Dec) int {
	if a.Sign() != b.Sign() || a.Sign() == 0 {
		return cmp.Compare(a.Sign(), b.Sign())
	}
	// tolerance exceeds the rounding error of estimateLog2 at the maximum scale.
	const tolerance = 1e-4
	if difference := estimateLog2(a) - estimateLog2(b); math.Abs(difference) > tolerance {
		return a.Sign() * cmp.Compare(difference, 0)
	}
	return a.Cmp(b)
}

// estimateLog2 returns the binary logarithm of the absolute value of d, which is not zero.
func estimateLog2(d *inf.Dec) float64 {
	shift := max(d.UnscaledBig().BitLen()-63, 0)
	leading := new(big.Int).Rsh(d.UnscaledBig(), uint(shift)).Int64()
	return math.Log2(math.Abs(float64(leading))) + float64(shift) - float64(d.Scale())*(math.Ln10/math.Ln2)
}

// The first byte of a decimal's key.
const (
	keyDecimalNegative = 0x01
	keyDecimalZero     = 0x02
	keyDecimalPositive = 0x03
)

// appendKey encodes the number as 0.DIGITS × 10^exponent: the sign, the
// exponent, the digits in pairs, and a zero byte.
func (decimalCodec) appendKey(_ *Type, dst, v []byte) []byte {
	var buf [24]byte
	negative, digits, scale := splitDecimal(buf[:0], v)
	exponent := int64(len(digits)) - scale
	digits = bytes.TrimRight(digits, "0")
	if len(digits) == 0 {
		return append(dst, keyDecimalZero)
	}
	start := len(dst)
	dst = appendIntKey(append(dst, keyDecimalPositive), exponent)
	for i := 0; i < len(digits); i += 2 {
		pair := 10 * (digits[i] - '0')
		if i+1 < len(digits) {
			pair += digits[i+1] - '0'
		}
		dst = append(dst, pair+1)
	}
	dst = append(dst, 0)
	if negative {
		dst[start] = keyDecimalNegative
		invertBits(dst[start+1:])
	}
	return dst
}

func (decimalCodec) decodeKey(_ *Type, dst, key []byte, mask byte) (out, rest []byte, ok bool) {
	sign := key[0] ^ mask
	switch sign {
	case keyDecimalZero:
		return append(dst, 0, 0, 0, 0, 0), key[1:], true
	case keyDecimalNegative:
		mask = ^mask
	}
	exponent, rest, ok := decodeIntKey(key[1:], mask)
	pairs, rest, isTerminated := bytes.Cut(rest, []byte{mask})
	if !ok || !isTerminated {
		return nil, nil, false
	}
	var text []byte
	for _, b := range pairs {
		text = appendPadded(text, int64(b^mask)-1, 2)
	}
	digits := strings.TrimRight(string(text), "0")
	scale := int64(len(digits)) - exponent
	// Trailing zeros stay in the unscaled value if removing them would underflow the scale.
	zeros := max(math.MinInt32-scale, 0)
	if scale > math.MaxInt32 || zeros > MaxDigits {
		return nil, nil, false
	}
	out, err := appendDigits(Int.AppendInt(dst, scale+zeros), sign == keyDecimalNegative, digits, strings.Repeat("0", int(zeros)))
	return out, rest, err == nil
}

// format follows Java's BigDecimal.toString, as Python's Decimal does too.
func (decimalCodec) format(_ *Type, dst, v []byte, _ formatOptions) []byte {
	var buf [24]byte
	negative, digits, scale := splitDecimal(buf[:0], v)
	if negative {
		dst = append(dst, '-')
	}
	point := int64(len(digits)) - scale
	switch {
	case scale == 0:
		return append(dst, digits...)
	case scale > 0 && point > 0:
		dst = append(dst, digits[:point]...)
		dst = append(dst, '.')
		return append(dst, digits[point:]...)
	case scale > 0 && point > -6:
		return append(append(dst, "0.00000"[:2-point]...), digits...)
	default:
		dst = append(dst, digits[0])
		if len(digits) > 1 {
			dst = append(append(dst, '.'), digits[1:]...)
		}
		dst = append(dst, 'E')
		if point > 0 {
			dst = append(dst, '+')
		}
		return strconv.AppendInt(dst, point-1, 10)
	}
}

func (decimalCodec) parse(t *Type, dst []byte, text string) ([]byte, error) {
	negative, rest := cutSign(text)
	integerPart, rest := cutDigits(rest)
	var fraction string
	if after, ok := strings.CutPrefix(rest, "."); ok {
		fraction, rest = cutDigits(after)
	}
	if len(integerPart)+len(fraction) == 0 || rest != "" && rest[0]|0x20 != 'e' {
		return nil, t.newTextError(text, "use a number such as 12.50 or 1e-3")
	}
	scale := int64(len(fraction))
	if rest != "" {
		exponent, err := strconv.ParseInt(rest[1:], 10, 40)
		scale -= exponent
		if err != nil || scale != int64(int32(scale)) {
			return nil, t.newTextError(text, "the exponent must be a 32-bit integer")
		}
	}
	return appendDigits(Int.AppendInt(dst, scale), negative, integerPart, fraction)
}

// fromJSON rounds a number with a decimal point or an exponent to a double, as
// Cassandra does. A JSON string keeps every digit.
func (c decimalCodec) fromJSON(t *Type, dst []byte, j JSON) ([]byte, error) {
	switch {
	case j.Kind != JSONNumber:
		return nil, errMismatch
	case isInteger(j.Text):
		return c.parse(t, dst, j.Text)
	}
	f, _ := strconv.ParseFloat(j.Text, 64) // out of range gives an infinity, which parse rejects
	return c.parse(t, dst, string(AppendJavaFloat(nil, f, 64)))
}

func (c decimalCodec) fromGo(t *Type, dst []byte, x any) ([]byte, error) {
	switch x := x.(type) {
	case inf.Dec:
		return appendBoundedBigInt(Int.AppendInt(dst, int64(x.Scale())), x.UnscaledBig())
	case float64:
		return c.parse(t, dst, string(AppendJavaFloat(nil, x, 64)))
	case float32:
		return c.parse(t, dst, string(AppendJavaFloat(nil, float64(x), 32)))
	case string:
		return t.fromGoString(dst, x)
	}
	return varintCodec{}.fromGo(Varint, Int.AppendInt(dst, 0), x)
}

func (decimalCodec) scan(t *Type, v []byte, dest any) error {
	switch d := dest.(type) {
	case *inf.Dec:
		d.Set(Dec(v))
	case *float64:
		text := string(t.AppendText(nil, v))
		f, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return cqlerr.Invalidf("the decimal %s does not fit a Go float64", quoteExcerpt(text))
		}
		*d = f
	default:
		return errMismatch
	}
	return nil
}

func (decimalCodec) toGo(_ *Type, v []byte) any { return Dec(v) }
