package write

import (
	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/where"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// binder evaluates the terms of a statement or batch into a boundWrite. It holds no lock and reads no row.
type binder struct {
	write boundWrite
	// writeSize estimates the bytes of memory that the write takes until it has committed.
	writeSize int

	// The bound statements point into these buffers, which are append-only until reset.
	arena      rowdata.Arena
	updates    []cellUpdate
	targets    []target
	conditions []boundCondition
	operands   [][]byte

	// These are scratch space for one statement at a time.
	primaryKey, elements [][]byte
	keyBuilder           rowcodec.KeyBuilder
	where                where.Bound
}

func newBinder() binder {
	// A zero-length slice of a nil arena would be nil, and so be mistaken for null.
	return binder{arena: make(rowdata.Arena, 0, 256)}
}

func (b *binder) reset() {
	b.write = boundWrite{statements: b.write.statements[:0], partitions: b.write.partitions[:0]}
	b.writeSize = 0
	b.arena.Reset()
	b.updates = b.updates[:0]
	b.targets = b.targets[:0]
	b.conditions = b.conditions[:0]
	b.operands = b.operands[:0]
}

func (b *binder) estimateMemory() int { return b.writeSize + cap(b.arena) }

// bindPlan binds p, a *statement or a *batch. The result is valid until reset.
func (b *binder) bindPlan(p plan.Plan, env *plan.Env) (*boundWrite, error) {
	var err error
	switch p := p.(type) {
	case *statement:
		err = b.bindStatement(p, env, nil)
	case *batch:
		err = b.bindBatch(p, env)
	}
	if err != nil {
		return nil, err
	}
	b.write.hasTargets = len(b.targets) > 0
	if err := b.write.validateConditionTargets(); err != nil {
		return nil, err
	}
	return &b.write, nil
}

func (b *binder) bindBatch(compiled *batch, env *plan.Env) error {
	b.write.isBatch = true
	for i, s := range compiled.statements {
		statementEnv := env
		if compiled.usesBatchEnvs {
			statementEnv = env.BatchEnvs[i]
		}
		if err := b.bindStatement(s, statementEnv, compiled.timestamp); err != nil {
			return err
		}
	}
	return nil
}

// bindStatement adds a statement to b.write. batchTimestamp is the USING TIMESTAMP of its batch, or nil.
func (b *binder) bindStatement(compiled *statement, env *plan.Env, batchTimestamp expr.Term) error {
	w := &b.write
	w.hasIf = w.hasIf || compiled.hasIf()
	w.isConditional = w.isConditional || compiled.isConditional()
	w.statements = append(w.statements, boundStatement{statement: compiled, env: env})
	s := &w.statements[len(w.statements)-1]
	if err := s.bindTimestamp(batchTimestamp); err != nil {
		return err
	}
	if err := s.bindExpiration(); err != nil {
		return err
	}

	firstUpdate := len(b.updates)
	for i := range s.operations {
		if err := b.bindOperation(&s.operations[i], env); err != nil {
			return err
		}
	}
	firstCondition := len(b.conditions)
	for i := range s.conditions {
		if err := b.bindCondition(&s.conditions[i], env); err != nil {
			return err
		}
	}
	var err error
	switch {
	case s.document != nil:
		err = b.bindJSONDocument(s)
	case s.where == nil:
		err = b.bindPrimaryKey(s)
	}
	if err != nil {
		return err
	}
	s.updates = b.updates[firstUpdate:]
	s.boundConditions = b.conditions[firstCondition:]
	s.rowSize = estimateRowSize(s.updates)

	firstTarget := len(b.targets)
	if s.where != nil {
		err = b.bindWhereTargets(s)
	} else {
		err = b.bindInsertTarget(s)
	}
	s.targets = b.targets[firstTarget:]
	if err == nil && s.returning != nil && len(s.targets) != 1 {
		return cqlerr.Invalidf("a write with RETURNING must select exactly one row, not %d", len(s.targets))
	}
	return err
}
