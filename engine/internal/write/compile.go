package write

import (
	"cmp"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/catalog"
	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/internal/selector"
	"github.com/ebbdb/ebb/engine/internal/where"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// Compile compiles an INSERT, UPDATE, DELETE, TOUCH or BATCH.
func Compile(snapshot *catalog.Snapshot, scope *expr.Scope, tree ast.Statement) (plan.Plan, error) {
	if tree, ok := tree.(*ast.Batch); ok {
		return compileBatch(snapshot, scope, tree)
	}
	s, err := compileStatement(snapshot, scope, tree)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// compiler fills in one statement.
type compiler struct {
	*statement
	snapshot *catalog.Snapshot
	scope    *expr.Scope
}

func compileStatement(snapshot *catalog.Snapshot, scope *expr.Scope, tree ast.Statement) (*statement, error) {
	c := compiler{statement: &statement{store: snapshot.Store}, snapshot: snapshot, scope: scope}
	var err error
	switch tree := tree.(type) {
	case *ast.Insert:
		err = c.compileInsert(tree)
	case *ast.Update:
		err = c.compileUpdate(tree)
	case *ast.Delete:
		err = c.compileDelete(tree)
	case *ast.Touch:
		err = c.compileTouch(tree)
	default:
		err = errNotAWrite
	}
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(c.operations, func(a, b operation) int { return cmp.Compare(a.column.ID, b.column.ID) })
	if c.isConditional() {
		c.failureColumns = newResultColumns(c.table, c.appendFailureColumns(nil))
	}
	return c.statement, c.validate()
}

var errNotAWrite = cqlerr.Invalidf("a batch takes only INSERT, UPDATE, DELETE and TOUCH statements")

// compileTableAndUsing resolves the statement's table and compiles its USING clause.
func (c compiler) compileTableAndUsing(name ast.Name, using ast.Using) (err error) {
	c.table, err = c.snapshot.Table(cmp.Or(name.Keyspace, c.scope.Keyspace), name.Name)
	if err != nil {
		return err
	}
	if err := c.table.CheckWritable(); err != nil {
		return err
	}
	c.storedTable = c.snapshot.GetStorageTable(c.table)
	c.using, err = compileUsing(c.scope, c.table.Keyspace, c.table.Name, using)
	return err
}

// compileTerm compiles e as a value of type t. If e is a bind marker, its metadata has name and t.
func (c compiler) compileTerm(e ast.Expr, name string, t *types.Type) (expr.Term, error) {
	return c.scope.Compile(e, plan.Column{Keyspace: c.table.Keyspace, Table: c.table.Name, Name: name, Type: t})
}

// resolveNonKeyColumn returns the named column, which must be outside the
// primary key. usage completes the error message "it cannot be ...".
func (c compiler) resolveNonKeyColumn(name, usage string) (*schema.Column, error) {
	column, err := c.table.Column(name)
	if err != nil {
		return nil, err
	}
	if column.IsKey() {
		return nil, cqlerr.Invalidf("%s is part of the primary key, so it cannot be %s", schema.Quote(name), usage)
	}
	return column, nil
}

func (c compiler) compileUpdate(tree *ast.Update) error {
	if err := c.compileTableAndUsing(tree.Table, tree.Using); err != nil {
		return err
	}
	if err := c.compileIf(tree.IfExists, tree.If); err != nil {
		return err
	}
	for _, assignment := range tree.Set {
		op, err := c.compileAssignment(assignment)
		if err != nil {
			return err
		}
		c.operations = append(c.operations, op)
	}
	if err := c.compileWhere(tree.Where, where.WriteOptions{StatementName: "UPDATE", StaticOnly: c.isStaticOnly()}); err != nil {
		return err
	}
	return c.compileReturning(tree.Returning)
}

func (c compiler) compileDelete(tree *ast.Delete) error {
	if err := c.compileTableAndUsing(tree.Table, tree.Using); err != nil {
		return err
	}
	for _, target := range tree.Targets {
		op, err := c.compileDeletion(target)
		if err != nil {
			return err
		}
		c.operations = append(c.operations, op)
	}
	c.isDelete = true
	c.deletesRows = len(tree.Targets) == 0
	if err := c.compileIf(tree.IfExists, tree.If); err != nil {
		return err
	}
	options := where.WriteOptions{StatementName: "DELETE", StaticOnly: c.isStaticOnly(), AllowRanges: true}
	if err := c.compileWhere(tree.Where, options); err != nil {
		return err
	}
	switch {
	case c.targetKind == targetRow || c.targetKind == targetStaticRow:
		return c.compileReturning(tree.Returning)
	case tree.Returning != nil:
		return cqlerr.Invalidf("a DELETE with RETURNING needs the whole primary key, unless it deletes only static columns")
	case c.hasIf():
		return cqlerr.Invalidf("a DELETE with IF needs the whole primary key, unless it deletes and tests only static columns")
	case !c.deletesRows:
		return cqlerr.Invalidf("columns cannot be deleted from a range of rows: give the whole primary key")
	}
	return nil
}

// compileWhere sets c.where and c.targetKind.
func (c compiler) compileWhere(relations []ast.Relation, options where.WriteOptions) (err error) {
	c.where, err = where.CompileWrite(c.scope, c.table, relations, options)
	if err != nil {
		return err
	}
	switch {
	case options.StaticOnly:
		c.targetKind = targetStaticRow
	case c.where.HasFullClusteringKey():
		c.targetKind = targetRow
	case c.where.RestrictsClustering():
		c.targetKind = targetRowRange
	default:
		c.targetKind = targetPartition
	}
	return nil
}

// compileReturning compiles a RETURNING clause, which may be nil.
func (c compiler) compileReturning(tree *ast.Returning) (err error) {
	if tree == nil {
		return nil
	}
	c.returning, err = selector.Compile(c.scope, c.table, tree.Selectors, false)
	if err == nil && c.returning.HasAggregates {
		return cqlerr.Invalidf("RETURNING returns one row, so it cannot have an aggregate function")
	}
	return err
}

// validate rejects clauses that cannot be combined with each other, with the kind of statement or with a counter table.
func (s *statement) validate() error {
	switch {
	case s.touch == nil && s.using.ttlMode != ast.ExactTTL:
		return cqlerr.Invalidf("USING %s compares with the stored TTL, so only TOUCH can have it: write USING TTL", ttlOptionNames[s.using.ttlMode])
	case s.touch == nil && s.using.hasRowExpiry:
		return cqlerr.Invalidf("only the USING EXPIRY of a TOUCH can read columns")
	case s.hasIf() && s.using.timestamp != nil:
		return cqlerr.Invalidf("a write with an IF clause takes its timestamp from the store: remove USING TIMESTAMP")
	case s.returning != nil && s.hasIn():
		return cqlerr.Invalidf("a write with RETURNING must select exactly one row, so its WHERE cannot have IN")
	case s.isConditional() && !s.isBulkTouch() && s.hasIn():
		return cqlerr.Invalidf("a write that returns [applied] must select exactly one row, so its WHERE cannot have IN")
	case s.table.IsCounter:
		return s.validateCounterWrite()
	}
	return nil
}

func (s *statement) validateCounterWrite() error {
	switch {
	case s.hasIf():
		return cqlerr.Invalidf("table %s holds counters, so writes to it cannot have an IF clause", s.table)
	case s.using.timestamp != nil:
		return cqlerr.Invalidf("table %s holds counters, so writes to it cannot have USING TIMESTAMP", s.table)
	case s.using.keepTTL:
		return cqlerr.Invalidf("table %s holds counters, and an increment always keeps the TTL of a count: remove USING KEEP TTL", s.table)
	case s.touch != nil && s.touch.skipsCellsWithoutTTL:
		return cqlerr.Invalidf("a TOUCH with no column list skips every counter of table %s: name the counters, or write TOUCH *", s.table)
	case !s.using.hasTTLOrExpiry():
		return nil
	}
	for _, column := range slices.Concat(s.table.Statics, s.table.Regular) {
		isUpdated := slices.ContainsFunc(s.operations, func(op operation) bool { return op.column == column })
		isTouched := s.touch != nil && s.touch.isCovered[column.Index]
		if (isUpdated || isTouched) && !column.IsExpiringCounter() {
			return cqlerr.Invalidf("counter %s has no DEFAULT TTL and never expires, so a write to it cannot have a TTL or an expiry", schema.Quote(column.Name))
		}
	}
	return nil
}
