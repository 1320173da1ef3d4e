package embedded

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ebbdb/ebb/bench/internal/measure"
	"github.com/ebbdb/ebb/bench/internal/stores"
)

// loadedStoreDir returns the directory of the bulk-loaded, unmodified store.
func loadedStoreDir(root string, backend stores.Backend, d stores.Dataset) string {
	name := fmt.Sprintf("%s-%s-%d", backend.Name, d.Table, d.Size)
	if d.Table == stores.MapsTable {
		name += fmt.Sprint("-", d.ElementsPerMap)
	}
	return filepath.Join(root, name)
}

// loadStores creates the stores that the workloads need and that c.storesDir does not contain yet.
func (c config) loadStores() error {
	defer debug.FreeOSMemory()
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	started := map[string]bool{}
	for _, w := range workloads {
		if len(c.selectSyncModes(w)) == 0 {
			continue
		}
		dataset, backends := c.selectDatasetAndBackends(w)
		for _, backend := range backends {
			dir := loadedStoreDir(c.storesDir, backend, dataset)
			if _, err := os.Stat(dir); err != nil && !started[dir] {
				started[dir] = true
				group.Go(func() error { return loadStore(dir, backend, dataset) })
			}
		}
	}
	return group.Wait()
}

func loadStore(dir string, backend stores.Backend, d stores.Dataset) error {
	start := time.Now()
	partialDir := dir + ".partial"
	if err := errors.Join(os.RemoveAll(partialDir), os.MkdirAll(partialDir, 0o700)); err != nil {
		return err
	}
	if err := backend.Load(partialDir, d); err != nil {
		return fmt.Errorf("loading %s: %w", dir, err)
	}
	measure.LogProgress("loaded %s in %.1f s", filepath.Base(dir), time.Since(start).Seconds())
	return os.Rename(partialDir, dir)
}

// cloneStore copies a closed store. It syncs the copy, so that writeback does not slow a trial.
func cloneStore(backend stores.Backend, sourceDir, targetDir string) error {
	entries, err := os.ReadDir(sourceDir)
	if err != nil {
		return err
	}
	if err := os.Mkdir(targetDir, 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		source := filepath.Join(sourceDir, entry.Name())
		target := filepath.Join(targetDir, entry.Name())
		if backend.ImmutableExt != "" && filepath.Ext(source) == backend.ImmutableExt {
			err = os.Link(source, target)
		} else {
			err = copyFile(source, target)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// warmPageCache reads a store's files into the OS page cache, so that the results
// do not depend on which files were already cached.
func warmPageCache(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		file, err := os.Open(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, file)
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func copyFile(source, target string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(target)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Sync(), out.Close())
}
