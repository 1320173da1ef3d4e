package model

import (
	"cmp"
	"fmt"
	"slices"
)

// writeCell writes a cell, or the row marker if c is nil.
func (s *statement) writeCell(c *column, element, value int) {
	s.replaceCell(c, element, element, value)
}

// replaceCell is writeCell for a cell that replaces the element replaced, whose
// expiration time KEEP TTL preserves.
func (s *statement) replaceCell(c *column, replaced, element, value int) {
	expiresAt := s.ttlToExpiration(s.table.defaultTTL)
	old, isLive := s.readColumn(c).findCell(c, replaced)
	switch {
	case s.hasExpiration:
		expiresAt = s.expiresAt
	case s.keepTTL && isLive:
		expiresAt = old.expiresAt
	case c != nil && c.hasDefaultTTL:
		expiresAt = s.ttlToExpiration(c.defaultTTL)
	case s.keepTTL:
		expiresAt = cmp.Or(s.table.readRow(s.rowID).getLatestExpiration(), expiresAt)
	case c == nil:
		expiresAt = cmp.Or(s.getLastColumnExpiration(), expiresAt)
	}
	written := s.withExpiration(version{cellID: cellID{s.getRowID(c), c, element}, timestamp: s.timestamp, value: value}, expiresAt)
	s.writes = append(s.writes, written)
	s.lacksTTL = s.lacksTTL || s.keepTTL && !isLive && written.expiresAt == 0
}

// getLastColumnExpiration returns the latest expiration time of the regular cells written so far,
// if each has it from its column's DEFAULT TTL or MAX TTL, and otherwise 0.
func (s *statement) getLastColumnExpiration() (last int64) {
	for _, v := range s.writes {
		if v.isTombstone || v.column.isStatic {
			continue
		}
		uncappedTTL := ifElse(v.column.hasDefaultTTL, v.column.defaultTTL, s.table.defaultTTL)
		isCapped := v.column.maxTTL > 0 && (uncappedTTL == 0 || uncappedTTL > v.column.maxTTL)
		if !isCapped && (!v.column.hasDefaultTTL || v.column.defaultTTL == 0) {
			return 0
		}
		last = max(last, v.expiresAt)
	}
	return last
}

func (s *statement) writeTombstone(c *column, element int) {
	s.writes = append(s.writes, version{cellID: cellID{s.getRowID(c), c, element}, timestamp: s.timestamp, isTombstone: true})
}

func (s *statement) deleteColumn(c *column, timestamp int64) {
	s.deletions = append(s.deletions, deletion{deletionScope: deletionScope{s.getRowID(c), c}, timestamp: timestamp})
}

// assignColumn overwrites a column with a random value or null, and returns its literal.
func (s *statement) assignColumn(c *column) string {
	if c.kind != kindScalar {
		s.deleteColumn(c, s.timestamp-1)
	}
	if !s.chanceOneIn(8) {
		return s.writeRandomValue(c, s.readColumn(c), false)
	}
	if c.kind == kindScalar {
		s.writeTombstone(c, 0)
	}
	return null
}

// writeRandomValue writes the cells of a random value, and returns its literal. A list's elements
// replace those in replaced by position, or are prepended if prepend is set.
func (s *statement) writeRandomValue(c *column, replaced row, prepend bool) string {
	keys := pickSubset(s.Model, []int{0, 1, 2}[:ifElse(c.kind == kindUDT, 2, elementCount)], ifElse(c.kind == kindScalar, 1, elementCount))
	var added row
	for i, element := range keys {
		value := ifElse(c.kind == kindSet, 0, s.rng.IntN(valueCount))
		replacedElement := element
		switch c.kind {
		case kindScalar:
			element, replacedElement = 0, 0
		case kindList:
			element = ifElse(prepend, -s.listElementCount-len(keys)+i, s.listElementCount+1+i)
			replacedElement = element
			if i < len(replaced) {
				replacedElement = replaced[i].element
			}
		}
		s.replaceCell(c, replacedElement, element, value)
		added = append(added, version{cellID: cellID{column: c, element: element}, value: value})
	}
	s.listElementCount += len(keys)
	return c.formatLiteral(added)
}

// generateAssignment generates one assignment of a SET clause.
func (s *statement) generateAssignment(c *column) string {
	choice := s.rng.IntN(4)
	switch {
	case c.kind == kindScalar || choice == 0:
		return c.name + " = " + s.assignColumn(c)
	case c.kind == kindUDT || c.kind != kindSet && choice == 1:
		name, element := s.pickElement(c)
		value := s.rng.IntN(valueCount)
		s.writeCell(c, element, value)
		return fmt.Sprintf("%s = %d", name, value)
	case choice == 2:
		return s.generateSubtraction(c)
	case c.kind == kindList && s.chanceOneIn(2):
		return fmt.Sprintf("%s = %s + %[1]s", c.name, s.writeRandomValue(c, nil, true))
	}
	return fmt.Sprintf("%s = %[1]s + %s", c.name, s.writeRandomValue(c, nil, false))
}

func (s *statement) generateSubtraction(c *column) string {
	n := s.rng.IntN(elementCount)
	if c.kind != kindList {
		s.writeTombstone(c, n)
		return fmt.Sprintf("%s = %[1]s - {%d}", c.name, n)
	}
	for _, v := range slices.DeleteFunc(s.readColumn(c), func(v version) bool { return v.value != n }) {
		s.writeTombstone(c, v.element)
	}
	return fmt.Sprintf("%s = %[1]s - [%d]", c.name, n)
}

// generateDeleteTarget generates one target of a DELETE.
func (s *statement) generateDeleteTarget(c *column) string {
	switch {
	case c.kind == kindScalar:
		s.writeTombstone(c, 0)
	case s.chanceOneIn(2):
		s.deleteColumn(c, s.timestamp)
	default:
		name, element := s.pickElement(c)
		s.writeTombstone(c, element)
		return name
	}
	return c.name
}

// pickElement picks an element or field, and returns its CQL name.
func (s *statement) pickElement(c *column) (name string, element int) {
	n := s.rng.IntN(ifElse(c.kind == kindUDT || c.kind == kindList, 2, elementCount))
	if c.kind != kindList {
		return c.formatElementName(n), n
	}
	if stored := s.readColumn(c); n < len(stored) {
		return c.formatElementName(n), stored[n].element
	}
	s.isRejected = true
	return c.formatElementName(n), 0
}

func (c *column) formatElementName(n int) string {
	switch c.kind {
	case kindScalar:
		return c.name
	case kindUDT:
		return fmt.Sprintf("%s.f%d", c.name, n)
	}
	return fmt.Sprintf("%s[%d]", c.name, n)
}
