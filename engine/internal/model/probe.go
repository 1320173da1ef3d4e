package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const null = "null"

// GeneratedTimestamp is the placeholder in a probe's rows for a write timestamp that the store generated.
const GeneratedTimestamp = "generated"

// Probe is a query and its expected rows, each formatted as space-separated CQL literals.
type Probe struct {
	CQL  string
	Rows []string
	// Sorted is set if the model does not predict the row order. Rows is then sorted as text.
	Sorted bool
}

func newUnorderedProbe(cql string, rows []string) Probe {
	return Probe{cql, slices.Sorted(slices.Values(rows)), true}
}

// ProbeAll returns probes that together read the schema, and every row, index and expiry log.
func (m *Model) ProbeAll() []Probe {
	var counts, indexes []string
	columns := []string{"'counts' 'p'", "'counts' 'n'", "'limits' 'p'", "'limits' 'hits'", "'limits' 'total'"}
	for p, n := range m.counts {
		counts = append(counts, fmt.Sprint(p, n))
	}
	probes := []Probe{newUnorderedProbe("SELECT p, n FROM counts", counts), m.probeLimits()}
	for _, t := range m.tables {
		probes = append(probes, m.probeTable(t), newUnorderedProbe(fmt.Sprintf(
			"SELECT primary_key, column_name, element, value, to_unix_timestamp(expired_at) FROM system.expiry_log WHERE keyspace_name = '%s' AND table_name = '%s'",
			Keyspace, t.name), t.expiryLog))
		columns = append(columns, "'"+t.name+"' 'p'", "'"+t.name+"' 'c'")
		for _, c := range t.columns {
			columns = append(columns, "'"+t.name+"' '"+c.name+"'")
			if c.isIndexed {
				indexes = append(indexes, "'"+t.indexName(c)+"'")
				probes = append(probes, m.probeFilter(t, c, m.stepCount%elementCount))
			}
		}
	}
	const whereKeyspace = " WHERE keyspace_name = '" + Keyspace + "'"
	return append(probes,
		newUnorderedProbe("SELECT table_name, column_name FROM system_schema.columns"+whereKeyspace, columns),
		newUnorderedProbe("SELECT index_name FROM system_schema.indexes"+whereKeyspace, indexes))
}

// resultRow is a row of a query result. allCells is ownCells plus the partition's static cells.
type resultRow struct {
	rowID
	ownCells, allCells row
}

// readResultRow returns a regular or static row, even if it has no live cell.
func (t *table) readResultRow(id rowID) resultRow {
	ownCells := t.readRow(id)
	if id.c == staticClustering {
		return resultRow{id, ownCells, ownCells}
	}
	return resultRow{id, ownCells, slices.Concat(ownCells, t.readRow(rowID{id.p, staticClustering}))}
}

// readPartition returns the rows in clustering order, or the static row if there is no other.
func (t *table) readPartition(p int) (rows []resultRow) {
	for c := range clusteringCount {
		if r := t.readResultRow(rowID{p, c}); len(r.ownCells) > 0 {
			rows = append(rows, r)
		}
	}
	if t.isDescending {
		slices.Reverse(rows)
	}
	if staticRow := t.readResultRow(rowID{p, staticClustering}); rows == nil && len(staticRow.ownCells) > 0 {
		return []resultRow{staticRow}
	}
	return rows
}

func (t *table) readAllRows() (rows []resultRow) {
	for p := range partitionCount {
		rows = append(rows, t.readPartition(p)...)
	}
	return rows
}

func (r resultRow) formatKey() string {
	return fmt.Sprint(r.p, " ", ifElse(r.c == staticClustering, null, strconv.Itoa(r.c)))
}

func (m *Model) probeTable(t *table) Probe {
	probe := m.selectAll(t, "", t.readAllRows())
	return newUnorderedProbe(probe.CQL, probe.Rows)
}

