package expiry

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ebbdb/ebb/bench/internal/measure"
)

const (
	smallValueSize = 96
	// liveRowCount is the number of live rows that follow the expired or deleted rows.
	liveRowCount = 1000
)

func (c config) measureQueue(ctx context.Context) (*measure.Table, error) {
	table := measure.NewTable(
		fmt.Sprintf("Latency of LIMIT 1 on a partition that starts with %s expired or deleted rows, in µs. It is sampled for %v, or until it is within 3x of a fresh store's.",
			measure.FormatCount(c.rowCount), c.observeDuration),
		"store", "rows", "fresh store", "initial", "final", "final / fresh", "elapsed")
	for _, s := range c.selectStores("") {
		for _, cause := range []string{"expired", "deleted"} {
			cells, err := c.observeQueue(ctx, s.open, cause == "deleted")
			if err != nil {
				return nil, fmt.Errorf("%s, %s: %w", s.name, cause, err)
			}
			table.AddRow(append([]string{s.name, cause}, cells...)...)
		}
	}
	return table, nil
}

// observeQueue compares the latency of LIMIT 1 in a fresh store with that in a store whose
// partition starts with tombstones. It returns the cells of a table row.
func (c config) observeQueue(ctx context.Context, open openFunc, deleted bool) (cells []string, err error) {
	head := key{clustering: int64(c.rowCount)}
	liveKey := func(n int) key { return key{clustering: head.clustering + int64(n)} }
	var queues [2]store
	var probes [2]probe
	for i := range queues {
		if queues[i], err = open(ctx); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, queues[i].close()) }()
		if err := writeRows(queues[i], liveRowCount, liveKey, smallValueSize, 0); err != nil {
			return nil, err
		}
		probes[i] = func() (time.Duration, error) { return timeFirstRowRead(queues[i], head, smallValueSize) }
	}
	freshProbe, tombstoneProbe := probes[0], probes[1]
	if err := c.addTombstones(queues[1], deleted); err != nil {
		return nil, err
	}
	start := time.Now()
	initial, err := tombstoneProbe()
	if err != nil {
		return nil, err
	}
	var fresh, final time.Duration
	for {
		medians, err := measureMedianLatencies(freshProbe, tombstoneProbe)
		if err != nil {
			return nil, err
		}
		fresh, final = medians[0], medians[1]
		if final <= 3*fresh || time.Since(start) >= c.observeDuration {
			break
		}
		if err := measure.Sleep(ctx, c.observeDuration/60); err != nil {
			return nil, err
		}
	}
	// Measure the fresh store again by itself: if the other store is still slow, its
	// interleaved reads evict the fresh store's data from the caches.
	medians, err := measureMedianLatencies(freshProbe)
	if err != nil {
		return nil, err
	}
	fresh = min(fresh, medians[0])
	return []string{
		formatMicros(fresh), formatMicros(initial), formatMicros(final),
		measure.FormatRatio(float64(final), float64(fresh)), formatSeconds(time.Since(start)),
	}, nil
}

// addTombstones writes c.rowCount rows before the live rows, and deletes them or lets them expire.
func (c config) addTombstones(s store, deleted bool) error {
	rowKey := func(n int) key { return key{clustering: int64(n)} }
	if !deleted {
		ttl := s.chooseTTL(c.rowCount)
		if err := writeRows(s, c.rowCount, rowKey, smallValueSize, ttl); err != nil {
			return err
		}
		return s.waitForExpiry(ttl)
	}
	if err := writeRows(s, c.rowCount, rowKey, smallValueSize, 0); err != nil {
		return err
	}
	for n := range c.rowCount {
		if err := s.deleteRow(rowKey(n)); err != nil {
			return err
		}
	}
	return nil
}
