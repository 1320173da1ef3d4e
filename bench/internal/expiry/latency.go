package expiry

import (
	"fmt"
	"time"

	"github.com/ebbdb/ebb/bench/internal/measure"
)

// probe times one read, and verifies its result.
type probe func() (time.Duration, error)

// timeFirstRowRead times the read of the first row of expected's partition, and checks its
// key and value. If expected.clustering is noRow, the partition must be empty.
func timeFirstRowRead(s store, expected key, valueSize int) (time.Duration, error) {
	start := time.Now()
	clustering, value, err := s.readFirstRow(expected.partition)
	elapsed := time.Since(start)
	if err != nil {
		return 0, err
	}
	if clustering != expected.clustering {
		return 0, fmt.Errorf("partition %d: first clustering key is %d, expected %d", expected.partition, clustering, expected.clustering)
	}
	if clustering == noRow {
		return elapsed, nil
	}
	return elapsed, checkPayload(value, expected, valueSize)
}

// measureMedianLatencies interleaves the probes for 200 rounds or 200 ms, whichever is
// shorter, and returns the median latency of each.
func measureMedianLatencies(probes ...probe) ([]time.Duration, error) {
	samples := make([][]time.Duration, len(probes))
	start := time.Now()
	for round := 0; round < 200 && time.Since(start) < 200*time.Millisecond; round++ {
		for i, probe := range probes {
			elapsed, err := probe()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], elapsed)
		}
	}
	medians := make([]time.Duration, len(probes))
	for i := range samples {
		medians[i] = measure.Median(samples[i])
	}
	return medians, nil
}
