package dump

import (
	"context"
	"fmt"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/ddl"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/parser/ast"
)

// importer rebuilds a server's schema by applying the statements that DESCRIBE
// returns, so that the dump contains only what ebb can load.
type importer struct {
	schema    *schema.Schema
	selected  selection
	writeNote func(format string, args ...any)
	lastID    uint32
}

func importSchema(ctx context.Context, server Server, selected selection, writeNote func(string, ...any)) (*schema.Schema, error) {
	im := &importer{schema: schema.New(nil), selected: selected, writeNote: writeNote}
	queries := []string{"DESCRIBE SCHEMA"}
	if len(selected) > 0 {
		queries = nil
		for _, keyspace := range selected.keyspaces() {
			queries = append(queries, "DESCRIBE KEYSPACE "+ast.QuoteName(keyspace))
		}
	}
	for _, cql := range queries {
		err := server.Scan(ctx, cql, 0, func(row [][]byte) error {
			if len(row) != 4 {
				return fmt.Errorf("%s returned %d columns, expected 4", cql, len(row))
			}
			return im.addObject(string(row[0]), string(row[1]), string(row[2]), string(row[3]))
		})
		if err != nil {
			return nil, err
		}
	}
	return im.schema, nil
}

// addObject applies one row of DESCRIBE, whose names are quoted as in CQL. An unsupported table is
// an error, because it holds data. Any other unsupported object only gets a note.
func (im *importer) addObject(keyspace, kind, name, cql string) error {
	keyspaceName, _ := parseSelection([]string{keyspace})
	if len(keyspaceName) == 0 {
		return nil // a system keyspace
	}
	isSelected := im.selected.includes(keyspaceName[0].Keyspace, "")
	parsed, err := parser.Parse(cql)
	if index, ok := parsed.Statement.(*ast.CreateIndex); ok {
		isSelected = im.selected.includes(index.Table.Keyspace, index.Table.Name)
	}
	if kind == "table" {
		if table, _ := parseSelection([]string{keyspace + "." + name}); len(table) > 0 && !im.selected.includes(table[0].Keyspace, table[0].Name) {
			return nil
		}
	}
	if table, ok := parsed.Statement.(*ast.CreateTable); ok {
		im.freezeColumnTypes(table)
	}
	if err == nil {
		err = im.apply(parsed.Statement)
	}
	if table, ok := parsed.Statement.(*ast.CreateTable); ok && err != nil {
		err = im.applyWithoutTuningOptions(table, err)
	}
	switch {
	case err == nil:
	case kind == "keyspace":
		im.writeNote("keyspace %s gets SimpleStrategy, because ebb rejects its replication: %v", name, err)
		return im.apply(&ast.CreateKeyspace{Keyspace: keyspaceName[0].Keyspace, Properties: []ast.Property{
			{Name: "replication", IsMap: true, Map: map[string]string{"class": "SimpleStrategy", "replication_factor": "1"}},
		}})
	case kind == "table":
		return fmt.Errorf("ebb cannot create table %s.%s; to dump the other tables, list them by name: %w", keyspace, name, err)
	case isSelected:
		im.writeNote("%s %s.%s is omitted: %v", kind, keyspace, name, err)
	}
	return nil
}

// freezeColumnTypes applies [freezeFields] to the column types of a table that is about to be created.
func (im *importer) freezeColumnTypes(table *ast.CreateTable) {
	for _, column := range table.Columns {
		if keyspace := im.schema.FindKeyspace(table.Table.Keyspace); keyspace != nil && column.Type.Kind == ast.UserType {
			im.schema = im.schema.With(freezeFields(keyspace, column.Type.Name.Name, im.writeNote))
		}
	}
}

// applyWithoutTuningOptions retries a CREATE TABLE that failed with createErr,
// without the options that only tune a cluster.
func (im *importer) applyWithoutTuningOptions(table *ast.CreateTable, createErr error) error {
	table.Properties = slices.DeleteFunc(table.Properties, func(p ast.Property) bool {
		return !slices.Contains([]string{"comment", "default_time_to_live", "gc_grace_seconds"}, p.Name)
	})
	err := im.apply(table)
	if err == nil {
		im.writeNote("table %s loses its tuning options: %v", table.Table, createErr)
	}
	return err
}

func (im *importer) apply(statement ast.Statement) error {
	if unsupported, ok := statement.(*ast.Unsupported); ok {
		return fmt.Errorf("ebb does not support %s", unsupported.Feature)
	}
	result, err := ddl.Apply(im.schema, statement, ddl.Env{
		NewID:   func() uint32 { im.lastID++; return im.lastID },
		NewUUID: func() (id [16]byte) { return id },
	})
	if err == nil {
		im.schema = result.Schema
	}
	return err
}
