package functions

import (
	"math"
	"math/big"

	"gopkg.in/inf.v0"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/types"
)

// A mathematical function returns the type of its argument, so log(100) is 4.

func newAbsFunction(t *types.Type) *Function {
	return newUnary(t, t, func(dst, v []byte) []byte {
		switch t.Kind {
		case types.KindFloat, types.KindDouble:
			return t.AppendFloat(dst, math.Abs(types.Float64(v)))
		case types.KindVarint:
			return types.AppendBigInt(dst, new(big.Int).Abs(types.BigInt(v)))
		case types.KindDecimal:
			return types.AppendDec(dst, new(inf.Dec).Abs(types.Dec(v)))
		}
		n := types.Int64(v)
		return t.AppendInt(dst, max(n, -n))
	})
}

// newRoundFunction rounds ties towards positive infinity for a float, and away from zero for a decimal.
func newRoundFunction(t *types.Type) *Function {
	return newScalar(t, func(_ *plan.Env, dst []byte, args [][]byte) ([]byte, error) {
		switch t.Kind {
		case types.KindFloat, types.KindDouble:
			f := types.Float64(args[0])
			rounded := math.Floor(f)
			if f-rounded >= 0.5 {
				rounded++
			}
			return t.AppendFloat(dst, float64(toSaturatedInt(rounded, getByteWidth(t)))), nil
		case types.KindDecimal:
			d := types.Dec(args[0])
			switch {
			case getMagnitude(d) > types.MaxDigits:
				return nil, errTooManyDigits
			case getMagnitude(d) < 0:
				return types.AppendDec(dst, new(inf.Dec)), nil
			default:
				return types.AppendDec(dst, d.Round(d, 0, inf.RoundHalfUp)), nil
			}
		}
		return append(dst, args[0]...), nil
	}, t)
}

// transcendental is exp or a logarithm.
type transcendental struct {
	float func(float64) float64
	// decimal returns at least the given number of correct digits.
	decimal func(d *inf.Dec, digits int) (*inf.Dec, error)
}

var (
	exponential = transcendental{math.Exp, decimalExp}
	naturalLog  = transcendental{math.Log, decimalLog}
	commonLog   = transcendental{log10, decimalLog10}
)

// log10 is exact for powers of ten, which math.Log10 is not.
func log10(f float64) float64 {
	log := math.Log10(f)
	if rounded := math.Round(log); math.Abs(rounded) < 309 && math.Pow10(int(rounded)) == f {
		return rounded
	}
	return log
}

func (f transcendental) newFunction(t *types.Type) *Function {
	return newScalar(t, func(_ *plan.Env, dst []byte, args [][]byte) ([]byte, error) {
		if isFloat(t) {
			return t.AppendFloat(dst, f.float(types.Float64(args[0]))), nil
		}
		if t != types.Varint && t != types.Decimal {
			return t.AppendInt(dst, toSaturatedInt(f.float(toFloat(t, args[0], 64)), getByteWidth(t))), nil
		}
		d, err := toDecimal(t, args[0])
		if err != nil {
			return nil, err
		}
		digits := min(max(getPrecision(d), minPrecision), maxPrecision)
		if d, err = f.decimal(d, digits); err != nil {
			return nil, err
		}
		d = roundToPrecision(d, digits, inf.RoundHalfEven)
		if t == types.Varint {
			return types.AppendBigInt(dst, truncateDecimal(d)), nil
		}
		return types.AppendDec(dst, d), nil
	}, t)
}
