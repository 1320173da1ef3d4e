// Package retention compares rate limiting, sliding sessions and bulk TTL changes in ebb and in Redis.
package retention

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/ebbdb/ebb/bench/internal/ebbcmd"
	"github.com/ebbdb/ebb/bench/internal/measure"
)

type config struct {
	binary                                ebbcmd.Binary
	redisBinary                           string
	sessionCount, callerCount, trialCount int
	trialDuration                         time.Duration
	workloads                             *measure.ListFlag
}

// Run prints the throughput of the Go API, the server and Redis, at each level of durability.
func Run(ctx context.Context, args []string, out io.Writer) error {
	var c config
	flags := flag.NewFlagSet("retention", flag.ExitOnError)
	c.binary.RegisterFlag(flags)
	flags.StringVar(&c.redisBinary, "redis", "redis-server", "the Redis or Valkey server `binary`")
	flags.IntVar(&c.sessionCount, "rows", 1_000_000, "stored sessions")
	flags.IntVar(&c.callerCount, "callers", 16, "concurrent callers, measured in addition to one")
	flags.IntVar(&c.trialCount, "repeats", 3, "number of trials per result")
	flags.DurationVar(&c.trialDuration, "time", time.Second, "duration of a trial")
	c.workloads = measure.NewListFlag(flags, "only", "workloads", rateLimitName, sessionName, bulkTouchName)
	syncModes := measure.NewListFlag(flags, "sync", "whether writes are synced", "off", "on")
	if err := measure.ParseFlags(flags, args); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "ebb-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := c.binary.Build(ctx, dir); err != nil {
		return err
	}
	table := measure.NewTable(fmt.Sprintf("Operations per second, or rows for %s: medians of %d trials.", bulkTouchName, c.trialCount),
		"workload", "sync", "callers", "Go API", "server", "Redis", "Go API / Redis", "server / Redis")
	defer table.Print(out)
	for _, isSynced := range []bool{false, true} {
		mode := measure.FormatOnOff(isSynced)
		if !syncModes.Contains(mode) {
			continue
		}
		if err := c.compareStores(ctx, filepath.Join(dir, mode), isSynced, table); err != nil {
			return err
		}
	}
	return nil
}

func (c config) compareStores(ctx context.Context, dir string, isSynced bool, table *measure.Table) (err error) {
	var stores []store
	for i, open := range []openFunc{openEmbedded, c.openServer, c.openRedis} {
		measure.LogProgress("loading store %d of 3", i+1)
		s, openErr := open(ctx, filepath.Join(dir, fmt.Sprint(i)), isSynced, c.sessionCount)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, s.close()) }()
		stores = append(stores, s)
	}
	for _, w := range c.listWorkloads() {
		if !c.workloads.Contains(w.name) {
			continue
		}
		measure.LogProgress("%s", w.name)
		rates := map[store][]float64{}
		// The first round warms the caches.
		for round := range 1 + c.trialCount {
			for _, s := range measure.Rotate(stores, round) {
				rate, err := w.runTrial(ctx, s, round)
				if err := errors.Join(err, measure.Sleep(ctx, c.trialDuration/2)); err != nil {
					return fmt.Errorf("%s: %w", w.name, err)
				}
				rates[s] = append(rates[s], rate)
			}
		}
		embedded, server, redis := measure.Median(rates[stores[0]][1:]), measure.Median(rates[stores[1]][1:]), measure.Median(rates[stores[2]][1:])
		table.AddRow(w.name, measure.FormatOnOff(isSynced), fmt.Sprint(w.callerCount),
			measure.FormatNumber(embedded), measure.FormatNumber(server), measure.FormatNumber(redis),
			measure.FormatRatio(embedded, redis), measure.FormatRatio(server, redis))
	}
	return nil
}
