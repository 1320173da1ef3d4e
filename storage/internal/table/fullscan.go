package table

import (
	"sync"
	"sync/atomic"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// FullScan is the state of a garbage collection that visits every row, and resumes after a restart.
type FullScan struct {
	// RunMu is held while scanning.
	RunMu     sync.Mutex
	isPending atomic.Bool
	// BehindSince is the second of the oldest expiry index entry that was deleted unread, or zero.
	BehindSince atomic.Int64

	// Record is the scan's progress, and Epoch counts the scans that were scheduled. The metadata lock guards both.
	Record keys.FullScanRecord
	Epoch  int64
}

func (f *FullScan) load(record keys.FullScanRecord) {
	f.Record = record
	f.isPending.Store(true)
}

// IsPending reports whether a scan has been scheduled and has not finished.
func (f *FullScan) IsPending() bool { return f.isPending.Load() }

// The next methods need the metadata lock.

// ScheduleFullScan has the garbage collector visit every row, from the start.
func (t *Table) ScheduleFullScan(batch *kv.Batch) {
	t.FullScan.Epoch++
	t.FullScan.Record.ResumeKey = nil
	t.FullScan.isPending.Store(true)
	t.SaveFullScan(batch)
}

// RewindFullScanToToken removes the partition key from the scan's progress, and stops a running scan from saving its own.
func (t *Table) RewindFullScanToToken(batch *kv.Batch) {
	record := &t.FullScan.Record
	record.ResumeKey = record.ResumeKey[:min(len(record.ResumeKey), rowdata.TokenSize)]
	t.FullScan.Epoch++
	t.SaveFullScan(batch)
}

// SaveFullScan adds the scan's progress to batch.
func (t *Table) SaveFullScan(batch *kv.Batch) {
	batch.Set(keys.StateKey(t.ID, keys.FullScanState), t.FullScan.Record.Encode())
}

// FinishFullScan records that every row has been visited.
func (t *Table) FinishFullScan(batch *kv.Batch) {
	batch.Delete(keys.StateKey(t.ID, keys.FullScanState))
	t.FullScan.Record = keys.FullScanRecord{}
	t.FullScan.BehindSince.Store(0)
	t.FullScan.isPending.Store(false)
}
