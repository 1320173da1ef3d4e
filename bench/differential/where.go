package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/types"
)

// genEqualities restricts each column with IN, with a probability of inPercent, or else with =.
func (g *generator) genEqualities(columns []*column, inPercent int) []string {
	return mapSlice(columns, func(c *column) string {
		if g.withProbability(inPercent) {
			return g.genInRelation(c)
		}
		return c.name + " = " + g.genColumnTerm(c)
	})
}

// genInListLength never returns 0 for a statement that may be invalid, because
// Cassandra skips the rest of its validation after an empty IN list.
func (g *generator) genInListLength() int {
	if !g.allowInvalid && !g.allowNulls && g.withProbability(8) {
		return 0
	}
	return chooseOne(g, 1, 2, 2, 2, 3, 3, 4)
}

func (g *generator) genInRelation(c *column) string {
	n := g.genInListLength()
	// If the list contains a null, Cassandra's filter matches no rows.
	g.allowNulls = g.allowNulls && n == 1
	if g.useBindMarkers && g.withProbability(40) {
		values := generateSlice(n, func() value { return g.genColumnValue(c) })
		list := types.ListOf(c.Type)
		return c.name + " IN " + g.addBindMarker(value{
			"[" + joinCommas(mapSlice(values, func(v value) string { return v.text })) + "]",
			list.Pack(nil, mapSlice(values, func(v value) []byte { return v.bytes })),
		})
	}
	return c.name + " IN (" + joinCommas(generateSlice(n, func() string { return g.genColumnTerm(c) })) + ")"
}

// genBounds generates a lower bound, an upper bound or both.
func (g *generator) genBounds(relation func(operator string) string) []string {
	return mapSlice(chooseSubset(g, []string{chooseOne(g, ">", ">="), chooseOne(g, "<", "<=")}), relation)
}

func (g *generator) genSlice(c *column) []string {
	// Cassandra treats a null bound on a clustering column as its minimum value,
	// so a DELETE with one can remove every row. ebb rejects it.
	g.allowNulls = g.allowNulls && !slices.Contains(g.clustering, c)
	return g.genBounds(func(operator string) string { return c.name + " " + operator + " " + g.genColumnTerm(c) })
}

func (g *generator) genTuple(columns []*column) string {
	return "(" + joinCommas(mapSlice(columns, g.genColumnTerm)) + ")"
}

// choosePrefix returns a non-empty prefix of columns.
func (g *generator) choosePrefix(columns []*column) []*column {
	return columns[:1+g.IntN(len(columns))]
}

// genTupleSlice generates multi-column bounds, both on the same columns if sameWidth is set.
// After an IN, Cassandra omits the rows that equal the shorter of two bounds.
func (g *generator) genTupleSlice(clustering []*column, sameWidth bool) []string {
	columns := g.choosePrefix(clustering)
	return g.genBounds(func(operator string) string {
		if !sameWidth {
			columns = g.choosePrefix(clustering)
		}
		return fmt.Sprintf("(%s) %s %s", joinCommas(columnNames(columns)), operator, g.genTuple(columns))
	})
}

func (g *generator) genTupleEquality(columns []*column) string {
	if g.withProbability(40) {
		return fmt.Sprintf("(%s) = %s", joinCommas(columnNames(columns)), g.genTuple(columns))
	}
	tuples := generateSlice(g.genInListLength(), func() string { return g.genTuple(columns) })
	return fmt.Sprintf("(%s) IN (%s)", joinCommas(columnNames(columns)), joinCommas(tuples))
}

// genClusteringRange restricts a prefix of the clustering columns, in a form that needs no filtering.
func (g *generator) genClusteringRange() []string {
	n := g.IntN(len(g.clustering) + 1)
	relations := g.genEqualities(g.clustering[:n], 25)
	rest := g.clustering[n:]
	if n > 0 && g.withProbability(20) {
		split := g.IntN(n)
		relations = append(relations[:split], g.genTupleEquality(g.clustering[split:n]))
	}
	switch {
	case len(rest) == 0 || g.withProbability(30):
		return relations
	case g.withProbability(50):
		return append(relations, g.genSlice(rest[0])...)
	}
	return append(relations, g.genTupleSlice(rest, strings.Contains(joinCommas(relations), " IN "))...)
}

func (g *generator) genTokenRange() []string {
	// Cassandra returns a server error for a null token, unless the clustering range is empty.
	g.allowNulls = false
	token := "token(" + joinCommas(columnNames(g.partition)) + ")"
	relation := func(operator string) string {
		if g.withProbability(60) {
			return token + " " + operator + " token" + g.genTuple(g.partition)
		}
		return token + " " + operator + " " + g.genTerm(types.Bigint)
	}
	if g.withProbability(15) {
		return []string{relation("=")}
	}
	return g.genBounds(relation)
}

// genFilter restricts any column, with operators that its type supports.
func (g *generator) genFilter(c *column) []string {
	if c.IsMultiCell() && (c.indexKind == "" || c.Kind == types.KindMap) && slices.Contains(g.static, c) {
		// Cassandra's filter matches the deleted and expired elements of a static collection.
		return nil
	}
	// Cassandra does not treat a descending column as a collection, here or in functions.
	// If the table has an SAI index, Cassandra's CONTAINS matches nothing in a frozen collection.
	if c.IsCollection() && !c.descending && (c.IsMultiCell() || (!g.hasIndex("sai") && g.withProbability(40))) {
		key, element := c.Elems[0], c.Elems[len(c.Elems)-1]
		return generateSlice(chooseOne(g, 1, 1, 1, 2), func() string {
			switch {
			case c.Kind != types.KindMap || g.withProbability(33):
				return c.name + " CONTAINS " + g.genTerm(element)
			case g.withProbability(50):
				return c.name + " CONTAINS KEY " + g.genTerm(key)
			}
			return fmt.Sprintf("%s[%s] = %s", c.name, g.genTerm(key), g.genTerm(element))
		})
	}
	if g.withProbability(30) {
		return g.genSlice(c)
	}
	return g.genEqualities([]*column{c}, 15)
}

// mutateRelations may drop one of the relations, add an arbitrary one, or reorder them.
func (g *generator) mutateRelations(relations []string) []string {
	if len(relations) > 1 && g.injectError(25) {
		dropped := g.IntN(len(relations))
		relations = slices.Delete(relations, dropped, dropped+1)
	}
	switch {
	case g.injectError(20):
		relations = append(relations, g.genFilter(chooseOne(g, slices.Concat(g.keyColumns()[1:], g.regular)...))...)
	case g.injectError(10) && len(g.clustering) > 0:
		columns := g.clustering[g.IntN(len(g.clustering)):]
		relations = append(relations, chooseOne(g, g.genTupleSlice(columns, true)[0], g.genTupleEquality(g.choosePrefix(columns))))
	}
	if g.withProbability(20) {
		g.Shuffle(len(relations), func(i, j int) { relations[i], relations[j] = relations[j], relations[i] })
	}
	return relations
}
