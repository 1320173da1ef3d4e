package functions

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// Keyspace is the keyspace of every native function.
const Keyspace = "system"

// Function is one signature of a function. It is immutable.
type Function struct {
	Name   string
	Params []*types.Type
	Result *types.Type
	// NewAggregator is set for an aggregate, on which Apply must not be called.
	NewAggregator func() Aggregator
	// Volatile is set if equal arguments can give different results.
	Volatile bool
	// Monotonic is set if the result is non-decreasing in the first argument.
	Monotonic bool
	// HasFixedParams is set if Params does not depend on the call's arguments.
	HasFixedParams bool

	// calledOnNullInput passes null and zero-length arguments to body. Otherwise
	// they make the result null.
	calledOnNullInput bool
	body              body
}

// body appends a function's result to dst, or returns nil for null. An error
// that is not a [cqlerr.Error] is reported as a function failure.
type body func(env *plan.Env, dst []byte, args [][]byte) ([]byte, error)

func newScalar(result *types.Type, implementation body, params ...*types.Type) *Function {
	return &Function{Params: params, Result: result, body: implementation}
}

// newUnary returns a function of one argument that cannot fail.
func newUnary(param, result *types.Type, implementation func(dst, v []byte) []byte) *Function {
	return newScalar(result, func(_ *plan.Env, dst []byte, args [][]byte) ([]byte, error) {
		return implementation(dst, args[0]), nil
	}, param)
}

// Apply appends the result to dst, which is not nil. It returns nil for null.
// It charges the result to env, and fails if the run is canceled.
func (f *Function) Apply(env *plan.Env, dst []byte, args [][]byte) ([]byte, error) {
	if !f.calledOnNullInput {
		for i, arg := range args {
			if isNullOrEmpty(f.Params[i], arg) {
				return nil, env.Err()
			}
		}
	}
	out, err := f.body(env, dst, args)
	if err != nil {
		return nil, cmp.Or(env.Err(), f.wrapError(err))
	}
	if err := env.Charge(max(len(out)-len(dst), 0)); err != nil {
		return nil, err
	}
	return out, nil
}

// IsCheap reports whether short arguments always give a short result quickly.
// That does not hold for a varint, a decimal or a composite type.
func (f *Function) IsCheap() bool {
	isUnbounded := func(t *types.Type) bool {
		return !t.IsScalar() || t.Kind == types.KindVarint || t.Kind == types.KindDecimal
	}
	return !isUnbounded(f.Result) && !slices.ContainsFunc(f.Params, isUnbounded)
}

// isNullOrEmpty reports whether v is null, or is zero-length in a type other than text, ascii or blob.
func isNullOrEmpty(t *types.Type, v []byte) bool {
	return len(v) == 0 && (v == nil || !t.IsText() && t.Kind != types.KindBlob)
}

func (f *Function) wrapError(err error) error {
	if _, isClassified := errors.AsType[*cqlerr.Error](err); isClassified {
		return err
	}
	cqlErr := cqlerr.New(cqlerr.FunctionFailure, "%s failed: %w", f.signature(), err)
	cqlErr.Keyspace = Keyspace
	cqlErr.Name = f.Name
	cqlErr.ArgTypes = getTypeNames(f.Params)
	return cqlErr
}

// signature formats the function for an error message.
func (f *Function) signature() string {
	params := getTypeNames(f.Params)
	if op := Operator(f.Name); op != 0 {
		return params[0] + " " + string(op) + " " + params[1]
	}
	return f.Name + "(" + strings.Join(params, ", ") + ")"
}

func getTypeNames(list []*types.Type) []string {
	names := make([]string, len(list))
	for i, t := range list {
		names[i] = t.String()
	}
	return names
}
