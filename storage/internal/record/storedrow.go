package record

import (
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// StoredRow is a row as it is stored, with its tombstones and expired cells. It owns its bytes.
type StoredRow struct {
	// Key is the row's Pebble key.
	Key, RawClustering []byte
	// Cells are sorted once Finish has been called.
	Cells []rowdata.Cell
	// Record is the row's own record, or nil. Elements do not need one.
	Record []byte

	// recordCellCount is how many of Cells came from Record.
	recordCellCount int
	arena           rowdata.Arena
	spareCells      []rowdata.Cell
}

// Reset makes r an empty row with a copy of rowKey.
func (r *StoredRow) Reset(rowKey []byte) {
	r.arena.Reset()
	r.Key, r.RawClustering = r.arena.Copy(rowKey), nil
	r.Cells, r.Record, r.recordCellCount = r.Cells[:0], nil, 0
}

// AddRecord adds a copy of one of the row's records. Records must be added in key order.
func (r *StoredRow) AddRecord(key, record []byte) error {
	record = r.arena.Copy(record)
	header, cells, err := Decode(r.Cells, record)
	switch {
	case err != nil:
		return err
	case len(key) != len(r.Key)+header.KeySuffixSize():
		return rowdata.CorruptionErrorf("table %d: a record has a key of %d bytes, expected %d",
			keys.TableID(r.Key), len(key), len(r.Key)+header.KeySuffixSize())
	case header.PathSize == 0:
		r.RawClustering, r.Record, r.recordCellCount = header.RawClustering, record, len(cells)
	case len(cells) != len(r.Cells)+1:
		return rowdata.CorruptionErrorf("table %d: an element's record has %d cells, expected 1",
			keys.TableID(r.Key), len(cells)-len(r.Cells))
	default:
		cells[len(cells)-1].Path = r.arena.Copy(key[len(key)-header.PathSize:])
	}
	r.Cells = cells
	return nil
}

// SetRecord is Reset and AddRecord for a row that has one record. It leaves r empty if that is an element's.
func (r *StoredRow) SetRecord(key, record []byte) error {
	r.Reset(key)
	if len(record) > 0 && record[0]&elementBit != 0 {
		return nil
	}
	return r.AddRecord(key, record)
}

// Finish sorts the elements in among the cells of the row's own record.
func (r *StoredRow) Finish() {
	if r.recordCellCount > 0 && r.HasElements() {
		merged := MergeCells(r.spareCells[:0], r.Cells[:r.recordCellCount], r.Cells[r.recordCellCount:])
		r.Cells, r.spareCells = merged, r.Cells
	}
}

// HasElements reports whether an element's record was added.
func (r *StoredRow) HasElements() bool { return r.recordCellCount < len(r.Cells) }

// IsEmpty reports whether no record was added.
func (r *StoredRow) IsEmpty() bool { return r.Record == nil && len(r.Cells) == 0 }

// ByteCount returns the size of the row's key and records.
func (r *StoredRow) ByteCount() int { return len(r.arena) }

// Capacity returns the size of the row's buffer, in bytes.
func (r *StoredRow) Capacity() int { return cap(r.arena) }

// MoveTo gives row the contents of r, and takes the buffers of row in exchange. r must be reset before its next use.
func (r *StoredRow) MoveTo(row *rowdata.Row) {
	row.Key, row.RawClustering = keys.StripPrefix(r.Key), r.RawClustering
	row.Cells, r.Cells = r.Cells, row.Cells
	row.Arena, r.arena = r.arena, row.Arena
}

// View makes row point to the contents of r.
func (r *StoredRow) View(row *rowdata.Row) {
	row.Key, row.RawClustering, row.Cells = keys.StripPrefix(r.Key), r.RawClustering, r.Cells
}
