package csvcopy

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/csv"
	"github.com/ebbdb/ebb/parser/ast"
)

// converter turns the records of one file into batches.
type converter struct {
	im        *importer
	reader    *csv.Reader
	writer    *csv.Writer // decides which fields need quotes
	bytesRead *int64
	fieldMapping
	parser valueParser
	// valueIndexes has, for each field, the index of its value among a row's valueCount values.
	valueIndexes       []int
	valueCount         int
	hasCheckedFirstRow bool
}

// convertRecord parses the fields of rec into values, whose bytes it appends to b.data.
// On an error, offset locates the invalid field in rec.Raw.
func (c *converter) convertRecord(b *batch, rec *csv.Record, r *row, values [][]byte) (offset int, err error) {
	switch {
	case rec.ParseError != "":
		return rec.ParseErrorOffset, errors.New(rec.ParseError)
	case len(rec.Fields) < len(c.columns):
		return len(rec.Raw), c.newFieldCountError(rec)
	case len(rec.Fields) > len(c.columns):
		return rec.Fields[len(c.columns)].Offset, c.newFieldCountError(rec)
	}
	for _, i := range c.unnamedIndexes {
		if csv.TrimSpace(rec.Fields[i].Text) != "" {
			return rec.Fields[i].Offset, errors.New("the header has no name for this field")
		}
	}
	// cqlsh ends its lines with CRLF, unlike ebb, and leaves no backslash unescaped.
	c.parser.rowMatchesCqlsh = c.reader.EndedWithCRLF() && !c.reader.HasLiteralEscape() && c.im.dialect.Escape == '\\'
	nullKeyIndex := -1
	for i, column := range c.columns {
		f := &rec.Fields[i]
		switch {
		case column == nil:
		case !c.isNull(rec, f, column):
			data, err := c.parseField(b.data, column, f.Text)
			if err != nil {
				return f.Offset, err
			}
			values[c.valueIndexes[i]] = data[len(b.data):]
			b.data = data
		case nullKeyIndex < 0 && column.isKey():
			nullKeyIndex = i
		}
	}
	if c.im.expiry {
		if offset, err := c.checkExpiryFields(rec, values); err != nil {
			return offset, err
		}
	}
	r.staticOnly = nullKeyIndex >= 0
	if r.staticOnly && !c.isStaticOnly(values) {
		return rec.Fields[nullKeyIndex].Offset, errors.New(`a part of the primary key cannot be null; empty text is written ""`)
	}
	return 0, nil
}

// parseField appends the value of a field that is not null.
func (c *converter) parseField(dst []byte, column *column, text string) ([]byte, error) {
	if column.isExpiry {
		return parseExpiryField(dst, column, text, c.im.now)
	}
	return c.parser.parseValue(dst, column.typ, text)
}

// checkExpiryFields checks that each list of expiration times fits its column's value. Its results are those of convertRecord.
func (c *converter) checkExpiryFields(rec *csv.Record, values [][]byte) (offset int, err error) {
	for i, column := range c.columns {
		if column == nil || !column.isExpiry {
			continue
		}
		if expirations := expirationList(values[c.valueIndexes[i]]); expirations.getCount() > 1 {
			value := values[c.valueIndexes[slices.Index(c.columns, column.expiryOf)]]
			if err := checkExpirationCount(column.expiryOf, value, expirations); err != nil {
				return rec.Fields[i].Offset, err
			}
		}
	}
	return 0, nil
}

// isNull reports whether f, a field of rec, is null. In a type other than text, an empty
// field always is. A quoted null marker is a value if it is valid for the type, except
// in a non-key column of a record that quotes every field.
func (c *converter) isNull(rec *csv.Record, f *csv.Field, column *column) bool {
	text := f.Text
	if !column.typ.IsText() {
		text = csv.TrimSpace(text)
		if text == "" {
			return true
		}
	}
	if !c.im.dialect.IsNull(text) {
		return false
	}
	if !f.IsQuoted || !c.parser.isValidScalar(column.typ, text) {
		return true
	}
	return !column.isKey() && c.writer.IsAlwaysQuoted(rec)
}

// isPadded reports whether rec, the first row, has a space after every delimiter,
// including one before a non-text value, where the space cannot be data.
func (c *converter) isPadded(rec *csv.Record) bool {
	return rec.IsPadded() && slices.ContainsFunc(c.columns[1:], func(c *column) bool { return c != nil && !c.typ.IsText() })
}

// isStaticOnly reports whether values has the partition key, at least one static value
// and nothing else.
func (c *converter) isStaticOnly(values [][]byte) (found bool) {
	for i, column := range c.columns {
		switch {
		case column == nil || column.isExpiry:
		case column.kind == conn.Static:
			found = found || values[c.valueIndexes[i]] != nil
		case (column.kind == conn.PartitionKey) == (values[c.valueIndexes[i]] == nil):
			return false
		}
	}
	return found
}

func (c *converter) newFieldCountError(rec *csv.Record) error {
	return fmt.Errorf("the row has %s and should have %d%s", FormatCount(int64(len(rec.Fields)), "field"), len(c.columns), c.im.suggestDelimiter(rec))
}

func (c *converter) newRowError(rec *csv.Record, offset int, err error) *RowError {
	rowErr := &RowError{Cause: err}
	rowErr.Line, rowErr.Column = rec.Position(offset)
	i := 0
	for i < len(rec.Fields) && rec.Fields[i].Offset < offset {
		i++
	}
	if i < len(c.columns) && c.columns[i] != nil {
		rowErr.ColumnName = ast.QuoteName(c.columns[i].name)
	}
	return rowErr
}
