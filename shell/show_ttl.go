package shell

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/internal/render"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/shell/internal/lexer"
)

// runWithTTLs runs a SELECT under SHOW TTL ON. A simple one gets hidden TTL
// selectors, so that values and TTLs come from one read. Any other runs
// unchanged, and so does one whose rewrite fails, so that errors refer to the user's text.
func runWithTTLs(ctx context.Context, c conn.Conn, cql string) (conn.Result, error) {
	query := parseSimpleSelect(cql)
	if query == nil {
		return c.Run(ctx, cql)
	}
	keyspace := cmp.Or(query.Table.Keyspace, c.Keyspace())
	columns, err := conn.ListTableColumns(ctx, c, keyspace, query.Table.Name)
	if err != nil || protocol.IsSystemKeyspace(keyspace) {
		return c.Run(ctx, cql)
	}
	// The unmodified query gives the columns that * expands to.
	original, err := c.Run(ctx, cql)
	if err != nil {
		return original, err
	}
	original.Rows.Close()
	r := newTTLRows(query, original.Columns, columns)
	for _, hasRowTTL := range []bool{true, false} { // Cassandra has no TTL(*)
		r.hasRowTTL = hasRowTTL
		result, err := c.Run(ctx, r.rewriteQuery(cql, query))
		if err != nil {
			continue
		}
		r.Rows = result.Rows
		r.rewrittenColumns = result.Columns
		outputColumns := append(slices.Clone(original.Columns), conn.Column{Name: wholeRowLabel, Type: types.Text})
		return conn.Result{Kind: engine.ResultRows, Columns: outputColumns, Rows: r}, nil
	}
	return c.Run(ctx, cql)
}

// parseSimpleSelect returns the statement if it is a SELECT of * or of columns, which
// gives one row for each row that is stored. Otherwise it returns nil.
func parseSimpleSelect(cql string) *ast.Select {
	parsed, _ := parser.Parse(cql)
	query, ok := parsed.Statement.(*ast.Select)
	if !ok || query.JSON || query.Distinct || query.GroupBy != nil || callsAggregate(cql) {
		return nil
	}
	if query.Selectors != nil && !slices.ContainsFunc(query.Selectors, func(s ast.Selector) bool { return getColumnName(s) != "" }) {
		return nil
	}
	return query
}

var aggregates = []string{"count", "sum", "avg", "min", "max"}

// callsAggregate reports whether a SELECT calls an aggregate, at any depth in a selector.
func callsAggregate(cql string) bool {
	tokens := lexer.Split(cql)
	for i, w := range tokens[:len(tokens)-1] {
		if w.IsName() && tokens[i+1].Is("(") && slices.Contains(aggregates, w.Value()) {
			return true
		}
	}
	return false
}

// getColumnName returns the column's name if s selects a column unchanged, and otherwise "".
func getColumnName(s ast.Selector) string {
	if column, ok := s.Expr.(*ast.Column); ok {
		return column.Name
	}
	return ""
}

// ttlRows annotates the rows of a rewritten SELECT. That has the user's selectors, then
// a value and a TTL for each of tableColumns, then TTL(*) if hasRowTTL is set.
type ttlRows struct {
	conn.Rows
	selectedColumns []conn.Column
	tableColumns    []conn.TableColumn
	// tableIndexes has, for each of selectedColumns, its index in tableColumns or -1.
	tableIndexes     []int
	hasRowTTL        bool
	rewrittenColumns []conn.Column
	// row is the current row of the rewritten query, and out is the row that Next returned.
	row, out [][]byte
}

func newTTLRows(query *ast.Select, selected []conn.Column, table []conn.TableColumn) *ttlRows {
	r := &ttlRows{selectedColumns: selected, tableColumns: table}
	for i, column := range selected {
		name := column.Name
		if query.Selectors != nil {
			name = getColumnName(query.Selectors[i])
		}
		r.tableIndexes = append(r.tableIndexes, slices.IndexFunc(table, func(c conn.TableColumn) bool { return c.Name == name }))
	}
	return r
}

