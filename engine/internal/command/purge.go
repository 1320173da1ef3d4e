package command

import (
	"bytes"
	"cmp"

	"github.com/ebbdb/ebb/engine/internal/catalog"
	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/where"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// maxPurgeBytes bounds the keys of one PURGE, each of which counts purgeKeyOverhead bytes more than its length.
const (
	maxPurgeBytes    = 64 << 20
	purgeKeyOverhead = 256
)

// CompilePurge returns the plan of PURGE.
func CompilePurge(snapshot *catalog.Snapshot, scope *expr.Scope, statement *ast.Purge) (plan.Plan, error) {
	table, err := snapshot.Table(cmp.Or(statement.Table.Keyspace, scope.Keyspace), statement.Table.Name)
	if err != nil {
		return nil, err
	}
	if err := table.CheckWritable(); err != nil {
		return nil, err
	}
	clause, err := where.CompileWrite(scope, table, statement.Where, where.WriteOptions{StatementName: "PURGE", AllowRanges: true})
	if err != nil {
		return nil, err
	}
	if clause.RestrictsClustering() {
		return nil, cqlerr.Invalidf("PURGE erases whole partitions, so its WHERE cannot restrict clustering columns")
	}
	resource := plan.Resource{Keyspace: table.Keyspace, Table: table.Name, Access: plan.WriteData}
	run := func(env *plan.Env) (plan.Result, error) {
		partitions, err := listPartitions(clause, env)
		if err != nil {
			return plan.Result{}, err
		}
		return plan.Result{}, snapshot.GetStorageTable(table).Purge(env.Ctx, partitions)
	}
	return &command{kind: plan.KindMaintenance, resources: []plan.Resource{resource}, explanation: "purge partitions of " + describeResource(resource), run: run}, nil
}

func listPartitions(clause *where.Clause, env *plan.Env) (partitions []rowdata.Key, err error) {
	var bound where.Bound
	if err := bound.Bind(clause, env); err != nil {
		return nil, err
	}
	byteCount := 0
	for index := range bound.PartitionCount() {
		isInTokenRange, err := bound.SelectPartition(index)
		if err != nil {
			return nil, err
		}
		partition := bound.Keys.PartitionSpan().Start.Partition()
		byteCount += len(partition) + purgeKeyOverhead
		if byteCount > maxPurgeBytes {
			return nil, cqlerr.Invalidf("PURGE names %d partitions, whose keys exceed the limit of %d MiB; split the statement", bound.PartitionCount(), maxPurgeBytes>>20)
		}
		if isInTokenRange {
			partitions = append(partitions, bytes.Clone(partition))
		}
	}
	return partitions, nil
}
