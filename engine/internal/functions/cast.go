package functions

import (
	"bytes"
	"time"

	"gopkg.in/inf.v0"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/types"
)

func newCastFunctions(to *types.Type) []*Function {
	if to == types.Date || to == types.Timestamp {
		return newTimeConversions(to)
	}
	var list []*Function
	for _, from := range types.Scalars {
		switch {
		case from == to:
		case from.IsNumeric() && to.IsNumeric() && to != types.Counter:
			list = append(list, newScalar(to, newNumericCastBody(from, to), from))
		case to.IsText() && from != types.Text && from != types.Blob && from != types.DurationType:
			list = append(list, newUnary(from, to, func(dst, v []byte) []byte { return appendCastText(dst, from, v) }))
		}
	}
	return list
}

func newNumericCastBody(from, to *types.Type) body {
	return func(_ *plan.Env, dst []byte, args [][]byte) ([]byte, error) {
		v := args[0]
		switch {
		case isFloat(to):
			return to.AppendFloat(dst, toFloat(from, v, getFloatBitSize(to))), nil
		case to != types.Decimal:
			// As in Cassandra, even a cast to varint keeps only 64 bits.
			return to.AppendInt(dst, toInt(from, v, getByteWidth(to))), nil
		case !isFloat(from):
			return types.AppendDec(dst, inf.NewDecBig(types.BigInt(v), 0)), nil
		}
		d, err := floatToDecimal(types.Float64(args[0]), getFloatBitSize(from))
		if err != nil {
			return nil, err
		}
		return types.AppendDec(dst, d), nil
	}
}

// appendCastText appends a scalar as Java's toString writes it.
func appendCastText(dst []byte, t *types.Type, v []byte) []byte {
	switch t.Kind {
	case types.KindFloat, types.KindDouble:
		return types.AppendJavaFloat(dst, types.Float64(v), getFloatBitSize(t))
	case types.KindTimestamp:
		return time.UnixMilli(types.Int64(v)).UTC().AppendFormat(dst, "2006-01-02T15:04:05.000Z")
	case types.KindBoolean, types.KindDecimal:
		return t.AppendJSON(dst, v)
	case types.KindInet:
		return append(dst, bytes.Trim(t.AppendJSON(nil, v), `"`)...)
	}
	return t.AppendText(dst, v)
}
