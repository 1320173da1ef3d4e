package table

import (
	"sync/atomic"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
)

// unflushedBytes estimates a table's share of the WAL. A write that races with a flush may be miscounted.
type unflushedBytes struct {
	db *kv.DB
	// count is that of the writes since the database's flush epoch became epoch.
	count, epoch atomic.Int64
}

// AddUnflushedBytes counts the keys and records of a write.
func (t *Table) AddUnflushedBytes(byteCount int) {
	u := &t.unflushed
	if epoch := u.db.GetFlushEpoch(); u.epoch.Load() != epoch && u.epoch.Swap(epoch) != epoch {
		u.count.Store(0)
	}
	u.count.Add(int64(byteCount))
}

// EstimateDiskBytes returns the table's share of the SSTables and of the WAL.
func (t *Table) EstimateDiskBytes() (int64, error) {
	u := &t.unflushed
	size, err := u.db.DiskUsage(keys.TableRange(t.ID))
	if u.epoch.Load() == u.db.GetFlushEpoch() {
		size += u.count.Load()
	}
	return size, err
}
