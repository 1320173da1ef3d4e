package tombstones

import (
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Load appends the tombstones that could shadow incoming, the cells of a write to a row, and
// sorts them. It skips windows below minTimestamp. A range tombstone is returned as one of the row.
func (s *Store) Load(dst []rowdata.Cell, row rowdata.Key, incoming []rowdata.Cell, minTimestamp int64) ([]rowdata.Cell, error) {
	for _, id := range s.findWindows(func(w *window) bool { return w.maxTimestamp >= minTimestamp }) {
		prefix := s.getPrefix(id)
		rangeTimestamp, err := s.findRangeTombstone(prefix, row, minTimestamp)
		if err != nil {
			return dst, err
		}
		dst = append(dst, rowdata.Cell{Column: rowdata.RowTombstoneColumn, Timestamp: rangeTimestamp, Kind: rowdata.KindTombstone})
		dst, err = s.appendRecord(dst, append(prefix, row...), nil)
		if err != nil {
			return dst, err
		}
		for i := range incoming {
			if cell := &incoming[i]; cell.IsElement() {
				dst, err = s.appendRecord(dst, keys.AppendElementTombstoneKey(prefix, row, cell.Column, cell.Path), cell.Path)
				if err != nil {
					return dst, err
				}
			}
		}
	}
	return record.SortCells(dst), nil
}

// appendRecord appends the cells of the record at key, if there is one, and gives them path.
func (s *Store) appendRecord(dst []rowdata.Cell, key, path []byte) ([]rowdata.Cell, error) {
	value, err := s.db.Get(nil, key)
	if err != nil || len(value) == 0 {
		return dst, err
	}
	start := len(dst)
	_, dst, err = record.Decode(dst, value)
	for i := start; i < len(dst); i++ {
		dst[i].Path = path
	}
	return dst, err
}

// findRangeTombstone returns the timestamp of a window's newest range tombstone
// over a row. It may return NoTimestamp if that is below minTimestamp.
func (s *Store) findRangeTombstone(prefix []byte, row rowdata.Key, minTimestamp int64) (int64, error) {
	timestamp, partition := int64(rowdata.NoTimestamp), row.Partition()
	err := s.db.ForEach(keys.PrefixRange(keys.AppendRangeTombstonePrefix(prefix, partition)), func(key, _ []byte) (bool, error) {
		tombstone, err := keys.DecodeRangeTombstoneKey(key)
		if err != nil {
			return false, err
		}
		if tombstone.Span.Contains(row[len(partition):]) {
			timestamp = tombstone.Timestamp
			return false, nil
		}
		return tombstone.Timestamp >= minTimestamp, nil
	})
	return timestamp, err
}

// VerifyEntry checks that a key of the tombstone space and its value decode.
func VerifyEntry(key, value []byte) (err error) {
	if len(value) == 0 {
		_, err = keys.DecodeRangeTombstoneKey(key)
	} else {
		_, _, err = record.Decode(nil, value)
	}
	return err
}
