// Package ddl implements the CREATE, ALTER and DROP statements.
//
// [Apply] is a pure function from a schema and a statement to the next schema. It
// does all the validation, with Cassandra's rules and error classes, and accesses
// no data: the catalog persists the result.
package ddl

import (
	"cmp"
	"strings"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// Env is what a statement needs besides the schema.
type Env struct {
	// Keyspace is the session's keyspace, or empty.
	Keyspace string
	// Timestamp is the drop timestamp to record for a dropped column, in microseconds.
	Timestamp int64
	// NewID returns a storage id that no table or index has ever used.
	NewID func() uint32
	// NewUUID returns the id that system_schema reports for a new table.
	NewUUID func() [16]byte
	// DroppedLogs has the last sequence number of the expiry log of each dropped table. The log
	// of a new table with the same name continues from there, so that no saved cursor skips a record.
	DroppedLogs map[ast.Name]int64
}

// Result is the outcome of a statement.
type Result struct {
	Schema *schema.Schema
	// Changes has an entry for every object that differs from the old schema,
	// starting with the statement's target. It is empty if the statement was a
	// no-op, and Schema is then the old schema.
	Changes []schema.Change
}

// Apply returns the result of applying stmt to s.
func Apply(s *schema.Schema, stmt ast.Statement, env Env) (Result, error) {
	e := &editor{Env: env, Result: Result{Schema: s}}
	if err := e.apply(stmt); err != nil {
		return Result{}, err
	}
	return e.Result, nil
}

// editor builds the result of one statement.
type editor struct {
	Env
	Result
}

func (e *editor) apply(stmt ast.Statement) error {
	switch stmt := stmt.(type) {
	case *ast.CreateKeyspace:
		return e.createKeyspace(stmt)
	case *ast.AlterKeyspace:
		return e.alterKeyspace(stmt)
	case *ast.DropKeyspace:
		return e.dropKeyspace(stmt)
	case *ast.CreateTable:
		return e.createTable(stmt)
	case *ast.AlterTable:
		return e.alterTable(stmt)
	case *ast.DropTable:
		return e.dropTable(stmt)
	case *ast.CreateType:
		return e.createType(stmt)
	case *ast.AlterType:
		return e.alterType(stmt)
	case *ast.DropType:
		return e.dropType(stmt)
	case *ast.CreateIndex:
		return e.createIndex(stmt)
	case *ast.DropIndex:
		return e.dropIndex(stmt)
	case *ast.DropNothing:
		return nil
	}
	return cqlerr.New(cqlerr.Internal, "%T is not a DDL statement", stmt)
}

// lookupKeyspace returns the keyspace that contains name, and checks that it can be modified.
// With ifExists, it returns nil and no error for a missing keyspace.
func (e *editor) lookupKeyspace(name ast.Name, ifExists bool) (*schema.Keyspace, error) {
	keyspace := cmp.Or(name.Keyspace, e.Keyspace)
	if err := schema.CheckModifiable(keyspace); err != nil {
		return nil, err
	}
	if ifExists && keyspace != "" {
		return e.Schema.FindKeyspace(keyspace), nil
	}
	return e.Schema.Keyspace(keyspace)
}

// lookupTable returns the named table, and checks that it can be modified. With
// ifExists, it returns nil and no error for a missing table.
func (e *editor) lookupTable(name ast.Name, ifExists bool) (*schema.Table, error) {
	keyspace, err := e.lookupKeyspace(name, ifExists)
	switch {
	case keyspace == nil:
		return nil, err
	case ifExists:
		return keyspace.FindTable(name.Name), nil
	}
	return keyspace.Table(name.Name)
}

func (e *editor) recordChange(kind schema.ChangeKind, target schema.ChangeTarget, keyspace, name string) {
	e.Changes = append(e.Changes, schema.Change{Kind: kind, Target: target, Keyspace: keyspace, Name: name})
}

// putTable builds table and adds it to the schema, replacing any table of the same name.
func (e *editor) putTable(kind schema.ChangeKind, table *schema.Table) {
	if table.ExpiryLog > 0 {
		table.ExpiryLogAfter = max(table.ExpiryLogAfter, e.DroppedLogs[ast.Name{Keyspace: table.Keyspace, Name: table.Name}])
	}
	e.Schema = e.Schema.With(e.Schema.FindKeyspace(table.Keyspace).WithTable(table.Build()))
	e.recordChange(kind, schema.TableTarget, table.Keyspace, table.Name)
}

// Cassandra's limits on the lengths of names, in bytes.
const (
	maxKeyspaceNameLength = 48
	maxTableNameLength    = 222
	maxColumnNameLength   = 65535
)

// checkName rejects, with an error of the given kind, a name that Cassandra could not use in a file name.
func checkName(kind cqlerr.Kind, objectKind, name string, maxLength int) error {
	if name == "" || strings.ContainsFunc(name, isNotWordRune) {
		return cqlerr.New(kind, "the %s name %s must contain only ASCII letters, digits and underscores", objectKind, schema.Quote(name))
	}
	if len(name) > maxLength {
		return cqlerr.New(kind, "the %s name %s has %d characters, and the limit is %d", objectKind, schema.Quote(name), len(name), maxLength)
	}
	return nil
}

func isNotWordRune(r rune) bool {
	return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}
