package ddl

import (
	"slices"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage/rowdata"
)

func (e *editor) createTable(stmt *ast.CreateTable) error {
	keyspace, err := e.lookupKeyspace(stmt.Table, false)
	if err != nil {
		return err
	}
	table := &schema.Table{Keyspace: keyspace.Name, Name: stmt.Table.Name, NextColumnID: rowdata.FirstColumn}
	if len(stmt.PrimaryKeys) != 1 {
		return cqlerr.Invalidf("table %s needs exactly one PRIMARY KEY, and has %d", table, len(stmt.PrimaryKeys))
	}
	if keyspace.FindTable(table.Name) != nil {
		if stmt.IfNotExists {
			return nil
		}
		err := cqlerr.New(cqlerr.AlreadyExists, "table %s already exists", table)
		err.Keyspace, err.Name = table.Keyspace, table.Name
		return err
	}
	if err := e.initTableOptions(table, stmt.Properties); err != nil {
		return err
	}
	if err := addColumns(keyspace, table, stmt.Columns, false); err != nil {
		return err
	}
	if err := setPrimaryKey(table.Build(), stmt.PrimaryKeys[0]); err != nil {
		return err
	}
	if err := setClusteringOrder(table.Build(), stmt.Order); err != nil {
		return err
	}
	if err := checkTable(table, cqlerr.Invalid); err != nil {
		return err
	}
	if err := checkName(cqlerr.Config, "table", table.Name, maxTableNameLength); err != nil {
		return err
	}
	table.ID = e.NewID()
	e.putTable(schema.Created, table)
	return nil
}

func (e *editor) dropTable(stmt *ast.DropTable) error {
	table, err := e.lookupTable(stmt.Table, stmt.IfExists)
	if table == nil {
		return err
	}
	e.Schema = e.Schema.With(e.Schema.FindKeyspace(table.Keyspace).WithoutTable(table.Name))
	e.recordChange(schema.Dropped, schema.TableTarget, table.Keyspace, table.Name)
	return nil
}

func (e *editor) initTableOptions(table *schema.Table, properties []ast.Property) error {
	table.Options = schema.DefaultOptions()
	if err := setOptions(&table.Options, properties); err != nil {
		return err
	}
	if table.Compaction["class"] == compactionPackage+leveledCompaction && !hasProperty(properties, "bloom_filter_fp_chance") {
		table.BloomFilterFPChance = 0.1
	}
	i := slices.IndexFunc(properties, func(p ast.Property) bool { return p.Name == "id" })
	if i < 0 {
		table.UUID = e.NewUUID()
		return nil
	}
	id, err := uuid.Parse(properties[i].Value)
	if err != nil {
		return cqlerr.Configf("table option id must be a UUID, not %.64q", properties[i].Value)
	}
	table.UUID = id
	return nil
}

// addColumns appends regular and static columns to a table that is being edited.
// With ifNotExists it skips those that already exist.
func addColumns(keyspace *schema.Keyspace, table *schema.Table, defs []ast.ColumnDef, ifNotExists bool) error {
	added := make(map[string]bool, len(defs))
	dropped := indexDroppedColumns(table)
	for _, def := range defs {
		column, err := newColumn(keyspace, def)
		if err != nil {
			return err
		}
		if added[def.Name] || table.FindColumn(def.Name) != nil {
			if ifNotExists {
				continue
			}
			return cqlerr.Invalidf("table %s already has a column %s", table, schema.Quote(def.Name))
		}
		var retained *schema.RetainedCells
		if i, ok := dropped[def.Name]; ok {
			if err := checkReAddedColumn(column, table.Dropped[i]); err != nil {
				return err
			}
			retained = table.Dropped[i].Retained
		}
		added[def.Name] = true
		if retained != nil {
			column.ID = retained.ColumnID
		} else {
			column.ID = table.NextColumnID
			table.NextColumnID++
		}
		table.Columns = append(table.Columns, column)
	}
	return nil
}

