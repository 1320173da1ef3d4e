package functions

import (
	"slices"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

func newTokenFunction(c *Call) (*Function, error) {
	if c.Table == nil {
		return nil, cqlerr.Invalidf("token needs a table's partition key, so it cannot be used here")
	}
	f := &Function{Result: types.Bigint, HasFixedParams: true, calledOnNullInput: true}
	for _, column := range c.Table.PartitionKey {
		f.Params = append(f.Params, column.Type)
	}
	f.body = func(env *plan.Env, dst []byte, args [][]byte) ([]byte, error) {
		if slices.ContainsFunc(args, func(arg []byte) bool { return arg == nil }) {
			return nil, nil
		}
		if err := env.CheckSize(plan.SumLengths(args)); err != nil {
			return nil, err
		}
		withKey := types.AppendPartitionKey(dst, args)
		return types.Bigint.AppendInt(withKey[:len(dst)], types.Token(withKey[len(dst):])), nil
	}
	return f, nil
}
