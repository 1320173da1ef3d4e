package system

import (
	"bytes"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// scanRequest is a scan of one partition. Its methods compare the span with values
// of the first clustering column, so that a large partition can skip the rows
// outside the span.
type scanRequest struct {
	env        *plan.Env
	table      *schema.Table
	span       rowdata.Span
	isReversed bool
	// keyPrefix is the common prefix of the partition's row keys. It has no spare capacity, so appending copies it.
	keyPrefix rowdata.Key
}

// encodeKeyPrefix returns the key prefix of the rows whose first clustering column equals value.
func (r scanRequest) encodeKeyPrefix(value []byte) rowdata.Key {
	return r.table.Clustering[0].Type.AppendKey(r.keyPrefix, value, false)
}

// endsBefore reports whether the span ends before every row with the given value.
func (r scanRequest) endsBefore(value []byte) bool {
	return rowdata.Span{Start: r.encodeKeyPrefix(value), End: r.span.End}.Empty()
}

// startsAfter reports whether the span starts after every row with the given value.
func (r scanRequest) startsAfter(value []byte) bool {
	return rowdata.Span{Start: r.span.Start, End: rowdata.AppendPrefixEnd(nil, r.encodeKeyPrefix(value))}.Empty()
}

// getLowerBound returns an inclusive lower bound of the first clustering column in the span, or nil.
func (r scanRequest) getLowerBound() []byte {
	start, isInPartition := bytes.CutPrefix(r.span.Start, r.keyPrefix)
	value, _, err := r.table.Clustering[0].Type.DecodeKey(nil, start, false)
	if !isInPartition || err != nil || !bytes.HasPrefix(r.span.Start, r.encodeKeyPrefix(value)) {
		return nil
	}
	return value
}

// iterateRows yields rows, which must be in clustering order. For a reversed scan it first reverses them in place.
func (r scanRequest) iterateRows(rows []rowValues) rowSeq {
	return func(yield func(rowValues, error) bool) {
		if r.isReversed {
			slices.Reverse(rows)
		}
		for _, values := range rows {
			if !yield(values, nil) {
				return
			}
		}
	}
}
