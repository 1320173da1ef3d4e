package exec

import (
	"errors"
	"slices"
	"time"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Execute runs x into result, which must be zero. It is the only caller of [plan.Plan.Run].
// It takes x over: x is released here, or else when the result is closed.
func Execute(x *Execution, result *Result) error {
	kind := x.plan.Kind()
	output, err := x.runPlan(kind)
	result.execution, result.rows = x, output.Rows
	// A condition that failed is synced too: it may have seen a write that is not yet durable.
	if err == nil && kind == plan.KindWrite {
		result.NeedsSync, err = x.syncOrDefer()
	}
	if err != nil {
		result.Close()
		return ClassifyError(err)
	}
	if kind == plan.KindUse {
		x.session.keyspace.Store(new(output.Keyspace))
	}
	result.Kind, result.Keyspace, result.Change = kind, output.Keyspace, output.Change
	result.IsConditional, result.Applied = output.Conditional, !output.NotApplied
	if output.Rows == nil {
		result.Close()
	} else {
		result.Columns = output.Columns
	}
	return nil
}

func (x *Execution) runPlan(kind plan.Kind) (_ plan.Result, err error) {
	defer x.recoverPanic(&err)
	if kind == plan.KindUse && x.session.isShared {
		return plan.Result{}, cqlerr.Invalidf("USE on a DB would change the keyspace of other goroutines; use DB.Session or Options.Keyspace")
	}
	if x.script != nil {
		isAdded, err := x.script.addOrCommit(x)
		if isAdded || err != nil {
			return plan.Result{}, err
		}
		x.setTime(time.Time{})
	}
	for {
		output, err := x.plan.Run(&x.env)
		if err == nil || x.compiled == nil || !errors.Is(err, rowdata.ErrIndexDropped) {
			return output, err
		}
		if err := x.recompile(); err != nil {
			return plan.Result{}, err
		}
	}
}

// syncOrDefer makes a write durable, or reports that the caller must. A script does so when it is flushed.
func (x *Execution) syncOrDefer() (needsSync bool, err error) {
	e := x.session.Executor
	switch {
	case x.script != nil:
		x.script.hasUnsyncedWrites = true
		return false, nil
	case x.deferSync && e.waitsForSync:
		return true, nil
	}
	return false, e.Store.Sync()
}

// recompile replaces a plan whose index was dropped between its compilation and its run.
func (x *Execution) recompile() error {
	stale, catalog := x.compiled, x.session.Executor.Planner.Catalog
	if catalog.Snapshot() == stale.snapshot {
		if err := catalog.WaitForChange(x.env.Ctx); err != nil {
			return err
		}
	}
	current, err := stale.statement.GetCompiled()
	if err != nil {
		return err
	}
	// The values are bound already, and fit the new plan only if its bind markers and literals are the same.
	if current.isShareable != stale.isShareable || !slices.EqualFunc(current.Markers, stale.Markers, IsSameColumn) {
		return cqlerr.Invalidf("the table was changed while the statement started: run it again")
	}
	x.compiled, x.plan = current, current.Plan
	return nil
}