func newColumn(keyspace *schema.Keyspace, def ast.ColumnDef) (*schema.Column, error) {
	if err := checkColumnName(def.Name); err != nil {
		return nil, err
	}
	t, err := keyspace.ResolveType(def.Type)
	if err != nil {
		return nil, err
	}
	if t.Kind == types.KindUDT && !t.Frozen && slices.ContainsFunc(t.Elems, (*types.Type).IsMultiCell) {
		return nil, cqlerr.Invalidf("column %s must be frozen<%.64s>, because that type holds a collection that is not frozen",
			schema.Quote(def.Name), t)
	}
	column := &schema.Column{Name: def.Name, Type: t, Kind: schema.Regular}
	if def.Static {
		column.Kind = schema.Static
	}
	if err := setDefaultTTL(column, def.DefaultTTL); err != nil {
		return nil, err
	}
	return column, setMaxTTL(column, def.MaxTTL)
}

func checkColumnName(name string) error {
	if name == "" || len(name) > maxColumnNameLength {
		return cqlerr.Invalidf("the name %s must have from 1 to %d bytes", schema.Quote(name), maxColumnNameLength)
	}
	return nil
}

func setPrimaryKey(table *schema.Table, key ast.PrimaryKey) error {
	for kind, names := range [][]string{schema.PartitionKey: key.Partition, schema.Clustering: key.Clustering} {
		for position, name := range names {
			column, err := table.Column(name)
			if err != nil {
				return err
			}
			if reason := explainInvalidKeyColumn(column); reason != "" {
				return cqlerr.Invalidf("column %s cannot be in the PRIMARY KEY: %s", schema.Quote(name), reason)
			}
			column.Kind = schema.ColumnKind(kind)
			column.Position = position
		}
	}
	return nil
}

// explainInvalidKeyColumn returns why column cannot be added to the primary key, or "" if it can.
func explainInvalidKeyColumn(column *schema.Column) string {
	switch {
	case column.IsKey():
		return "it is listed twice"
	case column.Kind == schema.Static:
		return "it is static"
	case column.Type.IsMultiCell():
		return "its type must be frozen<...>"
	case column.Type.Kind == types.KindCounter:
		return "it is a counter"
	case column.Type.ContainsDuration():
		return "durations have no order"
	}
	return ""
}

func setClusteringOrder(table *schema.Table, order []ast.Ordering) error {
	for position, ordering := range order {
		column := table.FindColumn(ordering.Column)
		if column == nil || column.Kind != schema.Clustering {
			return cqlerr.Invalidf("CLUSTERING ORDER BY names %s, which is not a clustering column", schema.Quote(ordering.Column))
		}
		if column.Position != position {
			return cqlerr.Invalidf("CLUSTERING ORDER BY must name the clustering columns once each and in primary key order, in which %s has position %d",
				schema.Quote(column.Name), column.Position+1)
		}
		column.Descending = ordering.Descending
	}
	return nil
}

// checkTable validates the rules that involve several columns or options of a built
// table. A mix of counter and non-counter columns is an error of kind mixedCountersKind,
// which in Cassandra differs between CREATE and ALTER.
func checkTable(table *schema.Table, mixedCountersKind cqlerr.Kind) error {
	if table.HasStatics && len(table.Clustering) == 0 {
		return cqlerr.Invalidf("column %s cannot be static: table %s has no clustering column", schema.Quote(table.Statics[0].Name), table)
	}
	for _, column := range table.Columns {
		isCounter := column.Type.Kind == types.KindCounter
		if !column.IsKey() && isCounter != table.IsCounter {
			return newMixedCountersError(mixedCountersKind, table, column)
		}
	}
	return checkTTLs(table)
}

func newMixedCountersError(kind cqlerr.Kind, table *schema.Table, column *schema.Column) error {
	return cqlerr.New(kind, "column %s would mix counter and non-counter columns outside the primary key of table %s",
		schema.Quote(column.Name), table)
}
