package commit

import (
	"encoding/binary"

	"github.com/ebbdb/ebb/storage/internal/expiryindex"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/internal/table"
	"github.com/ebbdb/ebb/storage/rowdata"
)

const (
	// Pebble keeps a batch of half a memtable as a sorted run, and does not insert it key
	// by key. It counts about entryOverheadBytes for each entry beside its bytes.
	maxBulkBytes       = kv.MemtableBytes / 2 * 9 / 8
	entryOverheadBytes = 192
	// contendedBulkBytes is the size of a bulk write while another writer waits.
	contendedBulkBytes = 512 << 10
)

// mutationBuffer holds the writes of a transaction until it commits.
type mutationBuffer struct {
	// data holds the keys and records of the mutations.
	data            []byte
	list, spareList []mutation
	rangeDeletes    []keys.RangeDelete
	// hasValues says that the writes are not all deletes.
	hasValues bool
	// hasOverflowed says that mutations were discarded for exceeding MaxTxnBytes.
	hasOverflowed bool
	// roundsDueTimes is set by [Txn.RoundDueTimes].
	roundsDueTimes bool
	// incrementTime is the Unix second at which the increments of expiring counters test the stored counts.
	incrementTime int64
}

// mutation is a record to be merged into a row or an element.
type mutation struct {
	// order is the table's id and the top of the token, which nearly always decides a sort.
	order uint64
	// minTimestamp is the record's lowest timestamp, and dueAt the second at which it first needs garbage collection.
	minTimestamp, dueAt int64
	// The Pebble key is data[start:keyEnd], of which the row's ends at rowKeyEnd. The record is data[keyEnd:end].
	start, rowKeyEnd, keyEnd, end int32
	kind                          mutationKind
	// touchesElements marks an element's record, and one with a tombstone that shadows elements.
	touchesElements bool
	// isApplied says that [Txn.ApplyRow] has already added the mutation to the batch.
	isApplied bool
}

// mutationKind says how the cells of a mutation combine with the stored ones. Each
// kind is a bit, so that one value can hold the kinds of all of a row's mutations.
type mutationKind uint8

const (
	// mutationWrite has cells that supersede older versions.
	mutationWrite mutationKind = 1 << iota
	// mutationIncrement adds to a counter that never expires.
	mutationIncrement
	// mutationExpiringIncrement adds to a live count, or starts a new one.
	mutationExpiringIncrement
)

func (b *mutationBuffer) getKey(m *mutation) []byte    { return b.data[m.start:m.keyEnd] }
func (b *mutationBuffer) getRowKey(m *mutation) []byte { return b.data[m.start:m.rowKeyEnd] }
func (b *mutationBuffer) getRecord(m *mutation) []byte { return b.data[m.keyEnd:m.end] }

func (b *mutationBuffer) isEmpty() bool { return len(b.list)+len(b.rangeDeletes) == 0 }
func (b *mutationBuffer) isTooLarge() bool {
	return b.hasOverflowed || len(b.data) > rowdata.MaxTxnBytes
}
func (b *mutationBuffer) capacity() int { return cap(b.data) }

func (b *mutationBuffer) reset() {
	b.data, b.list, b.rangeDeletes, b.hasValues, b.hasOverflowed = b.data[:0], b.list[:0], nil, false, false
	b.roundsDueTimes = false
}

// getOffset returns the end of data. It is wrong only past MaxTxnBytes, where nothing commits.
func (b *mutationBuffer) getOffset() int32 { return int32(len(b.data)) }

// startMutation appends a row's key. The caller appends the record, and completes the mutation.
func (b *mutationBuffer) startMutation(t *table.Table, key rowdata.Key) *mutation {
	if len(b.data) > rowdata.MaxTxnBytes {
		b.data, b.list, b.hasOverflowed = b.data[:0], b.list[:0], true
	}
	start := b.getOffset()
	b.data = append(append(b.data, t.RowPrefix...), key...)
	order := uint64(t.ID)<<32 | uint64(binary.BigEndian.Uint32(key))
	b.list = append(b.list, mutation{order: order, start: start, rowKeyEnd: b.getOffset(), keyEnd: b.getOffset(), kind: mutationWrite})
	return &b.list[len(b.list)-1]
}

