package kv

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebbdb/ebb/storage/internal/syncutil"
)

const (
	// compactionStartDelay keeps a short run of the program from compacting.
	compactionStartDelay = 250 * time.Millisecond
	// The delay before a failed compaction or recovery is retried doubles from minRetryDelay to maxRetryDelay.
	minRetryDelay = 500 * time.Millisecond
	maxRetryDelay = time.Minute
	// maxL0Sublevels is the depth of level 0 at which commits wait for compactions.
	maxL0Sublevels = 40
	// MaxIdleL0Sublevels is the depth of level 0 from which Close waits for a compaction.
	MaxIdleL0Sublevels = 12
)

// monitor is the goroutine that reacts to flushes, compactions and failures. Pebble
// reports those under its own lock, where the database cannot be called.
type monitor struct {
	signal syncutil.Signal
	// shouldResume says that a compaction may now succeed where one has failed.
	shouldResume atomic.Bool
	// isStarted says that compactionStartDelay has passed.
	isStarted bool
	cancel    context.CancelFunc
	running   sync.WaitGroup

	// isStalled makes commits wait, and stallEnded is broadcast when it is cleared.
	isStalled  atomic.Bool
	stallEnded syncutil.Broadcaster
	// handledFailure is the last failed compaction that the monitor has seen.
	handledFailure *compactionFailure
}

// notifyFilesChanged follows a flush, an excise or a recovery.
func (m *monitor) notifyFilesChanged() {
	m.shouldResume.Store(true)
	m.signal.Notify()
}

func (db *DB) startMonitor() {
	ctx, cancel := context.WithCancel(context.Background())
	db.monitor.cancel = cancel
	db.updateMetrics()
	db.monitor.running.Go(func() { db.runMonitor(ctx) })
}

// stopMonitor reports whether the monitor was running.
func (db *DB) stopMonitor() bool {
	if db.monitor.cancel == nil {
		return false
	}
	db.monitor.cancel()
	db.monitor.running.Wait()
	return true
}

func (db *DB) runMonitor(ctx context.Context) {
	retry, retryDelay := time.After(compactionStartDelay), minRetryDelay
	for {
		isDue := false
		select {
		case <-ctx.Done():
			return
		case <-db.monitor.signal:
		case <-retry:
			retry, isDue, db.monitor.isStarted = nil, true, true
		}
		isHealthy, err := db.runMonitorStep(ctx, isDue)
		if err != nil && ctx.Err() == nil {
			db.options.Logger.Error("ebb: the store's maintenance failed", "error", err)
		}
		if isHealthy {
			retryDelay = minRetryDelay
		} else if retry == nil {
			retry, retryDelay = time.After(retryDelay), min(2*retryDelay, maxRetryDelay)
		}
	}
}

// runMonitorStep reports whether there is nothing to retry.
func (db *DB) runMonitorStep(ctx context.Context, isRetryDue bool) (isHealthy bool, err error) {
	defer syncutil.RecoverPanic(&err)
	defer db.updateMetrics()
	if db.checkFatalError() != nil {
		return true, nil
	}
	recoverErr := db.Recover()
	if err := db.handleFailures(ctx); err != nil || recoverErr != nil {
		return false, err
	}
	if shouldResume := db.monitor.shouldResume.Swap(false); isRetryDue || shouldResume && db.monitor.isStarted {
		db.scheduler.resume()
	}
	db.space.adjustReserve(db.fs.WALBytes())
	return db.scheduler.getState().lastFailure == nil, nil
}

// handleFailures changes the SSTables so that the next compaction can succeed.
func (db *DB) handleFailures(ctx context.Context) error {
	if err := db.isolateCorruption(ctx, false); err != nil {
		return err
	}
	failure := db.scheduler.getState().lastFailure
	isNew := failure != db.monitor.handledFailure
	db.monitor.handledFailure = failure
	if failure == nil || !isNew || !IsDiskFull(failure.err) || db.fs.Err() != nil {
		return nil
	}
	_, err := db.splitIntoPieces(ctx, failure.inputRange)
	return err
}

func (db *DB) updateMetrics() {
	metrics := db.Metrics()
	db.space.sstableBytes.Store(metrics.SSTableBytes)
	// Waiting is pointless while compactions fail, and the depth of a corrupt table never decreases.
	canCompact := db.scheduler.getState().lastFailure == nil && db.fs.Err() == nil && db.corruption.tables.Load() == nil
	db.monitor.isStalled.Store(canCompact && metrics.L0Sublevels >= maxL0Sublevels)
	db.monitor.stallEnded.Broadcast()
}

// reduceReadAmplification runs one compaction at Close if level 0 is deep. Otherwise a
// store that is only opened briefly would never be compacted.
func (db *DB) reduceReadAmplification() {
	ctx := context.Background()
	if db.options.InMemory || db.fs.Err() != nil || db.Metrics().L0Sublevels < MaxIdleL0Sublevels {
		return
	}
	// The second attempt follows a split of the SSTables that made the first one fail.
	for range 2 {
		db.scheduler.resume()
		_ = db.scheduler.waitForRunning(ctx) // ctx does not end
		if db.scheduler.getState().lastFailure == nil || db.handleFailures(ctx) != nil {
			return
		}
	}
}
