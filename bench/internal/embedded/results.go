package embedded

import (
	"github.com/ebbdb/ebb/bench/internal/measure"
)

// result is one backend's measurements in a [resultRow].
type result struct {
	// opsPerSecond and cpuMicrosPerOp include deferred work: the background work that continues after the last trial.
	opsPerSecond, cpuMicrosPerOp, allocsPerOp float64
	// deferredFraction is the fraction of the time per operation that is deferred work.
	deferredFraction float64
}

// resultRow holds the results of one workload, sync mode and caller count, by backend name.
type resultRow struct {
	workload    workload
	sync        bool
	callerCount int
	results     map[string]result
}

// summarizeTrials adds the deferred cost per operation to the cost of the trials. Time is the median
// of the trials. CPU time is the mean, so that it includes a trial in which a compaction ran.
func summarizeTrials(trials []cost, deferred cost) result {
	var times []float64
	for _, t := range trials {
		times = append(times, t.secondsPerOp(t.Elapsed))
	}
	sum := sumCosts(trials)
	deferredSecondsPerOp := deferred.secondsPerOp(deferred.Elapsed)
	seconds := measure.Median(times) + deferredSecondsPerOp
	return result{
		opsPerSecond:     1 / seconds,
		cpuMicrosPerOp:   1e6 * (sum.secondsPerOp(sum.CPU) + deferred.secondsPerOp(deferred.CPU)),
		allocsPerOp:      float64(sum.Allocs) / float64(sum.Ops),
		deferredFraction: deferredSecondsPerOp / seconds,
	}
}
