package model

import (
	"fmt"
	"slices"
	"strings"
)

// touch is the column list and the USING clause of a random TOUCH.
type touch struct {
	*statement
	// columns is nil for TOUCH * and for no column list. isStar tells those apart.
	columns []*column
	isStar  bool
	// bound is "MAX", "MIN" or empty.
	bound string
	// If base is not nil, the new expiration time is that of its cell plus offset seconds.
	base   *column
	offset int64
}

func (s *statement) newTouch() *touch {
	t := &touch{statement: s, isStar: s.chanceOneIn(2)}
	if s.chanceOneIn(2) {
		t.columns = pickSubset(s.Model, s.table.columns, 3)
	}
	switch s.rng.IntN(4) {
	case 0:
		ttl := s.randomTTL()
		t.bound, s.expiresAt = ifElse(s.chanceOneIn(2), "MAX", "MIN"), s.now+ttl
		s.options = append(s.options, t.bound+" TTL "+s.formatTTLLiteral(ttl))
	case 1:
		// The first two columns are the static s and the regular v.
		t.base, t.offset = s.table.columns[ifElse(t.coversStatics(), 0, s.rng.IntN(2))], s.rng.Int64N(8)-3
		s.options = append(s.options, fmt.Sprintf("EXPIRY EXPIRY(%s) + %ds", t.base.name, t.offset))
	default:
		s.chooseExpiration()
	}
	return t
}

func (t *touch) coversStatics() bool {
	return slices.ContainsFunc(t.columns, func(c *column) bool { return c.isStatic })
}

func (t *touch) coversCell(v version) bool {
	if t.columns != nil {
		return slices.Contains(t.columns, v.column)
	}
	return v.c != staticClustering && (t.isStar || v.expiresAt != 0 && (v.column == nil || !v.column.hasDefaultTTL))
}

// formatPrefix returns the statement up to its WHERE clause.
func (t *touch) formatPrefix() string {
	var names []string
	for _, c := range t.columns {
		names = append(names, c.name)
	}
	return "TOUCH " + ifElse(t.columns == nil && t.isStar, "*", strings.Join(names, ", ")) + " FROM " + t.table.name + t.formatUsing()
}

// touchCells adds the new versions of cells, which belong to r, to the statement's writes. It returns how
// many cells it has considered, and how many it has written. A bulk TOUCH writes only those that change.
func (t *touch) touchCells(r resultRow, cells row, isBulk bool) (coveredCount, writtenCount int) {
	expiresAt := t.expiresAt
	if t.base != nil {
		base, _ := r.allCells.findCell(t.base, 0)
		if base.expiresAt == 0 {
			return 0, 0
		}
		expiresAt = max(base.expiresAt+t.offset, t.now)
	}
	for _, old := range cells {
		if !t.coversCell(old) {
			continue
		}
		coveredCount++
		touched := t.withExpiration(old, expiresAt)
		touched.touchCount++
		isSame := touched.expiresAt == old.expiresAt
		isShorter := getEarlierExpiration(touched.expiresAt, old.expiresAt) != old.expiresAt
		if t.bound == "MAX" && !isShorter || t.bound == "MIN" && (isShorter || isSame) || isBulk && isSame {
			continue
		}
		t.writes = append(t.writes, touched)
		writtenCount++
	}
	return coveredCount, writtenCount
}

// generateTouch generates a TOUCH of one row.
func (s *statement) generateTouch() {
	t := s.newTouch()
	where := s.buildWhere(t.columns)
	r := s.table.readResultRow(s.rowID)
	coveredCount, _ := t.touchCells(r, r.allCells, false)
	s.failsCondition = coveredCount == 0
	// A lightweight transaction is not generated where other writes have explicit timestamps.
	s.allowsCondition = s.allowsCondition && !s.table.usesExplicitTimestamps(s.p)
	s.cql = t.formatPrefix() + where + s.generateCondition()
}

// generateBulkTouch applies a random TOUCH of many rows to table.
func (m *Model) generateBulkTouch(table *table) Step {
	s := &statement{Model: m, table: table, rowID: rowID{p: m.rng.IntN(partitionCount)}}
	t := s.newTouch()
	where, matches := s.generateBulkWhere()
	touchedCount := 0
	for p := range partitionCount {
		isPartitionSelected, changedRowCount := false, 0
		for _, r := range table.readPartition(p) {
			if !matches(r) {
				continue
			}
			isPartitionSelected = true
			if r.c != staticClustering {
				_, writtenCount := t.touchCells(r, r.ownCells, true)
				changedRowCount += min(writtenCount, 1)
			}
		}
		if isPartitionSelected {
			staticRow := table.readResultRow(rowID{p, staticClustering})
			_, writtenCount := t.touchCells(staticRow, staticRow.ownCells, true)
			changedRowCount = max(changedRowCount, min(writtenCount, 1))
		}
		touchedCount += changedRowCount
	}
	step := m.applyStatements(t.formatPrefix()+where+" ALLOW FILTERING", s)
	step.HasResult, step.Rows = true, []string{fmt.Sprint(touchedCount)}
	step.Probes = []Probe{m.probeTable(table)}
	return step
}

// generateBulkWhere returns a WHERE clause that gives no whole primary key, and the test of whether it selects a row.
func (s *statement) generateBulkWhere() (string, func(resultRow) bool) {
	c, n := pickOne(s.Model, s.table.columns), s.rng.IntN(elementCount)
	switch choice := s.rng.IntN(6); {
	case choice == 0:
		return fmt.Sprintf(" WHERE p IN (%d, %d)", s.p, s.p+1), func(r resultRow) bool { return r.p == s.p || r.p == s.p+1 }
	case choice == 1:
		return fmt.Sprintf(" WHERE p = %d AND c >= %d", s.p, n), func(r resultRow) bool { return r.p == s.p && r.c >= n }
	case choice == 2:
		return fmt.Sprintf(" WHERE c IN (%d, 3)", n), func(r resultRow) bool { return r.c == n || r.c == 3 }
	case choice == 3 || c.kind == kindUDT:
		return "", func(resultRow) bool { return true }
	}
	return " WHERE " + c.formatFilter(n), func(r resultRow) bool { return c.matches(r.allCells.filterColumn(c), n) }
}
