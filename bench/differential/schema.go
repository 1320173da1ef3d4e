package main

import (
	"fmt"
	"slices"

	"github.com/ebbdb/ebb/engine/types"
)

func (g *generator) genTable(name string) {
	t := &table{name: name, isCounterTable: g.withProbability(7)}
	g.table = t
	t.explicitTimestamps = !t.isCounterTable && g.withProbability(60)
	t.noTTL = t.isCounterTable || g.withProbability(35)
	t.selectAllCells = t.explicitTimestamps && g.withProbability(35)
	t.hasDefaultTTL = !t.noTTL && g.withProbability(25)
	genType := g.genNonKeyType
	if t.isCounterTable {
		genType = func() *types.Type { return types.Scalar("counter") }
	}
	t.partition = g.genColumns("p", chooseOne(g, 1, 1, 1, 2, 2, 3), g.genFrozenType)
	t.clustering = g.genColumns("c", chooseOne(g, 0, 1, 1, 2, 2, 3, 3), g.genFrozenType)
	if len(t.clustering) > 0 {
		t.static = g.genColumns("s", chooseOne(g, 0, 0, 1, 2), genType)
	}
	t.regular = g.genColumns("v", 1+g.IntN(4), genType)
	if len(t.partition) > 1 {
		for _, c := range t.partition {
			c.commonValues = c.commonValues[:2]
		}
	}

	columns := mapSlice(t.allColumns(), func(c *column) string {
		if slices.Contains(t.static, c) {
			return fmt.Sprintf("%s %s STATIC", c.name, c.Type)
		}
		return fmt.Sprintf("%s %s", c.name, c.Type)
	})
	key := append([]string{"(" + joinCommas(columnNames(t.partition)) + ")"}, columnNames(t.clustering)...)
	var options []string
	if len(t.clustering) > 0 {
		var orderings []string
		for _, c := range t.clustering {
			c.descending = g.withProbability(40)
			orderings = append(orderings, c.name+formatOrder(c.descending))
		}
		options = append(options, "CLUSTERING ORDER BY ("+joinCommas(orderings)+")")
	}
	if t.hasDefaultTTL {
		options = append(options, fmt.Sprint("default_time_to_live = ", chooseOne(g, 20, 100)))
	}
	t.ddl = []string{fmt.Sprintf("CREATE TABLE %s (%s, PRIMARY KEY (%s))%s", name, joinCommas(columns), joinCommas(key), formatClause("WITH", options))}
	if !t.isCounterTable && (t.noTTL || g.withProbability(40)) {
		g.genIndexes()
	}
}

func (g *generator) genColumns(prefix string, n int, genType func() *types.Type) (columns []*column) {
	for i := range n {
		c := &column{name: fmt.Sprint(prefix, i), Type: genType()}
		for range 4 {
			c.commonValues = append(c.commonValues, g.genValue(c.Type))
		}
		columns = append(columns, c)
	}
	return columns
}

func (g *generator) genIndexes() {
	kinds := []string{"plain"}
	// Cassandra's SAI evaluates TTLs against the wall clock, and omits rows whose key has a
	// non-scalar, varint or decimal column. It also has its own order of IPv4 and IPv6 addresses.
	hasInet := slices.ContainsFunc(g.allColumns(), func(c *column) bool { return c.Kind == types.KindInet })
	hasUnsupportedKey := slices.ContainsFunc(g.keyColumns(), func(c *column) bool {
		return !c.IsScalar() || c.Kind == types.KindVarint || c.Kind == types.KindDecimal
	})
	if g.noTTL && !hasInet && !hasUnsupportedKey {
		kinds = chooseOne(g, []string{"sai"}, []string{"sai"}, []string{"plain", "sai"})
	}
	for _, c := range g.allColumns() {
		isSolePartitionKey := len(g.partition) == 1 && c == g.partition[0]
		unindexable := c.ContainsDuration() || c.Kind == types.KindVector || (c.Kind == types.KindUDT && c.IsMultiCell())
		kind := chooseOne(g, kinds...)
		isKey := slices.Contains(g.keyColumns(), c)
		switch {
		case isSolePartitionKey || unindexable || !g.withProbability(40), kind == "sai" && c.Contains(types.KindBlob):
			continue
		case kind == "plain" && isKey && (!g.noTTL || g.explicitTimestamps):
			// Cassandra's index entry expires with the row's newest cell, so it omits rows that outlive that cell.
			continue
		case kind == "plain" && c.Kind == types.KindList && c.IsMultiCell():
			// Cassandra's index intermittently omits a row whose list, according to a full scan, contains the value.
			continue
		case kind == "sai" && c.descending && c.IsText():
			// Cassandra does not index the empty string in a descending column.
			continue
		}
		targets := []string{c.name}
		switch {
		case c.IsCollection() && !c.IsMultiCell():
			targets = []string{"FULL(" + c.name + ")"}
		case c.Kind == types.KindMap:
			targets = chooseSubset(g, []string{"KEYS(" + c.name + ")", "VALUES(" + c.name + ")", "ENTRIES(" + c.name + ")"})
		}
		c.indexKind = kind
		using := ""
		if kind == "sai" {
			using = " USING 'sai'"
			if c.IsText() && !isKey && g.withProbability(25) {
				using += " WITH OPTIONS = {'case_sensitive': 'false'}"
			}
		}
		for _, target := range targets {
			g.indexCount++
			g.ddl = append(g.ddl, fmt.Sprintf("CREATE INDEX %s_i%d ON %[1]s (%[3]s)%s", g.name, g.indexCount, target, using))
		}
	}
}
