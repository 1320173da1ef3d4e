// Package gc frees expired and deleted data in the background.
//
// Collecting a row rewrites it without its dead values, under its stripe's lock, like any other
// write. Rows are found through the table's expiry index, in batches, or by a full scan. That
// leaves garbage in the SSTables, which a compaction then frees. No step changes what a read returns.
//
// There are four workers, so that none waits for another: one collects the tables without an
// expiry log and is throttled by callers, one collects those with a log, one compacts to free
// disk space, and one erases obsolete values from the files by each table's deadline.
package gc

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebbdb/ebb/storage/internal/commit"
	"github.com/ebbdb/ebb/storage/internal/erasure"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/reader"
	"github.com/ebbdb/ebb/storage/internal/syncutil"
	"github.com/ebbdb/ebb/storage/internal/table"
	"github.com/ebbdb/ebb/storage/rowdata"
)

const (
	// PollInterval is how often a worker reads the clock while anything is pending. It
	// cannot sleep until the next expiration, because the clock may jump.
	PollInterval = 250 * time.Millisecond
	// retryDelay is how long a worker skips a table after a failure.
	retryDelay = 5 * time.Second
)

// Collector is a store's garbage collector.
type Collector struct {
	manager *commit.Manager
	// watchOpenCursors returns a function that reports whether any cursor that is open now still is.
	watchOpenCursors func() func() bool
	db               *kv.DB
	tables           *table.Registry
	logger           *slog.Logger
	// droppedTables is the erasure state of the dropped tables. Its seconds are those at which a round is to begin.
	droppedTables *erasure.State

	cancel  context.CancelFunc
	running sync.WaitGroup
	// firstPanic is the first panic that background work has recovered from.
	firstPanic atomic.Pointer[error]

	// lastWriteMu guards lastWrite, the time at which a caller's write was last noticed.
	lastWriteMu sync.Mutex
	lastWrite   time.Time
	// urgentCount counts the erasures and purges that may be waiting for the row worker, which is not throttled meanwhile.
	urgentCount atomic.Int32
	// droppedMu is held while dropped tables are freed.
	droppedMu sync.Mutex
}

// New returns a collector that is not running.
func New(manager *commit.Manager, tables *table.Registry, cursors *reader.CursorSet, logger *slog.Logger) (*Collector, error) {
	c := &Collector{manager: manager, db: manager.DB, tables: tables, watchOpenCursors: cursors.WatchOpenCursors, logger: logger, cancel: func() {}}
	c.droppedTables = erasure.New(c.db, keys.StoreTable, manager.Signals.Erasure.Notify)
	value, err := c.db.Get(nil, keys.StateKey(keys.StoreTable, keys.ErasureState))
	if err != nil || len(value) == 0 {
		return c, err
	}
	return c, c.droppedTables.LoadState(value)
}

// backlog is how much a worker has left to do.
type backlog int

const (
	// backlogNone is nothing until the next notification.
	backlogNone backlog = iota
	// backlogLater is something at a later time.
	backlogLater
	// backlogNow is more work immediately.
	backlogNow
)

func newBacklog(hasWorkNow, hasWorkLater bool) backlog {
	switch {
	case hasWorkNow:
		return backlogNow
	case hasWorkLater:
		return backlogLater
	}
	return backlogNone
}

// workerStep does a bounded amount of a worker's job.
type workerStep func(context.Context) backlog

// tableStep does that for one table.
type tableStep func(context.Context, *table.Table, *table.Schema) (backlog, error)

// Start starts the workers. Stop must follow before the database is closed.
func (c *Collector) Start() {
	ctx, cancel := context.WithCancel(context.Background())
	c.cancel = cancel
	signals := c.manager.Signals
	c.running.Go(func() { c.runWorker(ctx, signals.GC, newRowWorker(c).runStep) })
	c.running.Go(func() { c.runWorker(ctx, signals.ExpiryLog, c.newRoundRobin("expiry logging", c.collectLoggedTable)) })
	c.running.Go(func() { c.runWorker(ctx, signals.Compaction, newCompactionWorker(c).runStep) })
	c.running.Go(func() { c.runWorker(ctx, signals.Erasure, newErasureWorker(c).runStep) })
	signals.Erasure.Notify()
}