// Write adds cells to a row, and may reorder and change the slice.
func (tx *Txn) Write(t *table.Table, key rowdata.Key, rawClustering []byte, cells []rowdata.Cell) {
	buffer, layout := &tx.mutations, &tx.GetWriter(t).Schema.Layout
	cells = tx.normalizeCells(cells)
	own := mutation{minTimestamp: expiryindex.NotDue, dueAt: expiryindex.NotDue}
	hasOwnRecord, markerTimestamp := len(rawClustering) > 0, int64(rowdata.NoTimestamp)
	for i := range cells {
		cell := &cells[i]
		buffer.hasValues = buffer.hasValues || !cell.IsTombstone()
		if cell.IsElement() {
			buffer.addElement(t, key, cell)
			continue
		}
		hasOwnRecord, own.minTimestamp = true, min(own.minTimestamp, cell.Timestamp)
		if !cell.IsTombstone() {
			own.dueAt = min(own.dueAt, expiryindex.GetDueTime(cell))
			if cell.Column == rowdata.RowMarkerColumn {
				markerTimestamp = cell.Timestamp
			}
			continue
		}
		own.touchesElements = own.touchesElements || layout.ShadowsElements(cell)
		// A null that is inserted with a row marker frees no more than any overwrite.
		if cell.Timestamp != markerTimestamp || layout.IsMultiCell(cell.Column) {
			own.dueAt = min(own.dueAt, cell.ExpiresAt)
		}
	}
	if hasOwnRecord && len(cells) > 0 {
		m := buffer.startMutation(t, key)
		buffer.data = record.AppendRow(buffer.data, rawClustering, cells)
		m.end, m.minTimestamp, m.dueAt, m.touchesElements = buffer.getOffset(), own.minTimestamp, own.dueAt, own.touchesElements
	}
}

func (b *mutationBuffer) addElement(t *table.Table, key rowdata.Key, cell *rowdata.Cell) {
	m := b.startMutation(t, key)
	b.data = keys.AppendElementKey(b.data, nil, cell.Column, cell.Path)
	m.keyEnd = b.getOffset()
	b.data = record.AppendElement(b.data, cell)
	m.end, m.minTimestamp, m.dueAt, m.touchesElements = b.getOffset(), cell.Timestamp, expiryindex.GetDueTime(cell), true
}

// normalizeCells dates the tombstones, sorts the cells, and keeps the winning version of each.
func (tx *Txn) normalizeCells(cells []rowdata.Cell) []rowdata.Cell {
	isSorted := true
	for i := range cells {
		if cell := &cells[i]; cell.IsTombstone() {
			*cell = tx.newTombstone(cell, cell.Timestamp)
		}
		isSorted = isSorted && (i == 0 || rowdata.CompareCells(&cells[i-1], &cells[i]) < 0)
	}
	if isSorted {
		return cells
	}
	return record.SortCells(cells)
}

// newTombstone returns a tombstone for the column and path of cell.
func (tx *Txn) newTombstone(cell *rowdata.Cell, timestamp int64) rowdata.Cell {
	return rowdata.Cell{Column: cell.Column, Path: cell.Path, Timestamp: timestamp, ExpiresAt: max(tx.now, 1), Kind: rowdata.KindTombstone}
}

// Increment adds to a counter. It has no effect on one that has a tombstone of its own.
func (tx *Txn) Increment(t *table.Table, key rowdata.Key, rawClustering []byte, column uint32, delta, timestamp int64) {
	increment := rowdata.Cell{Column: column, Timestamp: timestamp, Kind: rowdata.KindIncrement}
	tx.mutations.addIncrement(t, key, rawClustering, mutationIncrement, increment, delta)
}

// IncrementExpiring adds delta to a count that is live at the Unix second now, or else starts a count
// from delta. increment gives the column, the timestamp and the expiration time of a new count.
func (tx *Txn) IncrementExpiring(t *table.Table, key rowdata.Key, rawClustering []byte, increment rowdata.Cell, delta, now int64) {
	tx.mutations.incrementTime = now
	tx.mutations.addIncrement(t, key, rawClustering, mutationExpiringIncrement, increment, delta)
}

func (b *mutationBuffer) addIncrement(t *table.Table, key rowdata.Key, rawClustering []byte, kind mutationKind, increment rowdata.Cell, delta int64) {
	var value [record.CounterSize]byte
	binary.BigEndian.PutUint64(value[:], uint64(delta))
	cells := [...]rowdata.Cell{increment}
	cells[0].Value = value[:]
	m := b.startMutation(t, key)
	b.data, b.hasValues = record.AppendRow(b.data, rawClustering, cells[:]), true
	m.end, m.minTimestamp, m.dueAt, m.kind = b.getOffset(), increment.Timestamp, expiryindex.NotDue, kind
}

// DeleteRange deletes what the rows of a span hold up to timestamp, now and in later writes.
func (tx *Txn) DeleteRange(t *table.Table, span rowdata.Span, timestamp int64) {
	if !span.Empty() {
		rangeDelete := keys.RangeDelete{Timestamp: timestamp}
		rangeDelete.Range.SetSpan(t.RowPrefix, span)
		tx.mutations.rangeDeletes = append(tx.mutations.rangeDeletes, rangeDelete)
	}
}

// IsFull reports whether a bulk write should be committed now.
func (tx *Txn) IsFull() bool {
	buffer := &tx.mutations
	size := int64(len(buffer.data) + entryOverheadBytes*(len(buffer.list)+len(buffer.rangeDeletes)))
	return size >= min(maxBulkBytes, tx.manager.DB.MaxBulkBytes()) || size >= contendedBulkBytes && tx.HasWaiters()
}
