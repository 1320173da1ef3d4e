package model

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// statement is a random write and its effects, computed from the model's state when it was generated.
type statement struct {
	*Model
	table *table
	rowID
	cql string

	timestamp int64
	// options are the items of the USING clause. expiresAt is valid if hasExpiration is set.
	options                []string
	hasExpiration, keepTTL bool
	expiresAt              int64

	// allowsCondition is false if the store would reject an IF clause.
	allowsCondition, hasCondition bool
	// failsCondition is set if a precondition is false, and isRejected if a list index is out of range.
	failsCondition, isRejected bool
	// lacksTTL is set if KEEP TTL would create a cell without a TTL.
	lacksTTL  bool
	returning returningKind
	writes    []version
	deletions []deletion
}

// returningKind says which state of its row a RETURNING clause would give a statement.
type returningKind int

const (
	returnsNothing returningKind = iota // the clause is not generated
	returnsOldRow
	returnsNewRow
)

type deletion struct {
	deletionScope
	timestamp int64
	// isRange is set for a row that a range or partition delete covers.
	isRange bool
}

func (m *Model) generateStatement(t *table, p int, allowsCondition bool) *statement {
	s := &statement{
		Model: m, table: t, rowID: rowID{p, m.rng.IntN(clusteringCount)},
		timestamp: minGeneratedTimestamp + 2*int64(m.stepCount), allowsCondition: allowsCondition,
	}
	choice := m.rng.IntN(100)
	if choice < 18 {
		s.generateTouch()
		return s
	}
	if t.usesExplicitTimestamps(p) {
		s.timestamp = 10 + int64(m.stepCount/25+m.rng.IntN(4))
		s.allowsCondition = false
		s.options = append(s.options, fmt.Sprint("TIMESTAMP ", s.timestamp))
	}
	switch {
	case choice < 40:
		s.generateInsert()
	case choice < 82:
		s.generateUpdate()
	case choice < 91:
		s.generateColumnDelete()
	default:
		s.generateRowDelete()
	}
	return s
}

func (t *table) usesExplicitTimestamps(p int) bool {
	return p < explicitTimestampPartitions && !t.hasZeroGCGrace
}

func (m *Model) generateBatch(t *table) Step {
	p := m.rng.IntN(partitionCount)
	conditional := m.chanceOneIn(3) && !t.usesExplicitTimestamps(p)
	cql := "BEGIN BATCH "
	statements := make([]*statement, 2+m.rng.IntN(3))
	allowsCondition := conditional
	for i := range statements {
		if !conditional && m.chanceOneIn(3) {
			t, p = pickOne(m, m.tables), m.rng.IntN(partitionCount)
		}
		statements[i] = m.generateStatement(t, p, allowsCondition)
		allowsCondition = allowsCondition && !statements[i].hasCondition
		cql += statements[i].cql + "; "
	}
	return m.applyStatements(cql+"APPLY BATCH", statements...)
}

// applyStatements applies statements atomically.
func (m *Model) applyStatements(cql string, statements ...*statement) Step {
	step, conditional := Step{CQL: cql}, false
	for _, s := range statements {
		step.NotApplied = step.NotApplied || s.failsCondition
		step.IsRejected = step.IsRejected || s.isRejected
		conditional = conditional || s.hasCondition
	}
	step.IsRejected = step.IsRejected && !step.NotApplied
	if !step.IsRejected && slices.ContainsFunc(statements, func(s *statement) bool { return s.lacksTTL }) {
		step.NotApplied = true
	}
	if step.IsRejected || step.NotApplied {
		return step
	}
	for _, s := range statements {
		for _, v := range s.writes {
			s.table.writeCell(v)
		}
		for _, d := range s.deletions {
			s.table.applyDeletion(d.deletionScope, d.timestamp-ifElse[int64](conditional && d.isRange, 1, 0))
		}
	}
	s := pickOne(m, statements)
	s.table.expireCells(m.now)
	step.Probes = []Probe{m.probeRow(s.table, s.rowID)}
	return step
}

