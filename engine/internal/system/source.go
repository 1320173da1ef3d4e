// Package system defines the system tables and generates their rows.
//
// System tables store no data. A [Source] computes the rows of a key range from a
// schema snapshot or from storage, in the same encoding and order as a user table's,
// so that SELECT handles both identically. Rows are generated lazily, and only for
// the partitions and tables that the range overlaps.
package system

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/storage"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// State is the data from which the system tables' rows are computed.
type State struct {
	Schema        *schema.Schema
	SchemaVersion [16]byte
	// OpenedAt is when the store was opened.
	OpenedAt time.Time
	// GetStorageTable returns a user table's storage handle.
	GetStorageTable func(*schema.Table) *storage.Table
}

// Source is a system table at one version of the schema. It is safe for concurrent use.
type Source struct {
	state *State
	table *schema.Table
	// listPartitions is nil for a table that is always empty.
	listPartitions func(*State) []partition
}

// Rows streams the rows of a scan.
type Rows struct {
	next func() (*rowdata.Row, error, bool)
	stop func()
}

// Next returns the next row, or nil after the last.
func (r *Rows) Next() (*rowdata.Row, error) {
	row, err, _ := r.next()
	return row, err
}

// Close ends the scan. It must be called.
func (r *Rows) Close() { r.stop() }

// rowValues maps column names to a row's values, except for the partition key.
// Names that are not columns of the table are ignored.
type rowValues map[string][]byte

// rowSeq yields rows in the order of a scanRequest. It ends after yielding an error.
type rowSeq = iter.Seq2[rowValues, error]

// partition is one partition of a system table.
type partition struct {
	key [][]byte
	// scanRows may also yield rows outside the request's span.
	scanRows func(scanRequest) rowSeq
	// span is the partition's key range, which findPartitions sets.
	span rowdata.Span
}

// Scan returns the rows of span, in key order or its reverse.
func (s *Source) Scan(env *plan.Env, span rowdata.Span, isReversed bool) (*Rows, error) {
	span = rowdata.Span{Start: bytes.Clone(span.Start), End: bytes.Clone(span.End)}
	partitions, err := s.findPartitions(span)
	if err != nil {
		return nil, err
	}
	if isReversed {
		slices.Reverse(partitions)
	}
	next, stop := iter.Pull2(func(yield func(*rowdata.Row, error) bool) {
		for _, p := range partitions {
			// Rows appends to its receiver, so clip the partition key to leave p.span unmodified.
			keyPrefix := slices.Clip(p.span.Start.Partition()).Rows()
			request := scanRequest{env: env, table: s.table, span: span, isReversed: isReversed, keyPrefix: slices.Clip(keyPrefix)}
			for values, err := range p.scanRows(request) {
				var row *rowdata.Row
				if err == nil {
					row, err = s.encodeRow(p, values)
				}
				if err != nil {
					yield(nil, err)
					return
				}
				if span.Contains(row.Key) && !yield(row, nil) {
					return
				}
			}
		}
	})
	return &Rows{next, stop}, nil
}

// findPartitions returns the partitions that overlap span, in key order.
func (s *Source) findPartitions(span rowdata.Span) ([]partition, error) {
	if s.listPartitions == nil {
		return nil, nil
	}
	var partitions []partition
	for _, p := range s.listPartitions(s.state) {
		var keys rowcodec.KeyBuilder
		if err := keys.SetPartition(s.table, p.key); err != nil {
			return nil, err
		}
		p.span = keys.PartitionSpan()
		isBeforeSpan := rowdata.Span{Start: span.Start, End: p.span.End}.Empty()
		isAfterSpan := rowdata.Span{Start: p.span.Start, End: span.End}.Empty()
		if !isBeforeSpan && !isAfterSpan {
			partitions = append(partitions, p)
		}
	}
	slices.SortFunc(partitions, func(a, b partition) int { return bytes.Compare(a.span.Start, b.span.Start) })
	return partitions, nil
}

func (s *Source) encodeRow(p partition, values rowValues) (*rowdata.Row, error) {
	var keys rowcodec.KeyBuilder
	err := keys.SetPartition(s.table, p.key)
	if err != nil {
		return nil, err
	}
	clustering := make([][]byte, len(s.table.Clustering))
	for i, column := range s.table.Clustering {
		clustering[i] = values[column.Name]
	}
	row := &rowdata.Row{Cells: []rowdata.Cell{{Column: rowdata.RowMarkerColumn, Value: []byte{}}}}
	row.Key, row.RawClustering, err = keys.RowKey(clustering)
	if err != nil {
		return nil, err
	}
	for _, column := range s.table.Regular {
		value := values[column.Name]
		if value != nil {
			row.Cells, err = rowcodec.AppendCells(row.Cells, column, value)
			if err != nil {
				return nil, err
			}
		}
	}
	slices.SortStableFunc(row.Cells, func(a, b rowdata.Cell) int { return cmp.Compare(a.Column, b.Column) })
	return row, nil
}
