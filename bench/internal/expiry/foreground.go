package expiry

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/ebbdb/ebb/bench/internal/measure"
)

// intervalSample is the measurement of one interval of a foreground run.
type intervalSample struct {
	opsPerSecond float64
	// cellsReclaimed is the cumulative number of garbage-collected cells at the end of the interval.
	cellsReclaimed int64
}

const intervalsPerRun = 30

func (c config) measureForeground(ctx context.Context) (*measure.Table, error) {
	table := measure.NewTable(
		fmt.Sprintf("Operations per second (50%% reads, 50%% writes) for %v after %s other rows of the table expire, and in a control store where they do not.",
			c.foregroundDuration, measure.FormatCount(c.rowCount)),
		"callers", "control", "expiring", "expiring / control", "expiring / control during GC", "GC duration", "cells reclaimed")
	for _, callers := range []int{1, 16} {
		control, err := c.runForegroundLoad(ctx, callers, false)
		if err != nil {
			return nil, err
		}
		expiring, err := c.runForegroundLoad(ctx, callers, true)
		if err != nil {
			return nil, err
		}
		total := expiring[len(expiring)-1].cellsReclaimed
		gcIntervals := 1
		for expiring[gcIntervals-1].cellsReclaimed < total {
			gcIntervals++
		}
		table.AddRow(strconv.Itoa(callers),
			measure.FormatNumber(meanThroughput(control)),
			measure.FormatNumber(meanThroughput(expiring)),
			measure.FormatPercent(meanThroughput(expiring), meanThroughput(control)),
			measure.FormatPercent(meanThroughput(expiring[:gcIntervals]), meanThroughput(control[:gcIntervals])),
			formatSeconds(c.foregroundDuration*time.Duration(gcIntervals)/intervalsPerRun),
			measure.FormatCount(int(total)))
	}
	return table, nil
}

func meanThroughput(samples []intervalSample) (rate float64) {
	for _, s := range samples {
		rate += s.opsPerSecond / float64(len(samples))
	}
	return rate
}

// runForegroundLoad reads and writes rows without a TTL, in a table whose other rows have just expired if expire is set.
func (c config) runForegroundLoad(ctx context.Context, callerCount int, expire bool) (samples []intervalSample, err error) {
	s, err := openEbb(ctx, "", 0)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	ttl := s.chooseTTL(c.rowCount)
	if err := writeRows(s, c.rowCount, hashedKey, largeValueSize, ttl); err != nil {
		return nil, err
	}
	liveCount := c.rowCount/10 + 1
	liveKey := func(i int) key { return hashedKey(c.rowCount + i) }
	if err := writeRows(s, liveCount, liveKey, smallValueSize, 0); err != nil {
		return nil, err
	}
	// COMPACT finishes the load's background work, which would slow both runs.
	if err := s.db.Exec(ctx, "COMPACT"); err != nil {
		return nil, err
	}
	if expire {
		if err := s.waitForExpiry(ttl); err != nil {
			return nil, err
		}
	}
	var steps []measure.Step
	for i := range callerCount {
		random := rand.New(rand.NewPCG(uint64(i), 1))
		var value []byte
		steps = append(steps, func(*atomic.Bool) (int, error) {
			k := liveKey(random.IntN(liveCount))
			value = generatePayload(value, k, smallValueSize)
			if _, err := timeFirstRowRead(s, liveKey(random.IntN(liveCount)), smallValueSize); err != nil {
				return 0, err
			}
			return 2, s.putRow(k, value, 0)
		})
	}
	for range intervalsPerRun {
		ops, elapsed, err := measure.RunSteps(c.foregroundDuration/intervalsPerRun, steps)
		if err != nil {
			return nil, err
		}
		stats, err := s.db.Stats(ctx)
		if err != nil {
			return nil, err
		}
		sample := intervalSample{opsPerSecond: float64(ops) / elapsed.Seconds()}
		for _, table := range stats {
			sample.cellsReclaimed += table.CellsReclaimed
		}
		samples = append(samples, sample)
	}
	return samples, nil
}
