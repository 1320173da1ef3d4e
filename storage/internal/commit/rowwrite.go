package commit

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/ebbdb/ebb/storage/internal/hotkeys"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Write adds the difference between Stored and Next to the batch, with the derived data that
// follows from it, and reports whether there is any. A pass over many rows gives a coalescer,
// which deletes their records, and keeps them out of the row cache. Any other gives nil.
func (u *RowUpdate) Write(coalescer *DeleteCoalescer) (isChanged bool) {
	isRemoved := u.isComplete && len(u.Next) == 0
	hasOwnCells := slices.ContainsFunc(u.Next, func(cell rowdata.Cell) bool { return !cell.IsElement() })
	needsRecord := hasOwnCells || len(u.Stored.RawClustering) > 0 && !isRemoved
	isRecordChanged := needsRecord != (u.Stored.Record != nil)
	record.ForEachPair(u.Stored.Cells, u.Next, func(before, after *rowdata.Cell) {
		if !isSameVersion(before, after) {
			isChanged = true
			isRecordChanged = isRecordChanged || !cmp.Or(before, after).IsElement()
		}
	})
	isChanged = isChanged || isRecordChanged

	rowRecord := u.Stored.Record
	if !needsRecord {
		rowRecord = nil
	} else if isRecordChanged {
		u.value = record.AppendRow(u.value[:0], u.Stored.RawClustering, u.Next)
		rowRecord = u.value
	}
	if isChanged {
		u.tx.markRowChanged(u.writer.Table, u.Stored.Key)
	}
	if isChanged || len(u.change.Expired) > 0 {
		change := &u.change
		change.Before, change.After, change.Now = &u.Stored, u.Next, u.tx.now
		change.Record, change.IsRecordChanged, change.IsRemoved = rowRecord, isRecordChanged, isRemoved
		change.IsComplete = u.isComplete
		for _, data := range u.writer.Schema.Derived {
			data.Update(&u.writer.Derived, change)
		}
	}
	u.writer.collectedCells += u.removedCount

	// The records are written in key order, as a coalescer needs.
	if isRecordChanged {
		u.writeRecord(coalescer, u.Stored.Key, rowRecord)
	} else if needsRecord {
		coalescer.keepRecord(u.Stored.Key)
	}
	if u.writer.Schema.Layout.HasElements() || u.Stored.HasElements() {
		u.writeElements(coalescer)
	}
	return isChanged
}

func (u *RowUpdate) writeElements(coalescer *DeleteCoalescer) {
	record.ForEachPair(u.Stored.Cells, u.Next, func(before, after *rowdata.Cell) {
		cell := cmp.Or(before, after)
		if !cell.IsElement() {
			return
		}
		u.key = keys.AppendElementKey(u.key[:0], u.Stored.Key, cell.Column, cell.Path)
		switch {
		case after == nil:
			u.writeRecord(coalescer, u.key, nil)
		case isSameVersion(before, after):
			coalescer.keepRecord(u.key)
		default:
			u.value = record.AppendElement(u.value[:0], after)
			u.writeRecord(coalescer, u.key, u.value)
		}
	})
}

// writeRecord replaces a record, or deletes it if value is nil.
func (u *RowUpdate) writeRecord(coalescer *DeleteCoalescer, key, value []byte) {
	tx := u.tx
	if coalescer != nil {
		tx.manager.Cache.Remove(key)
	} else {
		tx.cacheAfterCommit(key, value)
		if tx.manager.HotKeys.CountMerge(key) {
			tx.Batch.CountObsoleteVersions(hotkeys.MaxMergeChain)
		}
	}
	switch {
	case value != nil:
		coalescer.keepRecord(key)
		tx.Batch.Set(key, value)
	case coalescer != nil:
		coalescer.deleteRecord(key)
	default:
		tx.Batch.Delete(key)
	}
}

// isSameVersion is false if either cell is nil.
func isSameVersion(a, b *rowdata.Cell) bool {
	return a != nil && b != nil && a.Timestamp == b.Timestamp && a.ExpiresAt == b.ExpiresAt && a.TTL == b.TTL &&
		a.TouchCount == b.TouchCount && a.Kind == b.Kind && bytes.Equal(a.Value, b.Value)
}
