package dump

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/internal/describe"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/parser/ast"
)

// writeSchema writes the output of DESCRIBE KEYSPACE. Keyspaces and types get IF NOT
// EXISTS, so that a cluster can keep its own replication. Tables do not: loading a
// table's rows twice would double its counters and lists.
func (d *dumper) writeSchema(ctx context.Context, src source, keyspace *schema.Keyspace) error {
	loadable := keyspace
	for table := range keyspace.Tables() {
		edited := d.makeLoadable(table)
		if !d.Cassandra {
			var err error
			if edited.ExpiryLogAfter, err = src.findLogPosition(ctx, table); err != nil {
				return fmt.Errorf("cannot dump table %s: %w", table, err)
			}
		}
		loadable = loadable.WithTable(edited)
		for _, column := range table.Columns {
			if column.Type.Kind == types.KindUDT && column.Type.IsMultiCell() {
				loadable = freezeFields(loadable, column.Type.Name, d.writeNote)
			}
		}
	}
	for kind, statement := range describe.ListCreateStatements(loadable) {
		if kind == "keyspace" || kind == "type" {
			create := "CREATE " + strings.ToUpper(kind)
			statement = create + " IF NOT EXISTS" + strings.TrimPrefix(statement, create)
		}
		d.printf("\n%s\n", statement)
	}
	return nil
}

// freezeFields makes the named type valid for a non-frozen column. ALTER TYPE can add a
// non-frozen collection to the type of such a column, but CREATE TABLE rejects it. A
// field is one cell whether or not it is frozen.
func freezeFields(keyspace *schema.Keyspace, name string, writeNote func(string, ...any)) *schema.Keyspace {
	udt := keyspace.FindType(name)
	if udt == nil || !slices.ContainsFunc(udt.Elems, (*types.Type).IsMultiCell) {
		return keyspace
	}
	writeNote("the collections in type %s.%s become frozen, as CREATE TABLE needs; their values stay the same", schema.Quote(keyspace.Name), schema.Quote(name))
	return keyspace.WithType(udt.Freeze().Unfreeze())
}

// makeLoadable returns the definition with which the dump creates table. It omits
// max_time_to_live and each MAX TTL, which would shorten the TTL of cells that were
// written before they were set; restoreMaxTTL sets them after the rows.
func (d *dumper) makeLoadable(table *schema.Table) *schema.Table {
	edited := table.Edit()
	edited.MaxTTL = 0
	for _, column := range edited.Columns {
		if column.MaxTTL > 0 && d.Cassandra {
			d.writeNote("column %s of table %s loses MAX TTL %d, so later writes are not capped", schema.Quote(column.Name), table, column.MaxTTL)
		}
		column.MaxTTL = 0
	}
	for _, dropped := range table.Dropped {
		if dropped.Retained != nil && table.ColumnByID(dropped.Retained.ColumnID) == nil {
			d.writeNote("table %s lacks any cells of the dropped column %s that are newer than its timestamp %d",
				table, schema.Quote(dropped.Name), dropped.Retained.DropTimestamp)
		}
	}
	if !d.Cassandra {
		return edited.Build()
	}
	edited.ExpiryLog, edited.ExpiryLogAfter, edited.ExpiryLogValues = 0, 0, true
	edited.PurgeWithinSeconds = schema.DefaultPurgeWithinSeconds
	if table.PurgeWithinSeconds != schema.DefaultPurgeWithinSeconds {
		d.writeNote("table %s loses purge_within_seconds = %d, so deleted values stay on disk until Cassandra compacts them", table, table.PurgeWithinSeconds)
	}
	if table.MaxTTL > 0 {
		d.writeNote("table %s loses max_time_to_live = %d, so later writes are not capped", table, table.MaxTTL)
	}
	if table.ExpiryLog > 0 {
		d.writeNote("table %s loses expiry_log = %d, and its records", table, table.ExpiryLog)
	}
	for _, column := range edited.Columns {
		switch {
		case column.IsExpiringCounter():
			d.writeNote("counter %s of table %s loses DEFAULT TTL %d and each count that has a TTL, because Cassandra's counters never expire",
				schema.Quote(column.Name), table, column.DefaultTTL)
		case column.HasDefaultTTL:
			d.writeNote("column %s of table %s loses DEFAULT TTL %d, so later writes need their own USING TTL", schema.Quote(column.Name), table, column.DefaultTTL)
		}
		column.HasDefaultTTL = false
	}
	return edited.Build()
}

func (d *dumper) restoreMaxTTL(table *schema.Table) {
	if d.Cassandra {
		return
	}
	if table.MaxTTL > 0 {
		d.printf("ALTER TABLE %s WITH max_time_to_live = %d;\n", table.CQLName(), table.MaxTTL)
	}
	for _, column := range table.Columns {
		if column.MaxTTL > 0 {
			d.printf("ALTER TABLE %s ALTER %s SET MAX TTL %d;\n", table.CQLName(), ast.QuoteName(column.Name), column.MaxTTL)
		}
	}
}
