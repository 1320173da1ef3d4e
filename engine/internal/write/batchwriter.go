package write

import (
	"context"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/storage"
)

// BatchWriter collects blind writes, which read nothing, into one transaction, for scripts and loaders.
// Each statement has its own timestamp, so the outcome is that of executing them in order. It
// holds the lock of every table that it has written until Commit. It is not safe for concurrent use.
type BatchWriter struct {
	store          *storage.Store
	tx             storage.Txn
	statementCount int
}

// NewBatchWriter returns an empty BatchWriter.
func NewBatchWriter(store *storage.Store) *BatchWriter { return &BatchWriter{store: store} }

// Add adds p to the transaction. If p is not a blind write, isHandled is false and the caller must
// execute it. A statement that fails adds nothing. The caller may reuse env when Add returns.
func (b *BatchWriter) Add(p plan.Plan, env *plan.Env) (isHandled bool, err error) {
	if !isBlindWrite(p) {
		return false, nil
	}
	e := acquireExecution()
	defer e.release()
	w, err := e.binder.bindPlan(p, env)
	if err != nil || !w.hasTargets {
		return true, err
	}
	if err := b.lockTables(w); err != nil {
		return true, err
	}
	e.attachTxn(b.tx, w.getEnv())
	// A blind write has no conditions, so it always applies.
	if _, err := e.builder.buildMutations(w, nil); err != nil {
		return true, err
	}
	e.builder.writeMutations(b.tx)
	b.statementCount++
	return true, nil
}

// isBlindWrite reports whether p is a blind statement, or a batch of only such statements.
func isBlindWrite(p plan.Plan) bool {
	switch p := p.(type) {
	case *statement:
		return p.isBlind()
	case *batch:
		return !slices.ContainsFunc(p.statements, func(s *statement) bool { return !s.isBlind() })
	}
	return false
}

// lockTables extends the transaction to the tables of w. It never waits for a lock while it holds
// others: it commits first. So a dropped table fails its own statement, and no earlier one.
func (b *BatchWriter) lockTables(w *boundWrite) error {
	if b.tryLockTables(w) {
		return nil
	}
	if err := b.Commit(); err != nil {
		return err
	}
	tables := make([]*storage.Table, len(w.statements))
	for i := range w.statements {
		tables[i] = w.statements[i].storedTable
	}
	tx, err := b.store.BeginBulk(w.getEnv().Ctx, tables...)
	if err != nil {
		return err
	}
	b.tx = tx
	return nil
}

// tryLockTables reports whether a transaction is open and could lock the tables of w without waiting.
func (b *BatchWriter) tryLockTables(w *boundWrite) bool {
	for i := range w.statements {
		if !b.tx.TryLockTable(w.statements[i].storedTable) {
			return false
		}
	}
	return true
}

// Len returns the number of statements that have been added and not committed.
func (b *BatchWriter) Len() int { return b.statementCount }

// IsFull reports whether the caller should call Commit now.
func (b *BatchWriter) IsFull() bool { return b.tx.IsFull() }

// Commit makes the added statements visible, and empties the BatchWriter. It takes no
// context, because each of those statements has already been reported as successful.
func (b *BatchWriter) Commit() error {
	tx := b.tx
	*b = BatchWriter{store: b.store}
	if !tx.IsOpen() {
		return nil
	}
	return tx.Commit(context.Background())
}
