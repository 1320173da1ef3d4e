package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/types"
)

// writeOptions controls the generation of one INSERT, UPDATE or DELETE.
type writeOptions struct {
	// partition, if set, is the partition key of every statement in the batch, as a conditional batch requires.
	partition     []value
	withTimestamp bool
	conditional   bool
}

func (g *generator) genWrite(progress float64) string {
	if g.isCounterTable {
		return g.genCounterWrite(progress)
	}
	options := writeOptions{withTimestamp: g.explicitTimestamps, conditional: !g.explicitTimestamps && g.withProbability(35)}
	g.conditional = options.conditional
	g.allowNulls = g.allowNulls && !options.conditional
	g.batched = g.withProbability(12)
	if !g.batched {
		return g.genModification(options)
	}
	prefix := chooseOne(g, "BEGIN BATCH", "BEGIN UNLOGGED BATCH")
	if options.withTimestamp && g.withProbability(50) {
		prefix += " USING " + g.genTimestamp()
		options.withTimestamp = false
	}
	conditional := options.conditional
	if conditional || g.withProbability(50) {
		options.partition = mapSlice(g.partition, g.genColumnValue)
	}
	return formatBatch(prefix, generateSlice(1+g.IntN(4), func() string {
		options.conditional = conditional && g.withProbability(50)
		return g.genModification(options)
	}))
}

func formatBatch(prefix string, modifications []string) string {
	return prefix + " " + strings.Join(modifications, "; ") + "; APPLY BATCH"
}

// genCounterWrite generates deletes only after the last increment, because it is undefined
// whether a deleted counter resumes from its old value in Cassandra.
func (g *generator) genCounterWrite(progress float64) string {
	switch {
	case progress > 0.9:
		return g.genDelete(writeOptions{})
	case g.withProbability(15):
		return formatBatch("BEGIN COUNTER BATCH", generateSlice(1+g.IntN(3), func() string { return g.genUpdate(writeOptions{}) }))
	}
	return g.genUpdate(writeOptions{})
}

func (g *generator) genModification(options writeOptions) string {
	n := g.IntN(100)
	switch {
	case n < 42:
		return g.genInsert(options)
	case n < 82:
		return g.genUpdate(options)
	}
	return g.genDelete(options)
}

// genTimestamp generates timestamps that increase slowly and with jitter, so that
// writes have equal timestamps and arrive out of order.
func (g *generator) genTimestamp() string {
	timestamp := g.statementCount/25 + g.IntN(4) - 4
	if !g.noTTL && g.hasIndex("plain") {
		// Avoid equal timestamps: a value that loses a timestamp tie, and later wins one
		// because of its TTL, stays deleted in Cassandra's index.
		timestamp = timestamp<<32 + g.IntN(1<<31)
	}
	n := parseScalar(types.Bigint, fmt.Sprint(timestamp))
	if g.useBindMarkers && g.withProbability(50) {
		return "TIMESTAMP " + g.addBindMarker(n)
	}
	return "TIMESTAMP " + n.text
}

func (g *generator) genUsingClause(options writeOptions, allowTTL bool) string {
	var items []string
	if allowTTL && !g.noTTL && g.withProbability(40) {
		items = append(items, "TTL "+g.formatIntTerm(types.Int, chooseOne(g, 0, 1, 3, 10, 10, 11, 30, 60, 1000)))
	}
	if options.withTimestamp {
		items = append(items, g.genTimestamp())
	}
	return formatClause("USING", items)
}

// chooseTargetColumns chooses non-key columns, and reports whether all of them are static.
func (g *generator) chooseTargetColumns() (columns []*column, static bool) {
	columns = chooseSubset(g, g.nonKeyColumns())
	return columns, !slices.ContainsFunc(columns, g.isRegular)
}

func (g *generator) genInsert(options writeOptions) string {
	cells, static := g.chooseTargetColumns()
	key := g.keyColumns()
	if static && g.withProbability(60) {
		key = g.partition
	} else if g.withProbability(8) {
		cells = nil
	}
	using := g.genUsingClause(options, true)
	setsAllCells := len(key) == len(g.keyColumns()) && !g.selectAllCells && (g.hasDefaultTTL || strings.Contains(using, "TTL"))
	if setsAllCells {
		cells = append(slices.DeleteFunc(cells, g.isRegular), g.regular...)
	}
	columns := slices.Concat(key, cells)
	values := append(mapSlice(key, g.genColumnValue), mapSlice(cells, g.genValueOrNull)...)
	copy(values, options.partition)
	terms := make([]string, len(columns))
	text := "INSERT INTO " + g.name
	if g.withProbability(8) {
		for i, column := range columns {
			terms[i] = fmt.Sprintf("%q: %s", column.name, column.AppendJSON(nil, values[i].bytes))
		}
		text += " JSON '{" + strings.ReplaceAll(joinCommas(terms), "'", "''") + "}'" + chooseOne(g, "", " DEFAULT UNSET")
	} else {
		for i, column := range columns {
			switch {
			case setsAllCells && g.allowNulls:
				terms[i] = values[i].text
			case !setsAllCells && g.useBindMarkers && i >= len(key) && column.Kind != types.KindTuple && g.withProbability(15):
				terms[i] = g.addBindMarker(unset)
			default:
				terms[i] = g.formatTerm(column.Type, values[i])
			}
		}
		text += fmt.Sprintf(" (%s) VALUES (%s)", joinCommas(columnNames(columns)), joinCommas(terms))
	}
	if options.conditional {
		text += " IF NOT EXISTS"
	}
	return text + using
}

