package csvcopy

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/csv"
	"github.com/ebbdb/ebb/internal/textfile"
)

// Progress is called periodically with the number of rows copied and, for an import,
// the number of bytes read.
type Progress func(rows, bytes int64)

// Export runs COPY TO, and returns the number of rows that it wrote to out.
func (c *Command) Export(ctx context.Context, db conn.Conn, out io.Writer, progress Progress) (rows int64, err error) {
	t, columns, err := c.resolveTable(ctx, db)
	if err != nil {
		return 0, err
	}
	selectors := make([]string, len(columns))
	for i, column := range columns {
		selectors[i] = column.formatSelector()
	}
	result, err := db.Run(ctx, c.buildSelect(t, selectors))
	if err != nil {
		return 0, err
	}
	defer result.Rows.Close()
	encoded := textfile.NewWriter(out, c.options.encoding)
	e := exporter{writer: c.options.newWriter(), valueFormat: &c.options.valueFormat, columns: columns}
	if c.options.header {
		e.addHeader()
	}
	for {
		row, err := result.Rows.Next()
		if err != nil {
			return rows, err
		}
		if row == nil || len(e.text) >= csv.ChunkSize {
			if _, err := encoded.Write(e.text); err != nil {
				return rows, err
			}
			if row == nil {
				return rows, encoded.Close()
			}
			e.text = e.text[:0]
			progress(rows, 0)
		}
		rows++
		if err := e.addRow(row); err != nil {
			return rows, fmt.Errorf("row %d, %w", rows, err)
		}
	}
}

// buildSelect returns a query of the exported rows that also satisfy relations.
func (c *Command) buildSelect(t *table, selectors []string, relations ...string) string {
	cql := "SELECT " + strings.Join(selectors, ", ") + " FROM " + t.name
	key := strings.Join(listQuotedNames(filterColumns(t.columns, func(c *column) bool { return c.kind == conn.PartitionKey })), ", ")
	for _, bound := range c.options.tokenBounds {
		relations = append(relations, fmt.Sprintf("token(%s) %s", key, bound))
	}
	if len(relations) > 0 {
		cql += " WHERE " + strings.Join(relations, " AND ")
	}
	return cql
}

// exporter buffers the CSV text of rows.
type exporter struct {
	writer *csv.Writer
	*valueFormat
	columns     []*column
	text, value []byte
	// expirations is the buffer of appendExpiryField.
	expirations [][]byte
}

func (e *exporter) addHeader() {
	for i, column := range e.columns {
		e.text = e.writer.AppendDelimiter(e.text, i)
		e.text = e.writer.AppendField(e.text, []byte(column.name), true)
	}
	e.text = append(e.text, '\n')
}

func (e *exporter) addRow(row [][]byte) (err error) {
	for i, column := range e.columns {
		e.text = e.writer.AppendDelimiter(e.text, i)
		switch {
		case row[i] == nil:
			e.text = e.writer.AppendNull(e.text, len(row) == 1)
		case column.isExpiry:
			if e.text, err = e.appendExpiryField(e.text, column, row[i]); err != nil {
				return fmt.Errorf("column %s: %w", column.name, err)
			}
		case column.typ.IsText():
			e.text = e.writer.AppendField(e.text, row[i], true)
		default:
			e.value, err = e.appendValue(e.value[:0], column.typ, row[i])
			if err != nil {
				return fmt.Errorf("column %s: %w", column.name, err)
			}
			e.text = e.writer.AppendField(e.text, e.value, false)
		}
	}
	e.text = append(e.text, '\n')
	return nil
}
