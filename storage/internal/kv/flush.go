package kv

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/ebbdb/ebb/storage/internal/syncutil"
	"github.com/ebbdb/ebb/storage/rowdata"
)

const (
	// maxMemtableRangeDeletes bounds those that Pebble sorts again for the first read after each new one.
	maxMemtableRangeDeletes = 256
	// IdleFlushVersions is how many obsolete versions are worth a flush when nobody is writing.
	IdleFlushVersions = 512
	// IdleFlushBytes of writes count as IdleFlushVersions. Rows are scattered in the
	// memtable, and a scan reads them faster from an SSTable.
	IdleFlushBytes = 4 << 20
	// failedFlushDelay slows Pebble, which retries a failed flush immediately.
	failedFlushDelay = 100 * time.Millisecond
)

// flushTrigger counts what slows reads until the memtable is flushed: range deletes, and
// deleted or replaced versions, which a scan steps over one by one.
type flushTrigger struct {
	rangeDeleteCount, versionCount, byteCount atomic.Int64
	signal                                    syncutil.Signal
}

func (t *flushTrigger) addRangeDelete() {
	if t.rangeDeleteCount.Add(1) == maxMemtableRangeDeletes {
		t.signal.Notify()
	}
}

func (t *flushTrigger) addVersions(count int64) {
	if total := t.versionCount.Add(count); total >= IdleFlushVersions && total-count < IdleFlushVersions {
		t.signal.Notify()
	}
}

func (t *flushTrigger) addBytes(count int64) {
	if total := t.byteCount.Add(count); total >= IdleFlushBytes && total-count < IdleFlushBytes {
		t.addVersions(IdleFlushVersions)
	}
}

func (t *flushTrigger) reset() {
	t.byteCount.Store(0)
	t.rangeDeleteCount.Store(0)
	t.versionCount.Store(0)
}

// NeedsFlush reports whether the memtable holds maxVersions obsolete versions, or many range deletes.
func (db *DB) NeedsFlush(maxVersions int64) bool {
	return db.flushTrigger.rangeDeleteCount.Load() >= maxMemtableRangeDeletes || db.flushTrigger.versionCount.Load() >= maxVersions
}

// StartFlushIfNeeded starts a flush if [DB.NeedsFlush], and does not wait for it.
func (db *DB) StartFlushIfNeeded(maxVersions int64) error {
	if !db.NeedsFlush(maxVersions) {
		return nil
	}
	db.flushTrigger.reset()
	_, err := db.startFlush()
	return err
}

func (db *DB) startFlush() (done <-chan struct{}, err error) {
	if err := db.checkFatalError(); err != nil {
		return nil, err
	}
	done, err = db.pebble.AsyncFlush()
	return done, wrapError(err)
}

// Flush moves the memtables into SSTables. Those are durable once [DB.Recover] succeeds.
func (db *DB) Flush(ctx context.Context) error {
	done, err := db.startFlush()
	if err != nil {
		return err
	}
	select {
	case <-done:
	case <-db.flushFailure.occurred:
	case <-ctx.Done():
		return ctx.Err()
	}
	return db.checkFatalError()
}

// flushFailure is a record in the memtable that cannot be merged. No retry would flush it.
// A flush has no other way to fail, since guardfs hides write errors.
type flushFailure struct {
	cause    atomic.Pointer[error]
	occurred chan struct{}
}

func (f *flushFailure) getError() error {
	if err := f.cause.Load(); err != nil {
		return *err
	}
	return nil
}

// handleFlushEnd runs under Pebble's lock.
func (db *DB) handleFlushEnd(info pebble.FlushInfo) {
	if errors.Is(info.Err, rowdata.ErrCorruption) || errors.Is(info.Err, rowdata.ErrPanic) {
		if db.flushFailure.cause.CompareAndSwap(nil, &info.Err) {
			close(db.flushFailure.occurred)
		} else {
			time.Sleep(failedFlushDelay)
		}
		return
	}
	db.flushTrigger.reset()
	db.monitor.notifyFilesChanged()
}
