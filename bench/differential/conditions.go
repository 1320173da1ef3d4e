package main

import (
	"github.com/ebbdb/ebb/engine/types"
)

func (g *generator) genIfClause(options writeOptions, static bool) string {
	switch {
	case !options.conditional:
		return ""
	case g.withProbability(25):
		return " IF EXISTS"
	}
	columns := g.nonKeyColumns()
	if static && !g.injectError(30) {
		columns = g.static
	}
	return formatClause("IF", generateSlice(chooseOne(g, 1, 1, 1, 2), func() string { return g.genCondition(chooseOne(g, columns...)) }))
}

func (g *generator) genCondition(c *column) string {
	left, t := c.name, c.Type
	operand := func() value { return g.genValueOrNull(c) }
	switch {
	case c.IsCollection() && g.withProbability(20):
		return left + chooseOne(g, " CONTAINS "+g.genTerm(c.Elems[len(c.Elems)-1]), " CONTAINS KEY "+g.genTerm(c.Elems[0]))
	case c.Kind == types.KindMap && !c.Elems[0].Equal(c.Elems[1]):
		// Cassandra compares a map's value as if it had the key type.
	case g.withProbability(40) && (c.Kind != types.KindSet || g.allowInvalid):
		left, t = g.genElementPath(c)
		operand = func() value { return chooseOne(g, null, g.genValue(t), g.genValue(t), g.genValue(t)) }
	}
	if g.withProbability(15) {
		return left + " IN (" + joinCommas(generateSlice(g.IntN(4), func() string { return g.formatTerm(t, operand()) })) + ")"
	}
	// Cassandra rejects <, <=, > and >= with null only if every earlier condition is true.
	v := operand()
	if v.bytes == nil || (t.IsMultiCell() && len(v.text) == len("{}")) {
		return left + chooseOne(g, " = ", " != ") + g.formatTerm(t, v)
	}
	return left + chooseOne(g, " = ", " = ", " != ", " != ", " < ", " <= ", " > ", " >= ") + g.formatTerm(t, v)
}
