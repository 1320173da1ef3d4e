package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ebbdb/ebb/engine/types"
)

var (
	scalarNames = slices.Sorted(maps.Keys(literals))
	userTypes   = []*types.Type{
		types.UDTOf("", "point", []string{"x", "y"}, []*types.Type{types.Int, types.Text}),
		types.UDTOf("", "parcel", []string{"tags", "weight", "sizes"},
			[]*types.Type{types.SetOf(types.Text).Freeze(), types.Bigint, types.MapOf(types.Int, types.Int).Freeze()}),
	}
)

func formatCreateType(udt *types.Type) string {
	fields := make([]string, len(udt.Elems))
	for i, t := range udt.Elems {
		fields[i] = udt.FieldNames[i] + " " + t.String()
	}
	return fmt.Sprintf("CREATE TYPE %s (%s)", udt.Name, joinCommas(fields))
}

// genScalarType returns a scalar type that is comparable, which excludes duration.
func (g *generator) genScalarType() *types.Type {
	if g.withProbability(50) {
		return chooseOne(g, types.Int, types.Int, types.Text)
	}
	t := types.Scalar(chooseOne(g, scalarNames...))
	if !t.ContainsDuration() {
		return t
	}
	return g.genScalarType()
}

// genFrozenType returns a type that is valid in a primary key or as a collection element.
func (g *generator) genFrozenType() *types.Type {
	switch {
	case g.withProbability(85):
		return g.genScalarType()
	case g.withProbability(25):
		return types.TupleOf(g.genScalarType(), g.genFrozenType())
	}
	return g.genMultiCellType().Freeze()
}

func (g *generator) genMultiCellType() *types.Type {
	switch g.IntN(7) {
	case 0, 1:
		return types.ListOf(g.genFrozenType())
	case 2, 3:
		return types.SetOf(g.genFrozenType())
	case 4, 5:
		return types.MapOf(g.genFrozenType(), g.genFrozenType())
	}
	return chooseOne(g, userTypes...)
}

func (g *generator) genNonKeyType() *types.Type {
	switch {
	case g.withProbability(35):
		return g.genMultiCellType()
	case g.withProbability(5):
		return chooseOne(g, types.Scalar("duration"), types.VectorOf(types.Scalar("float"), 2))
	}
	return g.genFrozenType()
}
