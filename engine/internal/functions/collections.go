package functions

import (
	"cmp"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/types"
)

// newElementsFunction returns a function of one collection of type t.
// implementation receives the collection's elements as its arguments.
func newElementsFunction(t, result *types.Type, implementation body) *Function {
	return newScalar(result, func(env *plan.Env, dst []byte, args [][]byte) ([]byte, error) {
		if err := env.ReserveElements(t, args[0]); err != nil {
			return nil, err
		}
		elems, err := t.Unpack(nil, args[0])
		if err != nil {
			return nil, err
		}
		return implementation(env, dst, elems)
	}, t)
}

func newMapProjectionFunction(c *Call) (*Function, error) {
	t, err := c.inferArgumentType(nil, "a map", func(t *types.Type) bool { return t.Kind == types.KindMap })
	if err != nil {
		return nil, err
	}
	entryOffset, result := 0, types.SetOf(t.Elems[0]).Freeze()
	if c.Name == "map_values" {
		entryOffset, result = 1, types.ListOf(t.Elems[1]).Freeze()
	}
	return newElementsFunction(t, result, func(_ *plan.Env, dst []byte, elems [][]byte) ([]byte, error) {
		projected := elems[:len(elems)/2]
		for i := range projected {
			projected[i] = elems[2*i+entryOffset]
		}
		return result.Pack(dst, projected), nil
	}), nil
}

func newCollectionCountFunction(c *Call) (*Function, error) {
	t, err := c.inferArgumentType(nil, "a list, set or map", (*types.Type).IsCollection)
	if err != nil {
		return nil, err
	}
	// A collection starts with its size as an int.
	return newUnary(t, types.Int, func(dst, v []byte) []byte { return append(dst, v[:4]...) }), nil
}

func newCollectionAggregateFunction(c *Call) (*Function, error) {
	numeric := c.Name == "collection_sum" || c.Name == "collection_avg"
	expected := "a list or set"
	if numeric {
		expected += " of numbers"
	}
	t, err := c.inferArgumentType(nil, expected, func(t *types.Type) bool {
		return (t.Kind == types.KindList || t.Kind == types.KindSet) && (!numeric || t.Elems[0].IsNumeric())
	})
	if err != nil {
		return nil, err
	}
	var aggregate *Function
	elem := t.Elems[0]
	switch c.Name {
	case "collection_sum":
		aggregate = newSumFunction(elem)
	case "collection_avg":
		aggregate = newAvgFunction(elem)
	default:
		aggregate = newMinMaxAggregate(elem, c.Name == "collection_max")
	}
	return newElementsFunction(t, aggregate.Result, func(env *plan.Env, dst []byte, elems [][]byte) ([]byte, error) {
		aggregator := aggregate.NewAggregator()
		for _, elem := range elems {
			if err := cmp.Or(aggregator.Add(elem), env.Err()); err != nil {
				return nil, err
			}
		}
		return aggregator.Finish(dst), nil
	}), nil
}
