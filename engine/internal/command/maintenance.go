package command

import (
	"context"

	"github.com/ebbdb/ebb/engine/internal/catalog"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage"
)

func newMaintenance(verb string, resource plan.Resource, run func(context.Context) error) plan.Plan {
	return &command{
		kind: plan.KindMaintenance, resources: []plan.Resource{resource}, explanation: verb + " " + describeResource(resource),
		run: func(env *plan.Env) (plan.Result, error) { return plan.Result{}, run(env.Ctx) },
	}
}

// NewBackup returns the plan that copies the store into the directory at path.
func (p Planner) NewBackup(path string) plan.Plan {
	return newMaintenance("back up", plan.Resource{Access: plan.ReadData}, func(ctx context.Context) error {
		return p.Catalog.Snapshot().Store.Backup(ctx, path)
	})
}

// NewCheck returns the plan that verifies the store.
func (p Planner) NewCheck() plan.Plan {
	return newMaintenance("check", plan.Resource{Access: plan.ReadData}, p.Catalog.Check)
}

// NewClockReset returns the plan that sets the store's time back to the wall clock's.
func (p Planner) NewClockReset() plan.Plan {
	return newMaintenance("reset the clock of", plan.Resource{Access: plan.WriteData}, p.Catalog.Snapshot().Store.ResetClock)
}

func newCompact(snapshot *catalog.Snapshot, statement ast.Compact, sessionKeyspace string) plan.Plan {
	target := plan.Resource{Keyspace: statement.Keyspace, Table: statement.Table, Access: plan.WriteData}
	// A single name is a keyspace if there is one, and otherwise a table of the session's keyspace.
	if target.Table == "" && snapshot.FindKeyspace(target.Keyspace) == nil && snapshot.FindTable(sessionKeyspace, target.Keyspace) != nil {
		target.Keyspace, target.Table = sessionKeyspace, target.Keyspace
	}
	return newMaintenance("compact", target, func(ctx context.Context) error {
		if target.Keyspace == "" {
			return snapshot.Store.Compact(ctx)
		}
		tables, err := listStoredTables(snapshot, target)
		if err != nil || len(tables) == 0 {
			return err
		}
		return snapshot.Store.Compact(ctx, tables...)
	})
}

// listStoredTables returns the storage of the table or keyspace that target names.
func listStoredTables(snapshot *catalog.Snapshot, target plan.Resource) ([]*storage.Table, error) {
	keyspace, err := snapshot.Keyspace(target.Keyspace)
	if err != nil {
		return nil, err
	}
	if target.Table != "" {
		if _, err := keyspace.Table(target.Table); err != nil {
			return nil, err
		}
	}
	var tables []*storage.Table
	for table := range keyspace.Tables() {
		if !table.IsSystem() && (target.Table == "" || target.Table == table.Name) {
			tables = append(tables, snapshot.GetStorageTable(table))
		}
	}
	return tables, nil
}
