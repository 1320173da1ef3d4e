package write

import (
	"slices"

	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/internal/selector"
	"github.com/ebbdb/ebb/engine/internal/where"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/storage"
)

// targetKind says what part of a partition a statement's key selects.
type targetKind uint8

const (
	targetRow targetKind = iota
	targetStaticRow
	targetRowRange
	targetPartition
)

// statement is a compiled INSERT, UPDATE, DELETE or TOUCH. It is immutable.
type statement struct {
	store       *storage.Store
	table       *schema.Table
	storedTable *storage.Table

	// An INSERT with VALUES has keyTerms, one for each primary key column that it lists.
	// UPDATE, DELETE and TOUCH have where.
	keyTerms   []expr.Term
	where      *where.Clause
	targetKind targetKind

	// operations are sorted by column id, and within a column are in source order.
	operations []operation
	// document replaces keyTerms and operations for INSERT JSON. Otherwise it is nil.
	document *jsonDocument
	// touch is nil unless the statement is a TOUCH.
	touch *touchClause
	using usingClause
	// returning is nil if there is no RETURNING clause.
	returning *selector.Selection
	// isDelete is set for any DELETE, whose RETURNING clause reads the row from before the write.
	isDelete bool
	// writesRowMarker is set for an INSERT, unless it writes only the static row.
	writesRowMarker bool
	// deletesRows is set for a DELETE that lists no columns.
	deletesRows bool
	// needsReadBeforeWrite is set if an operation depends on a stored list, or adds to a stored value.
	needsReadBeforeWrite bool

	existence existenceCondition
	// conditions has those on regular columns before those on static ones, which is their order in the result.
	conditions []condition
	// failureColumns describes the result of a conditional statement that is outside a batch and does not apply.
	failureColumns []plan.Column
}

func (s *statement) Columns() []plan.Column {
	switch {
	case s.returning != nil:
		return s.returning.Columns
	case s.isBulkTouch():
		return []plan.Column{{Keyspace: s.table.Keyspace, Table: s.table.Name, Name: "[touched]", Type: types.Bigint}}
	}
	return nil
}

func (s *statement) Run(env *plan.Env) (plan.Result, error) {
	if s.isBulkTouch() {
		return executeBulkTouch(s, env, defaultBulkLimits)
	}
	return execute(s, env)
}

// isBulkTouch reports whether the statement is a TOUCH whose WHERE does not give one whole primary key.
func (s *statement) isBulkTouch() bool { return s.touch != nil && s.touch.keyQuery != nil }

// hasIf reports whether the statement has an IF clause, which makes it a lightweight transaction.
func (s *statement) hasIf() bool { return s.existence != noExistenceCondition || len(s.conditions) > 0 }

// isConditional reports whether stored data decides if the statement applies.
func (s *statement) isConditional() bool { return s.hasIf() || s.using.keepTTL || s.touch != nil }

// isBlind reports whether the statement can share the transaction of a [BatchWriter]. It must read
// nothing. Nor may it have USING EXPIRY on a table with an expiry log: its cells may be expired
// already, and a later statement could supersede them before they are logged.
func (s *statement) isBlind() bool {
	return !s.isConditional() && !s.needsReadBeforeWrite && s.returning == nil && (s.using.expiry == nil || s.table.ExpiryLog == 0)
}

// updatesColumnKind reports whether the statement has an operation on a column of the given kind.
func (s *statement) updatesColumnKind(kind schema.ColumnKind) bool {
	if s.document != nil {
		return slices.ContainsFunc(s.document.columns, func(column *schema.Column) bool { return column.Kind == kind })
	}
	return slices.ContainsFunc(s.operations, func(op operation) bool { return op.column.Kind == kind })
}

// hasConditionOn reports whether the statement has a condition on a column of the given kind.
func (s *statement) hasConditionOn(kind schema.ColumnKind) bool {
	return slices.ContainsFunc(s.conditions, func(c condition) bool { return c.column.Kind == kind })
}

// isStaticOnly reports whether the statement updates a static column, and neither updates nor tests a regular one.
func (s *statement) isStaticOnly() bool {
	return s.updatesColumnKind(schema.Static) && !s.updatesColumnKind(schema.Regular) && !s.hasConditionOn(schema.Regular)
}

// hasIn reports whether the WHERE clause has an IN that may select other than one key.
func (s *statement) hasIn() bool {
	return s.where != nil && (s.where.HasPartitionIn() || s.where.HasClusteringIn())
}

func isList(column *schema.Column) bool { return column.Type.Kind == types.KindList }
