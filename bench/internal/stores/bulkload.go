package stores

// entry is a key-value pair to load. Its slices are valid until the next entry is produced.
type entry struct {
	key, value []byte
	// expiresAt is 0 for a counter.
	expiresAt int64
}

// forEachEntry calls put with the dataset's key-value pairs in key order: a record for each
// row or map element, and then the index entries, each with a copy of its row's record.
func (d Dataset) forEachEntry(put func(entry) error) error {
	var e entry
	now := nowSeconds()
	for k, row := range d.iterateRows() {
		e.key = appendKey(e.key[:0], k)
		switch d.Table {
		case RowsTable:
			e.expiresAt = now + ColumnTTL(ColumnCount-1)
			e.value = record(e.value[:0]).appendRow(row, now)
		case CountersTable:
			e.value = appendInt64(e.value[:0], k.Partition)
		default:
			e.expiresAt = now + ColumnTTL(0)
			e.value = record(e.value[:0]).appendCell(0, e.expiresAt, row[0])
		}
		if err := put(e); err != nil {
			return err
		}
	}
	if d.Table != TaggedTable {
		return nil
	}
	for n := range int64(d.Size) {
		tag := n / RowsPerTag
		id := tag + n%RowsPerTag*d.TagCount()
		e.key = appendInt64(appendIndexPrefix(e.key[:0], tag), id)
		e.value = record(e.value[:0]).appendCell(0, e.expiresAt, GenerateValue(nil, Key{Partition: id}, 0, VersionLoaded))
		if err := put(e); err != nil {
			return err
		}
	}
	return nil
}
