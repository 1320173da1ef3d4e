package exec

import (
	"bytes"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/rowscan"
	"github.com/ebbdb/ebb/engine/internal/schema"
)

// Result is the outcome of [Execute]. It closes itself after the last row or an error. A closed
// one holds nothing that is pooled, so using it, or closing it again, is harmless.
type Result struct {
	Kind plan.Kind
	// IsConditional marks rows that start with [applied]. Applied is false only if a condition of a write failed.
	IsConditional, Applied bool
	// NeedsSync is set, under [Options.DeferSync], if [Executor.Sync] must succeed before the result is reported.
	NeedsSync bool
	// Columns is nil unless the result has rows.
	Columns []plan.Column
	// Keyspace and Change are as in [plan.Result].
	Keyspace string
	Change   *schema.Change
	// PagingState is set once Next has returned nil, if another page follows.
	PagingState []byte
	// Err is the error that ended the rows early.
	Err error

	execution *Execution
	rows      plan.Rows
}

// Next returns the next row, or nil after the last. It is valid until the next call of Next or Close.
func (r *Result) Next() ([][]byte, error) {
	if r.rows == nil {
		return nil, r.Err
	}
	row, err := r.readRow()
	if err != nil {
		row, r.Err = nil, ClassifyError(err)
	}
	if row == nil {
		r.Close()
	}
	return row, r.Err
}

func (r *Result) readRow() (row [][]byte, err error) {
	x := r.execution
	// A write has happened by now, so its result is returned even if the context has ended.
	if r.Kind != plan.KindWrite {
		if err := x.session.Executor.CheckOpen(x.env.Ctx); err != nil {
			return nil, err
		}
	}
	defer x.recoverPanic(&err)
	row, err = r.rows.Next()
	if row == nil && err == nil {
		r.PagingState = bytes.Clone(r.rows.PagingState())
	}
	return row, err
}

// GetScanner returns what copies the current row into Go values.
func (r *Result) GetScanner() rowscan.Scanner { return r.execution.getScanner() }

func (x *Execution) getScanner() rowscan.Scanner {
	if x.compiled == nil {
		return rowscan.Scanner{}
	}
	return x.compiled.scanner
}

// Drain reads to the end, and reports whether there was a row.
func (r *Result) Drain() (hasRow bool, err error) {
	for {
		row, err := r.Next()
		if row == nil {
			return hasRow, err
		}
		hasRow = true
	}
}

// Discard closes a result whose rows are not needed. It returns [ErrNotApplied] for a write that did not apply.
func (r *Result) Discard() error {
	if r.rows == nil {
		return nil
	}
	if r.Kind != plan.KindWrite {
		_, err := r.Drain()
		return err
	}
	r.Close()
	if !r.Applied {
		return ErrNotApplied
	}
	return nil
}

// Close releases the rows and the execution.
func (r *Result) Close() {
	if x := r.detachExecution(); x != nil {
		x.release()
	}
}

// detachExecution closes the rows, and passes the execution, if there still is one, to the caller.
func (r *Result) detachExecution() *Execution {
	x, rows := r.execution, r.rows
	r.execution, r.rows = nil, nil
	if rows != nil {
		rows.Close()
	}
	return x
}

// Row is a copy of the first row of a result. The zero value is no row.
type Row struct {
	// execution holds the values.
	execution *Execution
}

// TakeFirstRow closes the result, and returns a copy of its first row.
func (r *Result) TakeFirstRow() (Row, error) {
	values, err := r.Next()
	if values == nil {
		return Row{}, err
	}
	x := r.execution
	row, buffer := x.firstRow[:0], x.firstRowBytes[:0]
	for _, value := range values {
		if value != nil {
			buffer = append(buffer, value...)
			value = buffer[len(buffer)-len(value):]
		}
		row = append(row, value)
	}
	x.firstRow, x.firstRowBytes = row, buffer
	return Row{r.detachExecution()}, nil
}

// Values returns the row's values, which are valid until Release.
func (r Row) Values() [][]byte { return r.execution.firstRow }

// GetScanner returns what copies the row into Go values.
func (r Row) GetScanner() rowscan.Scanner { return r.execution.getScanner() }

// Release returns the row's buffers to the pool. It is called at most once.
func (r Row) Release() { r.execution.release() }
