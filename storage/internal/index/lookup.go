package index

import (
	"bytes"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// maxSortedRows bounds the memory of a lookup over many terms, which reads its
// entries once for each group of this many rows.
const maxSortedRows = 1 << 17

// Lookup yields the rows that a range of entries leads to, once each and in key order. Its buffers are reused.
type Lookup struct {
	// RowKey is the key of the current row, and CoveredRecord the copy of its record in the entry, if there is one.
	RowKey, CoveredRecord []byte

	entries kv.Iterator
	bounds  keys.Range
	span    rowdata.Span
	// rowPrefix starts the key of each row.
	rowPrefix []byte
	// isSingleTerm says that the entries are already in row order.
	isSingleTerm bool
	// queue is what is left of sortedRows, and hasMore says whether other rows follow those.
	sortedRows keys.List
	queue      [][]byte
	hasMore    bool
}

// Reset prepares a lookup of terms in an index, among the rows of span. It reports whether there can be any.
func (l *Lookup) Reset(x *Index, terms rowdata.TermRange, span rowdata.Span) bool {
	l.rowPrefix = keys.AppendPrefix(l.rowPrefix[:0], x.tableID, keys.RowSpace)
	l.span = rowdata.Span{Start: append(l.span.Start[:0], span.Start...), End: append(l.span.End[:0], span.End...)}
	l.isSingleTerm = terms.Equal != nil
	prefix, entrySpan := append(keys.AppendIndexPrefix(l.RowKey[:0], x.tableID, x.ID), terms.Equal...), span
	if !l.isSingleTerm {
		entrySpan = rowdata.Span{Start: terms.Start, End: terms.End}
	}
	l.bounds.SetSpan(prefix, entrySpan)
	l.RowKey, l.CoveredRecord, l.queue, l.hasMore = prefix[:0], nil, nil, true
	return !entrySpan.Empty() && !span.Empty()
}

// Start gives the lookup the iterator that it reads entries with.
func (l *Lookup) Start(entries kv.Iterator) {
	l.entries = entries
	entries.SetRange(l.bounds)
	if l.isSingleTerm {
		entries.First()
	}
}

// Capacity returns the size of the lookup's largest buffer, in bytes.
func (l *Lookup) Capacity() int { return l.sortedRows.Capacity() }

// Next moves to the next row, and reports whether there is one.
func (l *Lookup) Next() (bool, error) {
	if l.isSingleTerm {
		if len(l.RowKey) > 0 {
			l.entries.Next()
		}
		row, coveredRecord, err := l.findEntry()
		l.RowKey, l.CoveredRecord = append(append(l.RowKey[:0], l.rowPrefix...), row...), coveredRecord
		return row != nil, err
	}
	if len(l.queue) == 0 && l.hasMore {
		if err := l.refillQueue(); err != nil {
			return false, err
		}
	}
	if len(l.queue) == 0 {
		return false, nil
	}
	l.RowKey, l.queue = append(l.RowKey[:0], l.queue[0]...), l.queue[1:]
	return true, nil
}

// findEntry stops on the first entry, from the current one on, for a row of the span after RowKey.
func (l *Lookup) findEntry() (row rowdata.Key, coveredRecord []byte, err error) {
	for ; l.entries.Valid(); l.entries.Next() {
		value, err := l.entries.Value()
		if err != nil {
			return nil, nil, err
		}
		row, coveredRecord, err = keys.DecodeIndexEntry(l.entries.Key(), value)
		if err != nil {
			return nil, nil, err
		}
		if l.span.Contains(row) && (len(l.RowKey) == 0 || bytes.Compare(row, keys.StripPrefix(l.RowKey)) > 0) {
			return row, coveredRecord, nil
		}
	}
	return nil, nil, l.entries.Err()
}

// refillQueue queues the lowest rows after RowKey.
func (l *Lookup) refillQueue() error {
	l.sortedRows.Reset()
	l.hasMore = false
	var lastRow rowdata.Key
	for l.entries.First(); ; l.entries.Next() {
		row, _, err := l.findEntry()
		if row == nil {
			l.sortedRows.Sort()
			l.queue = l.sortedRows.Keys
			return err
		}
		if l.hasMore && bytes.Compare(row, lastRow) > 0 {
			continue
		}
		l.sortedRows.Add(l.rowPrefix, row)
		if len(l.sortedRows.Keys) < 2*maxSortedRows {
			continue
		}
		l.sortedRows.Sort()
		if len(l.sortedRows.Keys) > maxSortedRows {
			l.sortedRows.Truncate(maxSortedRows)
			lastRow, l.hasMore = keys.StripPrefix(l.sortedRows.Keys[maxSortedRows-1]), true
		}
	}
}