func (r *ttlRows) rewriteQuery(cql string, query *ast.Select) string {
	tokens := lexer.Split(cql)
	from := tokens[slices.IndexFunc(tokens, func(w lexer.Token) bool { return w.Is("FROM") })].Start
	selectors := []string{cql[tokens[0].End():from]}
	if query.Selectors == nil {
		selectors = nil
		for _, column := range r.selectedColumns {
			selectors = append(selectors, ast.QuoteName(column.Name))
		}
	}
	for _, column := range r.tableColumns {
		name := ast.QuoteName(column.Name)
		if column.Kind.IsKey() {
			selectors = append(selectors, name, name) // a key has no TTL
		} else {
			selectors = append(selectors, name, "TTL("+name+")")
		}
	}
	if r.hasRowTTL {
		selectors = append(selectors, "TTL(*)")
	}
	return "SELECT " + strings.Join(selectors, ", ") + " " + cql[from:]
}

// getValueIndex returns the index in a rewritten row of the value of tableColumns[column]. Its TTL follows it.
func (r *ttlRows) getValueIndex(column int) int { return len(r.selectedColumns) + 2*column }

func (r *ttlRows) Next() (row [][]byte, err error) {
	r.row, err = r.Rows.Next()
	if r.row == nil || err != nil {
		return nil, err
	}
	r.out = append(r.out[:0], r.row[:len(r.selectedColumns)]...)
	r.out = append(r.out, r.describeRow())
	return r.out, nil
}

// describeRow returns the [row] column: the row's remaining TTL and, if no selected cell
// is live, what keeps the row live.
func (r *ttlRows) describeRow() []byte {
	var unselectedLive []string
	hasSelectedLive, staticOnly := false, false
	for i, column := range r.tableColumns {
		live := r.row[r.getValueIndex(i)] != nil
		switch {
		case column.Kind.IsKey():
			staticOnly = staticOnly || !live
		case !live || column.Kind == conn.Static:
		case slices.Contains(r.tableIndexes, i):
			hasSelectedLive = true
		default:
			unselectedLive = append(unselectedLive, column.Name)
		}
	}
	var parts []string
	switch {
	case staticOnly:
		parts = append(parts, "kept by its static columns")
	case hasSelectedLive:
	case unselectedLive != nil:
		parts = append(parts, "kept by "+joinNames(unselectedLive))
	default:
		parts = append(parts, "kept by its INSERT (row marker)")
	}
	if r.hasRowTTL {
		if ttl := r.row[len(r.row)-1]; ttl == nil {
			parts = append(parts, "never expires")
		} else {
			parts = append(parts, "gone in "+formatTTL(ttl))
		}
	}
	return append([]byte{}, strings.Join(parts, ", ")...)
}

var _ render.Annotator = (*ttlRows)(nil)

// AppendAnnotation appends a cell's remaining TTL, or one for each element of a
// collection. It appends nothing for a value that has no TTL.
func (r *ttlRows) AppendAnnotation(dst []byte, column int) []byte {
	if column == len(r.selectedColumns) || r.tableIndexes[column] < 0 || r.tableColumns[r.tableIndexes[column]].Kind.IsKey() {
		return dst
	}
	ttlIndex := r.getValueIndex(r.tableIndexes[column]) + 1
	ttls, _ := conn.AppendPerCellValues(nil, r.rewrittenColumns[ttlIndex].Type, r.row[ttlIndex]) // a malformed list gets no annotation
	if !slices.ContainsFunc(ttls, func(ttl []byte) bool { return len(ttl) > 0 }) {
		return dst
	}
	texts := make([]string, len(ttls))
	for i, ttl := range ttls {
		texts[i] = formatTTL(ttl)
	}
	if len(slices.Compact(slices.Clone(texts))) == 1 {
		texts = texts[:1]
	}
	return append(dst, " ("+strings.Join(texts, ", ")+")"...)
}

// formatTTL formats a TTL as a CQL duration.
func formatTTL(ttl []byte) string {
	if len(ttl) == 0 {
		return "never"
	}
	seconds := types.Int64(ttl)
	return types.Duration{Days: int32(seconds / secondsPerDay), Nanoseconds: seconds % secondsPerDay * int64(time.Second)}.String()
}

// joinNames lists names as "a, b and c".
func joinNames(names []string) string {
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}
