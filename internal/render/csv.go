package render

import (
	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/csv"
)

// printCSV writes result as RFC 4180, with a header.
func (p *Printer) printCSV(result conn.Result) error {
	writer := csv.NewRFC4180Writer(!p.NoFormulaGuard)
	var line, field []byte
	appendField := func(text []byte, isText bool) {
		if p.Terminal {
			text = appendEscaped(nil, text, "")
		}
		line = writer.AppendField(line, text, isText)
	}
	writeLine := func() error {
		line = append(line, "\r\n"...)
		err := p.write(line)
		line = line[:0]
		return err
	}
	for i, column := range result.Columns {
		line = writer.AppendDelimiter(line, i)
		appendField([]byte(column.Name), true)
	}
	if err := writeLine(); err != nil {
		return err
	}
	return conn.ForEachRow(result.Rows, func(row [][]byte) error {
		for i, column := range result.Columns {
			line = writer.AppendDelimiter(line, i)
			if row[i] == nil {
				line = writer.AppendNull(line, len(row) == 1)
				continue
			}
			field = column.Type.AppendText(field[:0], row[i])
			// A spreadsheet reads a negative number as a number, but -Infinity as a formula.
			appendField(field, !column.Type.IsNumeric() || string(field) == "-Infinity")
		}
		return writeLine()
	})
}
