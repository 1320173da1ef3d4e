// Package measure holds the code that the benchmarks share: timed loops, statistics,
// CPU, memory and disk usage, flags, and Markdown tables.
package measure

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Step is one iteration of a workload. It returns the number of operations that it performed.
// A long step polls stop, and returns early once stop is set.
type Step func(stop *atomic.Bool) (ops int, err error)

// RunSteps repeats each step on its own goroutine for about duration, and at least once.
// It returns the total number of operations. The first error stops every goroutine.
func RunSteps(duration time.Duration, steps []Step) (ops int64, elapsed time.Duration, err error) {
	var (
		stop  atomic.Bool
		total atomic.Int64
		group errgroup.Group
	)
	start := time.Now()
	defer time.AfterFunc(duration, func() { stop.Store(true) }).Stop()
	for _, step := range steps {
		group.Go(func() error {
			defer stop.Store(true)
			var sum int64
			for {
				n, err := step(&stop)
				if err != nil {
					return err
				}
				sum += int64(n)
				if stop.Load() {
					break
				}
			}
			total.Add(sum)
			return nil
		})
	}
	err = group.Wait()
	return total.Load(), time.Since(start), err
}

// Rotate returns a copy of list rotated left by n, so that successive rounds start with a different item.
func Rotate[T any](list []T, n int) []T {
	n %= len(list)
	return slices.Concat(list[n:], list[:n])
}

// Sleep blocks for d or until ctx is done, and returns ctx.Err().
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// LogProgress prints a timestamped line to stderr, so that stdout holds only the result tables.
func LogProgress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%s %s\n", time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}
