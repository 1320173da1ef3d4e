package model

import (
	"cmp"
	"fmt"
	"slices"
)

// staticClustering is the clustering value of a partition's static row.
const staticClustering = -1

type rowID struct{ p, c int }

type cellID struct {
	rowID
	// column is nil for the row marker.
	column *column
	// element is a set's element, a map's key, a UDT field's index, or a list element's sort key.
	element int
}

// version is one write to a cell. An expiresAt of 0 means no expiration.
type version struct {
	cellID
	timestamp, expiresAt, ttl int64
	touchCount, value         int
	isTombstone, isExpired    bool
}

func (v version) supersedes(other version) bool {
	return cmp.Or(
		cmp.Compare(v.timestamp, other.timestamp),
		compareBools(v.isTombstone, other.isTombstone),
		cmp.Compare(v.touchCount, other.touchCount),
		cmp.Compare(v.expiresAt, other.expiresAt),
		compareBools(v.isExpired, other.isExpired),
		cmp.Compare(other.ttl, v.ttl),
		cmp.Compare(v.value, other.value),
	) > 0
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// deletionScope is what a deletion covers: one column of a row, or the whole row if column is nil.
type deletionScope struct {
	rowID
	column *column
}

// tableData holds the latest version of every cell, and every deletion, ever written to a table.
type tableData struct {
	cells              map[cellID]version
	deletionTimestamps map[deletionScope]int64
	expiryLog          []string
}

func newTableData() tableData {
	return tableData{cells: map[cellID]version{}, deletionTimestamps: map[deletionScope]int64{}}
}

func (t *table) writeCell(v version) {
	if old, ok := t.cells[v.cellID]; !ok || v.supersedes(old) {
		t.cells[v.cellID] = v
	}
}

func (t *table) applyDeletion(s deletionScope, timestamp int64) {
	t.deletionTimestamps[s] = max(t.deletionTimestamps[s], timestamp)
}

func (t *table) isLive(v version) bool {
	return !v.isTombstone && !v.isExpired &&
		v.timestamp > max(t.deletionTimestamps[deletionScope{v.rowID, nil}], t.deletionTimestamps[deletionScope{v.rowID, v.column}])
}

// expireCells marks the live cells with expiresAt <= now as expired, and logs them.
func (t *table) expireCells(now int64) {
	for id, v := range t.cells {
		if v.expiresAt != 0 && v.expiresAt <= now && t.isLive(v) {
			v.isExpired = true
			t.cells[id] = v
			if t.hasExpiryLog {
				t.expiryLog = append(t.expiryLog, v.formatLogRecord())
			}
		}
	}
}

func (v version) formatLogRecord() string {
	key := fmt.Sprintf(`{"p": %d, "c": %d}`, v.p, v.c)
	name := null
	element := null
	value := null
	if v.c == staticClustering {
		key = fmt.Sprintf(`{"p": %d}`, v.p)
	}
	if v.column != nil {
		name = "'" + v.column.name + "'"
		if v.column.kind != kindSet {
			value = fmt.Sprintf("'%d'", v.value)
		}
		switch v.column.kind {
		case kindSet, kindMap:
			element = fmt.Sprintf("'%d'", v.element)
		case kindUDT:
			element = fmt.Sprintf(`'"f%d"'`, v.element)
		}
	}
	return fmt.Sprintf("'%s' %s %s %s %d", key, name, element, value, v.expiresAt*1000)
}

// row is the live cells of a row, sorted by element.
type row []version

func (t *table) readRow(id rowID) (live row) {
	for _, v := range t.cells {
		if v.rowID == id && t.isLive(v) {
			live = append(live, v)
		}
	}
	slices.SortFunc(live, func(a, b version) int { return cmp.Compare(a.element, b.element) })
	return live
}

func (r row) filterColumn(c *column) row {
	return slices.DeleteFunc(slices.Clone(r), func(v version) bool { return v.column != c })
}

func (r row) findCell(c *column, element int) (version, bool) {
	for _, v := range r {
		if v.column == c && v.element == element {
			return v, true
		}
	}
	return version{}, false
}

// getLatestExpiration returns the value of EXPIRY(*).
func (r row) getLatestExpiration() (last int64) {
	for _, v := range r {
		if v.expiresAt == 0 {
			return 0
		}
		last = max(last, v.expiresAt)
	}
	return last
}
