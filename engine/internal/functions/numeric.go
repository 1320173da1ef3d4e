package functions

import (
	"errors"
	"math"
	"math/big"
	"strconv"

	"gopkg.in/inf.v0"

	"github.com/ebbdb/ebb/engine/types"
)

// The conversions in this file follow Java, to match Cassandra's results: narrowing an integer
// keeps its low bits, and converting a float to an integer saturates.

var (
	errDivideByZero  = errors.New("division by zero")
	errNotFinite     = errors.New("NaN and the infinities have no decimal value")
	errTooManyDigits = errors.New("the result needs more than " + strconv.Itoa(types.MaxDigits) + " digits")
)

// exceedsDigits reports whether a number of bitLength bits can have more than digitCount digits.
func exceedsDigits(bitLength, digitCount int) bool {
	return float64(bitLength) > float64(digitCount)*(math.Ln10/math.Ln2)
}

func isFloat(t *types.Type) bool { return t.Kind == types.KindFloat || t.Kind == types.KindDouble }

func getFloatBitSize(t *types.Type) int {
	if t.Kind == types.KindFloat {
		return 32
	}
	return 64
}

// getByteWidth returns the size in bytes of a number of type t, or MaxInt if it is unbounded.
func getByteWidth(t *types.Type) int {
	switch t.Kind {
	case types.KindTinyint:
		return 1
	case types.KindSmallint:
		return 2
	case types.KindInt, types.KindFloat:
		return 4
	case types.KindVarint, types.KindDecimal:
		return math.MaxInt
	}
	return 8
}

// toSaturatedInt truncates f and clamps it to 64 bits if size is at least 8
// bytes, and otherwise to 32 bits.
func toSaturatedInt(f float64, size int) int64 {
	maxValue := int64(math.MaxInt32)
	if size >= 8 {
		maxValue = math.MaxInt64
	}
	switch {
	case math.IsNaN(f):
		return 0
	case f >= float64(maxValue):
		return maxValue
	case f <= float64(-maxValue-1):
		return -maxValue - 1
	}
	return int64(f)
}

// toInt converts a number of type t for a cast to an integer of size bytes.
func toInt(t *types.Type, v []byte, size int) int64 {
	switch t.Kind {
	case types.KindFloat, types.KindDouble:
		return toSaturatedInt(types.Float64(v), size)
	case types.KindVarint:
		return getLow64Bits(types.BigInt(v))
	case types.KindDecimal:
		d := types.Dec(v)
		if d.Scale() <= -64 { // a multiple of 2^64
			return 0
		}
		return getLow64Bits(truncateDecimal(d))
	}
	return types.Int64(v)
}

func getLow64Bits(n *big.Int) int64 {
	return int64(new(big.Int).And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64())
}

// toFloat converts a number to the nearest float of the given number of bits.
func toFloat(t *types.Type, v []byte, bits int) float64 {
	switch {
	case isFloat(t):
		return types.Float64(v)
	case t.Kind == types.KindVarint:
		return decimalToFloat(inf.NewDecBig(types.BigInt(v), 0), bits)
	case t.Kind == types.KindDecimal:
		return decimalToFloat(types.Dec(v), bits)
	case bits == 32:
		return float64(float32(types.Int64(v)))
	}
	return float64(types.Int64(v))
}

func decimalToFloat(d *inf.Dec, bits int) float64 {
	// The only possible error is ErrRange, for which ParseFloat returns the correct infinity.
	f, _ := strconv.ParseFloat(d.UnscaledBig().String()+"e"+strconv.FormatInt(-int64(d.Scale()), 10), bits)
	return f
}

// toDecimal converts an operand to a decimal. A fixed-width number is converted to a
// double first, as in Cassandra, so the int 7 becomes 7.0.
func toDecimal(t *types.Type, v []byte) (*inf.Dec, error) {
	switch t.Kind {
	case types.KindDecimal:
		return types.Dec(v), nil
	case types.KindVarint:
		return inf.NewDecBig(types.BigInt(v), 0), nil
	}
	return floatToDecimal(toFloat(t, v, 64), 64)
}

// floatToDecimal returns the decimal with the digits that Java prints for f.
func floatToDecimal(f float64, bits int) (*inf.Dec, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return nil, errNotFinite
	}
	v, err := types.Decimal.ParseText(nil, string(types.AppendJavaFloat(nil, f, bits)))
	if err != nil {
		return nil, err
	}
	return types.Dec(v), nil
}
