package functions

import (
	"errors"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// The functions in this file convert values to and from blobs and JSON.

func newToBlobFunction(from *types.Type) []*Function {
	f := newUnary(from, types.Blob, appendNullable)
	f.calledOnNullInput = true
	return []*Function{f}
}

func newFromBlobFunction(to *types.Type) []*Function {
	return []*Function{newScalar(to, func(_ *plan.Env, dst []byte, args [][]byte) ([]byte, error) {
		v, err := to.Normalize(args[0])
		if err != nil {
			return nil, cqlerr.Invalidf("the blob does not hold a value of type %s: %w", to, err)
		}
		return append(dst, v...), nil
	}, types.Blob)}
}

// appendNullable appends v to dst, or returns nil if v is null.
func appendNullable(dst, v []byte) []byte {
	if v == nil {
		return nil
	}
	return append(dst, v...)
}

func newToJSONFunction(c *Call) (*Function, error) {
	t, err := c.inferArgumentType(nil, "", acceptAnyType)
	if err != nil {
		return nil, err
	}
	f := newScalar(types.Text, func(env *plan.Env, dst []byte, args [][]byte) ([]byte, error) {
		v := args[0]
		if isNullOrEmpty(t, v) { // SELECT JSON writes "" for a zero-length value instead
			v = nil
		}
		return t.AppendLimitedJSON(dst, v, env)
	}, t)
	f.calledOnNullInput = true
	return f, nil
}

func newFromJSONFunction(c *Call) (*Function, error) {
	to := c.Receiver
	if to == nil {
		return nil, cqlerr.Invalidf("%s needs a column to take its type from, so it cannot be used in a selection", c.Name)
	}
	f := newScalar(to, func(env *plan.Env, dst []byte, args [][]byte) ([]byte, error) {
		decoder := types.JSONDecoder{Limiter: env}
		out, err := decoder.AppendText(to, dst, string(args[0]))
		if err != nil {
			return nil, errors.New(err.Error()) // drop the error kind, so that it becomes a FunctionFailure
		}
		return out, nil
	}, types.Text)
	f.HasFixedParams = true
	return f, nil
}
