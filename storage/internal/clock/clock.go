// Package clock keeps the store's time, which never decreases, and generates write timestamps.
//
// The store's time decides expiry. It follows the wall clock forward, and continues from the
// monotonic clock while the wall clock is behind it. Write timestamps follow the system's clock
// and strictly increase. One state record holds both, so that neither goes back after a restart.
package clock

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/syncutil"
	"github.com/ebbdb/ebb/storage/rowdata"
)

const (
	// MaxSkew is how far the wall clock may be behind the store's time at Open, and the largest jump that is not logged.
	MaxSkew = 5 * time.Minute
	// timestampLeaseMicros is how far ahead write timestamps are reserved on disk.
	// It is shorter than a restart, after which they continue from there.
	timestampLeaseMicros = 20_000

	resetAdvice = "close the store and run `ebb check --reset-clock`"
)

// Options configures [Open].
type Options struct {
	// Wall replaces the system's clock as the source of the store's time.
	Wall func() time.Time
	// AcceptSkew opens the clock however far the stored time is ahead, for [Clock.StartReset].
	AcceptSkew bool
	Logger     *slog.Logger
}

// Clock is safe for concurrent use.
type Clock struct {
	db      *kv.DB
	options Options

	// mu guards the next four fields.
	mu sync.Mutex
	// micros is the store's time when the system's clock read systemTime.
	micros     int64
	systemTime time.Time
	// lastReading is the previous reading of the clocks, by which a jump is detected.
	lastReading reading
	// isPaused stops the store's time during a reset.
	isPaused bool

	lastTimestamp, sequenceOffset atomic.Int64

	// persistMu orders the writes of the state record. In the WAL, each precedes every commit that relies on it.
	persistMu sync.Mutex
	// persistedSecond and leasedTimestamp are the time and the timestamp in that record.
	// syncedSecond is the time in the last one that was synced.
	persistedSecond, leasedTimestamp, syncedSecond atomic.Int64
}

// reading is the wall clock and the system's clock at one moment.
type reading struct {
	wallMicros int64
	system     time.Time
}

// Open loads the clock's state. It fails with ErrClockBehind if that is far ahead of the wall clock.
func Open(db *kv.DB, options Options) (*Clock, error) {
	var record keys.ClockRecord
	data, err := db.Get(nil, keys.StateKey(keys.StoreTable, keys.ClockState))
	if err == nil && len(data) > 0 {
		record, err = keys.DecodeClockRecord(data)
	}
	if err != nil {
		return nil, err
	}
	c := &Clock{db: db, options: options}
	c.lastReading = c.readSources()
	c.setRecord(record)
	if c.lastReading.wallMicros < 0 {
		return nil, errors.New("the clock is set to a time before 1970")
	}
	if options.AcceptSkew {
		return c, nil
	}
	return c, c.checkSkew(record)
}

// setRecord takes the state from a record that is durable.
func (c *Clock) setRecord(record keys.ClockRecord) {
	c.micros, c.systemTime = record.Micros, c.lastReading.system
	c.lastTimestamp.Store(record.MaxTimestamp)
	c.leasedTimestamp.Store(record.MaxTimestamp)
	c.sequenceOffset.Store(record.SequenceOffset)
	c.persistedSecond.Store(record.Micros / 1e6)
	c.syncedSecond.Store(record.Micros / 1e6)
}

// IsInjected reports whether the store's time follows a caller's clock, which may jump at any moment.
func (c *Clock) IsInjected() bool { return c.options.Wall != nil }

func formatMicros(micros int64) string { return time.UnixMicro(micros).UTC().Format(time.RFC3339) }

func (c *Clock) checkSkew(record keys.ClockRecord) error {
	_, isResetting, err := c.loadReset()
	wall, system := c.lastReading.wallMicros, c.lastReading.system.UnixMicro()
	switch {
	case err != nil:
		return err
	case isResetting:
		return fmt.Errorf("%w: a reset of the clock was interrupted; run `ebb check --reset-clock` again", rowdata.ErrClockBehind)
	case record.Micros-wall > MaxSkew.Microseconds():
		return fmt.Errorf("%w: it says %s, and the store has seen %s. Correct the clock, or if it is right now run "+
			"`ebb check --reset-clock`, which first deletes what has expired", rowdata.ErrClockBehind, formatMicros(wall), formatMicros(record.Micros))
	case record.MaxTimestamp-system <= MaxSkew.Microseconds() || c.db.ReadOnly():
		return nil
	}
	err = fmt.Errorf("%w: the system clock says %s, and the store has written timestamps of %s, to which a client's writes "+
		"would lose. Correct the clock, or if it is right now run `ebb check --reset-clock`",
		rowdata.ErrClockBehind, formatMicros(system), formatMicros(record.MaxTimestamp))
	if c.options.Wall == nil {
		return err
	}
	// A caller that supplies its own clock, as a test does, need not have the system's set.
	c.options.Logger.Warn("ebb: " + err.Error())
	return nil
}

func (c *Clock) readSources() reading {
	system := time.Now()
	if c.options.Wall == nil {
		return reading{system.UnixMicro(), system}
	}
	return reading{c.options.Wall().UnixMicro(), system}
}

