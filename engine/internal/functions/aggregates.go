package functions

import (
	"math"
	"math/big"
	"math/bits"

	"gopkg.in/inf.v0"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// Aggregator is the state of an aggregate over one group of rows.
type Aggregator interface {
	// Add accumulates a row's value, and does not retain the slice. It skips null.
	Add(value []byte) error
	// Finish appends the result to dst, which is not nil, or returns nil for null.
	// It resets the aggregator for the next group.
	Finish(dst []byte) []byte
	// Size returns the size in bytes of the variable-length part of the state.
	Size() int
}

// fixedState is embedded by aggregators whose state has a constant size.
type fixedState struct{}

func (fixedState) Size() int { return 0 }

func newCountFunction() *Function {
	f := newAggregate(types.Blob, func() Aggregator { return new(countAggregator) })
	f.Result = types.Bigint
	return f
}

type countAggregator struct {
	fixedState
	count int64
}

func (c *countAggregator) Add(value []byte) error {
	if value != nil {
		c.count++
	}
	return nil
}

func (c *countAggregator) Finish(dst []byte) []byte {
	dst = types.Bigint.AppendInt(dst, c.count)
	c.count = 0
	return dst
}

func newAggregate(t *types.Type, newAggregator func() Aggregator) *Function {
	return &Function{Params: []*types.Type{t}, Result: t, NewAggregator: newAggregator}
}

func newMinMaxFunction(c *Call) (*Function, error) {
	t, err := c.inferArgumentType(c.Receiver, "", acceptAnyType)
	if err != nil {
		return nil, err
	}
	return newMinMaxAggregate(t, c.Name == "max"), nil
}

func newMinMaxAggregate(t *types.Type, isMax bool) *Function {
	return newAggregate(t, func() Aggregator { return &minMaxAggregator{t: t, isMax: isMax} })
}

// maxReusedStateSize bounds the buffer that an aggregator keeps for the next group.
const maxReusedStateSize = 256

// minMaxAggregator computes min or max. Of equal values, such as 1.0 and 1.00, it keeps the first.
type minMaxAggregator struct {
	t            *types.Type
	isMax, found bool
	result       []byte
}

func (e *minMaxAggregator) Add(value []byte) error {
	if value == nil {
		return nil
	}
	if e.found {
		order := e.t.Compare(value, e.result)
		if e.isMax && order <= 0 || !e.isMax && order >= 0 {
			return nil
		}
	}
	if e.result == nil {
		e.result = []byte{}
	}
	e.result = append(e.result[:0], value...)
	e.found = true
	return nil
}

func (e *minMaxAggregator) Size() int { return cap(e.result) }

func (e *minMaxAggregator) Finish(dst []byte) []byte {
	if !e.found {
		return nil
	}
	e.found = false
	dst = append(dst, e.result...)
	if cap(e.result) > maxReusedStateSize {
		e.result = nil
	}
	return dst
}

// A sum or an average has the type of its argument, and is zero for no values. So a sum of integers
// wraps around on overflow, and their average is truncated towards zero.

func newSumFunction(t *types.Type) *Function { return newSumAggregate(t, false) }

func newAvgFunction(t *types.Type) *Function { return newSumAggregate(t, true) }

func newSumAggregate(t *types.Type, isAverage bool) *Function {
	return newAggregate(t, func() Aggregator {
		switch t.Kind {
		case types.KindFloat, types.KindDouble:
			return &floatSum{t: t, isAverage: isAverage}
		case types.KindVarint:
			return &varintSum{isAverage: isAverage}
		case types.KindDecimal:
			return &decimalSum{isAverage: isAverage}
		}
		return &intSum{t: t, isAverage: isAverage}
	})
}

// intSum sums in 128 bits, so that an average never overflows.
type intSum struct {
	fixedState
	t          *types.Type
	isAverage  bool
	high       int64
	low, count uint64
}

func (s *intSum) Add(value []byte) error {
	if len(value) > 0 {
		n := types.Int64(value)
		low, carry := bits.Add64(s.low, uint64(n), 0)
		s.high, s.low = s.high+n>>63+int64(carry), low
		s.count++
	}
	return nil
}

func (s *intSum) Finish(dst []byte) []byte {
	result := int64(s.low)
	if s.isAverage && s.count > 0 {
		sum := new(big.Int).Lsh(big.NewInt(s.high), 64)
		sum.Add(sum, new(big.Int).SetUint64(s.low))
		result = sum.Quo(sum, new(big.Int).SetUint64(s.count)).Int64()
	}
	s.high = 0
	s.low = 0
	s.count = 0
	return s.t.AppendInt(dst, result)
}

// floatSum is Kahan's compensated summation, with Cassandra's final correction step.
type floatSum struct {
	fixedState
	t                 *types.Type
	isAverage         bool
	sum, compensation float64
	// simpleSum is the uncompensated sum, needed because compensation turns infinity into NaN.
	simpleSum float64
	// scaledSum is the sum multiplied by overflowScale, for an average whose sum overflows.
	scaledSum, count float64
}

const overflowScale = 0x1p-64

func (s *floatSum) Add(value []byte) error {
	if len(value) > 0 {
		f := types.Float64(value)
		corrected := f - s.compensation
		sum := s.sum + corrected
		s.compensation = (sum - s.sum) - corrected
		s.sum = sum
		s.simpleSum += f
		s.scaledSum += f * overflowScale
		s.count++
	}
	return nil
}

func (s *floatSum) Finish(dst []byte) []byte {
	result := s.sum + s.compensation
	overflowed := math.IsInf(s.simpleSum, 0)
	switch {
	case s.isAverage && overflowed:
		result = s.scaledSum / s.count / overflowScale
	case s.isAverage && s.count > 0:
		result /= s.count
	case overflowed && math.IsNaN(result):
		result = s.simpleSum
	}
	*s = floatSum{t: s.t, isAverage: s.isAverage}
	return s.t.AppendFloat(dst, result)
}

type varintSum struct {
	isAverage bool
	sum       big.Int
	count     int64
}

func (s *varintSum) Add(value []byte) error {
	if len(value) > 0 {
		s.sum.Add(&s.sum, types.BigInt(value))
		s.count++
	}
	return nil
}

func (s *varintSum) Size() int { return s.sum.BitLen() / 8 }

func (s *varintSum) Finish(dst []byte) []byte {
	if s.isAverage && s.count > 0 {
		s.sum.Quo(&s.sum, big.NewInt(s.count))
	}
	dst = types.AppendBigInt(dst, &s.sum)
	*s = varintSum{isAverage: s.isAverage}
	return dst
}

// decimalSum computes an average as Cassandra does: as a running mean that is
// rounded at each step to the scale of the values so far.
type decimalSum struct {
	isAverage bool
	total     inf.Dec
	count     int64
}

func (s *decimalSum) Add(value []byte) error {
	if len(value) == 0 {
		return nil
	}
	d := types.Dec(value)
	err := checkAlignable(&s.total, d)
	// Each value could otherwise add MaxDigits more digits to the total.
	if exceedsDigits(s.total.UnscaledBig().BitLen(), 2*types.MaxDigits) {
		err = errTooManyDigits
	}
	if err != nil {
		return cqlerr.Invalidf("cannot sum the decimal values: %w", err)
	}
	s.count++
	if s.isAverage {
		d.Sub(d, &s.total)
		d.QuoRound(d, inf.NewDec(s.count, 0), d.Scale(), inf.RoundHalfEven)
	}
	s.total.Add(&s.total, d)
	return nil
}

func (s *decimalSum) Size() int { return s.total.UnscaledBig().BitLen() / 8 }

func (s *decimalSum) Finish(dst []byte) []byte {
	dst = types.AppendDec(dst, &s.total)
	*s = decimalSum{isAverage: s.isAverage}
	return dst
}