// applyWithReturning applies a statement that is outside a batch, with a RETURNING clause that reads its whole row.
func (m *Model) applyWithReturning(s *statement) Step {
	row := s.table.readResultRow(s.rowID)
	step := m.applyStatements(s.cql+" RETURNING "+s.table.formatSelectors(), s)
	if s.returning == returnsNewRow {
		row = s.table.readResultRow(s.rowID)
	}
	step.HasResult = !step.IsRejected
	if !step.NotApplied && (s.returning == returnsNewRow || len(row.ownCells) > 0) {
		step.Rows = []string{m.formatRow(s.table, row)}
	}
	return step
}

func (s *statement) formatUsing() string {
	return ifElse(len(s.options) > 0, " USING "+strings.Join(s.options, " AND "), "")
}

// buildWhere returns the WHERE clause of the row. If all the columns are static, it retargets
// the statement to the static row and restricts only the partition key.
func (s *statement) buildWhere(columns []*column) string {
	if len(columns) > 0 && !slices.ContainsFunc(columns, func(c *column) bool { return !c.isStatic }) {
		s.c = staticClustering
		return fmt.Sprint(" WHERE p = ", s.p)
	}
	return fmt.Sprintf(" WHERE p = %d AND c = %d", s.p, s.c)
}

// getRowID returns the row that holds the cells of c, which may be nil.
func (s *statement) getRowID(c *column) rowID {
	return rowID{s.p, ifElse(c != nil && c.isStatic, staticClustering, s.c)}
}

// readColumn returns the live cells of a column.
func (s *statement) readColumn(c *column) row { return s.table.readRow(s.getRowID(c)).filterColumn(c) }

func (s *statement) rowExists() bool { return len(s.table.readRow(s.rowID)) > 0 }

// chooseExpiration adds a TTL, or an EXPIRY that may be in the past.
func (s *statement) chooseExpiration() {
	s.hasExpiration = true
	if s.chanceOneIn(4) {
		expiresAt := s.now + s.randomTTL() - 3
		s.expiresAt = max(expiresAt, s.now)
		s.options = append(s.options, "EXPIRY '"+time.Unix(expiresAt, 0).UTC().Format(time.RFC3339)+"'")
		return
	}
	ttl := ifElse(s.chanceOneIn(4), 0, s.randomTTL())
	s.expiresAt = s.ttlToExpiration(ttl)
	s.options = append(s.options, "TTL "+s.formatTTLLiteral(ttl))
}

// formatTTLLiteral formats seconds as an integer or as a duration.
func (m *Model) formatTTLLiteral(seconds int64) string {
	return fmt.Sprint(seconds, ifElse(m.chanceOneIn(3), "s", ""))
}

func (m *Model) ttlToExpiration(ttl int64) int64 { return ifElse(ttl == 0, 0, m.now+ttl) }

// getEarlierExpiration returns the earlier of two expiration times, of which 0 is the latest.
func getEarlierExpiration(a, b int64) int64 { return ifElse(a == 0 || b == 0, a+b, min(a, b)) }

// withExpiration returns v with its expiration time set, capped by the table's max_time_to_live and the column's MAX TTL.
func (s *statement) withExpiration(v version, expiresAt int64) version {
	expiresAt = getEarlierExpiration(expiresAt, s.ttlToExpiration(s.table.maxTTL))
	if v.column != nil {
		expiresAt = getEarlierExpiration(expiresAt, s.ttlToExpiration(v.column.maxTTL))
	}
	v.expiresAt = expiresAt
	v.ttl = ifElse(expiresAt == 0, 0, max(expiresAt-s.now, 1))
	return v
}

