// Package wire benchmarks "ebb serve" and Cassandra with the same gocql client, in interleaved trials.
package wire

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
	"github.com/ebbdb/ebb/bench/internal/stores"
)

type config struct {
	rowCount, callerCount, trialCount, protocolVersion int
	trialDuration, warmUpDuration                      time.Duration
	workloads                                          *measure.ListFlag
}

// Run prints each server's throughput, latency and CPU time.
func Run(ctx context.Context, args []string, out io.Writer) (err error) {
	var (
		c         config
		binary    ebbcmd.Binary
		cassandra = &server{name: "cassandra"}
		names     []string
	)
	for _, w := range workloads {
		names = append(names, w.name)
	}
	flags := flag.NewFlagSet("wire", flag.ExitOnError)
	binary.RegisterFlag(flags)
	flags.StringVar(&cassandra.addr, "cassandra", "", "Cassandra's `HOST[:PORT]` (default: measure only ebb)")
	flags.IntVar(&cassandra.pid, "cassandra-pid", 0, "Cassandra's process id, to measure its CPU time")
	flags.IntVar(&c.rowCount, "rows", 100_000, "rows to read and update, a multiple of 100")
	flags.IntVar(&c.callerCount, "callers", 64, "concurrent callers")
	flags.IntVar(&c.trialCount, "repeats", 3, "number of trials per result")
	flags.IntVar(&c.protocolVersion, "protocol", 0, "protocol version (default: the driver's choice)")
	flags.DurationVar(&c.trialDuration, "time", 3*time.Second, "duration of a trial")
	flags.DurationVar(&c.warmUpDuration, "warm", 20*time.Second, "Cassandra's warm-up for each workload; ebb, which has no JIT, gets a tenth")
	c.workloads = measure.NewListFlag(flags, "only", "workloads", names...)
	if err := measure.ParseFlags(flags, args); err != nil {
		return err
	}
	if c.rowCount%stores.RowsPerPartition != 0 {
		return fmt.Errorf("-rows must be a multiple of %d, got %d", stores.RowsPerPartition, c.rowCount)
	}

	dir, err := os.MkdirTemp("", "ebb-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := binary.Build(ctx, dir); err != nil {
		return err
	}
	// An interrupt does not kill the server, so that its keyspace is dropped in the same way as Cassandra's.
	process, err := binary.StartServer(context.WithoutCancel(ctx), filepath.Join(dir, "data"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, process.Stop()) }()

	servers := []*server{{name: stores.Ebb, addr: process.Addr, pid: process.PID}}
	if cassandra.addr != "" {
		servers = append(servers, cassandra)
	}
	for _, s := range servers {
		measure.LogProgress("loading %s", s.name)
		defer func() { err = errors.Join(err, s.close()) }()
		if err := s.setUp(ctx, c); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return c.compareServers(ctx, servers, out)
}