// probeRow reads a row or its partition through a randomly chosen access path.
func (m *Model) probeRow(t *table, id rowID) Probe {
	rows := t.readPartition(id.p)
	where := fmt.Sprint(" WHERE p = ", id.p)
	c := pickOne(m, t.columns)
	choice := m.rng.IntN(6)
	switch {
	case choice == 0:
		return m.selectAll(t, where, rows)
	case choice == 1:
		slices.Reverse(rows)
		return m.selectAll(t, where+" ORDER BY c "+ifElse(t.isDescending, "ASC", "DESC"), rows)
	case choice == 2 && c.kind != kindUDT:
		return m.probeFilter(t, c, m.rng.IntN(elementCount))
	}
	id.c = max(id.c, 0)
	rows = slices.DeleteFunc(rows, func(r resultRow) bool { return r.rowID != id })
	where = fmt.Sprint(where, " AND c = ", id.c)
	if c.kind == kindSet || c.kind == kindList || m.chanceOneIn(2) {
		return m.selectAll(t, where, rows)
	}
	element := ifElse(c.kind == kindScalar, 0, m.rng.IntN(2))
	probe := Probe{CQL: fmt.Sprintf("SELECT c, %s, TTL(%[1]s) FROM %s%s", c.formatElementName(element), t.name, where)}
	for _, r := range rows {
		v, found := r.allCells.findCell(c, element)
		probe.Rows = append(probe.Rows, fmt.Sprint(r.c, " ", ifElse(found, strconv.Itoa(v.value), null), " ", m.formatTTL(v.expiresAt)))
	}
	return probe
}

func (m *Model) selectAll(t *table, where string, rows []resultRow) Probe {
	probe := Probe{CQL: "SELECT " + t.formatSelectors() + " FROM " + t.name + where}
	for _, r := range rows {
		probe.Rows = append(probe.Rows, m.formatRow(t, r))
	}
	return probe
}

// formatSelectors returns the selectors that read every value, TTL and write timestamp of a row.
func (t *table) formatSelectors() string {
	selectors := "p, c, TTL(*)"
	for _, c := range t.columns {
		selectors += fmt.Sprintf(", %s, TTL(%[1]s), WRITETIME(%[1]s)", c.name)
	}
	return selectors
}

// formatRow returns the values of formatSelectors.
func (m *Model) formatRow(t *table, r resultRow) string {
	text := []string{r.formatKey(), m.formatTTL(r.ownCells.getLatestExpiration())}
	for _, c := range t.columns {
		cells := r.allCells.filterColumn(c)
		text = append(text, c.formatLiteral(cells),
			c.formatProperty(cells, func(v version) string { return m.formatTTL(v.expiresAt) }),
			c.formatProperty(cells, func(v version) string {
				return ifElse(v.timestamp < minGeneratedTimestamp, strconv.FormatInt(v.timestamp, 10), GeneratedTimestamp)
			}))
	}
	return strings.Join(text, " ")
}

func (m *Model) formatTTL(expiresAt int64) string {
	return ifElse(expiresAt == 0, null, strconv.FormatInt(expiresAt-m.now, 10))
}

// probeFilter selects the rows in which column c equals or contains n, by its index if it has one.
func (m *Model) probeFilter(t *table, c *column, n int) Probe {
	var keys []string
	for _, r := range t.readAllRows() {
		if c.matches(r.allCells.filterColumn(c), n) {
			keys = append(keys, r.formatKey())
		}
	}
	return newUnorderedProbe("SELECT p, c FROM "+t.name+" WHERE "+c.formatFilter(n)+ifElse(c.isIndexed, "", " ALLOW FILTERING"), keys)
}

func (c *column) formatFilter(n int) string {
	return fmt.Sprint(c.name, ifElse(c.kind == kindScalar, " = ", " CONTAINS "), n)
}

func (c *column) matches(cells row, n int) bool {
	return slices.ContainsFunc(cells, func(v version) bool { return ifElse(c.kind == kindSet, v.element, v.value) == n })
}

// formatLiteral formats a column's cells as a CQL literal.
func (c *column) formatLiteral(cells row) string {
	value := func(v version) string { return strconv.Itoa(v.value) }
	switch {
	case len(cells) == 0 || c.kind == kindScalar || c.kind == kindList:
		return c.formatProperty(cells, value)
	case c.kind == kindUDT:
		fields := c.formatCells(cells, value)
		return fmt.Sprintf("{f0: %s, f1: %s}", fields[0], fields[1])
	}
	return "{" + strings.Join(c.formatCells(cells, func(v version) string {
		return strconv.Itoa(v.element) + ifElse(c.kind == kindSet, "", ": "+value(v))
	}), ", ") + "}"
}

// formatProperty formats one property of each cell in the layout of TTL() and WRITETIME().
func (c *column) formatProperty(cells row, formatCell func(version) string) string {
	switch {
	case len(cells) == 0:
		return null
	case c.kind == kindScalar:
		return formatCell(cells[0])
	}
	return "[" + strings.Join(c.formatCells(cells, formatCell), ", ") + "]"
}

func (c *column) formatCells(cells row, formatCell func(version) string) []string {
	texts := ifElse(c.kind == kindUDT, []string{null, null}, make([]string, len(cells)))
	for i, v := range cells {
		texts[ifElse(c.kind == kindUDT, v.element, i)] = formatCell(v)
	}
	return texts
}
