// Package embedded compares the performance of ebb's Go API with Badger, SQLite and raw Pebble.
//
// For each workload and sync mode, every backend runs in its own worker process. A workload
// that writes gets a fresh copy of the loaded store. The workers' trials are interleaved,
// and only one worker runs at a time.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ebbdb/ebb/bench/internal/measure"
	"github.com/ebbdb/ebb/bench/internal/stores"
)

// runWorkloads runs every workload and sync mode that the flags select. It continues after
// a workload fails, and returns the completed rows along with the errors.
func (c config) runWorkloads(ctx context.Context) (rows []resultRow, err error) {
	if c.storesDir == "" {
		if c.storesDir, err = os.MkdirTemp("", "ebb-bench-"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(c.storesDir)
	}
	if err := c.loadStores(); err != nil {
		return nil, err
	}
	for _, w := range workloads {
		for _, sync := range c.selectSyncModes(w) {
			workloadRows, workloadErr := c.runWorkload(ctx, w, sync)
			rows = append(rows, workloadRows...)
			if workloadErr != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", w.name, workloadErr))
			}
			if ctx.Err() != nil {
				return rows, ctx.Err()
			}
		}
	}
	return rows, err
}

func (c config) selectSyncModes(w workload) (modes []bool) {
	if !c.workloads.Contains(w.name) {
		return nil
	}
	if !w.hasWrites() {
		return []bool{false}
	}
	for _, sync := range []bool{false, true} {
		if c.sync.Contains(measure.FormatOnOff(sync)) {
			modes = append(modes, sync)
		}
	}
	return modes
}

// selectDatasetAndBackends returns the dataset of w, and the selected backends that run it.
func (c config) selectDatasetAndBackends(w workload) (stores.Dataset, []stores.Backend) {
	backends := slices.DeleteFunc(slices.Clone(stores.Backends), func(b stores.Backend) bool {
		return !c.stores.Contains(b.Name) || b.RowsTableOnly && w.table != stores.RowsTable
	})
	return stores.Dataset{Table: w.table, Size: c.rowCount, ElementsPerMap: min(c.elementsPerMap, c.rowCount)}, backends
}

func (c config) runWorkload(ctx context.Context, w workload, sync bool) ([]resultRow, error) {
	dataset, backends := c.selectDatasetAndBackends(w)
	if len(backends) == 0 {
		return nil, nil
	}
	scratchDir, err := os.MkdirTemp(c.storesDir, "scratch-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratchDir)

	name := w.name
	if w.hasWrites() {
		name += "-sync-" + measure.FormatOnOff(sync)
	}
	measure.LogProgress("%s", name)
	var workers []*workerProcess
	for _, backend := range backends {
		j := job{
			Backend:  backend.Name,
			Workload: w.name,
			Dir:      loadedStoreDir(c.storesDir, backend, dataset),
			Dataset:  dataset,
			Settings: stores.Settings{
				Sync:            sync,
				CacheBytes:      c.cacheMiB << 20,
				ReadBeforeWrite: w.readBeforeWrite,
				PartialUpdates:  w.partialUpdates,
			},
			CallerCounts: c.callerCounts,
			BatchSize:    c.batchSize,
			MaxWarmUp:    c.maxWarmUp,
		}
		if backend.Name == stores.Ebb {
			if w.disableRowCache {
				j.Settings.CacheBytes = min(j.Settings.CacheBytes, stores.MaxCacheWithoutRows)
			}
			if j.CPUProfile, err = makeProfilePath(c.cpuProfileDir, name+".cpu"); err != nil {
				return nil, err
			}
			if j.AllocProfile, err = makeProfilePath(c.allocProfileDir, name+".alloc"); err != nil {
				return nil, err
			}
		}
		if w.hasWrites() {
			loadedDir := j.Dir
			j.Dir = filepath.Join(scratchDir, backend.Name)
			if err := cloneStore(backend, loadedDir, j.Dir); err != nil {
				return nil, err
			}
		}
		if err := warmPageCache(j.Dir); err != nil {
			return nil, err
		}
		worker, err := startWorker(ctx, j)
		if err != nil {
			return nil, err
		}
		defer worker.kill()
		workers = append(workers, worker)
	}
	return c.runInterleavedTrials(workers, resultRow{workload: w, sync: sync})
}

func makeProfilePath(dir, name string) (string, error) {
	if dir == "" {
		return "", nil
	}
	return filepath.Join(dir, name), os.MkdirAll(dir, 0o755)
}

// runInterleavedTrials runs the workers' trials in rotating order, and then their deferred work.
// It returns a row for each caller count, with the workload and sync mode of template.
func (c config) runInterleavedTrials(workers []*workerProcess, template resultRow) ([]resultRow, error) {
	trials := map[*workerProcess]map[int][]cost{}
	for _, worker := range workers {
		trials[worker] = map[int][]cost{}
	}
	for round := range c.trialCount {
		for _, callerCount := range c.callerCounts {
			for _, worker := range measure.Rotate(workers, round) {
				trialCost, err := worker.runTrial(trialRequest{callerCount, c.trialDuration})
				if err != nil {
					return nil, err
				}
				trials[worker][callerCount] = append(trials[worker][callerCount], trialCost)
			}
		}
	}
	rows := make([]resultRow, len(c.callerCounts))
	for i, callerCount := range c.callerCounts {
		rows[i] = resultRow{template.workload, template.sync, callerCount, map[string]result{}}
	}
	for _, worker := range workers {
		deferred, err := worker.runTrial(trialRequest{})
		if err != nil {
			return nil, err
		}
		for _, costs := range trials[worker] {
			deferred.Ops += sumCosts(costs).Ops
		}
		for _, row := range rows {
			row.results[worker.backendName] = summarizeTrials(trials[worker][row.callerCount], deferred)
		}
	}
	return rows, nil
}
