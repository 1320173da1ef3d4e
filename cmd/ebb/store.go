package main

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ebbdb/ebb/engine"
)

const (
	defaultDataDir = "./ebb-data"
	// heapHeadroom is the Go heap's allowance in addition to the cache.
	heapHeadroom = 224 << 20
)

// storeFlags choose and configure the embedded store.
type storeFlags struct {
	cmd                  *cobra.Command
	dataDir              string
	memory               bool
	sync, now, cacheSize string
	mustExist, readOnly  bool
	// logger receives the failures of background work. If it is nil, they are printed as warnings.
	logger *slog.Logger
}

// registerReadOnly adds --data alone, for a command that changes no file of the store.
func (f *storeFlags) registerReadOnly(cmd *cobra.Command) {
	f.registerDataFlag(cmd)
	f.readOnly = true
}

// registerAll adds the flags of a command that runs statements.
func (f *storeFlags) registerAll(cmd *cobra.Command) {
	f.registerDataFlag(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.memory, "memory", false, "keep the data in memory only")
	flags.StringVar(&f.sync, "sync", "always", "`WHEN` to sync writes: always, or periodic, which may lose the last second on power loss")
	flags.StringVar(&f.now, "now", "", "stop the clock at `TIME`, such as 2030-01-01T00:00:00Z (needs --memory)")
	flags.StringVar(&f.cacheSize, "cache-size", "", "memory for caching data, a `SIZE` such as 512MB or 2GB (default 256MB)")
	registerCompletions(cmd, "sync", "always", "periodic")
}

func (f *storeFlags) registerDataFlag(cmd *cobra.Command) {
	f.cmd = cmd
	cmd.Flags().StringVar(&f.dataDir, "data", defaultDataDir, "the store's directory, `DIR`")
	_ = cmd.MarkFlagDirname("data") // the flag exists
}

// open opens the store that the flags name.
func (f *storeFlags) open() (*engine.DB, error) {
	options, err := f.buildOptions()
	if err != nil {
		return nil, err
	}
	if f.memory {
		return engine.Open("", options)
	}
	// Without cgo, half of the cache is on the Go heap, which the garbage collector would otherwise let double.
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(options.CacheSize/2 + heapHeadroom)
	}
	return engine.Open(f.dataDir, options)
}

// describeLocation returns the store's location, for messages.
func (f *storeFlags) describeLocation() string {
	if f.memory {
		return "a store in memory, which is lost on exit"
	}
	return "the store in " + f.dataDir
}

func (f *storeFlags) buildOptions() (options engine.Options, err error) {
	options = engine.Options{InMemory: f.memory, MustExist: f.mustExist, ReadOnly: f.readOnly, CacheSize: engine.DefaultCacheSize, Logger: f.logger}
	if f.logger == nil {
		options.Logger = slog.New(new(warningHandler))
	}
	isSet := f.cmd.Flags().Changed
	switch {
	case f.memory && isSet("data"):
		return options, errors.New("give either --data or --memory, not both")
	case f.dataDir == "":
		return options, errors.New("--data needs a directory")
	}
	if isSet("sync") {
		if err := options.Sync.UnmarshalText([]byte(f.sync)); err != nil {
			return options, fmt.Errorf("--sync: %w", err)
		}
	}
	if isSet("now") {
		if !f.memory {
			return options, errors.New("--now needs --memory, because moving the clock over a real store would destroy live data")
		}
		now, err := time.Parse(time.RFC3339, f.now)
		if err != nil {
			return options, fmt.Errorf("--now needs a time such as 2030-01-01T00:00:00Z, not %.40q", f.now)
		}
		options.Clock = engine.NewManualClock(now)
	}
	if isSet("cache-size") {
		options.CacheSize, err = parseCacheSize(f.cacheSize)
	}
	return options, err
}

// parseCacheSize parses a size of at least 1 MB. Its units are powers of 1024.
func parseCacheSize(text string) (int64, error) {
	unit := strings.TrimLeft(text, "0123456789")
	n, err := strconv.ParseInt(text[:len(text)-len(unit)], 10, 64)
	unit = strings.ToUpper(strings.TrimSpace(unit))
	unit = strings.TrimSuffix(unit, "B")
	unit = strings.TrimSuffix(unit, "I")
	shift, known := map[string]int{"": 0, "K": 10, "M": 20, "G": 30, "T": 40}[unit]
	if err != nil || !known || n > math.MaxInt64>>shift || n<<shift < 1<<20 {
		return 0, fmt.Errorf("--cache-size needs a size of at least 1MB, such as 512MB or 2GB, not %.40q", text)
	}
	return n << shift, nil
}
