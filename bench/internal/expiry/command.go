// Package expiry measures disk usage, latency and throughput as data expires.
package expiry

import (
	"context"
	"flag"
	"fmt"
	"io"
	"time"

	"github.com/ebbdb/ebb/bench/internal/measure"
	"github.com/ebbdb/ebb/bench/internal/stores"
)

type config struct {
	rowCount, updateCount, rowsPerSecond                           int
	observeDuration, foregroundDuration, streamDuration, streamTTL time.Duration
	stores                                                         *measure.ListFlag
}

var experiments = []measure.Experiment[config]{
	{Name: "disk", Run: config.measureDisk},
	{Name: "queue", Run: config.measureQueue},
	{Name: "foreground", Run: config.measureForeground},
	{Name: "hot", Run: config.measureHotRow},
	{Name: "stream", Run: config.measureStream},
	{Name: "amplification", Run: config.measureAmplification},
	{Name: "deadline", Run: config.measureDeadline},
	{Name: "purge", Run: config.measurePurge},
}

// Run prints a table for each experiment.
func Run(ctx context.Context, args []string, out io.Writer) (err error) {
	var (
		c     config
		names []string
	)
	for _, e := range experiments {
		names = append(names, e.Name)
	}
	flags := flag.NewFlagSet("expiry", flag.ExitOnError)
	only := measure.NewListFlag(flags, "only", "experiments", names...)
	c.stores = measure.NewListFlag(flags, "stores", "stores in disk, queue and stream", stores.Ebb, stores.Badger)
	flags.IntVar(&c.rowCount, "rows", 1_000_000, "rows that expire or are erased")
	flags.DurationVar(&c.observeDuration, "watch", time.Minute, "disk, queue: how long the idle store is observed")
	flags.DurationVar(&c.foregroundDuration, "window", 15*time.Second, "foreground: duration of a run; deadline: half of it")
	flags.IntVar(&c.updateCount, "updates", 100_000, "hot: updates of the row")
	flags.DurationVar(&c.streamDuration, "duration", 10*time.Minute, "stream: duration for each store")
	flags.IntVar(&c.rowsPerSecond, "rate", 10_000, "stream: rows written per second")
	flags.DurationVar(&c.streamTTL, "ttl", 5*time.Second, "stream: the rows' TTL, and the table's gc_grace_seconds")
	if err := measure.ParseFlags(flags, args); err != nil {
		return err
	}
	if c.streamTTL%time.Second != 0 {
		return fmt.Errorf("-ttl must be a whole number of seconds, got %v", c.streamTTL)
	}
	return measure.RunExperiments(ctx, c, experiments, only, out)
}

func formatSeconds(d time.Duration) string { return fmt.Sprintf("%.1f s", d.Seconds()) }

func formatMicros(d time.Duration) string { return measure.FormatDuration(time.Microsecond, d) }
