package main

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
)

// generator generates one table and the statements for it. Its output depends only
// on its seed, never on a response.
type generator struct {
	*rand.Rand
	*table
	timeOffset, statementCount int

	// The remaining fields describe the statement being generated.

	// useBindMarkers permits bind markers in place of literals.
	useBindMarkers bool
	// allowInvalid permits choices that are likely to make the statement invalid.
	allowInvalid bool
	// allowNulls permits null and unset values in any position. ebb always rejects an
	// illegal one, but Cassandra only if it evaluates the term. So allowNulls is never
	// combined with allowInvalid, an empty IN list or an IF clause.
	allowNulls           bool
	conditional, batched bool
	// boundValues is indexed by the numbers that numberedBindMarker matches.
	boundValues []value
}

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.genTable(fmt.Sprint("t", seed))
	return g
}

// numberedBindMarker matches a bind marker with its index in boundValues. Clauses are
// not generated in text order, so the index is kept until the statement is complete.
var numberedBindMarker = regexp.MustCompile(`\?\d+`)

// genStatement generates the next statement. progress is the fraction, from 0 to 1,
// of the table's statements that have been generated.
func (g *generator) genStatement(progress float64) statement {
	g.statementCount++
	if g.withProbability(4) {
		g.timeOffset += chooseOne(g, 1, 1, 2, 5, 10)
	}
	g.conditional = false
	g.boundValues = nil
	g.useBindMarkers = g.withProbability(12)
	g.allowInvalid = g.withProbability(12)
	g.allowNulls = !g.allowInvalid && g.withProbability(8)
	var s statement
	switch {
	case progress < 0.03 || g.withProbability(40):
		s = statement{text: g.genWrite(progress), isWrite: true}
	case g.withProbability(5):
		return g.genFullScan()
	default:
		s = g.genSelect()
	}
	s.timeOffset = g.timeOffset
	s.text = numberedBindMarker.ReplaceAllStringFunc(s.text, func(marker string) string {
		n, _ := strconv.Atoi(marker[1:])
		s.values = append(s.values, g.boundValues[n])
		return "?"
	})
	return s
}
