package expiry

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ebbdb/ebb/bench/internal/measure"
)

func (c config) measureStream(ctx context.Context) (*measure.Table, error) {
	table := measure.NewTable(
		fmt.Sprintf("A queue with %s inserts per second of %d bytes each, and a TTL and gc_grace_seconds of %v.",
			measure.FormatCount(c.rowsPerSecond), largeValueSize, c.streamTTL),
		"store", "time", "rows written", "peak disk, MB", "LIMIT 1, median µs", "LIMIT 1, p99 µs")
	for _, s := range c.selectStores(fmt.Sprintf("WITH gc_grace_seconds = %.0f", c.streamTTL.Seconds())) {
		if err := c.runStream(ctx, s, table); err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return table, nil
}

// stream is a queue in one partition. writeTimes holds each row's write time in Unix seconds, by clustering key.
type stream struct {
	store
	ttl        time.Duration
	writeTimes []int64
	value      []byte
}

func (c config) runStream(ctx context.Context, named namedOpener, table *measure.Table) (err error) {
	const (
		periodCount  = 10
		readInterval = 50 * time.Millisecond
	)
	s := stream{ttl: c.streamTTL}
	if s.store, err = named.open(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	start := time.Now()
	for period := range time.Duration(periodCount) {
		var (
			latencies []time.Duration
			maxSize   int64
			end       = c.streamDuration * (period + 1) / periodCount
		)
		for len(latencies) == 0 || time.Since(start) < end {
			if err := measure.Sleep(ctx, readInterval); err != nil {
				return err
			}
			targetRowCount := int(time.Since(start).Seconds() * float64(c.rowsPerSecond))
			if err := s.appendRows(targetRowCount); err != nil {
				return err
			}
			latency, err := s.checkFirstRow()
			if err != nil {
				return err
			}
			size, err := s.diskUsage()
			if err != nil {
				return err
			}
			latencies = append(latencies, latency)
			maxSize = max(maxSize, size)
		}
		table.AddRow(named.name, formatSeconds(end), measure.FormatCount(len(s.writeTimes)), measure.FormatMegabytes(maxSize),
			formatMicros(measure.Median(latencies)), formatMicros(measure.Quantile(latencies, 0.99)))
	}
	return nil
}

// appendRows writes rows until targetRowCount have been written in total.
func (s *stream) appendRows(targetRowCount int) error {
	for len(s.writeTimes) < targetRowCount {
		k := key{clustering: int64(len(s.writeTimes))}
		s.value = generatePayload(s.value, k, largeValueSize)
		s.writeTimes = append(s.writeTimes, time.Now().Unix())
		if err := s.putRow(k, s.value, s.ttl); err != nil {
			return err
		}
	}
	return nil
}

// checkFirstRow times a read of the first row, and checks that the row is live and that its
// predecessor has expired. It allows for expiration times being whole seconds.
func (s *stream) checkFirstRow() (time.Duration, error) {
	start := time.Now()
	first, value, err := s.readFirstRow(0)
	end := time.Now()
	if err != nil {
		return 0, err
	}
	expiresAt := func(row int64) time.Time { return time.Unix(s.writeTimes[row], 0).Add(s.ttl) }
	if first == noRow {
		first = int64(len(s.writeTimes))
	} else {
		if err := checkPayload(value, key{clustering: first}, largeValueSize); err != nil {
			return 0, err
		}
		if overdue := start.Sub(expiresAt(first)); overdue > 2*time.Second {
			return 0, fmt.Errorf("row %d was returned %v after its expiration time", first, overdue)
		}
	}
	if first > 0 && expiresAt(first-1).After(end) {
		return 0, fmt.Errorf("row %d was missing %v before its expiration time", first-1, expiresAt(first-1).Sub(end))
	}
	return end.Sub(start), nil
}
