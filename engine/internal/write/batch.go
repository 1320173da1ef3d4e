package write

import (
	"github.com/ebbdb/ebb/engine/internal/catalog"
	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// batch is a compiled BEGIN BATCH. A logged, unlogged or counter batch is one
// transaction alike, so its kind only decides which statements it may hold.
type batch struct {
	statements []*statement
	// timestamp is the batch's USING TIMESTAMP, or nil.
	timestamp expr.Term
	// usesBatchEnvs is set if each statement has its own Env. See [NewBatch].
	usesBatchEnvs bool
}

func (*batch) Columns() []plan.Column { return nil }

func (b *batch) Run(env *plan.Env) (plan.Result, error) { return execute(b, env) }

// NewBatch combines statements that were compiled separately. Each takes its
// values from the element of [plan.Env.BatchEnvs] at its own index.
func NewBatch(kind ast.BatchKind, plans []plan.Plan) (plan.Plan, error) {
	b := &batch{statements: make([]*statement, len(plans)), usesBatchEnvs: true}
	for i, p := range plans {
		s, ok := p.(*statement)
		if !ok {
			return nil, cqlerr.Invalidf("statement %d cannot be in a batch, which holds only INSERT, UPDATE, DELETE and TOUCH", i+1)
		}
		b.statements[i] = s
	}
	if err := b.validate(kind); err != nil {
		return nil, err
	}
	return b, nil
}

func compileBatch(snapshot *catalog.Snapshot, scope *expr.Scope, tree *ast.Batch) (plan.Plan, error) {
	b := &batch{}
	// Drivers get a routing key only if all statements write to one table, and each has a routing key.
	var partitionKeyMarkers []int
	for i, child := range tree.Statements {
		s, err := compileStatement(snapshot, scope, child)
		if err != nil {
			return nil, err
		}
		b.statements = append(b.statements, s)
		switch {
		case s.table != b.statements[0].table:
			partitionKeyMarkers = nil
		case i == 0 || partitionKeyMarkers != nil:
			partitionKeyMarkers = scope.PartitionKeyMarkers
		}
	}
	scope.PartitionKeyMarkers = partitionKeyMarkers

	var keyspace, table string
	if len(b.statements) > 0 {
		keyspace = b.statements[0].table.Keyspace
		table = b.statements[0].table.Name
	}
	using, err := compileUsing(scope, keyspace, table, tree.Using)
	if err != nil {
		return nil, err
	}
	if using.setsExpiration() {
		return nil, cqlerr.Invalidf("a batch as a whole cannot have a TTL or an expiry: give one to each statement")
	}
	b.timestamp = using.timestamp
	if err := b.validate(tree.Kind); err != nil {
		return nil, err
	}
	return b, nil
}

// validate rejects statements and options that cannot be combined in a batch of the given kind.
func (b *batch) validate(kind ast.BatchKind) error {
	var hasCounter, hasNonCounter, hasIf, hasIn, hasStatementTimestamp, spansTables bool
	for _, s := range b.statements {
		if s.returning != nil {
			return cqlerr.Invalidf("a batch returns no rows, so a statement in it cannot have RETURNING")
		}
		if s.isBulkTouch() {
			return cqlerr.Invalidf("a TOUCH of many rows commits in several steps, so it cannot be in a batch: give one whole primary key")
		}
		hasCounter = hasCounter || s.table.IsCounter
		hasNonCounter = hasNonCounter || !s.table.IsCounter
		hasIf = hasIf || s.hasIf()
		hasIn = hasIn || s.hasIn()
		hasStatementTimestamp = hasStatementTimestamp || s.using.timestamp != nil
		spansTables = spansTables || s.storedTable != b.statements[0].storedTable
	}
	isCounterBatch := hasCounter || kind == ast.CounterBatch
	switch {
	case b.timestamp != nil && hasStatementTimestamp:
		return cqlerr.Invalidf("give USING TIMESTAMP to the batch or to its statements, not to both")
	case b.timestamp != nil && hasIf:
		return cqlerr.Invalidf("a batch with an IF clause takes its timestamp from the store: remove USING TIMESTAMP")
	case b.timestamp != nil && isCounterBatch:
		return cqlerr.Invalidf("a batch of counter updates cannot have USING TIMESTAMP")
	case hasNonCounter && isCounterBatch:
		return cqlerr.Invalidf("a batch of counter updates cannot write to a table without counters")
	case hasCounter && kind == ast.LoggedBatch:
		return cqlerr.Invalidf("a logged batch cannot update counters: use a COUNTER batch")
	case hasIf && spansTables:
		return cqlerr.Invalidf("a batch with an IF clause cannot span more than one table")
	case hasIf && hasIn:
		return cqlerr.Invalidf("a batch with an IF clause cannot have IN in a WHERE clause")
	}
	return nil
}
