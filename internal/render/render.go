// Package render writes results as cqlsh's tables, as CSV and as JSON.
//
// Every format streams. A table buffers one page of rows to compute its column
// widths, so a result of any length prints in bounded memory. Control
// characters in stored text never reach a terminal.
package render

import (
	"bufio"
	"fmt"
	"time"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/internal/conn"
)

// Format is an output format for rows.
type Format uint8

// The formats.
const (
	Table Format = iota
	CSV
	JSON
)

// ParseFormat returns the format called table, csv or json.
func ParseFormat(name string) (Format, error) {
	format, ok := map[string]Format{"table": Table, "csv": CSV, "json": JSON}[name]
	if !ok {
		return 0, fmt.Errorf("unknown format %.40q; use table, csv or json", name)
	}
	return format, nil
}

// Printer writes results to one destination. Out retains its first write error, so a
// caller that flushes Out sees any error.
type Printer struct {
	Out    *bufio.Writer
	Format Format
	// NoFormulaGuard omits the apostrophe before CSV text that a spreadsheet would evaluate.
	NoFormulaGuard bool
	// Location is the time zone of a table's timestamps.
	Location *time.Location
	// Terminal is set if Out is a terminal, and Color if the output may be colored.
	Terminal, Color bool
	// Expand prints a table's rows with one column per line.
	Expand bool
	// PageSize is the number of a table's rows that share column widths. Zero
	// aligns as many as fit in a few megabytes.
	PageSize int
	// ConfirmNextPage, if not nil, is called between a table's pages, each of which then
	// has its own header. It returns false to skip the remaining rows.
	ConfirmNextPage func() bool
	// Keyspace is the current keyspace. Without one, DESCRIBE's lists get headings.
	Keyspace string
}

// Annotator is implemented by a [conn.Rows] whose values have annotations, which a
// table prints after them.
type Annotator interface {
	// AppendAnnotation appends the annotation, if any, of a column of the current row.
	AppendAnnotation(dst []byte, column int) []byte
}

// Print writes a result that has rows. It does not close them.
func (p *Printer) Print(result conn.Result) error {
	switch {
	case p.Format == CSV:
		return p.printCSV(result)
	case p.Format == JSON:
		return p.printJSON(result)
	case result.Kind == engine.ResultDescribe:
		return p.printDescription(result)
	default:
		return p.printTable(result)
	}
}

// PrintUnbuffered is [Printer.Print] for rows that arrive over time. It writes each row
// to Out immediately, so a table's columns widen as longer values arrive.
func (p *Printer) PrintUnbuffered(result conn.Result) error {
	if p.Format != Table {
		return p.Print(result)
	}
	t := p.newTable(result)
	t.keepWidths = true
	return conn.ForEachRow(result.Rows, func(row [][]byte) error {
		if err := t.addRow(row); err != nil {
			return err
		}
		return t.printPage()
	})
}

func (p *Printer) write(text []byte) error {
	_, err := p.Out.Write(text)
	return err
}
