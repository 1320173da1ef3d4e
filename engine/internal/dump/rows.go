package dump

import (
	"math"
	"strconv"
	"time"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/parser/ast"
)

const (
	// targetStatementSize is the size in bytes of the values above which a row
	// continues in another statement.
	targetStatementSize = 256 << 10
	// maxTermSize reserves space for a statement's keywords and for a request's framing.
	maxTermSize = parser.MaxStatementSize - 1<<10
	// maxLegacyExpiresAt is the latest expiration time that Cassandra 5.0 accepts
	// with its default storage_compatibility_mode.
	maxLegacyExpiresAt = math.MaxInt32 - 1
)

// rowWriter writes the rows of one table.
//
// Cells with the same write timestamp and expiration time share a statement. Only INSERT
// writes a row marker, so a row has an INSERT if and only if it has a row marker. Assigning
// a whole collection would delete its older elements, so elements are added instead, unless
// all of them belong in the INSERT.
type rowWriter struct {
	*dumper
	table *schema.Table
	now   func() time.Time
	// tableName and columnNames are quoted as in CQL.
	tableName   string
	columnNames []string

	// terms holds the row's values as CQL. keys and cells point into it.
	terms []byte
	keys  []span
	cells []formattedCell
	// statements are the row's statements, in order. lastStatementIndex has the
	// index of the last one for each liveness.
	statements         []statement
	lastStatementIndex map[liveness]int
	line               []byte

	// These are the counts that writeNotes reports.
	counterUpdateCount, expiringCount, post2038Count, emptyTupleCount int64
}

type span struct{ start, end int }

// formattedCell is a cell and the span of its CQL text: a value, or an element of a collection literal.
type formattedCell struct {
	*cell
	span
}

// statement is one INSERT or UPDATE, whose cells have the same liveness.
type statement struct {
	liveness
	isInsert bool
	cells    []formattedCell
	size     int
}

func newRowWriter(d *dumper, table *schema.Table, now func() time.Time) *rowWriter {
	w := &rowWriter{dumper: d, table: table, now: now, tableName: table.CQLName()}
	for _, column := range table.Columns {
		w.columnNames = append(w.columnNames, ast.QuoteName(column.Name))
	}
	return w
}

func (w *rowWriter) writeRow(r *row) error {
	w.formatRow(r)
	w.groupCells(r)
	for i := range w.statements {
		w.line = w.appendStatement(w.line[:0], &w.statements[i])
		if len(w.line) > 0 {
			if _, err := w.out.Write(w.line); err != nil {
				return err
			}
		}
	}
	return nil
}

// formatRow formats the row's key and cells as CQL terms.
func (w *rowWriter) formatRow(r *row) {
	w.terms = w.terms[:0]
	w.keys = w.keys[:0]
	w.cells = w.cells[:0]
	capacity := maxTermSize - len(w.tableName)
	for i, value := range r.key {
		start := len(w.terms)
		w.terms = w.appendTerm(w.terms, w.table.Columns[i].Type, value)
		w.keys = append(w.keys, span{start, len(w.terms)})
		capacity -= len(w.terms) - start + len(w.columnNames[i]) + len(" AND  = ")
	}
	for i := range r.cells {
		c, start := &r.cells[i], len(w.terms)
		w.terms = w.appendCell(w.terms, c)
		if len(w.terms)-start+2*len(w.columnNames[c.column.Index]) <= capacity {
			w.cells = append(w.cells, formattedCell{c, span{start, len(w.terms)}})
			continue
		}
		w.terms = w.terms[:start]
		w.omittedValues++
		w.writeNote("table %s lacks a value of column %s WHERE %.200s, which at %d bytes does not fit in a statement",
			w.table, schema.Quote(c.column.Name), w.appendWhere(nil), len(c.key)+len(c.value))
	}
}

func (w *rowWriter) appendCell(dst []byte, c *cell) []byte {
	t := c.column.Type
	switch {
	case t.Kind == types.KindCounter:
		return strconv.AppendInt(dst, types.Int64(c.value), 10)
	case !t.IsMultiCell():
		return w.appendTerm(dst, t, c.value)
	case t.Kind == types.KindUDT:
		return w.appendTerm(dst, t.Elems[c.field], c.value)
	case t.Kind == types.KindList:
		return w.appendTerm(dst, t.Elems[0], c.value)
	case t.Kind == types.KindSet:
		return w.appendTerm(dst, t.Elems[0], c.key)
	default:
		dst = w.appendTerm(dst, t.Elems[0], c.key)
		dst = append(dst, ": "...)
		return w.appendTerm(dst, t.Elems[1], c.value)
	}
}

