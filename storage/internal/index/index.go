// Package index maintains and searches secondary indexes.
//
// An entry's key is the index's prefix, a term, the row's key and an element's path. A covering
// entry also holds a copy of its row's record, so that a lookup reads one run of keys.
package index

import (
	"bytes"

	"github.com/ebbdb/ebb/storage/internal/derived"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// maxCoveredBytes is the size of the largest record that entries hold a copy of. The copy
// saves a lookup one random read for each row, and costs each write to the row one more entry.
const maxCoveredBytes = 256

func isCovered(rowRecord []byte) bool { return len(rowRecord) > 0 && len(rowRecord) <= maxCoveredBytes }

// Index is one secondary index. It implements [derived.Data], and is immutable.
type Index struct {
	rowdata.IndexSchema
	tableID uint32
}

// New returns an index of the given table.
func New(tableID uint32, schema rowdata.IndexSchema) *Index { return &Index{schema, tableID} }

// Range implements [derived.Data].
func (x *Index) Range() keys.Range {
	return keys.PrefixRange(keys.AppendIndexPrefix(nil, x.tableID, x.ID))
}

func (x *Index) isOnPrimaryKey() bool { return x.Column == rowdata.RowMarkerColumn }

// encodeEntry puts the entry of a cell, or of the row if cell is nil, in the writer's
// scratch buffers. It reports whether there is one.
func (x *Index) encodeEntry(writer *derived.Writer, rowKey []byte, cell *rowdata.Cell, rowRecord []byte) bool {
	row := keys.StripPrefix(rowKey)
	keyWithTerm := x.AppendTerm(keys.AppendIndexPrefix(writer.Key[:0], x.tableID, x.ID), row, cell)
	if keyWithTerm == nil {
		return false
	}
	var path []byte
	if cell != nil {
		path = cell.Path
	}
	if len(path) > 0 || !isCovered(rowRecord) {
		rowRecord = nil
	}
	writer.Key, writer.Value = keys.AppendIndexEntry(keyWithTerm, writer.Value[:0], row, path, rowRecord)
	return true
}

// forEachEntry encodes each entry that a whole row should have, and calls visit.
func (x *Index) forEachEntry(writer *derived.Writer, row *record.StoredRow, visit func()) {
	if x.isOnPrimaryKey() {
		if !row.IsEmpty() && x.encodeEntry(writer, row.Key, nil, row.Record) {
			visit()
		}
		return
	}
	for i := range row.Cells {
		if cell := &row.Cells[i]; cell.Column == x.Column && cell.HasValue() && x.encodeEntry(writer, row.Key, cell, row.Record) {
			visit()
		}
	}
}

// Build implements [derived.Data].
func (x *Index) Build(writer *derived.Writer, row *record.StoredRow) {
	x.forEachEntry(writer, row, func() { writer.Batch.Set(writer.Key, writer.Value) })
}

// Update implements [derived.Data].
func (x *Index) Update(writer *derived.Writer, change *derived.RowChange) {
	isCopyStale := change.IsRecordChanged && (isCovered(change.Record) || isCovered(change.Before.Record))
	if x.isOnPrimaryKey() {
		x.updateRowEntry(writer, change, isCopyStale)
		return
	}
	record.ForEachPair(change.Before.Cells, change.After, func(before, after *rowdata.Cell) {
		hadValue := before != nil && before.Column == x.Column && before.HasValue()
		hasValue := after != nil && after.Column == x.Column && after.HasValue()
		isSame := hadValue && hasValue && bytes.Equal(before.Value, after.Value)
		if hadValue && !isSame && x.encodeEntry(writer, change.Before.Key, before, nil) {
			writer.Batch.Delete(writer.Key)
		}
		needsEntry := hasValue && (!isSame || isCopyStale && !after.IsElement())
		if needsEntry && x.encodeEntry(writer, change.Before.Key, after, change.Record) {
			writer.Batch.Set(writer.Key, writer.Value)
		}
	})
}

// updateRowEntry maintains an index on the primary key.
func (x *Index) updateRowEntry(writer *derived.Writer, change *derived.RowChange, isCopyStale bool) {
	isNew := change.Before.IsEmpty() && (change.Record != nil || len(change.After) > 0)
	if !change.IsRemoved && !isNew && !isCopyStale || !x.encodeEntry(writer, change.Before.Key, nil, change.Record) {
		return
	}
	if change.IsRemoved {
		writer.Batch.Delete(writer.Key)
	} else {
		writer.Batch.Set(writer.Key, writer.Value)
	}
}
