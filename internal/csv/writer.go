package csv

import (
	"bytes"
	"slices"
)

// Writer appends fields to a buffer. The caller adds the line endings.
type Writer struct {
	dialect Dialect
	special byteSet // the bytes that need quotes or an escape
	guard   guardKind
	// quotesAmbiguous also quotes the values that COPY FROM would misread. See isAmbiguous.
	quotesAmbiguous bool
}

// NewWriter returns a writer whose fields a [Reader] with the same dialect reads back
// exactly. If guardFormulas is set and dialect has an escape character, that character
// precedes text that a spreadsheet would evaluate.
func NewWriter(dialect Dialect, guardFormulas bool) *Writer {
	w := newWriter(dialect)
	w.special[0] = true // an unquoted NUL would be reported as UTF-16
	w.quotesAmbiguous = true
	if guardFormulas && dialect.HasEscape() {
		w.guard = escapeGuard
	}
	return w
}

// NewRFC4180Writer returns a writer of standard CSV, for other programs. If guardFormulas
// is set, an apostrophe precedes text that a spreadsheet would evaluate.
func NewRFC4180Writer(guardFormulas bool) *Writer {
	w := newWriter(Dialect{Delimiter: ",", Quote: '"', Escape: '"'})
	if guardFormulas {
		w.guard = apostropheGuard
	}
	return w
}

func newWriter(dialect Dialect) *Writer {
	w := &Writer{dialect: dialect, special: dialect.findSpecialBytes()}
	// Spreadsheets in some locales also split at semicolons and tabs.
	w.special[';'] = true
	w.special['\t'] = true
	return w
}

// AppendDelimiter appends the delimiter that precedes the field at fieldIndex, if it is not the first.
func (w *Writer) AppendDelimiter(dst []byte, fieldIndex int) []byte {
	if fieldIndex == 0 {
		return dst
	}
	return append(dst, w.dialect.Delimiter...)
}

// AppendNull appends the null marker. An empty marker is quoted if isOnlyField is
// set, because readers skip blank lines.
func (w *Writer) AppendNull(dst []byte, isOnlyField bool) []byte {
	if isOnlyField && w.dialect.Null == "" {
		return append(dst, w.dialect.Quote, w.dialect.Quote)
	}
	for _, b := range []byte(w.dialect.Null) {
		if b == w.dialect.Escape {
			dst = append(dst, b)
		}
		dst = append(dst, b)
	}
	return dst
}

// AppendField appends a value that is not null. The formula guard applies only if
// isText is set, so that a negative number stays a number.
func (w *Writer) AppendField(dst, value []byte, isText bool) []byte {
	hasSpecial := slices.ContainsFunc(value, func(b byte) bool { return w.special[b] })
	needsQuotes := w.isAmbiguous(value) || hasSpecial && w.containsSeparator(value)
	if needsQuotes {
		dst = append(dst, w.dialect.Quote)
	}
	if isText {
		dst = w.appendFormulaGuard(dst, value)
	}
	if hasSpecial {
		dst = w.appendEscaped(dst, value)
	} else {
		dst = append(dst, value...)
	}
	if needsQuotes {
		dst = append(dst, w.dialect.Quote)
	}
	return dst
}

// IsAlwaysQuoted reports whether every field of rec is quoted, including one that w would
// not quote. The quotes of such a record do not distinguish null from text.
func (w *Writer) IsAlwaysQuoted(rec *Record) bool {
	hasNeedlessQuotes := false
	for _, f := range rec.Fields {
		if !f.IsQuoted {
			return false
		}
		if !hasNeedlessQuotes {
			hasNeedlessQuotes = !w.containsSeparator([]byte(f.Text)) && !w.isAmbiguous([]byte(f.Text))
		}
	}
	return hasNeedlessQuotes
}

// containsSeparator reports whether value has a special byte other than the escape
// character, at which a reader could split it unless it is quoted.
func (w *Writer) containsSeparator(value []byte) bool {
	return slices.ContainsFunc(value, func(b byte) bool {
		return w.special[b] && (b != w.dialect.Escape || b == w.dialect.Quote)
	})
}

// isAmbiguous reports whether value, if unquoted, could be read as null. With
// quotesAmbiguous, that extends to padding, a blank row, a byte-order mark and a terminator.
func (w *Writer) isAmbiguous(value []byte) bool {
	if len(value) == 0 {
		return true
	}
	if !w.quotesAmbiguous {
		return false
	}
	return value[0] == ' ' || len(bytes.TrimSpace(value)) == 0 ||
		bytes.HasPrefix(value, []byte("\uFEFF")) ||
		string(value) == EndOfData || string(value) == EndOfInlineData ||
		len(value) <= 2*len(w.dialect.Null) && w.dialect.IsNull(string(value))
}

func (w *Writer) appendEscaped(dst, value []byte) []byte {
	// A spreadsheet has no escape character, so it ends the value at an escaped quote.
	// Each later separator then starts a cell, which needs the formula guard too.
	guardsLaterCells := false
	for i, b := range value {
		startsFormula := guardsLaterCells && isFormulaPrefix(b) && w.special[value[i-1]]
		if b == w.dialect.Quote || b == w.dialect.Escape || startsFormula {
			dst = append(dst, w.dialect.Escape)
		}
		if b == w.dialect.Quote && w.guard == escapeGuard {
			guardsLaterCells = true
		}
		dst = append(dst, b)
	}
	return dst
}
