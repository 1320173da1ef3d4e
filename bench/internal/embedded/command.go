package embedded

import (
	"context"
	"flag"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ebbdb/ebb/bench/internal/measure"
	"github.com/ebbdb/ebb/bench/internal/stores"
)

type config struct {
	rowCount, elementsPerMap, batchSize, trialCount int
	cacheMiB                                        int64
	trialDuration, maxWarmUp                        time.Duration
	callerCounts                                    []int
	workloads, stores, sync                         *measure.ListFlag
	storesDir, cpuProfileDir, allocProfileDir       string
}

// parseConfig parses the flags in defaults and then those in args, which override them.
func parseConfig(name string, defaults, args []string) (c config, err error) {
	var workloadNames, backendNames []string
	for _, w := range workloads {
		workloadNames = append(workloadNames, w.name)
	}
	for _, backend := range stores.Backends {
		backendNames = append(backendNames, backend.Name)
	}
	flags := flag.NewFlagSet(name, flag.ExitOnError)
	flags.IntVar(&c.rowCount, "rows", 100_000, "rows in each table, a multiple of 100")
	flags.IntVar(&c.elementsPerMap, "elements", 1000, "elements in each map")
	flags.IntVar(&c.batchSize, "batch", 10, "statements in each batch")
	flags.Int64Var(&c.cacheMiB, "cache", 256, "each store's cache, in MiB")
	flags.IntVar(&c.trialCount, "repeats", 3, "number of trials per result")
	flags.DurationVar(&c.trialDuration, "time", 180*time.Millisecond, "duration of a trial")
	flags.DurationVar(&c.maxWarmUp, "warm", 2*time.Second, "maximum duration of a store's cache warm-up")
	c.workloads = measure.NewListFlag(flags, "only", "workloads", workloadNames...)
	c.stores = measure.NewListFlag(flags, "stores", "stores", backendNames...)
	c.sync = measure.NewListFlag(flags, "sync", "whether writes are synced", "off", "on")
	callers := flags.String("callers", "1,16", "a `list` of numbers of concurrent callers")
	flags.StringVar(&c.storesDir, "keep", "", "`directory` in which loaded stores are reused across runs")
	flags.StringVar(&c.cpuProfileDir, "cpuprofile", "", "`directory` for a CPU profile of ebb in each workload")
	flags.StringVar(&c.allocProfileDir, "allocprofile", "", "`directory` for an allocation profile of ebb in each workload")
	if err := measure.ParseFlags(flags, slices.Concat(defaults, args)); err != nil {
		return c, err
	}
	for text := range strings.SplitSeq(*callers, ",") {
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 || slices.Contains(c.callerCounts, n) {
			return c, fmt.Errorf("-callers must be a list of distinct positive integers, got %q", *callers)
		}
		c.callerCounts = append(c.callerCounts, n)
	}
	if c.rowCount%stores.RowsPerPartition != 0 {
		return c, fmt.Errorf("-rows must be a multiple of %d, got %d", stores.RowsPerPartition, c.rowCount)
	}
	return c, nil
}

// Run runs the selected workloads, and prints their throughput and CPU time.
func Run(ctx context.Context, args []string, out io.Writer) error {
	c, err := parseConfig("embedded", nil, args)
	if err != nil {
		return err
	}
	rows, err := c.runWorkloads(ctx)
	c.printResults(out, rows)
	return err
}

// RunGrowth prints how the cost of an operation changes when the tables, maps and batches grow tenfold.
func RunGrowth(ctx context.Context, args []string, out io.Writer) error {
	small, err := parseConfig("growth", []string{
		"-only=element-write,element-read,counter,conditional,batch,index",
		"-stores=ebb,badger,sqlite", "-callers=1", "-sync=off", "-elements=10000", "-time=400ms",
	}, args)
	if err != nil {
		return err
	}
	large := small
	large.rowCount *= 10
	large.elementsPerMap *= 10
	large.batchSize *= 10
	smallRows, err := small.runWorkloads(ctx)
	if err != nil {
		return err
	}
	largeRows, err := large.runWorkloads(ctx)
	if err != nil {
		return fmt.Errorf("with %d rows: %w", large.rowCount, err)
	}
	small.printGrowth(out, smallRows, largeRows)
	return nil
}