func (s *statement) generateInsert() {
	if s.chanceOneIn(2) {
		s.chooseExpiration()
	}
	names := "p, c"
	literals := fmt.Sprintf("%d, %d", s.p, s.c)
	for _, c := range pickSubset(s.Model, s.table.columns, 4) {
		names += ", " + c.name
		literals += ", " + s.assignColumn(c)
	}
	s.writeCell(nil, 0, 0)
	s.cql = fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", s.table.name, names, literals)
	if s.allowsCondition && s.chanceOneIn(3) {
		s.cql += " IF NOT EXISTS"
		s.hasCondition = true
		s.failsCondition = s.rowExists()
	}
	s.cql += s.formatUsing()
}

func (s *statement) generateUpdate() {
	columns := pickSubset(s.Model, s.table.columns, 3)
	where := s.buildWhere(columns)
	if s.chanceOneIn(4) {
		s.options = append(s.options, "KEEP TTL")
		s.keepTTL = true
		s.failsCondition = !s.rowExists()
	} else if s.chanceOneIn(2) {
		s.chooseExpiration()
	}
	var changes []string
	for _, c := range columns {
		changes = append(changes, s.generateAssignment(c))
	}
	s.returning = returnsNewRow
	s.cql = "UPDATE " + s.table.name + s.formatUsing() + " SET " + strings.Join(changes, ", ") + where + s.generateCondition()
}

func (s *statement) generateColumnDelete() {
	columns := pickSubset(s.Model, s.table.columns, 2)
	where := s.buildWhere(columns)
	var targets []string
	for _, c := range columns {
		targets = append(targets, s.generateDeleteTarget(c))
	}
	s.returning = returnsOldRow
	s.cql = "DELETE " + strings.Join(targets, ", ") + " FROM " + s.table.name + s.formatUsing() + where + s.generateCondition()
}

func (s *statement) generateRowDelete() {
	s.cql = "DELETE FROM " + s.table.name + s.formatUsing()
	if s.chanceOneIn(2) {
		s.returning = returnsOldRow
		s.cql += s.buildWhere(nil) + s.generateCondition()
		s.deletions = append(s.deletions, deletion{deletionScope: deletionScope{rowID: s.rowID}, timestamp: s.timestamp})
		return
	}
	s.cql += fmt.Sprint(" WHERE p = ", s.p)
	first, last := staticClustering, clusteringCount-1
	if !s.chanceOneIn(3) {
		// A single-row range is not generated, because the store could treat it as a row delete.
		first = s.rng.IntN(clusteringCount - 1)
		last = first + 1 + s.rng.IntN(clusteringCount-1-first)
		s.cql += fmt.Sprintf(" AND c >= %d", first) + ifElse(last < clusteringCount-1, fmt.Sprintf(" AND c < %d", last+1), "")
	}
	for c := first; c <= last; c++ {
		s.deletions = append(s.deletions, deletion{deletionScope{rowID: rowID{s.p, c}}, s.timestamp, true})
	}
}

// generateCondition returns a random IF clause, or "".
func (s *statement) generateCondition() string {
	if !s.allowsCondition || !s.chanceOneIn(3) {
		return ""
	}
	s.hasCondition = true
	c := pickOne(s.Model, s.table.columns)
	n := s.rng.IntN(elementCount)
	if s.c == staticClustering && !c.isStatic || s.chanceOneIn(4) {
		s.failsCondition = s.failsCondition || !s.rowExists()
		return " IF EXISTS"
	}
	condition := c.name + " = null"
	isTrue := len(s.readColumn(c)) == 0
	if c.kind != kindUDT && s.chanceOneIn(2) {
		condition, isTrue = c.formatFilter(n), c.matches(s.readColumn(c), n)
	} else if c.kind != kindSet && c.kind != kindList && s.chanceOneIn(2) {
		element := ifElse(c.kind == kindScalar, 0, n%2)
		v, found := s.readColumn(c).findCell(c, element)
		condition = fmt.Sprintf("%s != %d", c.formatElementName(element), n)
		isTrue = !found || v.value != n
	}
	s.failsCondition = s.failsCondition || !isTrue
	return " IF " + condition
}
