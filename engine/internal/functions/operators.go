package functions

import (
	"math"
	"math/big"
	"slices"

	"gopkg.in/inf.v0"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/types"
)

func newOperatorFunctions(op byte) []*Function {
	var list []*Function
	for _, left := range numericTypes {
		for _, right := range numericTypes {
			result := getPromotedType(left, right)
			list = append(list, newScalar(result, newArithmeticBody(op, left, right, result), left, right))
		}
	}
	if op == '+' || op == '-' {
		list = append(list, newDurationOperator(types.Timestamp, op), newDurationOperator(types.Date, op))
	}
	if op == '+' {
		list = append(list,
			newScalar(types.Text, concatenate, types.Text, types.Text),
			newScalar(types.Text, concatenate, types.Text, types.Ascii),
			newScalar(types.Text, concatenate, types.Ascii, types.Text),
			newScalar(types.Ascii, concatenate, types.Ascii, types.Ascii))
	}
	return list
}

func concatenate(env *plan.Env, dst []byte, args [][]byte) ([]byte, error) {
	size := len(args[0]) + len(args[1])
	if err := env.CheckSize(size); err != nil {
		return nil, err
	}
	return append(append(slices.Grow(dst, size), args[0]...), args[1]...), nil
}

// getPromotedType returns the result type of an operation on two numbers: as wide
// as the wider operand, and fractional if either is.
func getPromotedType(a, b *types.Type) *types.Type {
	choices := []*types.Type{types.Tinyint, types.Smallint, types.Int, types.Bigint, types.Varint}
	if isFloat(a) || isFloat(b) || a == types.Decimal || b == types.Decimal {
		choices = []*types.Type{types.Float, types.Double, types.Decimal}
	}
	for getByteWidth(choices[0]) < max(getByteWidth(a), getByteWidth(b)) {
		choices = choices[1:]
	}
	return choices[0]
}

func newArithmeticBody(op byte, left, right, result *types.Type) body {
	switch result.Kind {
	case types.KindFloat, types.KindDouble:
		// A double has over twice the precision of a float, so double rounding does not
		// change the result.
		bits := getFloatBitSize(result)
		return func(_ *plan.Env, dst []byte, args [][]byte) ([]byte, error) {
			return result.AppendFloat(dst, applyFloatOperator(op, toFloat(left, args[0], bits), toFloat(right, args[1], bits))), nil
		}
	case types.KindVarint:
		return func(_ *plan.Env, dst []byte, args [][]byte) ([]byte, error) {
			n, err := applyVarintOperator(op, types.BigInt(args[0]), types.BigInt(args[1]))
			if err != nil {
				return nil, err
			}
			return types.AppendBigInt(dst, n), nil
		}
	case types.KindDecimal:
		return func(_ *plan.Env, dst []byte, args [][]byte) ([]byte, error) {
			a, err := toDecimal(left, args[0])
			if err != nil {
				return nil, err
			}
			b, err := toDecimal(right, args[1])
			if err != nil {
				return nil, err
			}
			d, err := applyDecimalOperator(op, a, b)
			if err != nil {
				return nil, err
			}
			return types.AppendDec(dst, d), nil
		}
	}
	return func(_ *plan.Env, dst []byte, args [][]byte) ([]byte, error) {
		n, err := applyIntOperator(op, types.Int64(args[0]), types.Int64(args[1]))
		return result.AppendInt(dst, n), err
	}
}

func applyIntOperator(op byte, a, b int64) (int64, error) {
	switch {
	case op == '+':
		return a + b, nil
	case op == '-':
		return a - b, nil
	case op == '*':
		return a * b, nil
	case b == 0:
		return 0, errDivideByZero
	case op == '/':
		return a / b, nil
	}
	return a % b, nil
}

func applyFloatOperator(op byte, a, b float64) float64 {
	switch op {
	case '+':
		return a + b
	case '-':
		return a - b
	case '*':
		return a * b
	case '/':
		return a / b
	}
	return math.Mod(a, b)
}

func applyVarintOperator(op byte, a, b *big.Int) (*big.Int, error) {
	switch {
	case op == '+':
		return a.Add(a, b), nil
	case op == '-':
		return a.Sub(a, b), nil
	case op == '*' && exceedsDigits(a.BitLen()+b.BitLen(), types.MaxDigits):
		return nil, errTooManyDigits
	case op == '*':
		return a.Mul(a, b), nil
	case b.Sign() == 0:
		return nil, errDivideByZero
	case op == '/':
		return a.Quo(a, b), nil
	}
	return a.Rem(a, b), nil
}

func newNegateFunction(t *types.Type) *Function {
	return newUnary(t, t, func(dst, v []byte) []byte {
		switch t.Kind {
		case types.KindFloat, types.KindDouble:
			return t.AppendFloat(dst, -types.Float64(v))
		case types.KindVarint:
			return types.AppendBigInt(dst, new(big.Int).Neg(types.BigInt(v)))
		case types.KindDecimal:
			return types.AppendDec(dst, new(inf.Dec).Neg(types.Dec(v)))
		}
		return t.AppendInt(dst, -types.Int64(v))
	})
}
