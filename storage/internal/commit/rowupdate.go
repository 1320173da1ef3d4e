package commit

import (
	"slices"

	"github.com/ebbdb/ebb/storage/internal/derived"
	"github.com/ebbdb/ebb/storage/internal/expiryindex"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/reader"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// RowUpdate computes a row's next state from its stored one, and writes the difference. It
// serves writes that read first, range deletes and garbage collection. Its buffers are reused.
type RowUpdate struct {
	// Stored is the row as it is: all of it if isComplete is set, and otherwise
	// its own record and the elements that are being written.
	Stored record.StoredRow
	// Next is what is to replace Stored.Cells.
	Next []rowdata.Cell

	tx         *Txn
	writer     *TableWriter
	isComplete bool
	// removedCount counts the stored values that expired or were shadowed by a delete.
	removedCount int64
	change       derived.RowChange

	// These are the cells of the row's mutations, by [mutationKind].
	incoming, increments, expiringIncrements []rowdata.Cell
	// newCountDueAt is the earliest expiration time that expiringIncrements have set, or NotDue.
	newCountDueAt int64
	// tombstones are those outside the row that are being read or written.
	tombstones []rowdata.Cell
	spareCells []rowdata.Cell
	filter     rowdata.ColumnFilter
	key, value []byte
}

// StartRowUpdate returns the transaction's row update, for rows of the writer's table.
func (tx *Txn) StartRowUpdate(writer *TableWriter) *RowUpdate {
	tx.rowUpdate.tx, tx.rowUpdate.writer = tx, writer
	return &tx.rowUpdate
}

// ReadRow reads the whole row at the iterator, and sets Next to what is left of it after expiry.
func (u *RowUpdate) ReadRow(iterator *reader.RowIterator) error {
	if err := u.readWholeRow(iterator); err != nil {
		return err
	}
	u.resolve(rowdata.NoTimestamp)
	return nil
}

func (u *RowUpdate) readWholeRow(iterator *reader.RowIterator) error {
	u.isComplete, u.incoming, u.tombstones = true, u.incoming[:0], u.tombstones[:0]
	return iterator.ReadRow(&u.Stored)
}

// applyMutations writes one row's mutations. An out-of-order write may be shadowed by tombstones outside the row.
func (u *RowUpdate) applyMutations(mutations []mutation, deletionTimestamp int64, isOutOfOrder bool, readBack *readBackRequest) error {
	rawClustering, err := u.decodeMutations(mutations)
	if err != nil {
		return err
	}
	if err := u.loadStored(u.tx.mutations.getRowKey(&mutations[0]), deletionTimestamp, readBack); err != nil {
		return err
	}
	if u.Stored.Record == nil {
		u.Stored.RawClustering = rawClustering
	}
	if u.writer.Schema.IsCounter && len(u.incoming) > 0 {
		u.prepareCounterWrites()
	}
	u.tombstones = u.tombstones[:0]
	if isOutOfOrder {
		if err := u.loadTombstones(); err != nil {
			return err
		}
	}
	if u.tx.mode == Conditional {
		if err := u.supersedeNewerCells(deletionTimestamp); err != nil {
			return err
		}
	}
	u.dropShadowedIncoming()
	u.resolve(deletionTimestamp)
	u.addIncrements(deletionTimestamp)
	u.addExpiringIncrements(deletionTimestamp)
	u.Write(nil)
	return nil
}

// decodeMutations fills in incoming and the increments, and returns the row's raw clustering.
func (u *RowUpdate) decodeMutations(mutations []mutation) (rawClustering []byte, err error) {
	buffer := &u.tx.mutations
	u.incoming, u.increments, u.expiringIncrements = u.incoming[:0], u.increments[:0], u.expiringIncrements[:0]
	for i := range mutations {
		m, cells := &mutations[i], &u.incoming
		switch m.kind {
		case mutationIncrement:
			cells = &u.increments
		case mutationExpiringIncrement:
			cells = &u.expiringIncrements
		}
		var header record.Header
		header, *cells, err = record.Decode(*cells, buffer.getRecord(m))
		if err != nil {
			return nil, err
		}
		if header.PathSize > 0 {
			key := buffer.getKey(m)
			(*cells)[len(*cells)-1].Path = key[len(key)-header.PathSize:]
		} else if len(rawClustering) == 0 {
			rawClustering = header.RawClustering
		}
	}
	if len(mutations) > 1 {
		u.incoming = record.SortCells(u.incoming)
	}
	return rawClustering, nil
}

// loadStored reads the records that incoming can change, and those that readBack, which may be nil, selects.
func (u *RowUpdate) loadStored(rowKey []byte, deletionTimestamp int64, readBack *readBackRequest) error {
	layout := &u.writer.Schema.Layout
	shadowsElements := deletionTimestamp != rowdata.NoTimestamp
	u.filter.Elements = u.filter.Elements[:0]
	for i := range u.incoming {
		cell := &u.incoming[i]
		shadowsElements = shadowsElements || layout.ShadowsElements(cell)
		if cell.IsElement() {
			u.filter.Elements = append(u.filter.Elements, rowdata.ElementRange{Column: cell.Column, From: cell.Path, To: cell.Path})
		}
	}
	needsWholeRow := layout.HasElements() && (shadowsElements || readBack != nil && !readBack.addElements(&u.filter))
	if layout.HasElements() && !needsWholeRow && u.writer.Schema.HasExpiryLog() {
		var err error
		if needsWholeRow, err = u.mayEndRow(rowKey); err != nil {
			return err
		}
	}
	filter := &u.filter
	if needsWholeRow {
		filter = nil
	}
	u.isComplete = filter == nil || !layout.HasElements()
	return u.tx.reader.ReadStored(u.writer.Table, rowKey, filter, &u.Stored)
}

// mayEndRow reports whether the row may have expired, or may be left with only expired cells that are not
// logged yet. The write then reads and logs all of them, so that the record that ends the row is known.
func (u *RowUpdate) mayEndRow(rowKey []byte) (bool, error) {
	t, now := u.writer.Table, u.tx.now
	// No GC batch can start while the stripe is locked, and one that ends sets NextDue before it clears BehindSince.
	mayHaveExpiredCells := t.ExpiryIndex.BehindSince.Load() != 0 || t.ExpiryIndex.NextDue.Load() <= now || t.FullScan.IsPending()
	writesExpiredCell := slices.ContainsFunc(u.incoming, func(cell rowdata.Cell) bool { return cell.HasValue() && cell.IsExpired(now) })
	if !mayHaveExpiredCells && !writesExpiredCell {
		return false, nil
	}
	staysLive, err := u.tx.reader.HasOtherLiveCell(rowKey, u.incoming, &record.Liveness{Layout: &u.writer.Schema.Layout, Now: now})
	return !staysLive, err
}

// loadTombstones reads the tombstones outside the row that could shadow the write.
func (u *RowUpdate) loadTombstones() (err error) {
	minTimestamp := int64(rowdata.NoTimestamp)
	if !u.writer.Schema.IsCounter {
		minTimestamp = expiryindex.NotDue
		for i := range u.incoming {
			minTimestamp = min(minTimestamp, u.incoming[i].Timestamp)
		}
	}
	u.tombstones, err = u.writer.Table.Tombstones.Load(u.tombstones, keys.StripPrefix(u.Stored.Key), u.incoming, minTimestamp)
	return err
}

// dropShadowedIncoming removes the incoming cells that lose to one of tombstones.
func (u *RowUpdate) dropShadowedIncoming() {
	if len(u.tombstones) == 0 {
		return
	}
	finder := record.NewVersionFinder(u.tombstones, rowdata.NoTimestamp)
	u.incoming = slices.DeleteFunc(u.incoming, func(cell rowdata.Cell) bool {
		version, deletionTimestamp := finder.Find(&cell)
		return cell.Timestamp <= deletionTimestamp || version != nil && !cell.Supersedes(version)
	})
}

// resolve sets Next to what is left of the stored and incoming cells. Stored cells expire
// first, so that one reaches the expiry log even if it is overwritten just too late.
func (u *RowUpdate) resolve(deletionTimestamp int64) {
	u.removedCount, u.change.Expired = 0, u.change.Expired[:0]
	u.Next = u.pruneCells(append(u.Next[:0], u.Stored.Cells...), rowdata.NoTimestamp)
	if len(u.incoming) > 0 || deletionTimestamp != rowdata.NoTimestamp {
		merged := record.MergeCells(u.spareCells[:0], u.Next, u.incoming)
		u.Next, u.spareCells = u.pruneCells(merged, deletionTimestamp), u.Next
	}
}

// pruneCells removes, in place, the cells that are shadowed or dropped, and erases the expired ones.
func (u *RowUpdate) pruneCells(cells []rowdata.Cell, deletionTimestamp int64) []rowdata.Cell {
	tx, schema := u.tx, u.writer.Schema
	tracker, keptCount := record.NewShadowTracker(deletionTimestamp), 0
	shouldErase := schema.HasExpiryLog() || !tx.manager.IsGCDisabled.Load()
	for i := range cells {
		cell := &cells[i]
		if tracker.Visit(cell) || !schema.Layout.IsRetained(cell) {
			if cell.HasValue() {
				u.removedCount++
			}
			continue
		}
		if shouldErase && cell.HasValue() && cell.IsExpired(tx.now) {
			if len(schema.Derived) > 0 {
				u.change.Expired = append(u.change.Expired, *cell)
			}
			cell.Value, cell.Kind = nil, rowdata.KindErased
			tx.latestErased = max(tx.latestErased, cell.ExpiresAt)
			u.removedCount++
		}
		if keptCount != i {
			cells[keptCount] = *cell
		}
		keptCount++
	}
	return cells[:keptCount]
}

// needsGC reports whether Next holds something that only the garbage collector
// removes: dead elements, or all that is left of a dead row.
func (u *RowUpdate) needsGC() bool {
	hasValue := false
	for i := range u.Next {
		cell := &u.Next[i]
		if cell.IsElement() && !cell.HasValue() {
			return true
		}
		hasValue = hasValue || cell.HasValue()
	}
	return !hasValue && (len(u.Next) > 0 || u.removedCount > 0 && !u.isComplete)
}

// EvictDeadCells moves the dead cells of Next to the table's tombstones, or drops them if their grace
// period has passed. Those in the own record of a live row are small, and stay there. It returns the
// second at which the row next needs garbage collection.
func (u *RowUpdate) EvictDeadCells() (dueAt int64) {
	isLive := slices.ContainsFunc(u.Next, func(cell rowdata.Cell) bool { return cell.HasValue() })
	kept := u.Next[:0]
	dueAt, u.tombstones = expiryindex.NotDue, u.tombstones[:0]
	for i := range u.Next {
		cell := &u.Next[i]
		switch {
		case cell.HasValue():
			dueAt = min(dueAt, expiryindex.GetDueTime(cell))
			kept = append(kept, *cell)
		case isLive && !cell.IsElement():
			kept = append(kept, *cell)
		case u.writer.Schema.IsCounter && cell.Kind == rowdata.KindErased:
			// An expired count shadows no increment, so it needs no tombstone.
		case cell.ExpiresAt+u.writer.Schema.GCGraceSeconds > u.tx.now:
			u.tombstones = append(u.tombstones, *cell)
		}
	}
	u.Next = kept
	if len(u.tombstones) > 0 {
		u.writer.Tombstones.WriteCells(keys.StripPrefix(u.Stored.Key), u.tombstones)
	}
	return dueAt
}
