package conn

import (
	"context"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/parser/ast"
)

// TableDescription is a table as [DescribeTable] finds it.
type TableDescription struct {
	// Name is the keyspace-qualified name, as CQL.
	Name string
	// Columns are in the order of SELECT *.
	Columns []ColumnDescription
}

// ColumnDescription is a column of a [TableDescription].
type ColumnDescription struct {
	Name string
	Kind ColumnKind
	Type *types.Type
	// IsMultiCell marks a non-frozen collection or user-defined type. A server's result types do not say what is frozen.
	IsMultiCell bool
}

// DescribeTable resolves name, which is in CQL syntax. Its error is that of a SELECT from the table.
func DescribeTable(ctx context.Context, c Conn, name string) (TableDescription, error) {
	result, err := c.Run(ctx, "SELECT * FROM "+name+" LIMIT 1")
	if err != nil {
		return TableDescription{}, err
	}
	result.Rows.Close()
	first := result.Columns[0]
	schemaColumns, err := ListTableColumns(ctx, c, first.Keyspace, first.Table)
	if err != nil {
		return TableDescription{}, err
	}
	table := TableDescription{Name: ast.QuoteName(first.Keyspace) + "." + ast.QuoteName(first.Table)}
	for _, selected := range result.Columns {
		column := ColumnDescription{Name: selected.Name, Type: selected.Type}
		if i := slices.IndexFunc(schemaColumns, func(c TableColumn) bool { return c.Name == column.Name }); i >= 0 {
			hasElements := column.Type.IsCollection() || column.Type.Kind == types.KindUDT
			column.Kind = schemaColumns[i].Kind
			column.IsMultiCell = hasElements && !strings.HasPrefix(schemaColumns[i].Type, "frozen<")
		}
		table.Columns = append(table.Columns, column)
	}
	return table, nil
}

// AppendPerCellValues appends a result of TTL(), EXPIRY() or WRITETIME() as one value for each
// cell. resultType is a list for a multi-cell column.
func AppendPerCellValues(dst [][]byte, resultType *types.Type, result []byte) ([][]byte, error) {
	if resultType.Kind == types.KindList {
		return resultType.Unpack(dst, result)
	}
	return append(dst, result), nil
}
