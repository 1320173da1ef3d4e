package storage

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// model is a table as its writes define it. It never garbage collects anything, and
// shares no logic with the store.
type model struct {
	rows  map[string]modelRow
	spans []modelSpan
	// log describes each cell that has expired, in no order.
	log []string
}

type modelRow map[cellName]rowdata.Cell

type cellName struct {
	column uint32
	path   string
}

type modelSpan struct {
	rowdata.Span
	timestamp int64
}

func newModel() *model { return &model{rows: map[string]modelRow{}} }

func rank(c rowdata.Cell) []int64 {
	flag := map[bool]int64{true: 1}
	return []int64{c.Timestamp, flag[c.IsTombstone()], int64(c.TouchCount), c.ExpiresAt, flag[c.Kind == rowdata.KindErased], -int64(c.TTL)}
}

func (m *model) row(key rowdata.Key) modelRow {
	if m.rows[string(key)] == nil {
		m.rows[string(key)] = modelRow{}
	}
	return m.rows[string(key)]
}

func (m *model) write(key rowdata.Key, cells ...rowdata.Cell) {
	row := m.row(key)
	for _, c := range cells {
		name := cellName{c.Column, string(c.Path)}
		if old, ok := row[name]; !ok || cmp.Or(slices.Compare(rank(c), rank(old)), bytes.Compare(c.Value, old.Value)) > 0 {
			row[name] = c
		}
	}
}

// add takes timestamps to rise, as those of counters do.
func (m *model) add(key rowdata.Key, column uint32, delta, timestamp int64) {
	if old, ok := m.row(key)[cellName{column: column}]; ok && old.Timestamp > m.deletionTimestamp(key) {
		if old.IsTombstone() {
			return
		}
		delta += int64(binary.BigEndian.Uint64(old.Value))
	}
	m.write(key, rowdata.Cell{Column: column, Timestamp: timestamp, Value: binary.BigEndian.AppendUint64(nil, uint64(delta))})
}

// deletionTimestamp returns the timestamp of the latest delete of the whole row.
func (m *model) deletionTimestamp(key rowdata.Key) int64 {
	deletionTimestamp := int64(math.MinInt64)
	if c, ok := m.rows[string(key)][cellName{column: rowdata.RowTombstoneColumn}]; ok {
		deletionTimestamp = c.Timestamp
	}
	for _, span := range m.spans {
		if bytes.Compare(span.Start, key) <= 0 && bytes.Compare(key, span.End) < 0 {
			deletionTimestamp = max(deletionTimestamp, span.timestamp)
		}
	}
	return deletionTimestamp
}

// live returns the row's live cells in order.
func (m *model) live(key rowdata.Key) (cells []rowdata.Cell) {
	row, deletionTimestamp := m.rows[string(key)], m.deletionTimestamp(key)
	for _, c := range row {
		whole, cleared := row[cellName{column: c.Column}]
		cleared = cleared && whole.IsTombstone() && whole.Timestamp >= c.Timestamp
		if c.Kind == rowdata.KindValue && !cleared && c.Timestamp > deletionTimestamp {
			cells = append(cells, c)
		}
	}
	slices.SortFunc(cells, func(a, b rowdata.Cell) int {
		return cmp.Or(cmp.Compare(a.Column, b.Column), bytes.Compare(a.Path, b.Path))
	})
	return cells
}

// expire must follow every write to the row, and every move of the clock.
func (m *model) expire(key rowdata.Key, now int64) {
	for _, c := range m.live(key) {
		if c.ExpiresAt != 0 && c.ExpiresAt <= now {
			m.log = append(m.log, describeRow(key, []rowdata.Cell{c}))
			c.Kind, c.Value = rowdata.KindErased, nil
			m.rows[string(key)][cellName{c.Column, string(c.Path)}] = c
		}
	}
}

func (m *model) purge(partition rowdata.Key) {
	maps.DeleteFunc(m.rows, func(key string, _ modelRow) bool { return bytes.HasPrefix([]byte(key), partition) })
	m.spans = slices.DeleteFunc(m.spans, func(span modelSpan) bool { return bytes.HasPrefix(span.Start, partition) })
}

func (m *model) dropColumn(column uint32) {
	for _, row := range m.rows {
		maps.DeleteFunc(row, func(name cellName, _ rowdata.Cell) bool { return name.column == column })
	}
}

// applyFilter returns those of the cells that a read with filter returns.
func applyFilter(cells []rowdata.Cell, filter *rowdata.ColumnFilter) []rowdata.Cell {
	return slices.DeleteFunc(cells, func(c rowdata.Cell) bool {
		return filter != nil && len(c.Path) > 0 && !slices.ContainsFunc(filter.Elements, func(r rowdata.ElementRange) bool {
			return r.Column == c.Column && bytes.Compare(r.From, c.Path) <= 0 && (len(r.To) == 0 || bytes.Compare(c.Path, r.To) <= 0)
		})
	})
}

// scan describes the live rows of a span that keep accepts.
func (m *model) scan(span rowdata.Span, reverse bool, filter *rowdata.ColumnFilter, keep func(*rowdata.Row) bool) (rows []string) {
	var keys []string
	for key := range m.rows {
		if key >= string(span.Start) && (len(span.End) == 0 || key < string(span.End)) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		if cells := m.live(rowdata.Key(key)); len(cells) > 0 && keep(&rowdata.Row{Key: rowdata.Key(key), Cells: cells}) {
			rows = append(rows, describeRow(rowdata.Key(key), applyFilter(cells, filter)))
		}
	}
	if reverse {
		slices.Reverse(rows)
	}
	return rows
}
