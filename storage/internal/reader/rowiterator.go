package reader

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// RowIterator reads whole rows from an iterator over a table's row space.
type RowIterator struct {
	kv.Iterator
	seekKey      []byte
	sortedRanges []rowdata.ElementRange
	element      record.StoredRow
}

// sortRanges returns the filter's ranges in key order.
func (it *RowIterator) sortRanges(filter *rowdata.ColumnFilter) []rowdata.ElementRange {
	compare := func(a, b rowdata.ElementRange) int {
		return cmp.Or(cmp.Compare(a.Column, b.Column), bytes.Compare(a.From, b.From))
	}
	if slices.IsSortedFunc(filter.Elements, compare) {
		return filter.Elements
	}
	it.sortedRanges = append(it.sortedRanges[:0], filter.Elements...)
	slices.SortFunc(it.sortedRanges, compare)
	return it.sortedRanges
}

// GetRowKey returns the key of the row that the current record belongs to.
func (it *RowIterator) GetRowKey() ([]byte, error) {
	value, err := it.Value()
	if err != nil {
		return nil, err
	}
	header, _, err := record.DecodeHeader(value)
	if err != nil {
		return nil, err
	}
	size := len(it.Key()) - header.KeySuffixSize()
	if size <= keys.PrefixSize+rowdata.TokenSize {
		return nil, rowdata.CorruptionErrorf("a key of %d bytes is too short for a path of %d bytes", len(it.Key()), header.PathSize)
	}
	return it.Key()[:size], nil
}

func (it *RowIterator) isInRow(row *record.StoredRow) bool {
	return it.Valid() && bytes.HasPrefix(it.Key(), row.Key)
}

// consumeRecord adds the current record to row, and moves to the next one.
func (it *RowIterator) consumeRecord(row *record.StoredRow) error {
	value, err := it.Value()
	if err == nil {
		err = row.AddRecord(it.Key(), value)
	}
	it.NextSkippingVersions()
	return err
}

// startRow resets row to the one that the current record belongs to.
func (it *RowIterator) startRow(row *record.StoredRow) error {
	key, err := it.GetRowKey()
	row.Reset(key)
	return err
}

// readSingleRecord makes the current record all of row.
func (it *RowIterator) readSingleRecord(row *record.StoredRow) error {
	value, err := it.Value()
	if err != nil {
		return err
	}
	return row.SetRecord(it.Key(), value)
}

// ReadRow reads every record of the row that starts at the current one, and stops on the next row.
func (it *RowIterator) ReadRow(row *record.StoredRow) error {
	if err := it.startRow(row); err != nil {
		return err
	}
	for it.isInRow(row) {
		if err := it.consumeRecord(row); err != nil {
			return err
		}
	}
	row.Finish()
	if it.Valid() {
		return nil
	}
	return it.Err()
}

// readLive is ReadRow for a reader: row gets only the live cells that filter
// selects. It reports whether any cell of the row, selected or not, is live.
func (it *RowIterator) readLive(row *record.StoredRow, filter *rowdata.ColumnFilter, liveness *record.Liveness) (isLive bool, err error) {
	switch {
	case !liveness.Layout.HasElements():
		// An element of a dropped column is read as a row with no live cell.
		err = it.readSingleRecord(row)
		if err == nil {
			it.NextSkippingVersions()
		}
	case filter == nil:
		err = it.ReadRow(row)
	default:
		isLive, err = it.readFiltered(row, filter, liveness)
	}
	if err != nil {
		return false, err
	}
	return liveness.FilterRow(row) || isLive, nil
}

// readFiltered reports whether it found the row to be live.
func (it *RowIterator) readFiltered(row *record.StoredRow, filter *rowdata.ColumnFilter, liveness *record.Liveness) (isLive bool, err error) {
	if err := it.startRow(row); err != nil {
		return false, err
	}
	if len(it.Key()) == len(row.Key) {
		if err := it.consumeRecord(row); err != nil {
			return false, err
		}
	}
	if !it.isInRow(row) {
		return false, it.Err()
	}
	for _, elements := range it.sortRanges(filter) {
		if err := it.readElements(row, elements); err != nil {
			return false, err
		}
	}
	row.Finish()
	isLive = liveness.HasLiveCell(row.Cells)
	if !isLive {
		isLive, err = it.findLiveElement(row, liveness, nil)
		if err != nil {
			return false, err
		}
	}
	if it.isInRow(row) {
		it.seekKey = rowdata.AppendPrefixEnd(it.seekKey[:0], row.Key)
		it.SeekGE(it.seekKey)
	}
	return isLive, it.Err()
}

// readElements only moves forward, so that overlapping ranges add nothing twice.
func (it *RowIterator) readElements(row *record.StoredRow, elements rowdata.ElementRange) error {
	it.seekKey = keys.AppendElementKey(it.seekKey[:0], row.Key, elements.Column, elements.From)
	if it.Valid() && bytes.Compare(it.Key(), it.seekKey) < 0 {
		it.SeekGE(it.seekKey)
	}
	columnPrefix := it.seekKey[:len(row.Key)+keys.ColumnIDSize]
	for it.Valid() && bytes.HasPrefix(it.Key(), columnPrefix) {
		if len(elements.To) > 0 && bytes.Compare(it.Key()[len(columnPrefix):], elements.To) > 0 {
			break
		}
		if err := it.consumeRecord(row); err != nil {
			return err
		}
	}
	return it.Err()
}

// findLiveElement reads the row's elements until one is live and has no version among ignored, which is sorted.
func (it *RowIterator) findLiveElement(row *record.StoredRow, liveness *record.Liveness, ignored []rowdata.Cell) (bool, error) {
	finder := record.NewVersionFinder(row.Cells, rowdata.NoTimestamp)
	it.seekKey = keys.AppendSuccessor(it.seekKey[:0], row.Key)
	it.SeekGE(it.seekKey)
	for it.isInRow(row) {
		it.element.Reset(row.Key)
		if err := it.consumeRecord(&it.element); err != nil {
			return false, err
		}
		element := &it.element.Cells[0]
		_, deletionTimestamp := finder.Find(element)
		if element.Timestamp > deletionTimestamp && liveness.IsLive(element) && rowdata.FindCell(ignored, element) == nil {
			return true, nil
		}
	}
	return false, it.Err()
}

// readLiveBackward is readLive from a row's last record to the previous row's.
func (it *RowIterator) readLiveBackward(row *record.StoredRow, filter *rowdata.ColumnFilter, liveness *record.Liveness) (bool, error) {
	if err := it.readSingleRecord(row); err != nil {
		return false, err
	}
	if row.Record != nil {
		it.Prev()
		return liveness.FilterRow(row), nil
	}
	if err := it.startRow(row); err != nil {
		return false, err
	}
	if !it.SeekGE(row.Key) {
		return false, it.Err()
	}
	isLive, err := it.readLive(row, filter, liveness)
	it.SeekLT(row.Key)
	return isLive, err
}
