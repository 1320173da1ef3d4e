package record

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// MergeCells appends the winning version of each cell of two sorted lists, or the sum of a counter's.
func MergeCells(dst, older, newer []rowdata.Cell) []rowdata.Cell {
	for len(older) > 0 && len(newer) > 0 {
		switch order := rowdata.CompareCells(&older[0], &newer[0]); {
		case order < 0:
			dst = append(dst, older[0])
			older = older[1:]
		case order > 0:
			dst = append(dst, newer[0])
			newer = newer[1:]
		case older[0].Kind == rowdata.KindIncrement || newer[0].Kind == rowdata.KindIncrement:
			dst = append(dst, SumCounter(older[0], newer[0]))
			older, newer = older[1:], newer[1:]
		case newer[0].Supersedes(&older[0]):
			older = older[1:]
		default:
			newer = newer[1:]
		}
	}
	return append(append(dst, older...), newer...)
}

// SortCells sorts cells in place, and keeps the winning version of each.
func SortCells(cells []rowdata.Cell) []rowdata.Cell {
	slices.SortFunc(cells, func(a, b rowdata.Cell) int { return rowdata.CompareCells(&a, &b) })
	kept := cells[:0]
	for i := range cells {
		last := len(kept) - 1
		if last < 0 || rowdata.CompareCells(&kept[last], &cells[i]) != 0 {
			kept = append(kept, cells[i])
		} else if cells[i].Supersedes(&kept[last]) {
			kept[last] = cells[i]
		}
	}
	return kept
}

// ForEachPair visits each cell of two sorted lists with its version in the other list, or nil.
func ForEachPair(before, after []rowdata.Cell, visit func(before, after *rowdata.Cell)) {
	for len(before)+len(after) > 0 {
		order := len(after) - len(before)
		if len(before) > 0 && len(after) > 0 {
			order = rowdata.CompareCells(&before[0], &after[0])
		}
		switch {
		case order < 0:
			visit(&before[0], nil)
			before = before[1:]
		case order > 0:
			visit(nil, &after[0])
			after = after[1:]
		default:
			visit(&before[0], &after[0])
			before, after = before[1:], after[1:]
		}
	}
}

// CounterSize is the length of a counter's value, which is big-endian and wraps around.
const CounterSize = 8

// SumCounter combines two versions of a counter, and overwrites the bytes of b's value.
// A counter's own tombstone wins whatever the timestamps, as in Cassandra. The sum keeps the expiration time of a, if it has one.
func SumCounter(a, b rowdata.Cell) rowdata.Cell {
	if len(a.Value) != CounterSize {
		return a
	}
	if len(b.Value) == CounterSize {
		binary.BigEndian.PutUint64(b.Value, binary.BigEndian.Uint64(a.Value)+binary.BigEndian.Uint64(b.Value))
		b.Timestamp = max(a.Timestamp, b.Timestamp)
		if a.ExpiresAt != rowdata.NoExpiration {
			b.ExpiresAt, b.TTL, b.TouchCount = a.ExpiresAt, a.TTL, a.TouchCount
		}
	}
	return b
}

// Merger combines the versions of a record, for Pebble and for the commit path. It only
// picks the winning version of each cell: removing a dead one needs a lock, an index
// update and a tombstone. A record with no other version is never decoded.
type Merger struct {
	// operands holds a copy of every record, since Pebble keeps ownership of its own.
	operands rowdata.Arena
	result   []byte
	decoded  bool
	header   Header

	cells, operandCells, spareCells []rowdata.Cell
}

var mergerPool = sync.Pool{New: func() any { return new(Merger) }}

// NewMerger returns a pooled merger that starts with record. Close returns it to the pool.
func NewMerger(record []byte) *Merger {
	merger := mergerPool.Get().(*Merger)
	merger.Reset(record)
	return merger
}

// Reset starts a new merge with record.
func (m *Merger) Reset(record []byte) {
	m.operands, m.decoded = append(m.operands[:0], record...), false
}

// MergeNewer adds a version that was written after the others.
func (m *Merger) MergeNewer(record []byte) error { return m.addOperand(record, false) }

// MergeOlder adds a version that was written before the others.
func (m *Merger) MergeOlder(record []byte) error { return m.addOperand(record, true) }

func (m *Merger) addOperand(record []byte, isOlder bool) (err error) {
	if !m.decoded {
		m.header, m.cells, err = Decode(m.cells[:0], m.operands)
		if err != nil {
			return err
		}
		m.decoded = true
	}
	var header Header
	header, m.operandCells, err = Decode(m.operandCells[:0], m.operands.Copy(record))
	if err != nil {
		return err
	}
	if isOlder {
		m.header = header
	}
	m.cells, m.spareCells = MergeCells(m.spareCells[:0], m.cells, m.operandCells), m.cells
	return nil
}

// Result returns the merged record, which is valid until the merger is next used.
func (m *Merger) Result() []byte {
	if !m.decoded {
		return m.operands
	}
	m.result = appendCells(m.header.appendTo(m.result[:0]), m.cells)
	return m.result
}

// Close releases a merger from [NewMerger].
func (m *Merger) Close() error {
	if cap(m.operands) <= MaxPooledBytes {
		mergerPool.Put(m)
	}
	return nil
}