// genKeyRelations restricts the whole primary key, or only the partition key if static is set.
func (g *generator) genKeyRelations(options writeOptions, static bool) []string {
	inPercent := 12
	if options.conditional && !g.allowInvalid {
		inPercent = 0
	}
	relations := g.genEqualities(g.partition, inPercent)
	for i, v := range options.partition {
		relations[i] = g.partition[i].name + " = " + g.formatTerm(g.partition[i].Type, v)
	}
	if static != g.injectError(10) {
		return relations
	}
	return append(relations, g.genEqualities(g.clustering, inPercent)...)
}

func (g *generator) genUpdate(options writeOptions) string {
	columns, static := g.chooseTargetColumns()
	if g.withProbability(10) {
		columns = append(columns, columns[0])
	}
	return "UPDATE " + g.name + g.genUsingClause(options, true) + " SET " + joinCommas(mapSlice(columns, g.genAssignment)) +
		formatClause("WHERE", g.mutateRelations(g.genKeyRelations(options, static))) + g.genIfClause(options, static)
}

func (g *generator) genAssignment(c *column) string {
	switch {
	case g.isCounterTable:
		return fmt.Sprintf("%s = %[1]s %s %s", c.name, chooseOne(g, "+", "-"), g.genColumnTerm(c))
	case (!c.IsMultiCell() && (g.conditional || !g.injectError(10))) || g.withProbability(25):
		return c.name + " = " + g.formatTerm(c.Type, g.genValueOrNull(c))
	case g.needsBlindListWrite(c):
		return fmt.Sprintf("%s = %[1]s + %s", c.name, g.genTerm(c.Type))
	case c.Kind == types.KindUDT || (c.Kind != types.KindSet && g.withProbability(30)):
		path, t := g.genElementPath(c)
		// Cassandra validates a list index even if the assigned value is unset.
		g.allowNulls = g.allowNulls && c.Kind != types.KindList
		return path + " = " + g.genTermOrNull(t)
	case c.Kind == types.KindList && g.withProbability(25):
		return fmt.Sprintf("%s = %s + %[1]s", c.name, g.genTerm(c.Type))
	case g.withProbability(65):
		return fmt.Sprintf("%s = %[1]s + %s", c.name, g.genTerm(c.Type))
	case c.Kind == types.KindMap:
		return fmt.Sprintf("%s = %[1]s - %s", c.name, g.genTerm(types.SetOf(c.Elems[0])))
	}
	return fmt.Sprintf("%s = %[1]s - %s", c.name, g.genTerm(c.Type))
}

// needsBlindListWrite reports whether c is a list that must be written without reading it. In a
// conditional write, Cassandra reads the list as null unless a condition refers to its row.
func (g *generator) needsBlindListWrite(c *column) bool {
	return g.conditional && (g.batched || len(g.static) > 0) && c.Kind == types.KindList
}

// genElementPath returns an expression for an element or field of c, and its type.
// If c has neither, it returns c itself.
func (g *generator) genElementPath(c *column) (string, *types.Type) {
	switch c.Kind {
	case types.KindUDT:
		i := g.IntN(len(c.Elems))
		return c.name + "." + c.FieldNames[i], c.Elems[i]
	case types.KindList:
		return c.name + "[" + g.formatTerm(types.Int, parseScalar(types.Int, chooseOne(g, "0", "0", "0", "1", "2"))) + "]", c.Elems[0]
	case types.KindSet, types.KindMap:
		return c.name + "[" + g.genTerm(c.Elems[0]) + "]", c.Elems[len(c.Elems)-1]
	}
	return c.name, c.Type
}

func (g *generator) genDelete(options writeOptions) string {
	var targetPaths, relations []string
	static := false
	n := g.IntN(100)
	switch {
	case n < 45:
		var columns []*column
		columns, static = g.chooseTargetColumns()
		targetPaths = mapSlice(columns, func(c *column) string {
			path, _ := g.genElementPath(c)
			deleteElement := c.IsMultiCell() && !g.needsBlindListWrite(c) && g.withProbability(60)
			if deleteElement || (!g.conditional && g.injectError(10)) {
				return " " + path
			}
			return " " + c.name
		})
		relations = g.genKeyRelations(options, static)
	case n < 70 || (options.conditional && !g.allowInvalid):
		relations = g.genKeyRelations(options, false)
	case n < 75:
		relations = g.genKeyRelations(options, true)
	default:
		relations = append(g.genKeyRelations(options, true), g.genClusteringRange()...)
	}
	using := g.genUsingClause(options, false)
	where := g.mutateRelations(slices.Clone(relations))
	if len(targetPaths) > 0 && !static {
		// Cassandra requires the full primary key only if the batch applies and the range is not empty.
		where = relations
		if len(where) < len(g.keyColumns()) {
			where = append(where, g.genEqualities(g.clustering, 0)...)
		}
	}
	return "DELETE" + strings.Join(targetPaths, ",") + " FROM " + g.name + using + formatClause("WHERE", where) + g.genIfClause(options, static)
}
