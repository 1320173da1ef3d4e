package reader

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/locks"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/internal/table"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Source is what rows are read from.
type Source struct {
	DB    *kv.DB
	Cache *RowCache
}

// PointReader reads single rows. If it can name every record that it needs, it gets them
// one by one, through the cache. Otherwise it uses an iterator. Its buffers are reused.
type PointReader struct {
	Source
	// HoldsLock says that the caller holds the lock of each row that it reads.
	HoldsLock bool

	// snapshot, if it is open, is what the reader reads instead of the latest state.
	// snapshotCommit is the number of a commit that it includes.
	snapshot       kv.Iterator
	snapshotCommit int64

	iterator   RowIterator
	bounds     keys.Range
	key, value []byte
	row        record.StoredRow
}

// Capacity returns the size of the reader's buffers, in bytes.
func (r *PointReader) Capacity() int { return cap(r.value) + r.row.Capacity() }

// Get reads into row the live cells that filter selects, and reports whether the row is live.
func (r *PointReader) Get(t *table.Table, key rowdata.Key, filter *rowdata.ColumnFilter, liveness *record.Liveness, row *rowdata.Row) (bool, error) {
	r.key = append(append(r.key[:0], t.RowPrefix...), key...)
	r.row.Reset(r.key)
	isLive, err := r.readLive(t, &r.row, filter, liveness)
	r.row.MoveTo(row)
	return isLive, err
}

// readLive is Get for a row that has just been reset.
func (r *PointReader) readLive(t *table.Table, row *record.StoredRow, filter *rowdata.ColumnFilter, liveness *record.Liveness) (bool, error) {
	hasElements := liveness.Layout.HasElements()
	var elements []rowdata.ElementRange
	canGet := !hasElements
	if hasElements && filter != nil {
		elements = r.iterator.sortRanges(filter)
		canGet = areSingleElements(elements)
	}
	// On a snapshot, only the cache is faster than the iterator.
	if canGet && (!r.snapshot.IsOpen() || r.Cache.IsEnabled()) {
		isConsistent, err := r.getRecords(t, row, elements)
		if err != nil {
			return false, err
		}
		// A row with none of these cells may be live through another element.
		if isConsistent && (liveness.FilterRow(row) || !hasElements) {
			return len(row.Cells) > 0, nil
		}
	}
	isLive := false
	err := r.iterateRow(row, func() (err error) {
		isLive, err = r.iterator.readLive(row, filter, liveness)
		return err
	})
	return isLive, err
}

func areSingleElements(ranges []rowdata.ElementRange) bool {
	for i := range ranges {
		if len(ranges[i].From) == 0 || !bytes.Equal(ranges[i].From, ranges[i].To) {
			return false
		}
	}
	return true
}

// ReadStored reads a locked row as it is stored. It reads every element if filter is nil, and
// otherwise those that filter names, each as a range of one path.
func (r *PointReader) ReadStored(t *table.Table, rowKey []byte, filter *rowdata.ColumnFilter, row *record.StoredRow) error {
	row.Reset(rowKey)
	if filter == nil {
		return r.iterateRow(row, func() error { return r.iterator.ReadRow(row) })
	}
	_, err := r.getRecords(t, row, r.iterator.sortRanges(filter))
	return err
}

// HasOtherLiveCell reports whether a locked row has a live cell with no version among ignored,
// which is sorted. It stops at the first one.
func (r *PointReader) HasOtherLiveCell(rowKey []byte, ignored []rowdata.Cell, liveness *record.Liveness) (isFound bool, err error) {
	row := &r.row
	row.Reset(rowKey)
	err = r.iterateRow(row, func() (err error) {
		if hasOwnRecord := len(r.iterator.Key()) == len(rowKey); hasOwnRecord {
			if err := r.iterator.consumeRecord(row); err != nil {
				return err
			}
		}
		row.Finish()
		row.Cells = slices.DeleteFunc(row.Cells, func(cell rowdata.Cell) bool {
			return cell.HasValue() && rowdata.FindCell(ignored, &cell) != nil
		})
		if isFound = liveness.HasLiveCell(row.Cells); !isFound {
			isFound, err = r.iterator.findLiveElement(row, liveness, ignored)
		}
		return err
	})
	return isFound, err
}

// getRecords adds the row's own record and the sorted single elements to row. It reports
// whether they are from one moment, and from the snapshot if there is one.
func (r *PointReader) getRecords(t *table.Table, row *record.StoredRow, elements []rowdata.ElementRange) (isConsistent bool, err error) {
	stripe := t.GetStripe(row.Key)
	version := stripe.Version.Load()
	if !r.HoldsLock && version == locks.CommitInProgress || r.snapshot.IsOpen() && version > r.snapshotCommit {
		return false, nil
	}
	if err := r.getRecord(t, stripe, version, row.Key, row); err != nil {
		return false, err
	}
	for i, element := range elements {
		if i > 0 && element.Column == elements[i-1].Column && bytes.Equal(element.From, elements[i-1].From) {
			continue
		}
		r.key = keys.AppendElementKey(r.key[:0], row.Key, element.Column, element.From)
		if err := r.getRecord(t, stripe, version, r.key, row); err != nil {
			return false, err
		}
	}
	row.Finish()
	return stripe.Version.Load() == version, nil
}

// getRecord adds one record to row. It caches the record if its stripe is still at version.
func (r *PointReader) getRecord(t *table.Table, stripe *locks.Stripe, version int64, key []byte, row *record.StoredRow) (err error) {
	var isCached bool
	r.value, isCached = r.Cache.Get(r.value[:0], key)
	if !isCached {
		r.value, err = r.DB.Get(r.value[:0], key)
		if err != nil {
			return err
		}
		switch {
		case !r.Cache.shouldAdmit(key, r.value):
		case r.HoldsLock:
			r.Cache.Put(key, r.value)
		case t.Locks.TryLockStripe(stripe):
			if stripe.Version.Load() == version {
				r.Cache.Put(key, r.value)
			}
			t.Locks.UnlockStripe(stripe)
		}
	}
	if len(r.value) == 0 {
		return nil
	}
	return row.AddRecord(key, r.value)
}

// iterateRow empties row, and calls read with the iterator on the row's first record, if it has any.
func (r *PointReader) iterateRow(row *record.StoredRow, read func() error) (err error) {
	r.bounds.SetSpan(row.Key, rowdata.Span{})
	row.Reset(r.bounds.Start)
	if !r.snapshot.IsOpen() {
		r.iterator.Iterator, err = r.DB.NewIterator(r.bounds)
		defer func() { err = cmp.Or(err, r.iterator.Close()) }()
	} else if !r.iterator.IsOpen() {
		r.iterator.Iterator, err = r.snapshot.Clone()
	}
	if err != nil {
		return err
	}
	if r.snapshot.IsOpen() {
		r.iterator.SetRange(r.bounds)
	}
	if !r.iterator.First() {
		return r.iterator.Err()
	}
	return read()
}
