package embedded

import (
	"time"

	"github.com/ebbdb/ebb/bench/internal/measure"
)

// cost is the number of operations in a period, and the resources that they used.
type cost struct {
	Ops, Allocs  int64
	Elapsed, CPU time.Duration
}

func (c *cost) add(other cost) {
	c.Ops += other.Ops
	c.Allocs += other.Allocs
	c.Elapsed += other.Elapsed
	c.CPU += other.CPU
}

func (c cost) secondsPerOp(d time.Duration) float64 { return d.Seconds() / float64(c.Ops) }

func sumCosts(costs []cost) (sum cost) {
	for _, c := range costs {
		sum.add(c)
	}
	return sum
}

func measureCost(work func() error) (cost, error) {
	start := time.Now()
	startCPU := measure.ReadSelfCPUTime()
	err := work()
	return cost{Elapsed: time.Since(start), CPU: measure.ReadSelfCPUTime() - startCPU}, err
}
