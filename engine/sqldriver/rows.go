package sqldriver

import (
	"cmp"
	"database/sql/driver"
	"io"
	"strings"

	"github.com/ebbdb/ebb/engine"
)

type rows struct{ rows *engine.Rows }

func newRows(r *engine.Rows, err error) (driver.Rows, error) {
	if err != nil {
		return nil, err
	}
	return rows{r}, nil
}

func (r rows) Columns() []string { return r.rows.Columns() }

func (r rows) Close() error { return r.rows.Close() }

// ColumnTypeDatabaseTypeName returns the CQL type's kind, such as TEXT or MAP.
func (r rows) ColumnTypeDatabaseTypeName(i int) string {
	return strings.ToUpper(r.rows.ColumnTypes()[i].Type.Kind.String())
}

// Next returns collections, tuples, vectors and user-defined types as JSON text,
// because database/sql cannot convert to slices, maps or structs.
func (r rows) Next(dest []driver.Value) error {
	if !r.rows.Next() {
		return cmp.Or(r.rows.Err(), io.EOF)
	}
	columns := r.rows.ColumnTypes()
	for i, value := range r.rows.RawValues() {
		if t := columns[i].Type; value == nil || t.IsScalar() {
			dest[i] = t.DriverValue(value)
		} else {
			dest[i] = t.AppendJSON(nil, value)
		}
	}
	return nil
}
