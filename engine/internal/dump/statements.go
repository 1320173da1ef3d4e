package dump

import (
	"strconv"
	"time"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/dumpfile"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// appendStatement appends a statement as one line. For Cassandra it appends nothing if less
// than a second of the TTL remains, which USING TTL cannot express, or for a count that expires.
func (w *rowWriter) appendStatement(dst []byte, stmt *statement) []byte {
	ttl := int64(0)
	if w.Cassandra && stmt.expiresAt != rowdata.NoExpiration {
		// Round down, because the statement runs later than now.
		ttl = int64(time.Unix(stmt.expiresAt, 0).Sub(w.now()) / time.Second)
		if ttl <= 0 || w.table.IsCounter {
			return dst
		}
		w.expiringCount++
		if stmt.expiresAt > maxLegacyExpiresAt {
			w.post2038Count++
		}
	}
	if stmt.isInsert {
		dst = w.appendInsert(dst, stmt)
		dst = w.appendUsing(dst, stmt.liveness, ttl)
		return append(dst, ";\n"...)
	}
	dst = append(append(dst, "UPDATE "...), w.tableName...)
	if w.table.IsCounter {
		w.counterUpdateCount++
	}
	if !w.table.IsCounter || !w.Cassandra && stmt.cells[0].column.IsExpiringCounter() {
		dst = w.appendUsing(dst, stmt.liveness, ttl)
	}
	dst = w.appendSet(dst, stmt)
	dst = append(dst, " WHERE "...)
	dst = w.appendWhere(dst)
	return append(dst, ";\n"...)
}

// appendUsing always specifies a TTL or EXPIRY, so that no table or column default applies.
func (w *rowWriter) appendUsing(dst []byte, liveness liveness, ttl int64) []byte {
	switch {
	case liveness.expiresAt == rowdata.NoExpiration:
		dst = append(dst, " USING TTL 0"...)
	case w.Cassandra:
		dst = dumpfile.AppendTTL(dst, ttl, liveness.expiresAt)
	default:
		dst = dumpfile.AppendExpiry(dst, liveness.expiresAt)
	}
	if w.table.IsCounter {
		return dst
	}
	return strconv.AppendInt(append(dst, " AND TIMESTAMP "...), liveness.timestamp, 10)
}

func (w *rowWriter) appendInsert(dst []byte, stmt *statement) []byte {
	dst = append(dst, "INSERT INTO "...)
	dst = append(dst, w.tableName...)
	dst = append(dst, " ("...)
	for i := range w.keys {
		dst = append(appendSeparator(dst, i, ", "), w.columnNames[i]...)
	}
	for i, formatted := range stmt.cells {
		if i == 0 || formatted.column != stmt.cells[i-1].column {
			dst = append(append(dst, ", "...), w.columnNames[formatted.column.Index]...)
		}
	}
	dst = append(dst, ") VALUES ("...)
	for i, key := range w.keys {
		dst = w.appendSpan(appendSeparator(dst, i, ", "), key)
	}
	for rest := stmt.cells; len(rest) > 0; {
		var column []formattedCell
		column, rest = cutColumn(rest)
		dst = w.appendValue(append(dst, ", "...), column)
	}
	return append(dst, ')')
}

func (w *rowWriter) appendSet(dst []byte, stmt *statement) []byte {
	dst = append(dst, " SET "...)
	for rest, n := stmt.cells, 0; len(rest) > 0; n++ {
		first := rest[0]
		t := first.column.Type
		name := w.columnNames[first.column.Index]
		cells := rest[:1]
		dst = append(appendSeparator(dst, n, ", "), name...)
		switch {
		case t.IsMultiCell() && t.Kind == types.KindUDT:
			dst = append(dst, '.')
			dst = append(dst, ast.QuoteName(t.FieldNames[first.field])...)
			dst = append(dst, " = "...)
		case t.IsMultiCell() || t.Kind == types.KindCounter:
			dst = append(dst, " = "...)
			dst = append(dst, name...)
			dst = append(dst, " + "...)
			cells, _ = cutColumn(rest)
		default:
			dst = append(dst, " = "...)
		}
		dst = w.appendValue(dst, cells)
		rest = rest[len(cells):]
	}
	return dst
}

// appendValue appends one cell's value, or the collection literal of several cells.
func (w *rowWriter) appendValue(dst []byte, cells []formattedCell) []byte {
	t, brackets := cells[0].column.Type, "{}"
	switch {
	case !t.IsMultiCell() || t.Kind == types.KindUDT:
		return w.appendSpan(dst, cells[0].span)
	case t.Kind == types.KindList:
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	for i, formatted := range cells {
		dst = w.appendSpan(appendSeparator(dst, i, ", "), formatted.span)
	}
	return append(dst, brackets[1])
}

func (w *rowWriter) appendWhere(dst []byte) []byte {
	for i, key := range w.keys {
		dst = appendSeparator(dst, i, " AND ")
		dst = append(dst, w.columnNames[i]...)
		dst = append(dst, " = "...)
		dst = w.appendSpan(dst, key)
	}
	return dst
}

func (w *rowWriter) appendSpan(dst []byte, s span) []byte {
	return append(dst, w.terms[s.start:s.end]...)
}

func appendSeparator(dst []byte, i int, separator string) []byte {
	if i == 0 {
		return dst
	}
	return append(dst, separator...)
}
