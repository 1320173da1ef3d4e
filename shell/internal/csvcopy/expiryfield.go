package csvcopy

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/csv"
	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/parser/ast"
)

// With EXPIRY = true, the values of a row are followed by expiry fields: expiry(c) for each non-key
// column c, and then expiry(*). One holds a timestamp, or null for no expiration. If the cells of a
// multi-cell column differ, it holds a list with one of those for each cell.

const rowExpiryName = "expiry(*)"

func formatExpiryName(columnName string) string { return "expiry(" + columnName + ")" }

// addExpiryColumns adds to t a column for each expiry field that it can have.
func (t *table) addExpiryColumns(ctx context.Context, db conn.Conn) error {
	isEbb, err := conn.IsEbb(ctx, db)
	if err != nil {
		return err
	}
	if !isEbb {
		return cqlerr.Invalidf("EXPIRY = true needs ebb, because Cassandra has neither EXPIRY() nor USING EXPIRY; ebb dump preserves TTLs on both")
	}
	if t.hasCounters() {
		return cqlerr.Invalidf("EXPIRY = true cannot be used with %s, because a write cannot set the expiration time of a counter", t.name)
	}
	var added []*column
	for _, c := range t.columns {
		if !c.isKey() {
			added = append(added, &column{name: formatExpiryName(c.name), typ: types.Timestamp, isExpiry: true, expiryOf: c})
		}
	}
	added = append(added, &column{name: rowExpiryName, typ: types.Timestamp, isExpiry: true})
	for _, c := range added {
		if t.findColumn(c.name) != nil {
			return cqlerr.Invalidf("EXPIRY = true adds the field %s, but %s has a column of that name", c.name, t.name)
		}
		t.columns = append(t.columns, c)
	}
	return nil
}

// appendExpiryNames returns names, followed by those of the expiry fields of the columns among them.
func (t *table) appendExpiryNames(names []string) []string {
	extended := slices.Clone(names)
	for _, name := range names {
		if t.findColumn(formatExpiryName(name)) != nil {
			extended = append(extended, formatExpiryName(name))
		}
	}
	return append(extended, rowExpiryName)
}

// formatSelector returns the selector that reads a column or an expiry field.
func (c *column) formatSelector() string {
	switch {
	case !c.isExpiry:
		return ast.QuoteName(c.name)
	case c.expiryOf == nil:
		return "EXPIRY(*)"
	}
	return "EXPIRY(" + ast.QuoteName(c.expiryOf.name) + ")"
}

// appendExpiryField appends the field for a result of EXPIRY(). It ignores DATETIMEFORMAT, which could lose the seconds.
func (e *exporter) appendExpiryField(dst []byte, c *column, result []byte) (_ []byte, err error) {
	e.expirations = append(e.expirations[:0], result)
	if c.expiryOf != nil && c.expiryOf.isMultiCell {
		if e.expirations, err = timestampListType.Unpack(e.expirations[:0], result); err != nil {
			return nil, err
		}
	}
	isUniform := !slices.ContainsFunc(e.expirations, func(other []byte) bool { return !slices.Equal(other, e.expirations[0]) })
	switch {
	case isUniform && (len(e.expirations) == 0 || e.expirations[0] == nil):
		return e.writer.AppendNull(dst, false), nil
	case isUniform:
		e.value = types.Timestamp.AppendText(e.value[:0], e.expirations[0])
		return e.writer.AppendField(dst, e.value, false), nil
	}
	e.value = append(e.value[:0], '[')
	for i, expiration := range e.expirations {
		if i > 0 {
			e.value = append(e.value, ", "...)
		}
		if expiration == nil {
			e.value = append(e.value, "null"...)
		} else {
			e.value = types.Timestamp.AppendText(e.value, expiration)
		}
	}
	return e.writer.AppendField(dst, append(e.value, ']'), false), nil
}

var timestampListType = types.ListOf(types.Timestamp)

// never is the expiration time of a cell with no TTL. It is later than any other.
const never = 1<<63 - 1

// expirationList is a parsed expiry field: 8 bytes of Unix seconds for each cell, or once for
// all cells. It is nil for null.
type expirationList []byte

func (l expirationList) getCount() int { return len(l) / 8 }

// get returns the expiration time of the cell with the given index.
func (l expirationList) get(cellIndex int) int64 {
	switch l.getCount() {
	case 0:
		return never
	case 1:
		cellIndex = 0
	}
	return types.Int64(l[8*cellIndex : 8*cellIndex+8])
}

// parseExpiryField appends the [expirationList] of a field that is not null. now is the database's time, in Unix seconds.
func parseExpiryField(dst []byte, c *column, text string, now int64) ([]byte, error) {
	text = csv.TrimSpace(text)
	if !strings.HasPrefix(text, "[") || !strings.HasSuffix(text, "]") {
		return appendExpiration(dst, text, now)
	}
	if c.expiryOf == nil || !c.expiryOf.isMultiCell {
		return nil, fmt.Errorf("%.48q is a list, but only a non-frozen collection or user-defined type has several expiration times", text)
	}
	for item := range strings.SplitSeq(text[1:len(text)-1], ",") {
		var err error
		if item = csv.TrimSpace(item); strings.EqualFold(item, "null") {
			dst = binary.BigEndian.AppendUint64(dst, never)
		} else if dst, err = appendExpiration(dst, item, now); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// appendExpiration rejects the times that USING EXPIRY would, so that no row is rejected after its first statement.
func appendExpiration(dst []byte, text string, now int64) ([]byte, error) {
	var buffer [8]byte
	timestamp, err := types.Timestamp.ParseText(buffer[:0], text)
	if err != nil {
		return nil, err
	}
	instant := time.UnixMilli(types.Int64(timestamp)).UTC()
	if instant.Year() < 2001 || instant.Unix() > now+protocol.MaxTTLSeconds {
		return nil, fmt.Errorf("%.48q is not an expiration time from 2001 to 20 years ahead; a number counts milliseconds since 1970", text)
	}
	return binary.BigEndian.AppendUint64(dst, uint64(instant.Unix())), nil
}

// checkExpirationCount rejects expirations unless it fits value, which is of a multi-cell column.
func checkExpirationCount(c *column, value []byte, expirations expirationList) error {
	elements, err := c.typ.Unpack(nil, value)
	if err != nil {
		return err
	}
	cellCount := len(elements) / getElementsPerCell(c.typ)
	if c.typ.Kind == types.KindUDT {
		cellCount = len(c.typ.Elems)
	}
	if expirations.getCount() != cellCount {
		return fmt.Errorf("the list has %d expiration times, but %s has %s", expirations.getCount(), ast.QuoteName(c.name), FormatCount(int64(cellCount), "element"))
	}
	return nil
}

// getElementsPerCell returns how many results of [types.Type.Unpack] make one cell of a multi-cell type.
func getElementsPerCell(t *types.Type) int {
	if t.Kind == types.KindMap {
		return 2
	}
	return 1
}
