package csvcopy

import (
	"context"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/shell/internal/lexer"
)

// column is a column of a table, or an expiry field.
type column struct {
	name        string
	kind        conn.ColumnKind
	typ         *types.Type
	isMultiCell bool
	// isExpiry marks an expiry field. expiryOf is the column that it describes, or nil for the whole row.
	isExpiry bool
	expiryOf *column
}

func (c *column) isKey() bool { return c.kind.IsKey() }

// isPerPartition reports whether the rows of a partition share the column's value.
func (c *column) isPerPartition() bool { return c.kind == conn.PartitionKey || c.kind == conn.Static }

type table struct {
	// name is the keyspace-qualified name, as CQL.
	name string
	// columns are in cqlsh's order: the primary key, and then the others by name.
	// With EXPIRY = true, the expiry fields follow them.
	columns []*column
}

func describeTable(ctx context.Context, db conn.Conn, name string) (*table, error) {
	description, err := conn.DescribeTable(ctx, db, name)
	if err != nil {
		return nil, err
	}
	t := &table{name: description.Name}
	keyCount := 0
	for _, c := range description.Columns {
		t.columns = append(t.columns, &column{name: c.Name, kind: c.Kind, typ: c.Type, isMultiCell: c.IsMultiCell})
		if c.Kind.IsKey() {
			keyCount++
		}
	}
	slices.SortFunc(t.columns[keyCount:], func(a, b *column) int { return strings.Compare(a.name, b.name) })
	return t, nil
}

// resolveTable returns the command's table, and the column of each field that its file has by
// default. A field that SKIPCOLS names has a nil column, and so has that field's expiry field.
func (c *Command) resolveTable(ctx context.Context, db conn.Conn) (*table, []*column, error) {
	t, err := describeTable(ctx, db, c.table)
	if err != nil {
		return nil, nil, err
	}
	names := c.columns
	if names == nil {
		names = listNames(t.columns)
	}
	if c.options.expiry {
		if err := t.addExpiryColumns(ctx, db); err != nil {
			return nil, nil, err
		}
		names = t.appendExpiryNames(names)
	}
	columns, err := t.resolveColumns(names, c.options.listSkippedFields())
	return t, columns, err
}

// findColumn returns the column called name, or nil.
func (t *table) findColumn(name string) *column {
	if index := slices.IndexFunc(t.columns, func(c *column) bool { return c.name == name }); index >= 0 {
		return t.columns[index]
	}
	return nil
}

func (t *table) hasCounters() bool {
	return slices.ContainsFunc(t.columns, func(c *column) bool { return c.typ.Kind == types.KindCounter })
}

// resolveColumns returns the columns called names. A name that is in skip gives a nil entry.
func (t *table) resolveColumns(names, skip []string) ([]*column, error) {
	resolved := make([]*column, len(names))
	for i, name := range names {
		found := t.findColumn(name)
		switch {
		case findName(skip, name) >= 0:
		case found == nil:
			return nil, cqlerr.Invalidf("table %s has no column %s%s", t.name, ast.QuoteName(name), lexer.FormatSuggestion(name, listQuotedNames(t.columns)))
		case slices.Contains(resolved, found):
			return nil, cqlerr.Invalidf("the column %s is listed twice", ast.QuoteName(name))
		default:
			resolved[i] = found
		}
	}
	return resolved, nil
}

func listNames(columns []*column) (names []string) {
	for _, c := range columns {
		if c != nil {
			names = append(names, c.name)
		}
	}
	return names
}

// listQuotedNames returns the columns' names as CQL.
func listQuotedNames(columns []*column) []string {
	names := listNames(columns)
	for i, name := range names {
		names[i] = ast.QuoteName(name)
	}
	return names
}

func filterColumns(columns []*column, keep func(*column) bool) []*column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return c == nil || !keep(c) })
}

// findName returns the index of name in names, or -1. Without an exact match, it
// accepts a case-insensitive one if that is unique.
func findName(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	matchesName := func(other string) bool { return strings.EqualFold(other, name) }
	i := slices.IndexFunc(names, matchesName)
	if slices.ContainsFunc(names[i+1:], matchesName) {
		return -1
	}
	return i
}
