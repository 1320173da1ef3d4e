package remote

import (
	"context"
	"fmt"
	"slices"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/conn"
)

// rows iterates over a result. The driver fetches its pages on demand.
type rows struct {
	ctx     context.Context
	iter    *gocql.Iter
	columns []conn.Column
	row     [][]byte
	// targets point at the values of row.
	targets []any
}

func newRows(ctx context.Context, iter *gocql.Iter) (*rows, error) {
	columns, err := convertColumns(iter.Columns())
	r := &rows{ctx: ctx, iter: iter, columns: columns, row: make([][]byte, len(columns))}
	for i := range r.row {
		r.targets = append(r.targets, (*rawValue)(&r.row[i]))
	}
	return r, err
}

func (r *rows) Next() ([][]byte, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	if !r.iter.Scan(r.targets...) {
		return nil, convertError(r.iter.Close(), false)
	}
	for i, column := range r.columns {
		if err := validateValue(column.Type, r.row[i]); err != nil {
			return nil, fmt.Errorf("the server sent an invalid value for column %q: %s", column.Name, err.Error())
		}
	}
	return r.row, nil
}

// validateValue rejects a value that is not a valid encoding of t, which package types
// could not safely decode. A list may contain nulls, as TTL and WRITETIME of a collection do.
func validateValue(t *types.Type, value []byte) error {
	_, err := t.Normalize(value)
	if err == nil || t.Kind != types.KindList {
		return err
	}
	elements, unpackErr := t.Unpack(nil, value)
	if unpackErr != nil || !slices.ContainsFunc(elements, func(e []byte) bool { return e == nil }) {
		return err
	}
	for _, element := range elements {
		if _, err := t.Elems[0].Normalize(element); err != nil {
			return err
		}
	}
	return nil
}

// Close ignores the iterator's error: Next has already returned any error for a requested row.
func (r *rows) Close() { _ = r.iter.Close() }
