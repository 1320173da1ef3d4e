package command

import (
	"cmp"

	"github.com/ebbdb/ebb/engine/internal/catalog"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/parser/ast"
)

// newDDL returns the plan of a CREATE, ALTER, DROP or TRUNCATE.
func (p Planner) newDDL(snapshot *catalog.Snapshot, statement ast.Statement, keyspace string) plan.Plan {
	resource := findDDLResource(snapshot, statement, keyspace)
	action := "change the schema of "
	if resource.Access == plan.WriteData {
		action = "truncate "
	}
	return &command{
		kind: plan.KindDDL, resources: []plan.Resource{resource}, explanation: action + describeResource(resource),
		run: func(env *plan.Env) (plan.Result, error) {
			change, err := p.Catalog.Apply(env.Ctx, statement, keyspace)
			if change == (schema.Change{}) {
				return plan.Result{}, err
			}
			return plan.Result{Change: &change}, err
		},
	}
}

// findDDLResource returns what a statement changes. A type counts as its keyspace, and an index as its table.
func findDDLResource(snapshot *catalog.Snapshot, statement ast.Statement, keyspace string) plan.Resource {
	var name ast.Name
	access := plan.WriteSchema
	switch statement := statement.(type) {
	case *ast.CreateKeyspace:
		name.Keyspace = statement.Keyspace
	case *ast.AlterKeyspace:
		name.Keyspace = statement.Keyspace
	case *ast.DropKeyspace:
		name.Keyspace = statement.Keyspace
	case *ast.CreateType:
		name.Keyspace = statement.Type.Keyspace
	case *ast.AlterType:
		name.Keyspace = statement.Type.Keyspace
	case *ast.DropType:
		name.Keyspace = statement.Type.Keyspace
	case *ast.CreateTable:
		name = statement.Table
	case *ast.AlterTable:
		name = statement.Table
	case *ast.DropTable:
		name = statement.Table
	case *ast.CreateIndex:
		name = statement.Table
	case *ast.DropIndex:
		name = findIndexedTable(snapshot, cmp.Or(statement.Index.Keyspace, keyspace), statement.Index.Name)
	case *ast.Truncate:
		name, access = statement.Table, plan.WriteData
	}
	return newTableResource(name, keyspace, access)
}

// findIndexedTable returns the name of an index's table, or only the keyspace if there is no such index.
func findIndexedTable(snapshot *catalog.Snapshot, keyspaceName, indexName string) ast.Name {
	name := ast.Name{Keyspace: keyspaceName}
	if keyspace := snapshot.FindKeyspace(keyspaceName); keyspace != nil {
		if table, index := keyspace.FindIndex(indexName); index != nil {
			name.Name = table.Name
		}
	}
	return name
}
