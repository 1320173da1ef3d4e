package functions

import (
	"math"
	"math/big"
	"strings"

	"gopkg.in/inf.v0"

	"github.com/ebbdb/ebb/engine/types"
)

// Cassandra's bounds on decimal arithmetic.
const (
	operatorPrecision = 10000 // significant digits kept by + - *
	minPrecision      = 32    // of a quotient, an exponential or a logarithm
	maxPrecision      = 1000
)

// getPrecision returns the number of digits in the unscaled value.
func getPrecision(d *inf.Dec) int { return len(strings.TrimPrefix(d.UnscaledBig().String(), "-")) }

// getMagnitude returns the number of digits before the decimal point. It is negative below 0.1.
func getMagnitude(d *inf.Dec) int { return getPrecision(d) - int(d.Scale()) }

// truncateDecimal rounds d towards zero. The caller must bound a negative scale,
// because the result has that many trailing zeros.
func truncateDecimal(d *inf.Dec) *big.Int {
	if getMagnitude(d) <= 0 {
		return new(big.Int)
	}
	return new(inf.Dec).Round(d, 0, inf.RoundDown).UnscaledBig()
}

// checkAlignable rejects two decimals, such as 1 and 1e999999999, that would
// need too many digits at a common scale.
func checkAlignable(a, b *inf.Dec) error {
	if scaleDifference := int64(a.Scale()) - int64(b.Scale()); max(scaleDifference, -scaleDifference) > types.MaxDigits {
		return errTooManyDigits
	}
	return nil
}

// roundToPrecision rounds d to at most the given number of significant digits.
func roundToPrecision(d *inf.Dec, digits int, mode inf.Rounder) *inf.Dec {
	if d.UnscaledBig().BitLen() <= 3*digits {
		return d
	}
	// A carry adds a digit, which a second iteration removes.
	for {
		extraDigits := getPrecision(d) - digits
		if extraDigits <= 0 {
			return d
		}
		d = new(inf.Dec).Round(d, d.Scale()-inf.Scale(extraDigits), mode)
	}
}

// stripTrailingZeros removes trailing zeros while the scale stays >= minScale.
func stripTrailingZeros(d *inf.Dec, minScale inf.Scale) *inf.Dec {
	if d.Sign() == 0 {
		return inf.NewDec(0, min(d.Scale(), max(minScale, 0)))
	}
	digits := d.UnscaledBig().String()
	zeros := int64(len(digits) - len(strings.TrimRight(digits, "0")))
	return new(inf.Dec).Round(d, inf.Scale(max(int64(d.Scale())-zeros, int64(minScale))), inf.RoundDown)
}

func applyDecimalOperator(op byte, a, b *inf.Dec) (*inf.Dec, error) {
	if op == '*' {
		if scale := int64(a.Scale()) + int64(b.Scale()); max(scale, -scale) > math.MaxInt32-2*types.MaxDigits {
			return nil, errTooManyDigits
		}
		return roundToPrecision(new(inf.Dec).Mul(a, b), operatorPrecision, inf.RoundHalfUp), nil
	}
	if err := checkAlignable(a, b); err != nil {
		return nil, err
	}
	switch {
	case op == '+':
		return roundToPrecision(new(inf.Dec).Add(a, b), operatorPrecision, inf.RoundHalfUp), nil
	case op == '-':
		return roundToPrecision(new(inf.Dec).Sub(a, b), operatorPrecision, inf.RoundHalfUp), nil
	case b.Sign() == 0:
		return nil, errDivideByZero
	case op == '/':
		scale := max(minPrecision-(getMagnitude(a)-getMagnitude(b)), int(a.Scale()), int(b.Scale()), minPrecision)
		quotient := new(inf.Dec).QuoRound(a, b, inf.Scale(min(scale, maxPrecision)), inf.RoundHalfUp)
		return stripTrailingZeros(quotient, math.MinInt32), nil
	}
	// The remainder's scale depends on that of the integer quotient, which Java brings as
	// close as possible to the difference of the operands' scales.
	quotient := new(inf.Dec).QuoRound(a, b, 0, inf.RoundDown)
	preferred := a.Scale() - b.Scale()
	switch {
	case preferred >= 0 || quotient.Sign() == 0:
		quotient.Round(quotient, preferred, inf.RoundDown)
	default:
		quotient = stripTrailingZeros(quotient, preferred)
	}
	return new(inf.Dec).Sub(a, quotient.Mul(quotient, b)), nil
}
