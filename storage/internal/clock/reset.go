package clock

import (
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Reset describes how stored cells change when the store's time is set back to the wall clock.
// Applying it twice has the effect of applying it once.
type Reset struct {
	// Now is the new time, and previousSecond the store's time before the reset.
	Now, previousSecond int64
	// Timestamps up to maxFutureTimestamp came from the clock that was ahead, and become newTimestamp.
	newTimestamp, maxFutureTimestamp int64
}

// AdjustTombstoneTimestamp returns the new timestamp of a tombstone. It is below that of every adjusted value.
func (r Reset) AdjustTombstoneTimestamp(timestamp int64) int64 {
	if timestamp >= r.newTimestamp && timestamp <= r.maxFutureTimestamp {
		return r.newTimestamp - 1
	}
	return timestamp
}

// AdjustCell changes a cell that nothing shadows, so that later writes supersede
// it, and so that it has no more time left than it had by the store's previous time.
func (r Reset) AdjustCell(cell *rowdata.Cell) {
	if !cell.HasValue() {
		cell.Timestamp, cell.ExpiresAt = r.AdjustTombstoneTimestamp(cell.Timestamp), min(cell.ExpiresAt, r.Now)
		return
	}
	if cell.Timestamp > r.newTimestamp && cell.Timestamp <= r.maxFutureTimestamp {
		cell.Timestamp = r.newTimestamp
	}
	if writtenAt := cell.ExpiresAt - int64(cell.TTL); cell.ExpiresAt != rowdata.NoExpiration && writtenAt > r.Now {
		cell.ExpiresAt = r.Now + min(max(cell.ExpiresAt-r.previousSecond, 0), int64(cell.TTL))
	}
}

func getResetKey() []byte { return keys.StateKey(keys.StoreTable, keys.ClockResetState) }

// loadReset returns the reset that was interrupted, if there is one.
func (c *Clock) loadReset() (reset Reset, found bool, err error) {
	data, err := c.db.Get(nil, getResetKey())
	if err != nil || len(data) == 0 {
		return reset, false, err
	}
	err = keys.DecodeIntegers(data, &reset.previousSecond, &reset.maxFutureTimestamp)
	return reset, true, err
}

// SetPaused stops the store's time, or lets it run again.
func (c *Clock) SetPaused(isPaused bool) {
	c.Read()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.isPaused = isPaused
}

// StartReset sets the store's time to the wall clock, and lowers the generated timestamps to the
// system's clock. The store does not open normally again until the caller has applied the result to
// every cell, and has called FinishReset. Nothing else may use the store meanwhile.
func (c *Clock) StartReset() (Reset, error) {
	reset, isResuming, err := c.loadReset()
	if err != nil {
		return reset, err
	}
	record, current := c.getRecord(), c.readSources()
	if !isResuming {
		reset.previousSecond, reset.maxFutureTimestamp = record.Micros/1e6, rowdata.NoTimestamp
	}
	reset.Now, reset.newTimestamp = current.wallMicros/1e6, current.system.UnixMicro()
	if excess := record.MaxTimestamp - reset.newTimestamp; excess > timestampLeaseMicros {
		// A client's timestamps from the same clock may be slightly above the generated ones.
		reset.maxFutureTimestamp = max(reset.maxFutureTimestamp, record.MaxTimestamp+MaxSkew.Microseconds())
		record.SequenceOffset += excess
		record.MaxTimestamp = reset.newTimestamp
	}
	record.Micros, record.MaxTimestamp = current.wallMicros, max(record.MaxTimestamp, reset.newTimestamp)
	err = c.db.WriteMetadata(func(batch *kv.Batch) {
		batch.Set(getResetKey(), keys.EncodeIntegers(reset.previousSecond, reset.maxFutureTimestamp))
		batch.Set(keys.StateKey(keys.StoreTable, keys.ClockState), record.Encode())
	})
	if err != nil {
		return reset, err
	}
	c.mu.Lock()
	c.lastReading = current
	c.setRecord(record)
	c.mu.Unlock()
	return reset, c.db.Sync()
}

// FinishReset records that every cell has been adjusted.
func (c *Clock) FinishReset() error {
	if err := c.db.WriteMetadata(func(batch *kv.Batch) { batch.Delete(getResetKey()) }); err != nil {
		return err
	}
	return c.db.Sync()
}