// Read returns the store's time and the system's, in Unix microseconds.
func (c *Clock) Read() (storeMicros, systemMicros int64) {
	storeMicros, previous, current := c.advance()
	systemMicros = current.system.UnixMicro()
	// Nearly always the clocks have moved too little for a jump, and the monotonic clock is not consulted.
	const limit = int64(MaxSkew / time.Microsecond)
	wallStep, systemStep := current.wallMicros-previous.wallMicros, systemMicros-previous.system.UnixMicro()
	if max(wallStep, -wallStep, systemStep, -systemStep) > limit && !c.db.InMemory() {
		elapsed := current.system.Sub(previous.system).Microseconds()
		if max(wallStep-elapsed, -wallStep) > limit {
			c.logJump(previous.wallMicros, current.wallMicros)
		} else if max(systemStep-elapsed, -systemStep) > limit {
			c.logJump(previous.system.UnixMicro(), systemMicros)
		}
	}
	return storeMicros, systemMicros
}

func (c *Clock) advance() (storeMicros int64, previous, current reading) {
	c.mu.Lock()
	defer c.mu.Unlock()
	previous, current = c.lastReading, c.readSources()
	c.lastReading = current
	switch {
	case c.isPaused:
	case current.wallMicros >= c.micros:
		c.micros, c.systemTime = current.wallMicros, current.system
	default:
		elapsed := current.system.Sub(c.systemTime).Truncate(time.Microsecond)
		c.micros, c.systemTime = c.micros+elapsed.Microseconds(), c.systemTime.Add(elapsed)
	}
	return c.micros, previous, current
}

func (c *Clock) logJump(fromMicros, toMicros int64) {
	message := "ebb: the clock jumped forward, and cells expire by the new time. If that time is wrong, correct the clock, " + resetAdvice
	if toMicros < fromMicros {
		message = "ebb: the clock jumped back, but the store's time and its write timestamps never do. If the new time is right, " + resetAdvice
	}
	c.options.Logger.Warn(message, "from", formatMicros(fromMicros), "to", formatMicros(toMicros))
}

// Now returns the store's time in Unix seconds.
func (c *Clock) Now() int64 {
	micros, _ := c.Read()
	return micros / 1e6
}

// NextTimestamp returns a write timestamp that is at least systemMicros, and above every earlier one.
func (c *Clock) NextTimestamp(systemMicros int64) int64 {
	for {
		last := c.lastTimestamp.Load()
		next := max(systemMicros, last+1)
		if c.lastTimestamp.CompareAndSwap(last, next) {
			return next
		}
	}
}

// ToSequence turns a generated timestamp into a number that keeps increasing even across a reset of the clock.
func (c *Clock) ToSequence(timestamp int64) int64 { return timestamp + c.sequenceOffset.Load() }

// NextSequence returns a number above every earlier result of NextSequence or ToSequence.
func (c *Clock) NextSequence() int64 { return c.ToSequence(c.NextTimestamp(0)) }

// Persist makes sure that the state record covers the given second, and every timestamp generated so far.
func (c *Clock) Persist(second int64) error {
	if c.db.InMemory() {
		return nil
	}
	timestamp := c.lastTimestamp.Load()
	isCovered := func() bool { return second <= c.persistedSecond.Load() && timestamp <= c.leasedTimestamp.Load() }
	if isCovered() {
		return nil
	}
	c.persistMu.Lock()
	defer c.persistMu.Unlock()
	if isCovered() {
		return nil
	}
	return c.writeRecord(timestampLeaseMicros)
}

// PersistFinal writes the state record without a lease. No commit may follow it.
func (c *Clock) PersistFinal() error {
	c.persistMu.Lock()
	defer c.persistMu.Unlock()
	return c.writeRecord(0)
}

// writeRecord needs persistMu.
func (c *Clock) writeRecord(leaseMicros int64) error {
	record := c.getRecord()
	record.MaxTimestamp += leaseMicros
	if err := c.db.Set(keys.StateKey(keys.StoreTable, keys.ClockState), record.Encode()); err != nil {
		return err
	}
	c.persistedSecond.Store(record.Micros / 1e6)
	c.leasedTimestamp.Store(record.MaxTimestamp)
	return nil
}

func (c *Clock) getRecord() keys.ClockRecord {
	micros, _ := c.Read()
	return keys.ClockRecord{Micros: micros, MaxTimestamp: c.lastTimestamp.Load(), SequenceOffset: c.sequenceOffset.Load()}
}

// GetEntry returns the state record as it is now, for a backup.
func (c *Clock) GetEntry() kv.Entry {
	return kv.Entry{Key: keys.StateKey(keys.StoreTable, keys.ClockState), Value: c.getRecord().Encode()}
}

// Sync makes the store's time durable up to the given second, so that a cell
// that has expired by then stays expired whatever the wall clock does next.
func (c *Clock) Sync(second int64) error {
	if second <= c.syncedSecond.Load() || c.db.InMemory() || c.db.ReadOnly() {
		return nil
	}
	if err := c.Persist(second); err != nil {
		return err
	}
	persistedSecond := c.persistedSecond.Load()
	if err := c.db.Sync(); err != nil {
		return err
	}
	syncutil.AtomicMax(&c.syncedSecond, persistedSecond)
	return nil
}

// SyncForRead is Sync before a reader learns that a cell has expired. It ignores a
// failure, because a store that cannot be written must still serve reads.
func (c *Clock) SyncForRead(second int64) {
	if second > c.syncedSecond.Load() {
		_ = c.Sync(second)
	}
}