// groupCells assigns the formatted cells to statements.
func (w *rowWriter) groupCells(r *row) {
	w.statements = w.statements[:0]
	if w.lastStatementIndex == nil || len(w.lastStatementIndex) > 64 { // clear takes time proportional to the map's peak size
		w.lastStatementIndex = map[liveness]int{}
	}
	clear(w.lastStatementIndex)
	if r.hasMarker {
		w.addStatement(r.marker).isInsert = true
	}
	for rest := w.cells; len(rest) > 0; {
		var column []formattedCell
		column, rest = cutColumn(rest)
		// An expiring counter needs a USING clause, which is rejected for the other counters.
		if column[0].column.IsExpiringCounter() {
			w.addStatement(column[0].liveness).add(column...)
			continue
		}
		if r.hasMarker && w.statements[0].canInsertColumn(column) {
			w.statements[0].add(column...)
			continue
		}
		// A list's order is that of the statements that append to it.
		minIndex := 0
		for _, formatted := range column {
			index, found := w.lastStatementIndex[formatted.liveness]
			if !found || index < minIndex || !w.statements[index].hasCapacity(formatted.end-formatted.start) {
				index = len(w.statements)
				w.lastStatementIndex[formatted.liveness] = index
				w.addStatement(formatted.liveness)
			}
			w.statements[index].add(formatted)
			if formatted.column.Type.Kind == types.KindList {
				minIndex = index
			}
		}
	}
}

// cutColumn splits cells after those of the first column.
func cutColumn(cells []formattedCell) (column, rest []formattedCell) {
	n := 1
	for n < len(cells) && cells[n].column == cells[0].column {
		n++
	}
	return cells[:n], cells[n:]
}

func (w *rowWriter) addStatement(l liveness) *statement {
	var cells []formattedCell
	if n := len(w.statements); n < cap(w.statements) {
		cells = w.statements[:n+1][n].cells[:0]
	}
	w.statements = append(w.statements, statement{liveness: l, cells: cells})
	return &w.statements[len(w.statements)-1]
}

func (stmt *statement) add(cells ...formattedCell) {
	stmt.cells = append(stmt.cells, cells...)
	stmt.size += cells[len(cells)-1].end - cells[0].start + 2*len(cells)
}

func (stmt *statement) hasCapacity(size int) bool { return stmt.size+size <= targetStatementSize }

// canInsertColumn reports whether the INSERT can hold all the cells of a column.
func (stmt *statement) canInsertColumn(column []formattedCell) bool {
	for _, formatted := range column {
		if formatted.liveness != stmt.liveness {
			return false
		}
	}
	// Assigning a whole collection writes a tombstone at timestamp - 1, which must
	// also be a valid timestamp.
	if t := column[0].column.Type; t.IsMultiCell() && (t.Kind == types.KindUDT || stmt.timestamp == math.MinInt64+1) {
		return false
	}
	return stmt.hasCapacity(column[len(column)-1].end - column[0].start)
}

// writeNotes reports what the dump of the table's rows does not preserve.
func (w *rowWriter) writeNotes() {
	if w.counterUpdateCount > 0 {
		w.writeNote("the counters of table %s keep their values but not their write times, which CQL cannot set", w.table)
	}
	if w.emptyTupleCount > 0 {
		w.writeNote("table %s has %s with a zero-length tuple or user-defined type, which has no CQL literal; its fields are written as null",
			w.table, formatCount(w.emptyTupleCount, "value"))
	}
	if w.expiringCount > 0 {
		w.writeNote("table %s has cells that expire; ebb --host loads them with their expiration times, "+
			"but any other client counts each TTL from the load, and so extends it by the dump's age", w.table)
	}
	if w.post2038Count > 0 {
		w.writeNote("table %s has expiration times after 2038-01-19, which Cassandra rejects unless its storage_compatibility_mode is NONE", w.table)
	}
}
