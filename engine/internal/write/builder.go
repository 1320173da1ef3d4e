package write

import (
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/storage"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// mutationBuilder turns the cell updates of a boundWrite into mutations, under the partition
// locks. It buffers them, so that nothing reaches the transaction unless the whole write applies.
type mutationBuilder struct {
	// now is the Unix second from which TTLs count.
	now int64
	// storeTimestamp is the timestamp that the store has issued for this write.
	storeTimestamp int64
	// listSequence orders the write's new list elements relative to those of earlier
	// writes. appendedCount and prependedCount order them among themselves.
	listSequence                  int64
	appendedCount, prependedCount int
	// isMissingTTL is set if KEEP TTL would create a cell that has no TTL. The write then does not apply.
	isMissingTTL bool

	mutations []mutation
	// mutations points into cells and arena, which are append-only until reset.
	cells []rowdata.Cell
	arena rowdata.Arena

	reader rowReader
	// storedRow is the current version of the row being built, if its updates need to read it.
	storedRow rowdata.Row
	// elements is scratch space.
	elements [][]byte
}

// mutation is a buffered call of one write method of [storage.Txn].
type mutation struct {
	kind          mutationKind
	table         *storage.Table
	key           rowdata.Key
	rawClustering []byte
	span          rowdata.Span
	cells         []rowdata.Cell
	// timestamp is that of a row tombstone, a range tombstone or an increment. Cells have their own.
	timestamp int64
	// column and delta are set for an increment.
	delta  int64
	column uint32
	// ttl and expiresAt are those of a count that mutationIncrementExpiring starts.
	ttl       int32
	expiresAt int64
}

type mutationKind uint8

const (
	mutationWriteCells mutationKind = iota
	mutationDeleteRow
	// mutationDeleteOnlyRow is a partition delete in a table with no clustering columns.
	mutationDeleteOnlyRow
	mutationDeleteRange
	mutationIncrement
	mutationIncrementExpiring
)

// attachTxn sets the transaction to read from and the current Unix second, and takes a timestamp from tx.
func (b *mutationBuilder) attachTxn(tx storage.Txn, now int64) {
	b.reader.tx = tx
	b.reader.now = now
	b.now = now
	b.storeTimestamp, b.listSequence = tx.NextTimestamp()
}

func (b *mutationBuilder) reset() {
	b.appendedCount = 0
	b.prependedCount = 0
	b.isMissingTTL = false
	b.mutations = b.mutations[:0]
	b.cells = b.cells[:0]
	b.arena.Reset()
	b.reader.tx = storage.Txn{}
}

func (b *mutationBuilder) estimateMemory() int {
	return cap(b.arena) + readCellSize*cap(b.storedRow.Cells)
}

// buildMutations builds the mutations of w, whose conditions are satisfied. It modifies the cells of touchedRows.
// applied is false if KEEP TTL has no TTL for a new cell, which is known only once the cells are built.
func (b *mutationBuilder) buildMutations(w *boundWrite, touchedRows []touchedRow) (applied bool, err error) {
	for _, row := range touchedRows {
		s := row.statement
		key, rawClustering := s.targets[0].getRowKey(row.kind)
		b.addCellsMutation(s, key, rawClustering, s.appendTouchedCells(row.cells[:0], row.cells, b.now))
	}
	for i := range w.statements {
		s := &w.statements[i]
		// As in Cassandra, a lightweight transaction ignores the client's default timestamp.
		if !s.hasTimestamp || w.hasIf {
			s.writeTimestamp = b.storeTimestamp
		}
		if err := b.buildStatement(s); err != nil {
			return false, err
		}
	}
	if b.isMissingTTL {
		return false, nil
	}
	if w.hasIf {
		b.backdateTombstones(w.isBatch)
	}
	return true, nil
}

func (b *mutationBuilder) buildStatement(s *boundStatement) error {
	for i := range s.targets {
		t := &s.targets[i]
		if s.deletesRows {
			b.mutations = append(b.mutations, mutation{
				kind: s.getDeletionKind(), table: s.storedTable, key: t.key, span: t.span, timestamp: s.writeTimestamp,
			})
			continue
		}
		if s.targetKind == targetRow {
			if err := b.buildRow(s, t, schema.Regular); err != nil {
				return err
			}
		}
		if t.staticKey != nil {
			if err := b.buildRow(s, t, schema.Static); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *statement) getDeletionKind() mutationKind {
	switch {
	case len(s.table.Clustering) == 0:
		return mutationDeleteOnlyRow
	case s.targetKind == targetRow:
		return mutationDeleteRow
	}
	return mutationDeleteRange
}

// buildRow builds the mutations for the updates of s to the regular or static columns of one target.
func (b *mutationBuilder) buildRow(s *boundStatement, t *target, kind schema.ColumnKind) error {
	key, rawClustering := t.getRowKey(kind)
	firstCell := len(b.cells)
	if s.writesRowMarker && kind == schema.Regular {
		b.cells = append(b.cells, rowdata.Cell{Column: rowdata.RowMarkerColumn, Timestamp: s.writeTimestamp})
		s.setExpiration(&b.cells[firstCell], nil, s.getRowMarkerExpiration(b.now), b.now)
	}
	if (s.needsReadBeforeWrite || s.using.keepTTL) && b.reader.selectUpdatedElements(s, kind) {
		if _, err := b.reader.readRow(s.storedTable, key, &b.storedRow); err != nil {
			return err
		}
	}
	var list listView
	for i := range s.updates {
		update := &s.updates[i]
		if update.column.Kind != kind {
			continue
		}
		if s.needsReadBeforeWrite && update.column != list.column {
			list = newListView(&b.storedRow, update.column)
		}
		var err error
		switch update.kind {
		case updateSetCell:
			b.addCell(s, update.column, update.path, update.value)
		case updateClearColumn:
			// The tombstone is one microsecond older, so that it does not shadow the new elements.
			tombstone := b.addCell(s, update.column, nil, nil)
			tombstone.Timestamp--
		case updateIncrement:
			b.addIncrement(s, update, key, rawClustering)
		case updateAddToValue:
			err = b.addToValue(s, update, b.cells[firstCell:])
		case updateListAppend:
			b.appendToList(s, update, &list)
		case updateListPrepend:
			b.prependToList(s, update, &list)
		case updateListSet:
			err = b.setListElement(s, update, &list)
		case updateListRemove:
			err = b.removeFromList(s, update, &list)
		}
		if err != nil {
			return err
		}
	}
	if s.using.keepTTL {
		if err := b.applyKeepTTL(s, b.cells[firstCell:]); err != nil {
			return err
		}
	}
	b.addCellsMutation(s, key, rawClustering, b.cells[firstCell:])
	return nil
}

// addCell appends a cell to b.cells, or a tombstone if value is nil. The result is valid until the next call.
func (b *mutationBuilder) addCell(s *boundStatement, column *schema.Column, path, value []byte) *rowdata.Cell {
	b.cells = append(b.cells, rowdata.Cell{Column: column.ID, Path: path, Value: value, Timestamp: s.writeTimestamp})
	cell := &b.cells[len(b.cells)-1]
	if value == nil {
		cell.Kind = rowdata.KindTombstone
	} else {
		s.setExpiration(cell, column, s.getExpiration(column, b.now), b.now)
	}
	return cell
}

// addIncrement appends the mutation that adds to a counter.
func (b *mutationBuilder) addIncrement(s *boundStatement, update *cellUpdate, key rowdata.Key, rawClustering []byte) {
	m := mutation{
		kind: mutationIncrement, table: s.storedTable, key: key, rawClustering: rawClustering,
		column: update.column.ID, delta: update.delta, timestamp: s.writeTimestamp,
	}
	if update.column.IsExpiringCounter() {
		var cell rowdata.Cell
		s.setExpiration(&cell, update.column, s.getExpiration(update.column, b.now), b.now)
		m.kind, m.ttl, m.expiresAt = mutationIncrementExpiring, cell.TTL, cell.ExpiresAt
	}
	b.mutations = append(b.mutations, m)
}

// addCellsMutation appends the mutation that writes cells to one row, unless cells is empty.
func (b *mutationBuilder) addCellsMutation(s *boundStatement, key rowdata.Key, rawClustering []byte, cells []rowdata.Cell) {
	if len(cells) > 0 {
		b.mutations = append(b.mutations, mutation{kind: mutationWriteCells, table: s.storedTable, key: key, rawClustering: rawClustering, cells: cells})
	}
}

// writeMutations passes the buffered mutations to tx. It cannot fail.
func (b *mutationBuilder) writeMutations(tx storage.Txn) {
	for i := range b.mutations {
		m := &b.mutations[i]
		switch m.kind {
		case mutationWriteCells:
			tx.Write(m.table, m.key, m.rawClustering, m.cells)
		case mutationDeleteRow, mutationDeleteOnlyRow:
			tx.DeleteRow(m.table, m.key, m.timestamp)
		case mutationDeleteRange:
			tx.DeleteRange(m.table, m.span, m.timestamp)
		case mutationIncrement:
			tx.Increment(m.table, m.key, m.rawClustering, m.column, m.delta, m.timestamp)
		case mutationIncrementExpiring:
			increment := rowdata.Cell{Column: m.column, Timestamp: m.timestamp, ExpiresAt: m.expiresAt, TTL: m.ttl}
			tx.IncrementExpiring(m.table, m.key, m.rawClustering, increment, m.delta, b.now)
		}
	}
}
