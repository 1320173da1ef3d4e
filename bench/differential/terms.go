package main

import (
	"fmt"
	"strconv"

	"github.com/ebbdb/ebb/engine/types"
)

// formatTerm returns v as a literal or a bind marker. If allowNulls is set, it may substitute null or unset.
func (g *generator) formatTerm(t *types.Type, v value) string {
	if g.allowNulls && g.withProbability(8) {
		v = null
	}
	// gocql cannot bind a whole tuple.
	if !g.useBindMarkers || t.Kind == types.KindTuple || g.withProbability(30) {
		return v.text
	}
	if g.allowNulls && g.withProbability(15) {
		v = unset
	}
	return g.addBindMarker(v)
}

func (g *generator) addBindMarker(v value) string {
	g.boundValues = append(g.boundValues, v)
	return fmt.Sprint("?", len(g.boundValues)-1)
}

func (g *generator) genTerm(t *types.Type) string { return g.formatTerm(t, g.genValue(t)) }

func (g *generator) formatIntTerm(t *types.Type, n int) string {
	if g.useBindMarkers && g.withProbability(50) {
		return g.addBindMarker(chooseOne(g, parseScalar(t, strconv.Itoa(n)), parseScalar(t, strconv.Itoa(n)), unset))
	}
	return strconv.Itoa(n)
}

func (g *generator) genColumnValue(c *column) value {
	v := chooseOne(g, c.commonValues...)
	if g.withProbability(8) {
		v = g.genValue(c.Type)
	}
	// Cassandra rejects an empty partition key only if the other restrictions could match a row.
	for len(v.bytes) == 0 && len(g.partition) == 1 && c == g.partition[0] {
		v = g.genValue(c.Type)
	}
	return v
}

func (g *generator) genColumnTerm(c *column) string { return g.formatTerm(c.Type, g.genColumnValue(c)) }

func (g *generator) genValueOrNull(c *column) value {
	if g.withProbability(10) {
		return null
	}
	return g.genColumnValue(c)
}

func (g *generator) genTermOrNull(t *types.Type) string {
	if g.withProbability(15) {
		return g.formatTerm(t, null)
	}
	return g.genTerm(t)
}
