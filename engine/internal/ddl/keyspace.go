package ddl

import (
	"maps"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/parser/ast"
)

func (e *editor) createKeyspace(stmt *ast.CreateKeyspace) error {
	if protocol.IsSystemKeyspace(stmt.Keyspace) {
		return cqlerr.Invalidf("the keyspace name %s is reserved for a system keyspace", stmt.Keyspace)
	}
	if err := checkName(cqlerr.Invalid, "keyspace", stmt.Keyspace, maxKeyspaceNameLength); err != nil {
		return err
	}
	if err := checkPropertyNames(stmt.Properties, "keyspace", keyspaceOptions); err != nil {
		return err
	}
	if !hasProperty(stmt.Properties, "replication") {
		return cqlerr.Invalidf("a keyspace needs the replication option, such as {'class': 'SimpleStrategy', 'replication_factor': 1}")
	}
	if e.Schema.FindKeyspace(stmt.Keyspace) != nil {
		if stmt.IfNotExists {
			return nil
		}
		err := cqlerr.New(cqlerr.AlreadyExists, "keyspace %s already exists", schema.Quote(stmt.Keyspace))
		err.Keyspace = stmt.Keyspace
		return err
	}
	keyspace := &schema.Keyspace{Name: stmt.Keyspace, DurableWrites: true}
	if err := setKeyspaceOptions(keyspace, stmt.Properties); err != nil {
		return err
	}
	e.Schema = e.Schema.With(keyspace)
	e.recordChange(schema.Created, schema.KeyspaceTarget, keyspace.Name, "")
	return nil
}

func (e *editor) alterKeyspace(stmt *ast.AlterKeyspace) error {
	if err := checkPropertyNames(stmt.Properties, "keyspace", keyspaceOptions); err != nil {
		return err
	}
	old, err := e.lookupKeyspace(ast.Name{Keyspace: stmt.Keyspace}, stmt.IfExists)
	if old == nil {
		return err
	}
	keyspace := *old
	if err := setKeyspaceOptions(&keyspace, stmt.Properties); err != nil {
		return err
	}
	if keyspace.DurableWrites != old.DurableWrites || !maps.Equal(keyspace.Replication, old.Replication) {
		e.Schema = e.Schema.With(&keyspace)
		e.recordChange(schema.Updated, schema.KeyspaceTarget, keyspace.Name, "")
	}
	return nil
}

func (e *editor) dropKeyspace(stmt *ast.DropKeyspace) error {
	keyspace, err := e.lookupKeyspace(ast.Name{Keyspace: stmt.Keyspace}, stmt.IfExists)
	if keyspace == nil {
		return err
	}
	e.Schema = e.Schema.Without(keyspace.Name)
	e.recordChange(schema.Dropped, schema.KeyspaceTarget, keyspace.Name, "")
	for table := range keyspace.Tables() {
		e.recordChange(schema.Dropped, schema.TableTarget, keyspace.Name, table.Name)
	}
	for t := range keyspace.Types() {
		e.recordChange(schema.Dropped, schema.TypeTarget, keyspace.Name, t.Name)
	}
	return nil
}

var keyspaceOptions = []string{"durable_writes", "replication"}

func setKeyspaceOptions(keyspace *schema.Keyspace, properties []ast.Property) error {
	for _, p := range properties {
		var err error
		switch {
		case p.Name == "durable_writes":
			keyspace.DurableWrites, err = parseBool(p)
		case p.IsMap && len(p.Map) == 0 && keyspace.Replication != nil:
			// An ALTER with an empty map keeps the replication as it is.
		default:
			keyspace.Replication, err = parseReplication(p, keyspace.Replication)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
