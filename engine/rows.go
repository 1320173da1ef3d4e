package engine

import (
	"errors"

	"github.com/ebbdb/ebb/engine/internal/exec"
	"github.com/ebbdb/ebb/engine/internal/rowscan"
)

// Rows streams a result, as it was when the query began. It is for one
// goroutine. It closes itself after the last row; to stop early, call Close,
// because an open Rows keeps the disk space of its snapshot.
type Rows struct {
	result exec.Result
	row    [][]byte
	fields rowscan.FieldCache
}

var errNoCurrentRow = errors.New("there is no row to scan: call Scan only after Next has returned true")

// Next moves to the next row. When it returns false, check [Rows.Err].
func (r *Rows) Next() bool {
	r.row, _ = r.result.Next() // the result keeps the error
	return r.row != nil
}

// Scan copies the row's columns into dest, which has a pointer for each, or nil
// to skip one. A null goes only into a pointer to a pointer, a sql.Null, a slice,
// a map or an any; otherwise the error matches [ErrNull]. Text or a blob that is
// scanned into a [database/sql.RawBytes] overwrites the bytes that it held.
func (r *Rows) Scan(dest ...any) error {
	if r.row == nil {
		return errNoCurrentRow
	}
	return publicError(r.result.GetScanner().Scan(r.result.Columns, r.row, dest))
}

// ScanStruct copies the row's columns into the struct that dest points to. A
// column goes to the field tagged `cql:"name"`, or else to the one whose name
// matches it when case and underscores are ignored. A column with no field is an
// error, except for [applied].
func (r *Rows) ScanStruct(dest any) error {
	if r.row == nil {
		return errNoCurrentRow
	}
	return publicError(r.result.GetScanner().ScanStruct(r.result.Columns, r.row, dest, &r.fields))
}

// RawValues returns the row in Cassandra's wire format, with nil for null. It is
// read-only, and valid until the next call of Next or Close.
func (r *Rows) RawValues() [][]byte { return r.row }

// Err returns the error that ended the rows early, if any.
func (r *Rows) Err() error { return publicError(r.result.Err) }

// Close releases the rows, and returns [Rows.Err]. It may be called more than once.
func (r *Rows) Close() error {
	r.row = nil
	r.result.Close()
	return r.Err()
}

// Columns returns the names of the columns.
func (r *Rows) Columns() []string {
	names := make([]string, len(r.result.Columns))
	for i, column := range r.result.Columns {
		names[i] = column.Name
	}
	return names
}

// ColumnTypes describes the columns. The slice is shared and read-only.
func (r *Rows) ColumnTypes() []Column { return publicColumns(r.result.Columns) }

// Applied is false if the rows are the result of a conditional write that did not apply.
func (r *Rows) Applied() bool { return r.result.Applied }
