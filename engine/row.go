package engine

import (
	"errors"

	"github.com/ebbdb/ebb/engine/internal/exec"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/rowscan"
)

// Row is the first row of a result. It needs no closing, and can be scanned once.
type Row struct {
	// first is zero if there is no row, and after a scan.
	first              exec.Row
	columns            []plan.Column
	applied, isScanned bool
	err                error
}

// newRow closes result, and keeps its first row.
func newRow(result *exec.Result) Row {
	first, err := result.TakeFirstRow()
	return Row{first: first, columns: result.Columns, applied: result.Applied, err: publicError(err)}
}

// Err returns the statement's error. It is nil for a result with no rows.
func (r *Row) Err() error { return r.err }

// Applied reports whether a conditional write applied. If it did not, the row has
// the current values after [applied], and can still be scanned. With RETURNING there is then no row.
func (r *Row) Applied() (bool, error) { return r.applied && r.err == nil, r.err }

// Scan is like [Rows.Scan]. If there is no row it returns [ErrNoRows].
func (r *Row) Scan(dest ...any) error {
	row, err := r.takeRow()
	if err != nil {
		return err
	}
	err = row.GetScanner().Scan(r.columns, row.Values(), dest)
	row.Release()
	return publicError(err)
}

// ScanStruct is like [Rows.ScanStruct]. If there is no row it returns [ErrNoRows].
func (r *Row) ScanStruct(dest any) error {
	row, err := r.takeRow()
	if err != nil {
		return err
	}
	defer row.Release()
	return publicError(row.GetScanner().ScanStruct(r.columns, row.Values(), dest, new(rowscan.FieldCache)))
}

// takeRow passes the row to the caller, who releases it.
func (r *Row) takeRow() (exec.Row, error) {
	row := r.first
	switch {
	case r.err != nil:
		return row, r.err
	case r.isScanned:
		return row, errors.New("the row has already been scanned")
	case row == exec.Row{}:
		return row, ErrNoRows
	}
	r.first, r.isScanned = exec.Row{}, true
	return row, nil
}
