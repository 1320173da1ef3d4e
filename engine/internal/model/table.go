package model

import (
	"fmt"
	"maps"
	"slices"
)

// columnKind is a column's CQL type.
type columnKind string

const (
	kindScalar columnKind = "int"
	kindSet    columnKind = "set<int>"
	kindMap    columnKind = "map<int, int>"
	kindList   columnKind = "list<int>"
	kindUDT    columnKind = "pair"
)

type column struct {
	name                     string
	kind                     columnKind
	isStatic                 bool
	hasDefaultTTL, isIndexed bool
	defaultTTL, maxTTL       int64
}

var (
	scalarColumns = []column{{name: "s", kind: kindScalar, isStatic: true}, {name: "v", kind: kindScalar}, {name: "w", kind: kindScalar}}
	allColumns    = slices.Concat(scalarColumns, []column{
		{name: "sm", kind: kindMap, isStatic: true}, {name: "m", kind: kindMap},
		{name: "z", kind: kindSet}, {name: "l", kind: kindList}, {name: "u", kind: kindUDT},
	})
)

// table has the primary key (p, c).
type table struct {
	name string
	// columns starts with s and v, which are never dropped.
	columns, dropped   []*column
	defaultTTL, maxTTL int64
	// A table with gc_grace_seconds = 0 gets no out-of-order writes, whose result
	// would depend on garbage collection.
	hasExpiryLog, isDescending, hasZeroGCGrace bool
	tableData
}

func (m *Model) newTable(name string, columns []column) *table {
	t := &table{
		name: name, defaultTTL: m.randomTTLOrZero(), tableData: newTableData(),
		hasExpiryLog: m.chanceOneIn(2), isDescending: m.chanceOneIn(2), hasZeroGCGrace: m.chanceOneIn(4),
	}
	hasIndexes := m.chanceOneIn(2)
	for _, c := range columns {
		c.hasDefaultTTL = m.chanceOneIn(4)
		c.defaultTTL = m.randomTTLOrZero()
		c.maxTTL = ifElse(m.chanceOneIn(5), m.randomTTL(), 0)
		c.isIndexed = hasIndexes && c.kind != kindUDT && m.chanceOneIn(2)
		t.columns = append(t.columns, &c)
	}
	return t
}

func ifElse[T any](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}

func (c *column) formatDefinition() string {
	return c.name + " " + string(c.kind) + ifElse(c.isStatic, " STATIC", "") + ifElse(c.hasDefaultTTL, fmt.Sprint(" DEFAULT TTL ", c.defaultTTL), "") +
		ifElse(c.maxTTL > 0, fmt.Sprintf(" MAX TTL %ds", c.maxTTL), "")
}

func (t *table) formatOptions() string {
	return fmt.Sprintf("default_time_to_live = %d AND max_time_to_live = %d AND expiry_log = %d", t.defaultTTL, t.maxTTL, t.getLogRetention())
}

// getLogRetention returns the expiry_log option, which if enabled is longer than any test run.
func (t *table) getLogRetention() int { return ifElse(t.hasExpiryLog, 10_000_000, 0) }

func (t *table) formatDefinition() string {
	var columns, indexStatements string
	for _, c := range t.columns {
		columns += c.formatDefinition() + ", "
		if c.isIndexed {
			indexStatements += t.formatCreateIndex(c) + ";\n"
		}
	}
	return fmt.Sprintf("CREATE TABLE %s (p int, c int, %sPRIMARY KEY (p, c)) WITH CLUSTERING ORDER BY (c %s) AND gc_grace_seconds = %d AND %s;\n%s",
		t.name, columns, ifElse(t.isDescending, "DESC", "ASC"), ifElse(t.hasZeroGCGrace, 0, 10_000_000), t.formatOptions(), indexStatements)
}

func (t *table) indexName(c *column) string { return t.name + "_" + c.name }

func (t *table) formatCreateIndex(c *column) string {
	return fmt.Sprintf("CREATE INDEX %s ON %s (%s)", t.indexName(c), t.name, c.name)
}

// generateSchemaChange applies a random schema change or TRUNCATE to t, and returns its statement.
func (m *Model) generateSchemaChange(t *table) string {
	i := m.rng.IntN(len(t.columns))
	alter := "ALTER TABLE " + t.name
	c, choice := t.columns[i], m.rng.IntN(20)
	switch {
	case choice < 1:
		t.tableData = newTableData()
		return "TRUNCATE " + t.name
	case choice < 8 && c.kind != kindUDT:
		c.isIndexed = !c.isIndexed
		return ifElse(c.isIndexed, t.formatCreateIndex(c), "DROP INDEX "+t.indexName(c))
	case choice < 12 && len(t.dropped) > 0:
		c, t.dropped = t.dropped[0], t.dropped[1:]
		t.columns = append(t.columns, c)
		return alter + " ADD " + c.formatDefinition()
	case choice < 12 && i >= 2 && !c.isIndexed && c.kind != kindUDT:
		t.columns = slices.Delete(t.columns, i, i+1)
		t.dropped = append(t.dropped, c)
		maps.DeleteFunc(t.cells, func(id cellID, _ version) bool { return id.column == c })
		maps.DeleteFunc(t.deletionTimestamps, func(s deletionScope, _ int64) bool { return s.column == c })
		return alter + " DROP " + c.name
	case choice < 14:
		c.maxTTL = ifElse(c.maxTTL == 0, m.randomTTL(), 0)
		return alter + " ALTER " + c.name + ifElse(c.maxTTL > 0, fmt.Sprint(" SET MAX TTL ", c.maxTTL), " DROP MAX TTL")
	case choice < 17:
		c.hasDefaultTTL = !c.hasDefaultTTL
		c.defaultTTL = m.randomTTLOrZero()
		return alter + " ALTER " + c.name + ifElse(c.hasDefaultTTL, fmt.Sprint(" SET DEFAULT TTL ", c.defaultTTL), " DROP DEFAULT TTL")
	}
	t.defaultTTL = m.randomTTLOrZero()
	t.maxTTL = ifElse(m.chanceOneIn(3), 5+m.randomTTL(), 0)
	if m.chanceOneIn(3) {
		t.hasExpiryLog, t.expiryLog = !t.hasExpiryLog, nil
	}
	return alter + " WITH " + t.formatOptions()
}
