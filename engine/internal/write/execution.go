package write

import (
	"sync"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/storage"
)

// execution holds the state of one run of a statement or batch. It is pooled with its buffers.
type execution struct {
	binder    binder
	evaluator conditionEvaluator
	builder   mutationBuilder
}

// execute runs p, a *statement or a *batch, in a transaction of its own.
func execute(p plan.Plan, env *plan.Env) (plan.Result, error) {
	e := acquireExecution()
	defer e.release()

	// 1. Bind.
	w, err := e.binder.bindPlan(p, env)
	if err != nil || !w.hasTargets {
		return plan.Result{}, err
	}

	// 2. Begin.
	ctx := w.getEnv().Ctx
	tx, err := w.statements[0].store.Begin(ctx, w.selectTxnMode(), w.partitions...)
	if err != nil {
		return plan.Result{}, err
	}
	defer tx.Abort()
	e.attachTxn(tx, w.getEnv())

	// 3. Evaluate conditions.
	applied, err := e.evaluator.evaluateConditions(w)
	if err != nil {
		return plan.Result{}, err
	}

	// 4. Build.
	if applied {
		applied, err = e.builder.buildMutations(w, e.evaluator.touchedRows)
		if err != nil {
			return plan.Result{}, err
		}
	}

	// 5. Commit. The result comes first, because it reads rows under the locks and can fail.
	if applied {
		e.builder.writeMutations(tx)
	}
	result, err := e.evaluator.buildResult(w, applied)
	if err != nil || !applied {
		return result, err
	}
	return result, tx.Commit(ctx)
}

// attachTxn gives the evaluator and the builder the transaction that holds the locks, and its time.
func (e *execution) attachTxn(tx storage.Txn, env *plan.Env) {
	now := getTxnTime(tx, env)
	e.evaluator.attachTxn(tx, now)
	e.builder.attachTxn(tx, now)
}

// getTxnTime returns the Unix second at which a write tests expiration, and from which its TTLs count.
func getTxnTime(tx storage.Txn, env *plan.Env) int64 {
	if env.FixedNow {
		return env.Now
	}
	return tx.Now()
}

var executionPool = sync.Pool{New: func() any { return &execution{binder: newBinder()} }}

func acquireExecution() *execution { return executionPool.Get().(*execution) }

// maxPooledSize, in bytes, keeps the buffers of a large write or read out of the pool.
const maxPooledSize = 1 << 20

// release returns e to the pool. No slice of its buffers may be used afterwards.
func (e *execution) release() {
	if e.binder.estimateMemory()+e.evaluator.estimateMemory()+e.builder.estimateMemory() > maxPooledSize {
		return
	}
	e.binder.reset()
	e.evaluator.reset()
	e.builder.reset()
	executionPool.Put(e)
}
