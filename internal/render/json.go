package render

import (
	"bytes"
	"fmt"
	"unicode"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/conn"
)

// printJSON writes one object per line. The rows of SELECT JSON already are such objects.
func (p *Printer) printJSON(result conn.Result) error {
	columns := result.Columns
	isSelectJSON := len(columns) == 1 && columns[0].Name == "[json]" && columns[0].Type.IsText()
	keys := make([][]byte, len(columns))
	for i, column := range columns {
		keys[i] = append(types.AppendJSONString(nil, column.Name), ": "...)
	}
	var line []byte
	return conn.ForEachRow(result.Rows, func(row [][]byte) error {
		if isSelectJSON && bytes.HasPrefix(row[0], []byte("{")) { // an alias can have that name too
			line = append(line[:0], row[0]...)
		} else {
			line = append(line[:0], '{')
			for i, column := range columns {
				if i > 0 {
					line = append(line, ", "...)
				}
				line = append(line, keys[i]...)
				line = column.Type.AppendLosslessJSON(line, row[i])
			}
			line = append(line, '}')
		}
		if !isPrintableASCII(line) {
			line = escapeJSONControls(line)
		}
		line = append(line, '\n')
		return p.write(line)
	})
}

// escapeJSONControls escapes DEL and the C1 controls, which JSON allows in
// strings but terminals interpret.
func escapeJSONControls(line []byte) []byte {
	if !bytes.ContainsFunc(line, unicode.IsControl) {
		return line
	}
	var escaped []byte
	for _, r := range string(line) {
		if unicode.IsControl(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = append(escaped, string(r)...)
		}
	}
	return escaped
}
