// Package tools compares the performance of the ebb command with the sqlite3 shell and cqlsh.
package tools

import (
	"context"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/ebbdb/ebb/bench/internal/ebbcmd"
	"github.com/ebbdb/ebb/bench/internal/measure"
)

type suite struct {
	rowCount, trialCount, cacheMiB int
	idleDuration                   time.Duration
	binary                         ebbcmd.Binary

	dir string
	ebb ebbShell
	// localShells holds ebb and sqlite3. allShells also holds cqlsh, last, if -cassandra is set.
	localShells, allShells []shell
	// loaded records, by shell name, whether the table holds all rowCount rows.
	loaded map[string]bool
}

var experiments = []measure.Experiment[*suite]{
	{Name: "script", Run: (*suite).measureScript},
	{Name: "copy", Run: (*suite).measureCopy},
	{Name: "startup", Run: (*suite).measureStartup},
	{Name: "idle", Run: (*suite).measureIdle},
	{Name: "disk", Run: (*suite).measureDisk},
	{Name: "memory", Run: (*suite).measureMemory},
}

// Run prints a table for each experiment.
func Run(ctx context.Context, args []string, out io.Writer) (err error) {
	b := &suite{loaded: map[string]bool{}}
	var names []string
	for _, e := range experiments {
		names = append(names, e.Name)
	}
	flags := flag.NewFlagSet("tools", flag.ExitOnError)
	b.binary.RegisterFlag(flags)
	only := measure.NewListFlag(flags, "only", "experiments", names...)
	flags.IntVar(&b.rowCount, "rows", 300_000, "rows to load; memory also loads ten times as many")
	flags.IntVar(&b.trialCount, "repeats", 3, "script, copy: number of trials per result")
	flags.IntVar(&b.cacheMiB, "cache", 16, "memory: ebb's cache, in MiB")
	flags.DurationVar(&b.idleDuration, "idle", 10*time.Second, "idle: how long the server is observed")
	sqlite := flags.String("sqlite3", "sqlite3", "the sqlite3 `binary`")
	addr := flags.String("cassandra", "", "Cassandra's `HOST[:PORT]`, to add it to copy and disk")
	cqlsh := flags.String("cqlsh", "cqlsh", "the `command` that runs cqlsh")
	nodetool := flags.String("nodetool", "", "the `command` that runs nodetool on that Cassandra, which disk needs")
	if err := measure.ParseFlags(flags, args); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "ebb-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if err := b.binary.Build(ctx, b.dir); err != nil {
		return err
	}
	b.ebb = newEbbShell(ctx, string(b.binary), filepath.Join(b.dir, "data"))
	b.localShells = []shell{b.ebb, newSQLiteShell(ctx, *sqlite, filepath.Join(b.dir, "sqlite"))}
	b.allShells = b.localShells
	if *addr != "" {
		cassandra := newCassandraShell(ctx, *addr, *cqlsh, *nodetool)
		defer func() { err = errors.Join(err, cassandra.dropKeyspace()) }()
		b.allShells = append(b.allShells, cassandra)
	}
	return measure.RunExperiments(ctx, b, experiments, only, out)
}

// runInterleavedTrials runs trial on the shells in rotating order, and returns the median time of each.
func runInterleavedTrials(shells []shell, rounds int, trial func(shell, int) (time.Duration, error)) ([]time.Duration, error) {
	times := map[string][]time.Duration{}
	for round := range rounds {
		for _, s := range measure.Rotate(shells, round) {
			elapsed, err := trial(s, round)
			if err != nil {
				return nil, err
			}
			times[s.name()] = append(times[s.name()], elapsed)
		}
	}
	medians := make([]time.Duration, len(shells))
	for i, s := range shells {
		medians[i] = measure.Median(times[s.name()])
	}
	return medians, nil
}
