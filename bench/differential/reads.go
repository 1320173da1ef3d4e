package main

import (
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/types"
)

// genFullScan generates a SELECT of every row and column, with the TTLs and write times that are comparable.
func (g *generator) genFullScan() statement {
	selectors := columnNames(g.allColumns())
	for _, c := range g.nonKeyColumns() {
		if !g.isCounterTable {
			selectors = append(selectors, "ttl("+c.name+")")
		}
		if g.explicitTimestamps {
			selectors = append(selectors, "writetime("+c.name+")")
		}
	}
	return statement{text: "SELECT " + joinCommas(selectors) + " FROM " + g.name, timeOffset: g.timeOffset}
}

// genReadRelations generates the WHERE relations of a SELECT. It also reports whether they
// need ALLOW FILTERING, and whether they restrict an indexed static column.
func (g *generator) genReadRelations(hasPartitionKey, distinct bool) (relations []string, needsFiltering, hasStaticIndex bool) {
	// Cassandra rejects a null in the IN list of a counter column as if it were an increment.
	g.allowNulls = g.allowNulls && !g.isCounterTable
	candidates := g.allColumns()
	if hasPartitionKey {
		relations = g.genEqualities(g.partition, 30)
		candidates = candidates[len(g.partition):]
	}
	if (!hasPartitionKey && g.withProbability(25)) || (hasPartitionKey && g.injectError(15)) {
		relations = append(relations, g.genTokenRange()...)
	}
	if g.withProbability(25) || (!hasPartitionKey && g.withProbability(50)) {
		indexed := slices.DeleteFunc(slices.Clone(candidates), func(c *column) bool { return c.indexKind == "" })
		needsFiltering = true
		if len(indexed) > 0 && g.withProbability(70) {
			candidates = indexed
			needsFiltering = g.withProbability(40)
		}
		chosen := chooseSubset(g, candidates)
		chosen = chosen[:min(len(chosen), chooseOne(g, 1, 1, 1, 2, 3))]
		hasStaticIndex = slices.ContainsFunc(chosen, func(c *column) bool { return c.indexKind != "" && slices.Contains(g.static, c) })
		for _, c := range chosen {
			if !hasStaticIndex || !slices.Contains(g.clustering, c) {
				relations = append(relations, g.genFilter(c)...)
			}
		}
	}
	if (hasPartitionKey || g.withProbability(15)) && !distinct && !hasStaticIndex && g.withProbability(65) {
		relations = append(relations, g.genClusteringRange()...)
		needsFiltering = needsFiltering || !hasPartitionKey
	}
	return relations, needsFiltering, hasStaticIndex
}

func (g *generator) genSelect() statement {
	hasPartitionKey := g.withProbability(55)
	distinct := !g.selectAllCells && g.withProbability(10)
	relations, needsFiltering, hasStaticIndex := g.genReadRelations(hasPartitionKey, distinct)
	var s statement
	// With an index on a static column, Cassandra omits rows if the query is paged or restricts a clustering column.
	if !hasStaticIndex {
		s.pageSize = chooseOne(g, 0, 0, 0, 0, 0, 0, 1, 2, 3, 7)
		relations = g.mutateRelations(relations)
	}
	grouped := g.withProbability(15)
	aggregateAll := !grouped && g.withProbability(10)
	useAggregates := aggregateAll || (grouped && g.withProbability(80))
	text := "SELECT " + g.genSelectClause(distinct, useAggregates) + " FROM " + g.name + formatClause("WHERE", relations)
	if grouped {
		text += " GROUP BY " + joinCommas(g.genGroupBy())
	}
	if len(g.clustering) > 0 && ((hasPartitionKey && g.withProbability(30)) || g.injectError(10)) {
		text += " ORDER BY " + joinCommas(g.genOrderBy())
		if strings.Contains(text, " IN ") {
			// Cassandra rejects a paged ORDER BY across partitions, which ebb accepts.
			// Cassandra also sorts the rows of SELECT JSON * by the wrong columns.
			s.pageSize = 0
			text = strings.Replace(text, "JSON *", "*", 1)
		}
	}
	if (!distinct && !aggregateAll && g.withProbability(20)) || g.injectError(5) {
		text += " PER PARTITION LIMIT " + g.genLimit()
	}
	if g.withProbability(30) {
		text += " LIMIT " + g.genLimit()
	}
	if needsFiltering != g.injectError(30) {
		text += " ALLOW FILTERING"
	}
	s.text = text
	return s
}

func (g *generator) genLimit() string {
	if g.injectError(10) {
		return g.formatIntTerm(types.Int, chooseOne(g, 0, -1))
	}
	return g.formatIntTerm(types.Int, chooseOne(g, 1, 1, 2, 3, 5, 10))
}

// maybeOmitColumn may omit one of the columns, which is valid if that column has an equality restriction.
func (g *generator) maybeOmitColumn(columns []*column) []*column {
	omitted := g.IntN(len(columns))
	if len(columns) > 1 && g.withProbability(12) {
		return slices.Concat(columns[:omitted], columns[omitted+1:])
	}
	return columns
}

func (g *generator) genGroupBy() []string {
	columns := g.maybeOmitColumn(g.keyColumns()[:len(g.partition)+g.IntN(len(g.clustering)+1)])
	if g.injectError(15) {
		columns = chooseSubset(g, g.allColumns())
	}
	items := columnNames(columns)
	last := columns[len(columns)-1]
	if (last.Kind == types.KindTimestamp || last.Kind == types.KindTime) && g.withProbability(50) {
		// floor fails on a timestamp before its start argument. Only ebb evaluates it on
		// the first row beyond LIMIT, so the start precedes every generated timestamp.
		start := ""
		if last.Kind == types.KindTimestamp {
			start = ", '1900-01-01 00:00:00+0000'"
		}
		items[len(items)-1] = "floor(" + last.name + ", 1h" + start + ")"
	}
	return items
}

func (g *generator) genOrderBy() []string {
	reverse := g.withProbability(65)
	return mapSlice(g.maybeOmitColumn(g.choosePrefix(g.clustering)), func(c *column) string {
		descending := c.descending != reverse
		if g.injectError(15) {
			descending = !descending
		}
		return c.name + formatOrder(descending)
	})
}
