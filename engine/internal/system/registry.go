package system

import (
	"sync"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Registry holds the system tables of one store. The zero value is ready to use, and safe for concurrent use.
type Registry struct {
	// buildOnce defers building the tables, which most scripts never read.
	buildOnce sync.Once
	keyspaces []*schema.Keyspace
	listers   map[*schema.Table]func(*State) []partition
}

// GetKeyspaces returns the system keyspaces.
func (r *Registry) GetKeyspaces() []*schema.Keyspace {
	r.buildOnce.Do(r.buildKeyspaces)
	return r.keyspaces
}

// NewSource returns the row source of table, which must be in one of the registry's keyspaces.
func (r *Registry) NewSource(state *State, table *schema.Table) *Source {
	return &Source{state: state, table: table, listPartitions: r.listers[table]}
}

func (r *Registry) buildKeyspaces() {
	r.listers = map[*schema.Table]func(*State) []partition{}
	localStrategy := map[string]string{"class": "org.apache.cassandra.locator.LocalStrategy"}
	r.addKeyspace(&schema.Keyspace{Name: "system", Replication: localStrategy, DurableWrites: true}, defineSystemTables())
	r.addKeyspace(&schema.Keyspace{Name: "system_schema", Replication: localStrategy, DurableWrites: true}, defineSchemaTables())
	r.addKeyspace(&schema.Keyspace{Name: "system_virtual_schema", Virtual: true}, defineVirtualSchemaTables())
}

func (r *Registry) addKeyspace(keyspace *schema.Keyspace, definitions []tableDefinition) {
	for _, definition := range definitions {
		table := &schema.Table{
			Keyspace: keyspace.Name, Name: definition.name, NextColumnID: rowdata.FirstColumn,
			UUID: uuid.NewMD5(uuid.Nil, []byte(keyspace.Name+"."+definition.name)), Options: schema.DefaultOptions(),
		}
		table.Comment = definition.comment
		columnsByKind := [][]*schema.Column{
			schema.PartitionKey: definition.partitionKey,
			schema.Clustering:   definition.clustering,
			schema.Regular:      definition.regular,
		}
		for kind, columns := range columnsByKind {
			for position, column := range columns {
				column.Kind = schema.ColumnKind(kind)
				column.Position = position
				column.ID = table.NextColumnID
				table.NextColumnID++
			}
			table.Columns = append(table.Columns, columns...)
		}
		keyspace = keyspace.WithTable(table.Build())
		r.listers[table] = definition.listPartitions
	}
	r.keyspaces = append(r.keyspaces, keyspace)
}
