package functions

import (
	"errors"
	"math"

	"gopkg.in/inf.v0"

	"github.com/ebbdb/ebb/engine/types"
)

// guardDigits is the extra precision that absorbs the rounding errors of a
// series and of the squarings after it.
const guardDigits = 30

var errLogDomain = errors.New("the argument of a logarithm must be positive")

// decimalExp sums the Taylor series for d/2^halvings, which is small, and squares the sum halvings times.
func decimalExp(d *inf.Dec, digits int) (*inf.Dec, error) {
	const halvings = 24
	digits += guardDigits
	one := inf.NewDec(1, 0)
	switch {
	case d.Sign() == 0:
		return one, nil
	case math.Abs(decimalToFloat(d, 64)) > types.MaxDigits*math.Ln10:
		return nil, errTooManyDigits
	case getMagnitude(d) < -digits:
		return one.Round(one, inf.Scale(digits), inf.RoundDown), nil
	}
	scale := inf.Scale(digits)
	x := new(inf.Dec).QuoRound(d, inf.NewDec(1<<halvings, 0), scale, inf.RoundDown)
	sum, term := inf.NewDec(1, 0), one
	for n := int64(1); term.Sign() != 0; n++ {
		term.QuoRound(term.Mul(term, x), inf.NewDec(n, 0), scale, inf.RoundDown)
		sum.Add(sum, term)
	}
	for range halvings {
		sum = roundToPrecision(sum.Mul(sum, sum), digits, inf.RoundHalfEven)
	}
	return sum, nil
}

// decimalLog decomposes d into m × 10^e, with m in [0.3, 3), and adds ln m and e ln 10.
func decimalLog(d *inf.Dec, digits int) (*inf.Dec, error) {
	if d.Sign() <= 0 {
		return nil, errLogDomain
	}
	d = roundToPrecision(d, maxPrecision+guardDigits, inf.RoundHalfEven)
	m := inf.NewDecBig(d.UnscaledBig(), inf.Scale(getPrecision(d)))
	if m.Cmp(inf.NewDec(3, 1)) < 0 {
		m.SetScale(m.Scale() - 1)
	}
	e := inf.NewDec(int64(m.Scale())-int64(d.Scale()), 0)
	if e.Sign() == 0 && m.Cmp(inf.NewDec(1, 0)) == 0 {
		return e, nil
	}
	// Near 1, the logarithm starts with as many zeros as m has digits.
	scale := inf.Scale(digits + getPrecision(m) + guardDigits)
	return e.Add(sumLogSeries(m, scale), e.Mul(e, sumLogSeries(inf.NewDec(10, 0), scale))), nil
}

// decimalLog10 divides by ln 10 at two extra digits. As in Cassandra, the result
// is padded with zeros unless that division is exact.
func decimalLog10(d *inf.Dec, digits int) (*inf.Dec, error) {
	log, err := decimalLog(d, digits)
	if err != nil {
		return nil, err
	}
	digits += 2
	log = roundToPrecision(log, digits, inf.RoundHalfEven)
	ten := roundToPrecision(sumLogSeries(inf.NewDec(10, 0), inf.Scale(digits+guardDigits)), digits, inf.RoundHalfEven)
	if exact := new(inf.Dec).QuoExact(log, ten); exact != nil {
		return stripTrailingZeros(exact, 0), nil
	}
	return log.QuoRound(log, ten, log.Scale()+1, inf.RoundHalfEven), nil
}

// sumLogSeries returns ln x as 2(y + y³/3 + y⁵/5 + ...), where y = (x-1)/(x+1).
func sumLogSeries(x *inf.Dec, scale inf.Scale) *inf.Dec {
	one := inf.NewDec(1, 0)
	power := new(inf.Dec).QuoRound(new(inf.Dec).Sub(x, one), new(inf.Dec).Add(x, one), scale, inf.RoundDown)
	square := new(inf.Dec).Mul(power, power)
	square.Round(square, scale, inf.RoundDown)
	sum := inf.NewDec(0, scale)
	for n := int64(1); power.Sign() != 0; n += 2 {
		sum.Add(sum, new(inf.Dec).QuoRound(power, inf.NewDec(n, 0), scale, inf.RoundDown))
		power.Round(power.Mul(power, square), scale, inf.RoundDown)
	}
	return sum.Add(sum, sum)
}
