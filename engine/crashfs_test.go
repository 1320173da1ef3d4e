package engine

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ebbdb/ebb/storage"
)

// crashFS is an in-memory filesystem that captures crash images at random, each immediately before
// a write operation. A crash image is a copy of the files as a power failure would leave them.
type crashFS struct {
	vfs.FS
	memFS *vfs.MemFS

	mu  sync.Mutex
	rng *rand.Rand
	// A write operation captures an image with probability 1/crashPeriod, or never if crashPeriod is 0.
	crashPeriod int
	images      []*vfs.MemFS
}

func newCrashFS(seed uint64) *crashFS {
	fs := &crashFS{memFS: vfs.NewCrashableMem(), rng: rand.New(rand.NewPCG(seed, 2))}
	fs.FS = errorfs.Wrap(fs.memFS, errorfs.InjectorFunc(func(op errorfs.Op) error {
		fs.mu.Lock()
		defer fs.mu.Unlock()
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && fs.crashPeriod > 0 && fs.rng.IntN(fs.crashPeriod) == 0 {
			fs.images = append(fs.images, fs.captureImageLocked())
		}
		return nil
	}))
	return fs
}

func (fs *crashFS) setCrashPeriod(crashPeriod int) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.crashPeriod = crashPeriod
}

// captureImage returns a crash image that has none, half or all of the unsynced data, at random.
func (fs *crashFS) captureImage() *vfs.MemFS {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return fs.captureImageLocked()
}

func (fs *crashFS) captureImageLocked() *vfs.MemFS {
	return fs.memFS.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * fs.rng.IntN(3), RNG: fs.rng})
}

// drainImages returns the images that write operations have captured since the last call.
func (fs *crashFS) drainImages() []*vfs.MemFS {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	images := fs.images
	fs.images = nil
	return images
}

// verifyCrashImage opens the store in image, calls inspect, and runs DB.Check.
func verifyCrashImage(image *vfs.MemFS, options Options, inspect func(*DB) error) error {
	recovered, err := open("store", options, storage.Options{FS: image})
	if err != nil {
		return fmt.Errorf("opening the crash image: %w", err)
	}
	return errors.Join(inspect(recovered), recovered.Check(background), recovered.Close())
}