// Stop returns once the workers have ended.
func (c *Collector) Stop() {
	c.cancel()
	c.running.Wait()
}

// GetPanic returns the first panic of background work, or nil.
func (c *Collector) GetPanic() error {
	if err := c.firstPanic.Load(); err != nil {
		return *err
	}
	return nil
}

// runWorker runs step one PollInterval after each notification, and again for as long
// as it has a backlog. Otherwise it costs nothing.
func (c *Collector) runWorker(ctx context.Context, signal syncutil.Signal, step workerStep) {
	remaining := backlogNone
	for {
		if remaining == backlogNone {
			select {
			case <-signal:
			case <-ctx.Done():
			}
		}
		if remaining != backlogNow {
			syncutil.Sleep(ctx, PollInterval)
		}
		if ctx.Err() != nil {
			return
		}
		// While the disk cannot be written, work would only fill memory. The failure has been reported to the writers.
		isWritable := c.db.Recover() == nil
		if !isWritable || !c.RunLogged("garbage collection", func() error { remaining = step(ctx); return nil }) {
			remaining = backlogLater
			syncutil.Sleep(ctx, retryDelay)
		}
	}
}

// RunLogged runs work that no caller waits for. It logs a failure or a panic, and reports whether there was neither.
func (c *Collector) RunLogged(description string, work func() error) (succeeded bool) {
	err := callRecovering(work)
	if errors.Is(err, rowdata.ErrPanic) {
		c.firstPanic.CompareAndSwap(nil, &err)
	}
	if err != nil && !errors.Is(err, rowdata.ErrTableDropped) && !isCanceled(err) {
		c.logger.Error("ebb: background work failed", "work", description, "error", err)
	}
	return err == nil
}

func callRecovering(work func() error) (err error) {
	defer syncutil.RecoverPanic(&err)
	return work()
}

func isCanceled(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// newRoundRobin returns a step that runs step once for each table. A table that
// fails is skipped for retryDelay, and delays no other.
func (c *Collector) newRoundRobin(description string, step tableStep) workerStep {
	failedAt := map[*table.Table]time.Time{}
	return func(ctx context.Context) (maxBacklog backlog) {
		maps.DeleteFunc(failedAt, func(_ *table.Table, at time.Time) bool { return time.Since(at) >= retryDelay })
		for _, t := range c.tables.List() {
			schema, isUsable := c.getUsableSchema(t)
			if _, hasFailed := failedAt[t]; hasFailed || !isUsable || ctx.Err() != nil {
				continue
			}
			var remaining backlog
			succeeded := c.RunLogged(description, func() (err error) {
				remaining, err = step(ctx, t, schema)
				return err
			})
			if succeeded {
				maxBacklog = max(maxBacklog, remaining)
			} else {
				failedAt[t] = time.Now()
			}
		}
		return max(maxBacklog, newBacklog(false, len(failedAt) > 0))
	}
}

// getUsableSchema reports false for a table that is dropped or corrupt.
func (c *Collector) getUsableSchema(t *table.Table) (*table.Schema, bool) {
	schema, err := t.GetSchema()
	return schema, err == nil && c.db.CheckTable(t.ID) == nil
}

// hasRecentWrites reports whether callers have been writing lately.
func (c *Collector) hasRecentWrites() bool {
	c.lastWriteMu.Lock()
	defer c.lastWriteMu.Unlock()
	if c.manager.TakeUserWriteFlag() {
		c.lastWrite = time.Now()
	}
	return time.Since(c.lastWrite) < 2*PollInterval
}
