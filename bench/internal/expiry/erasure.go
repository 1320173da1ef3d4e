package expiry

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/ebbdb/ebb/bench/internal/measure"
)

const (
	day              = 24 * time.Hour
	erasedValueBytes = 400
	// The amplification experiment simulates simulatedDays in steps, on a table of a tenth of the rows.
	simulatedDays = 4
	stepsPerDay   = 48
)

// writeRandomRows writes count permanent rows, each in a partition that chooseKey returns.
func (s *ebbStore) writeRandomRows(count int, chooseKey func() int) error {
	var value []byte
	for range count {
		value = generatePayload(value, key{clustering: rand.Int64()}, erasedValueBytes)
		if err := s.putRow(key{partition: int64(chooseKey())}, value, 0); err != nil {
			return err
		}
	}
	return nil
}

// openLoaded returns a compacted store with the partitions from 0 to rowCount - 1.
func openLoaded(ctx context.Context, purgeWithin time.Duration, rowCount int) (*ebbStore, error) {
	s, err := openEbb(ctx, fmt.Sprintf("WITH purge_within_seconds = %d", purgeWithin/time.Second), 0)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(s.writeRandomRows(rowCount, newSequence(0)), s.db.Exec(ctx, `COMPACT`)); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func newSequence(first int) func() int {
	next := first - 1
	return func() int {
		next++
		return next
	}
}

// getErasureLag returns the age of the oldest obsolete value that a file may hold.
func (s *ebbStore) getErasureLag() (time.Duration, error) {
	tables, err := s.db.Stats(s.ctx)
	if err != nil {
		return 0, err
	}
	return s.clock.Now().Sub(tables[0].PurgedThrough), nil
}

func (c config) measureAmplification(ctx context.Context) (*measure.Table, error) {
	rowCount := c.rowCount / 10
	table := measure.NewTable(fmt.Sprintf("Bytes written in %d simulated days, on a table that starts with %s rows.", simulatedDays, measure.FormatCount(rowCount)),
		"writes", "per day / rows", "without erasure, MB", "default, MB", "added")
	for _, workload := range []struct {
		isOverwrite bool
		dailyRatio  float64
	}{{false, 0.1}, {false, 1}, {true, 0.1}, {true, 1}, {true, 5}} {
		var byteCounts [2]int64
		for i, purgeWithin := range []time.Duration{365 * day, day} {
			name, chooseKey := "new rows", newSequence(rowCount)
			if workload.isOverwrite {
				name, chooseKey = "random overwrites", func() int { return rand.IntN(rowCount) }
			}
			s, err := openLoaded(ctx, purgeWithin, rowCount)
			if err != nil {
				return nil, err
			}
			byteCounts[i], err = s.simulateDays(purgeWithin, int(workload.dailyRatio*float64(rowCount)), chooseKey)
			if err := errors.Join(err, s.close()); err != nil {
				return nil, err
			}
			if purgeWithin == day {
				table.AddRow(name, fmt.Sprint(workload.dailyRatio), measure.FormatMegabytes(byteCounts[0]), measure.FormatMegabytes(byteCounts[1]),
					measure.FormatPercent(float64(byteCounts[1]-byteCounts[0]), float64(byteCounts[0])))
			}
		}
	}
	return table, nil
}

// simulateDays returns the bytes that the process writes. The clock stops advancing while erasure is about to miss its deadline.
func (s *ebbStore) simulateDays(purgeWithin time.Duration, dailyWrites int, chooseKey func() int) (int64, error) {
	initialBytes, err := measure.ReadSelfWrittenBytes()
	if err != nil {
		return 0, err
	}
	for range simulatedDays * stepsPerDay {
		if err := s.writeRandomRows(dailyWrites/stepsPerDay, chooseKey); err != nil {
			return 0, err
		}
		s.clock.offset.Add(int64(day / stepsPerDay))
		for {
			lag, err := s.getErasureLag()
			if err != nil {
				return 0, err
			}
			if lag < purgeWithin-day/stepsPerDay {
				break
			}
			if err := measure.Sleep(s.ctx, 10*time.Millisecond); err != nil {
				return 0, err
			}
		}
	}
	finalBytes, err := measure.ReadSelfWrittenBytes()
	return finalBytes - initialBytes, err
}

func (c config) measureDeadline(ctx context.Context) (*measure.Table, error) {
	const purgeWithin, interval = 10 * time.Second, 100 * time.Millisecond
	table := measure.NewTable(fmt.Sprintf("Erasure with purge_within_seconds = 10, under random overwrites for %v.", 2*c.foregroundDuration),
		"rows", "overwrites per second", "greatest age of an obsolete value")
	for _, rowCount := range []int{c.rowCount / 10, c.rowCount} {
		s, err := openLoaded(ctx, purgeWithin, rowCount)
		if err != nil {
			return nil, err
		}
		var maxLag time.Duration
		for start := time.Now(); time.Since(start) < 2*c.foregroundDuration && err == nil; time.Sleep(interval) {
			lag, lagErr := s.getErasureLag()
			maxLag = max(maxLag, lag)
			err = errors.Join(lagErr, s.writeRandomRows(100, func() int { return rand.IntN(rowCount) }))
		}
		if err := errors.Join(err, s.close()); err != nil {
			return nil, err
		}
		table.AddRow(measure.FormatCount(rowCount), "1,000", formatSeconds(maxLag))
	}
	return table, nil
}

func (c config) measurePurge(ctx context.Context) (_ *measure.Table, err error) {
	s, err := openLoaded(ctx, day, c.rowCount)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	table := measure.NewTable(fmt.Sprintf("PURGE from a compacted table of %s rows.", measure.FormatCount(c.rowCount)), "partitions", "time", "written, MB")
	nextKey := newSequence(0)
	for _, partitionCount := range []int{1, 10, 1000} {
		partitions := make([]int, partitionCount)
		for i := range partitions {
			partitions[i] = nextKey()
		}
		initialBytes, initialErr := measure.ReadSelfWrittenBytes()
		start := time.Now()
		purgeErr := s.db.Exec(ctx, `PURGE FROM t WHERE p IN ?`, partitions)
		elapsed := time.Since(start)
		finalBytes, finalErr := measure.ReadSelfWrittenBytes()
		clustering, _, readErr := s.readFirstRow(int64(partitions[0]))
		if err := errors.Join(initialErr, purgeErr, finalErr, readErr); err != nil {
			return nil, err
		}
		if clustering != noRow {
			return nil, fmt.Errorf("partition %d has a row after PURGE", partitions[0])
		}
		table.AddRow(measure.FormatCount(partitionCount), formatSeconds(elapsed), measure.FormatMegabytes(finalBytes-initialBytes))
	}
	return table, nil
}
