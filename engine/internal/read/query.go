package read

import (
	"cmp"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/catalog"
	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/internal/selector"
	"github.com/ebbdb/ebb/engine/internal/system"
	"github.com/ebbdb/ebb/engine/internal/where"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage"
)

// query is a compiled SELECT.
type query struct {
	table *schema.Table
	store *storage.Store
	// One of stored and virtual is set.
	stored  *storage.Table
	virtual *system.Source

	path                     accessPath
	selection                *selector.Selection
	where                    *where.Clause
	grouping                 *grouping
	limit, perPartitionLimit limit
	isDistinct, isReversed   bool
	// mergeColumnCount is the number of clustering columns by which the rows of several
	// partitions interleave. It is zero if partitions come one after the other.
	mergeColumnCount int
	// readsStatics is set if the result can depend on static rows.
	readsStatics bool
	// readsEveryElement is set if nothing is saved by a column filter.
	readsEveryElement bool
}

// Compile compiles a SELECT.
func Compile(snapshot *catalog.Snapshot, scope *expr.Scope, statement *ast.Select) (plan.Plan, error) {
	table, err := snapshot.Table(cmp.Or(statement.Table.Keyspace, scope.Keyspace), statement.Table.Name)
	if err != nil {
		return nil, err
	}
	q := &query{table: table, store: snapshot.Store, stored: snapshot.GetStorageTable(table), virtual: snapshot.NewSystemSource(table), isDistinct: statement.Distinct}
	q.selection, err = selector.Compile(scope, table, statement.Selectors, statement.JSON)
	if err != nil {
		return nil, err
	}
	// As in Cassandra, the tables of a virtual keyspace may always be filtered.
	allowFiltering := statement.AllowFiltering || table.Keyspace == "system_virtual_schema"
	q.where, err = where.CompileSelect(scope, table, statement.Where, allowFiltering)
	if err != nil {
		return nil, err
	}
	if err := q.compileClauses(scope, statement); err != nil {
		return nil, err
	}
	w := q.where
	q.readsStatics = table.HasStatics && (w.AllowsStaticOnlyRows() || q.selection.ReadsAllCells || q.selectsKind(schema.Static) ||
		slices.ContainsFunc(w.FilteredColumns(), func(c *schema.Column) bool { return c.Kind == schema.Static }))
	q.path = q.chooseAccessPath()
	q.readsEveryElement = q.needsEveryElement()
	return q, nil
}

// compileClauses compiles DISTINCT and all that follows WHERE.
func (q *query) compileClauses(scope *expr.Scope, statement *ast.Select) (err error) {
	if q.where.RestrictsClustering() && q.selectsKind(schema.Static) && !q.selectsRowColumns() {
		return cqlerr.Invalidf("a query that selects only static columns cannot restrict clustering columns")
	}
	if statement.Distinct {
		if err := q.checkDistinct(statement); err != nil {
			return err
		}
	}
	if len(statement.GroupBy) > 0 {
		if err := q.compileGroupBy(scope, statement); err != nil {
			return err
		}
	}
	if q.isTotalAggregate() && statement.PerPartitionLimit != nil {
		return cqlerr.Invalidf("an aggregate takes PER PARTITION LIMIT only with GROUP BY")
	}
	if len(statement.OrderBy) > 0 {
		if err := q.compileOrderBy(statement.OrderBy); err != nil {
			return err
		}
	}
	q.perPartitionLimit, err = q.compileLimit(scope, statement.PerPartitionLimit, "PER PARTITION LIMIT", "[per_partition_limit]")
	if err != nil {
		return err
	}
	q.limit, err = q.compileLimit(scope, statement.Limit, "LIMIT", "[limit]")
	return err
}

// isTotalAggregate reports whether all rows make one result row.
func (q *query) isTotalAggregate() bool { return q.selection.HasAggregates && q.grouping == nil }

// combinesRows reports whether a result row can stand for several rows.
func (q *query) combinesRows() bool { return q.selection.HasAggregates || q.grouping != nil }

func (q *query) Columns() []plan.Column { return q.selection.Columns }

func (q *query) Run(env *plan.Env) (plan.Result, error) {
	r := rowsPool.Get().(*resultRows)
	if err := r.start(q, env); err != nil {
		r.Close()
		return plan.Result{}, err
	}
	return plan.Result{Rows: r, Columns: q.selection.Columns}, nil
}
