package kv

import (
	"crypto/rand"
	"errors"
	"io"
	"math"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	// reserveFile holds disk space that is released when another program has filled the volume.
	reserveFile = "RESERVE"
	// maxReserveBytes is the size of the reserve on a volume with less than lowVolumeBytes free.
	// On any other, the reserve is 1/reserveDivisor of the SSTables, up to the same size.
	maxReserveBytes = 8 << 20
	lowVolumeBytes  = 1 << 30
	reserveDivisor  = 256
	// minReserveBytes is the smallest reserve that is worth a file.
	minReserveBytes = 64 << 10

	// The margin that commits leave for compactions is an eighth of the SSTables, within these bounds.
	minMarginBytes = 8 << 20
	maxMarginBytes = 256 << 20
)

// spaceTracker measures the free space of the store's volume, and maintains the reserve file.
type spaceTracker struct {
	directory directory
	// sstableBytes is the size of the live SSTables.
	sstableBytes atomic.Int64
	// budget is how many bytes commits may use before the free space is measured again.
	budget atomic.Int64
	// last is the latest measurement.
	last atomic.Pointer[diskSpace]
	// bytesSinceCompaction counts what was admitted on a low volume since the last manual compaction.
	bytesSinceCompaction atomic.Int64

	// reserveMu is held while the reserve file changes.
	reserveMu    sync.Mutex
	reserveBytes atomic.Int64
}

// diskSpace is a measurement, in bytes.
type diskSpace struct {
	// free is what will be left after the WALs have been flushed and before they are deleted.
	free int64
	// margin is what commits leave free, and reserveTarget is the size that the reserve file should have.
	margin, reserveTarget int64
	// headroom is what inserts may still use.
	headroom int64
}

// unlimitedSpace stands for a filesystem that cannot be measured.
var unlimitedSpace = diskSpace{free: math.MaxInt64 / 2, headroom: math.MaxInt64 / 2}

// isLow reports whether the free space is close enough to the margin to change how the store compacts.
func (s *diskSpace) isLow() bool { return s.headroom < s.margin }

func (t *spaceTracker) init(d directory) {
	t.directory = d
	if info, err := d.fs.Stat(d.joinPath(reserveFile)); err == nil {
		t.reserveBytes.Store(info.Size())
	}
	t.measure(0)
}

// getLast returns the latest measurement.
func (t *spaceTracker) getLast() *diskSpace {
	if space := t.last.Load(); space != nil {
		return space
	}
	return &unlimitedSpace
}

func (t *spaceTracker) measure(walBytes int64) *diskSpace {
	usage, err := t.directory.fs.GetDiskUsage(t.directory.path)
	if err != nil || usage.TotalBytes == 0 {
		t.last.Store(&unlimitedSpace)
		return &unlimitedSpace
	}
	available, total := int64(min(usage.AvailBytes, math.MaxInt64/2)), int64(min(usage.TotalBytes, math.MaxInt64/2))
	sstableBytes, reserveBytes := t.sstableBytes.Load(), t.reserveBytes.Load()
	space := &diskSpace{free: available - walBytes, reserveTarget: min(maxReserveBytes, total/16)}
	space.margin = min(max(sstableBytes/8, minMarginBytes), maxMarginBytes, total/4)
	if available+reserveBytes >= lowVolumeBytes {
		space.reserveTarget = min(space.reserveTarget, sstableBytes/reserveDivisor)
	}
	if space.reserveTarget < minReserveBytes {
		space.reserveTarget = 0
	}
	space.headroom = space.free - space.margin - max(space.reserveTarget-reserveBytes, 0)
	t.last.Store(space)
	return space
}

// adjustReserve measures the free space, and rewrites the reserve file if it has less than
// half or more than twice the size that it should have.
func (t *spaceTracker) adjustReserve(walBytes int64) *diskSpace {
	space := t.measure(walBytes)
	if !t.reserveMu.TryLock() {
		return space
	}
	defer t.reserveMu.Unlock()
	size := t.reserveBytes.Load()
	isTooSmall, isTooLarge := 2*size < space.reserveTarget && space.headroom >= 0, size > 2*space.reserveTarget
	if !isTooSmall && !isTooLarge {
		return space
	}
	if space.reserveTarget == 0 || t.writeReserve(space.reserveTarget) != nil {
		t.removeReserve()
	}
	return t.measure(walBytes)
}

// writeReserve writes random bytes, which a filesystem cannot compress.
func (t *spaceTracker) writeReserve(size int64) error {
	file, err := t.directory.fs.Create(t.directory.joinPath(reserveFile), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	t.reserveBytes.Store(size)
	_, err = io.CopyN(struct{ io.Writer }{file}, rand.Reader, size)
	return errors.Join(err, file.Close())
}

func (t *spaceTracker) removeReserve() {
	t.reserveBytes.Store(0)
	_ = t.directory.fs.Remove(t.directory.joinPath(reserveFile)) // the next write replaces the file
}

// releaseReserve deletes the reserve file, and reports whether there was one.
func (t *spaceTracker) releaseReserve() bool {
	t.reserveMu.Lock()
	defer t.reserveMu.Unlock()
	if t.reserveBytes.Load() == 0 {
		return false
	}
	t.removeReserve()
	return true
}
