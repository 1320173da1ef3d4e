// Package exec runs statements. Every call of the Go API takes the same two steps:
//
//  1. Start an [Execution] of a plan. [Session.StartWithArgs] and [Session.StartWithValues] find the
//     plan of a statement, by its text or its fingerprint (resolve.go) or by compiling it (compile.go),
//     and bind its values. [Session.StartBatch] combines the executions of several writes, and
//     [Session.StartPlan] takes a plan of package command, such as a dump.
//  2. Call [Execute], which runs the plan, makes a write durable, and fills in a [Result].
//
// So what must see every statement, such as authorization or metrics, belongs in Execute.
// A [Script] uses it too, and only changes when writes are committed and synced.
package exec

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/ebbdb/ebb/engine/internal/catalog"
	"github.com/ebbdb/ebb/engine/internal/command"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/storage"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Executor is an open store with its schema and its plan caches. It is safe for concurrent use.
type Executor struct {
	Store   *storage.Store
	Planner command.Planner

	logger   *slog.Logger
	inMemory bool
	// waitsForSync says whether a write must wait for an fsync.
	waitsForSync bool
	// unset is the Go argument that leaves a bind marker unset.
	unset    any
	uuids    types.TimeUUIDGenerator
	isClosed atomic.Bool

	byText, byFingerprint statementCache
}

// Open opens the store at path, and loads its schema. unset is the Go argument that leaves a bind marker unset.
func Open(path string, options storage.Options, unset any) (*Executor, error) {
	e := &Executor{logger: options.Logger, inMemory: options.InMemory, unset: unset}
	e.waitsForSync = !options.InMemory && !options.PeriodicSync
	if options.InMemory {
		e.Planner.Clock = &command.OffsetClock{Base: options.Clock}
		if options.Clock == nil {
			e.Planner.Clock.Base = time.Now
		}
		options.Clock = e.Planner.Clock.Now
	}
	options.Load = func(store *storage.Store) (err error) {
		e.Planner.Catalog, err = catalog.Open(store)
		return err
	}
	var err error
	e.Store, err = storage.Open(path, options)
	if err != nil {
		return nil, ClassifyError(err)
	}
	return e, nil
}

// Close closes the store. Closing again does nothing.
func (e *Executor) Close() error {
	if e.isClosed.Swap(true) {
		return nil
	}
	return ClassifyError(e.Store.Close())
}

// CheckOpen returns an error if the store is closed or ctx has ended.
func (e *Executor) CheckOpen(ctx context.Context) error {
	if e.isClosed.Load() {
		return rowdata.ErrClosed
	}
	return ctx.Err()
}

// Sync returns once every write so far is as durable as the store's options ask.
func (e *Executor) Sync() error { return ClassifyError(e.Store.Sync()) }
