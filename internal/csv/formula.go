package csv

import (
	"bytes"
	"strings"
)

// FormulaPrefixes are the first characters that make a spreadsheet evaluate a cell.
const FormulaPrefixes = "=+-@\t"

func isFormulaPrefix(b byte) bool { return strings.IndexByte(FormulaPrefixes, b) >= 0 }

// appendFormulaGuard appends the character, if any, that stops a spreadsheet from
// evaluating value.
func (w *Writer) appendFormulaGuard(dst, value []byte) []byte {
	switch w.guard {
	case noGuard:
	case escapeGuard:
		// A Reader removes the escape character only directly before one of FormulaPrefixes.
		if len(value) > 0 && isFormulaPrefix(value[0]) {
			return append(dst, w.dialect.Escape)
		}
	case apostropheGuard:
		trimmed := bytes.TrimLeft(value, " \n")
		if len(trimmed) > 0 && (isFormulaPrefix(trimmed[0]) || trimmed[0] == '\r') {
			return append(dst, '\'')
		}
	}
	return dst
}

// guardKind is how a [Writer] prevents formula injection.
type guardKind uint8

const (
	noGuard guardKind = iota
	// escapeGuard prefixes the escape character, which a [Reader] removes.
	escapeGuard
	// apostropheGuard prefixes an apostrophe, which becomes part of the text.
	apostropheGuard
)
