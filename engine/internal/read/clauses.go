package read

import (
	"math"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/internal/selector"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// selectsKind reports whether the selection reads a column of the given kind.
func (q *query) selectsKind(kind schema.ColumnKind) bool {
	return slices.ContainsFunc(q.selection.ReadColumns, func(c *schema.Column) bool { return c.Kind == kind })
}

// selectsRowColumns reports whether the selection reads what differs between the rows of a partition.
func (q *query) selectsRowColumns() bool {
	return q.selection.ReadsAllCells || q.selectsKind(schema.Clustering) || q.selectsKind(schema.Regular)
}

func (q *query) checkDistinct(statement *ast.Select) error {
	switch {
	case statement.PerPartitionLimit != nil:
		return cqlerr.Invalidf("SELECT DISTINCT returns one row for each partition, so it takes no PER PARTITION LIMIT")
	case !q.where.SelectsWholePartitions():
		return cqlerr.Invalidf("SELECT DISTINCT can restrict only partition key and static columns")
	case q.selectsRowColumns():
		return cqlerr.Invalidf("SELECT DISTINCT can select only partition key and static columns")
	case len(statement.OrderBy) > 0 && q.where.HasPartitionIn():
		return cqlerr.Invalidf("SELECT DISTINCT reads no clustering columns, so it cannot order the partitions of an IN by them")
	case q.where.HasPartitionKey():
		return nil
	}
	for _, column := range q.table.PartitionKey {
		if !slices.Contains(q.selection.ReadColumns, column) {
			return cqlerr.Invalidf("SELECT DISTINCT must select the whole partition key: add %s", schema.Quote(column.Name))
		}
	}
	return nil
}

// grouping says which consecutive rows make one result row.
type grouping struct {
	// columns are the clustering columns that a group's rows share, in addition to the partition key.
	columns []*schema.Column
	// function, if set, replaces the value of the last of them.
	function *selector.Grouping
}

func (q *query) compileGroupBy(scope *expr.Scope, statement *ast.Select) error {
	g := &grouping{}
	key, next := q.table.PrimaryKey(), 0
	for _, item := range statement.GroupBy {
		if g.function != nil {
			return cqlerr.Invalidf("a function can only be the last item of GROUP BY")
		}
		column, err := g.compileItem(scope, q.table, item)
		if err != nil {
			return err
		}
		if !q.isNextKeyColumn(key, next, column) {
			return cqlerr.Invalidf("GROUP BY must follow the order of the primary key, omitting only columns restricted with =; %s does not", schema.Quote(column.Name))
		}
		next = column.Index + 1
	}
	if next < len(q.table.PartitionKey) {
		return cqlerr.Invalidf("GROUP BY needs the whole partition key: add %s", schema.Quote(key[next].Name))
	}
	g.columns = key[len(q.table.PartitionKey):next]
	if statement.Distinct && len(g.columns) > 0 {
		return cqlerr.Invalidf("SELECT DISTINCT cannot group by clustering columns")
	}
	q.grouping = g
	return nil
}

// compileItem returns the column that an item of GROUP BY reads.
func (g *grouping) compileItem(scope *expr.Scope, table *schema.Table, item ast.Expr) (column *schema.Column, err error) {
	if named, ok := item.(*ast.Column); ok {
		column, err = table.Column(named.Name)
		if err == nil && !column.IsKey() {
			err = cqlerr.Invalidf("GROUP BY takes only primary key columns, and %s is not one", schema.Quote(column.Name))
		}
		return column, err
	}
	g.function, err = selector.CompileGrouping(scope, table, item)
	if err != nil {
		return nil, err
	}
	column = g.function.Column
	if column.Kind != schema.Clustering {
		err = cqlerr.Invalidf("a function in GROUP BY must read a clustering column, and %s is not one", schema.Quote(column.Name))
	}
	return column, err
}

// isNextKeyColumn reports whether a key column is key[next], or comes after it with
// only columns restricted by = between.
func (q *query) isNextKeyColumn(key []*schema.Column, next int, column *schema.Column) bool {
	return column.Index >= next &&
		!slices.ContainsFunc(key[next:column.Index], func(c *schema.Column) bool { return !q.where.HasEquality(c) })
}

func (q *query) compileOrderBy(clauses []ast.Ordering) error {
	switch {
	case q.where.UsesIndex():
		return cqlerr.Invalidf("a query that uses an index cannot have ORDER BY")
	case !q.where.HasPartitionKey():
		return cqlerr.Invalidf("ORDER BY needs = or IN on the whole partition key")
	}
	// A repeated column keeps its first position and takes its last direction.
	var orderings []ast.Ordering
	for _, o := range clauses {
		if i := slices.IndexFunc(orderings, func(seen ast.Ordering) bool { return seen.Column == o.Column }); i >= 0 {
			orderings[i] = o
		} else {
			orderings = append(orderings, o)
		}
	}
	key, first := q.table.PrimaryKey(), len(q.table.PartitionKey)
	next := first
	for i, o := range orderings {
		column, err := q.table.Column(o.Column)
		if err != nil {
			return err
		}
		name, reverse := schema.Quote(column.Name), o.Descending != column.Descending
		switch {
		case column.Kind != schema.Clustering:
			return cqlerr.Invalidf("ORDER BY takes only clustering columns, and %s is not one", name)
		case !q.isNextKeyColumn(key, next, column):
			return cqlerr.Invalidf("ORDER BY must follow the order of the clustering columns, omitting only those restricted with =; %s does not", name)
		case i > 0 && reverse != q.isReversed:
			return cqlerr.Invalidf("ORDER BY must give the table's clustering order or its exact reverse: reverse the direction of %s", name)
		}
		next, q.isReversed = column.Index+1, reverse
	}
	if q.where.HasPartitionIn() && !q.isTotalAggregate() {
		q.mergeColumnCount = next - first
	}
	return nil
}

// limit is a LIMIT or a PER PARTITION LIMIT. The zero value is none.
type limit struct {
	term   expr.Term
	clause string
}

const unlimited = math.MaxInt64

func (q *query) compileLimit(scope *expr.Scope, e ast.Expr, clause, marker string) (limit, error) {
	if e == nil {
		return limit{}, nil
	}
	term, err := scope.Compile(e, plan.Column{Keyspace: q.table.Keyspace, Table: q.table.Name, Name: marker, Type: types.Int})
	return limit{term, clause}, err
}

func (l limit) eval(env *plan.Env) (int64, error) {
	if l.term == nil || l.term.IsUnset(env) {
		return unlimited, nil
	}
	value, err := l.term.Eval(env)
	if err != nil {
		return 0, err
	}
	if value == nil {
		return 0, cqlerr.Invalidf("%s must be a number above zero, not null", l.clause)
	}
	count := types.Int64(value)
	if count <= 0 {
		return 0, cqlerr.Invalidf("%s must be a number above zero, not %d", l.clause, count)
	}
	return count, nil
}
