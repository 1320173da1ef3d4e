package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/types"
)

func (g *generator) genSelectClause(distinct, aggregates bool) string {
	var prefix string
	if g.withProbability(10) {
		prefix = "JSON "
	}
	columns := chooseSubset(g, g.allColumns())
	if distinct {
		prefix += "DISTINCT "
		if !g.injectError(30) {
			columns = slices.Concat(g.partition, g.static[:g.IntN(len(g.static)+1)])
		}
	} else if !aggregates && g.withProbability(40) {
		return prefix + "*"
	}
	selectors := mapSlice(columns, func(c *column) string {
		switch {
		case aggregates && g.withProbability(60):
			return g.genAggregate(c)
		case g.withProbability(55):
			return c.name
		case g.withProbability(10):
			return g.genSelector(c, true) + " AS a" + c.name
		case g.withProbability(15):
			// Cassandra names the result column to_json or tojson, whichever a client first
			// used on the type, so it needs an alias.
			return "to_json(" + g.genSelector(c, false) + ") AS j" + c.name
		}
		return g.genSelector(c, true)
	})
	if g.withProbability(5) {
		selectors = append(selectors, "token("+joinCommas(columnNames(g.partition))+")")
	}
	for i, selector := range selectors {
		// In a result column's name, Cassandra lists the fields of a UDT literal in hash
		// order, and unescapes some doubled quotes.
		needsAlias := strings.Contains(selector, "{") || strings.Contains(selector, "''")
		hasAlias := strings.Contains(selector, ") AS ") || strings.Contains(selector, " AS a")
		if needsAlias && !hasAlias {
			selectors[i] += fmt.Sprint(" AS u", i)
		}
	}
	if g.selectAllCells {
		selectors = append(selectors, columnNames(g.regular)...)
	}
	return prefix + joinCommas(selectors)
}

func (g *generator) genAggregate(c *column) string {
	switch {
	case g.withProbability(25), c.Contains(types.KindTimeUUID):
		// Cassandra returns min and max of a timeuuid with a type that gocql cannot decode.
		return "count(*)"
	case (c.IsNumeric() && g.withProbability(50)) || g.injectError(10):
		return chooseOne(g, "sum", "avg") + "(" + c.name + ")"
	}
	return chooseOne(g, "min", "max", "count") + "(" + chooseOne(g, c.name, c.name, g.genSelector(c, false)) + ")"
}

// genSelector generates a selector for c or for one of its elements, slices or fields,
// optionally inside a function. It applies TTL to an element, slice or field only if
// outermost is set: as a function argument, Cassandra types that like the TTL of the whole column.
func (g *generator) genSelector(c *column, outermost bool) string {
	path, t := c.name, c.Type
	// Cassandra's functions do not accept the elements or fields of a descending column.
	for !c.descending && g.withProbability(60) {
		switch {
		case t.Kind == types.KindUDT:
			i := g.IntN(len(t.Elems))
			path += "." + t.FieldNames[i]
			t = t.Elems[i]
		case t.Kind != types.KindSet && t.Kind != types.KindMap:
		case g.withProbability(50):
			path += "[" + g.genTerm(t.Elems[0]) + "]"
			t = t.Elems[len(t.Elems)-1]
		default:
			from, to := g.genTerm(t.Elems[0]), g.genTerm(t.Elems[0])
			path += "[" + chooseOne(g, from+" .. "+to, from+" ..", ".. "+to) + "]"
		}
	}
	hasCell := slices.Contains(g.nonKeyColumns(), c) && !g.isCounterTable && (outermost || path == c.name)
	switch {
	case (hasCell && g.withProbability(40)) || (!g.isCounterTable && outermost && g.injectError(5)):
		if g.explicitTimestamps {
			return chooseOne(g, "ttl", "writetime", "maxwritetime") + "(" + path + ")"
		}
		return "ttl(" + path + ")"
	case t.IsNumeric() && !c.descending && g.withProbability(30):
		return fmt.Sprintf("CAST(%s AS %s)", path, chooseOne(g, "text", "double", "bigint", "tinyint"))
	case t.IsNumeric() && g.withProbability(30):
		return path + chooseOne(g, " + ", " - ", " * ") + chooseOne(g, "2", "3")
	case t.IsCollection() && !c.descending && g.withProbability(20):
		return chooseOne(g, "collection_count", "collection_min", "collection_max", "map_keys", "map_values") + "(" + path + ")"
	}
	return path
}
