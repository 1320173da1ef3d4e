package conn

import (
	"context"

	"github.com/ebbdb/ebb/parser/ast"
)

// ColumnKind is the kind of a column, as in system_schema.columns.
type ColumnKind string

// The kinds of column, other than the regular one.
const (
	PartitionKey ColumnKind = "partition_key"
	Clustering   ColumnKind = "clustering"
	Static       ColumnKind = "static"
)

// IsKey reports whether such a column is part of the primary key.
func (k ColumnKind) IsKey() bool { return k == PartitionKey || k == Clustering }

// TableColumn is a column as system_schema.columns lists it.
type TableColumn struct {
	Table, Name string
	Kind        ColumnKind
	// Type is the CQL text of the column's type.
	Type string
}

// ListTableColumns lists the columns of a table in order of name. With no table it
// lists those of the whole keyspace. Unknown names give an empty list.
func ListTableColumns(ctx context.Context, c Conn, keyspace, table string) ([]TableColumn, error) {
	cql := "SELECT table_name, column_name, kind, type FROM system_schema.columns WHERE keyspace_name = " + ast.QuoteString(keyspace)
	if table != "" {
		cql += " AND table_name = " + ast.QuoteString(table)
	}
	var columns []TableColumn
	err := QueryEachRow(ctx, c, cql, func(row [][]byte) {
		columns = append(columns, TableColumn{string(row[0]), string(row[1]), ColumnKind(row[2]), string(row[3])})
	})
	return columns, err
}

// ObjectKind is a kind of schema object.
type ObjectKind string

// The kinds of object.
const (
	Keyspace ObjectKind = "keyspace"
	Table    ObjectKind = "table"
	Type     ObjectKind = "type"
	Index    ObjectKind = "index"
)

// ListNames lists the objects of one kind in a keyspace, or every keyspace.
func ListNames(ctx context.Context, c Conn, kind ObjectKind, keyspace string) ([]string, error) {
	table := string(kind) + "s"
	if kind == Index {
		table = "indexes"
	}
	cql := "SELECT " + string(kind) + "_name FROM system_schema." + table
	if kind != Keyspace {
		cql += " WHERE keyspace_name = " + ast.QuoteString(keyspace)
	}
	var names []string
	err := QueryEachRow(ctx, c, cql, func(row [][]byte) { names = append(names, string(row[0])) })
	return names, err
}

// IsEbb reports whether the database is ebb, and not Cassandra. Only ebb has the table system.expiry_log.
func IsEbb(ctx context.Context, c Conn) (isEbb bool, err error) {
	const cql = "SELECT table_name FROM system_schema.tables WHERE keyspace_name = 'system' AND table_name = 'expiry_log'"
	err = QueryEachRow(ctx, c, cql, func([][]byte) { isEbb = true })
	return isEbb, err
}
