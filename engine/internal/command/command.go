// Package command has the plans of everything but SELECT, DESCRIBE and writes: DDL,
// USE, ADVANCE, COMPACT and PURGE, and the dumps, watches and maintenance of the Go API.
//
// Except in PURGE, a statement's names are resolved when its plan runs, so it can be prepared before they exist.
package command

import (
	"cmp"

	"github.com/ebbdb/ebb/engine/internal/catalog"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/parser/ast"
)

// Planner makes the plans of one store.
type Planner struct {
	Catalog *catalog.Catalog
	// Clock is what ADVANCE moves. It is nil for a store on disk.
	Clock *OffsetClock
}

// Compile returns the plan of a statement, for a session that uses keyspace.
func (p Planner) Compile(snapshot *catalog.Snapshot, statement ast.Statement, keyspace string) plan.Plan {
	switch statement := statement.(type) {
	case *ast.Use:
		return newUse(snapshot, statement.Keyspace)
	case *ast.Advance:
		return newAdvance(p.Clock, statement.Duration)
	case *ast.Compact:
		return newCompact(snapshot, *statement, keyspace)
	}
	return p.newDDL(snapshot, statement, keyspace)
}

// command is a plan with no columns, whose run is one function.
type command struct {
	kind        plan.Kind
	resources   []plan.Resource
	explanation string
	run         func(*plan.Env) (plan.Result, error)
}

func (c *command) Kind() plan.Kind { return c.kind }

func (c *command) Resources() []plan.Resource { return c.resources }

func (c *command) Explain() string { return c.explanation }

func (*command) Columns() []plan.Column { return nil }

func (c *command) Run(env *plan.Env) (plan.Result, error) { return c.run(env) }

func newUse(snapshot *catalog.Snapshot, keyspace string) plan.Plan {
	return &command{kind: plan.KindUse, explanation: "use keyspace " + ast.QuoteName(keyspace), run: func(*plan.Env) (plan.Result, error) {
		_, err := snapshot.Keyspace(keyspace)
		return plan.Result{Keyspace: keyspace}, err
	}}
}

// newTableResource returns the resource of a table that may not exist. defaultKeyspace applies if name has none.
func newTableResource(name ast.Name, defaultKeyspace string, access plan.Access) plan.Resource {
	return plan.Resource{Keyspace: cmp.Or(name.Keyspace, defaultKeyspace), Table: name.Name, Access: access}
}

// describeResource names a resource in an explanation.
func describeResource(resource plan.Resource) string {
	switch {
	case resource.Table != "":
		return "table " + ast.Name{Keyspace: resource.Keyspace, Name: resource.Table}.String()
	case resource.Keyspace != "":
		return "keyspace " + ast.QuoteName(resource.Keyspace)
	}
	return "the store"
}
