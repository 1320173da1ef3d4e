package plan

import "github.com/ebbdb/ebb/engine/internal/schema"

// Result is the outcome of a run.
type Result struct {
	// Rows is nil for a statement that returns none.
	Rows    Rows
	Columns []Column
	// Conditional marks rows that start with [applied].
	Conditional bool
	// NotApplied is set if a condition of a write failed. With RETURNING the result then has no row.
	NotApplied bool
	// Keyspace is the one that USE has selected.
	Keyspace string
	// Change is nil unless DDL has changed the schema.
	Change *schema.Change
}

// Rows streams the rows of a result.
type Rows interface {
	// Next returns the next row, or nil after the last. The row and its values
	// are valid until the next call.
	Next() ([][]byte, error)
	// PagingState resumes after the last row once Next has returned nil. It is
	// nil when no page follows.
	PagingState() []byte
	// Close releases the rows, which may be pooled. Only the executor's result calls it, exactly once.
	Close()
}

// NewRows returns rows that are already in memory, as one page.
func NewRows(rows ...[][]byte) Rows { return &sliceRows{rows} }

type sliceRows struct{ remaining [][][]byte }

func (r *sliceRows) Next() ([][]byte, error) {
	if len(r.remaining) == 0 {
		return nil, nil
	}
	row := r.remaining[0]
	r.remaining = r.remaining[1:]
	return row, nil
}

func (*sliceRows) PagingState() []byte { return nil }

func (*sliceRows) Close() {}
