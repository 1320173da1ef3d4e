// Package guardfs is the filesystem that Pebble writes through. It turns a failed write
// into an error from which the store can recover, where Pebble would end the process.
//
// An [FS] is in one of two modes. In direct mode each change goes to the disk. In
// buffered mode the disk stays as a crash would have left it: new files and appended
// bytes are kept in memory, and removals are deferred. Pebble sees no difference, so reads
// continue. An FS starts in buffered mode, and returns to it when a write fails.
// [FS.Persist] applies the buffered changes in a crash-safe order, and enters direct mode.
//
// Pebble's syncs succeed in buffered mode, so the caller must check [FS.Err] after each one.
//
// Because it sees every sync, the package also maintains the [MarksFile].
package guardfs

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

var (
	// ErrNotPersisted is the cause of buffered mode until the first successful [FS.Persist].
	ErrNotPersisted = errors.New("the store has not written to its directory yet")
	// ErrCompactionAborted is the error of a compaction in buffered mode, or after [FS.AbortCompactions].
	ErrCompactionAborted = errors.New("the compaction was aborted")
)

// The categories with which Pebble creates files.
const (
	walCategory        vfs.DiskWriteCategory = "pebble-wal"
	manifestCategory   vfs.DiskWriteCategory = "pebble-manifest"
	flushCategory      vfs.DiskWriteCategory = "pebble-memtable-flush"
	compactionCategory vfs.DiskWriteCategory = "pebble-compaction"
)

// FS guards one directory of a filesystem. It implements [vfs.FS].
type FS struct {
	// The embedded filesystem is the disk.
	vfs.FS
	path string
	// directory stays open, so that syncing it needs no free file descriptor.
	directory vfs.File
	marks     markSet
	// onFailure is called when a failed write starts buffered mode. It must not block.
	onFailure func()

	// modeMu is held shared by each change to a file, and exclusively by Persist.
	modeMu sync.RWMutex
	// cause is the reason for buffered mode, and nil in direct mode.
	cause atomic.Pointer[error]
	// permanentFailure makes buffered mode permanent. It is a failed fsync, after which the kernel
	// may have dropped the dirty pages, or a read that has failed within FailOnReadError.
	permanentFailure atomic.Pointer[error]
	// onReadError is not nil within FailOnReadError.
	onReadError        atomic.Pointer[func(error)]
	compactionsAborted atomic.Bool
	walBytes           atomic.Int64

	// mu guards the maps, whose keys are paths.
	mu sync.Mutex
	// buffered has the files whose contents are not all durable because of buffered mode.
	buffered map[string]*file
	// pendingRemovals has the files whose removal was deferred or has failed.
	pendingRemovals map[string]struct{}
	// unreferenced has the SSTables that were created after the last write to a
	// manifest on the disk. They can be removed even in buffered mode.
	unreferenced map[string]struct{}
	wals         map[string]*file
}

// New guards the directory at path, in buffered mode.
func New(disk vfs.FS, path string, onFailure func()) (*FS, error) {
	directory, err := disk.OpenDir(path)
	if err != nil {
		return nil, err
	}
	g := &FS{
		FS: disk, path: path, directory: directory, marks: markSet{disk: disk, path: path}, onFailure: onFailure,
		buffered: map[string]*file{}, pendingRemovals: map[string]struct{}{},
		unreferenced: map[string]struct{}{}, wals: map[string]*file{},
	}
	g.cause.Store(&ErrNotPersisted)
	return g, nil
}

// Close releases the file descriptors, and discards what is still buffered. Call it after closing Pebble.
func (g *FS) Close() error {
	for _, f := range g.buffered {
		f.closeDiskFile()
	}
	clear(g.buffered)
	g.marks.close()
	return g.directory.Close()
}

// Err returns the reason for buffered mode, or nil in direct mode.
func (g *FS) Err() error { return loadError(&g.cause) }

// PermanentFailure returns the error after which Persist can never succeed, or nil.
func (g *FS) PermanentFailure() error { return loadError(&g.permanentFailure) }

func loadError(pointer *atomic.Pointer[error]) error {
	if err := pointer.Load(); err != nil {
		return *err
	}
	return nil
}

// WALBytes returns the size of the WALs that were written through g and still exist.
func (g *FS) WALBytes() int64 { return g.walBytes.Load() }

// WALCount returns the number of those WALs.
func (g *FS) WALCount() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.wals)
}

// AbortCompactions makes each compaction fail at its next write, which loses no data.
func (g *FS) AbortCompactions() { g.compactionsAborted.Store(true) }

func (g *FS) isBuffering() bool { return g.cause.Load() != nil }

func (g *FS) startBuffering(cause error) {
	if g.cause.CompareAndSwap(nil, &cause) {
		g.onFailure()
	}
}

// runSync runs an fsync, and makes buffered mode permanent if it fails.
func (g *FS) runSync(fsync func() error) error {
	err := fsync()
	if err != nil {
		g.failPermanently(err)
	}
	return err
}

func (g *FS) failPermanently(cause error) {
	g.permanentFailure.CompareAndSwap(nil, &cause)
	g.startBuffering(cause)
}

func (g *FS) syncDirectory() error {
	return g.runSync(func() error { return g.marks.syncDirectory(g.directory.Sync) })
}

func (g *FS) isMarker(path string) bool { return strings.HasPrefix(g.PathBase(path), "marker.") }

// syncBeforeMarker syncs the directory before one of Pebble's marker files is created or
// removed. Pebble creates a manifest, creates the marker that names it and removes the old
// marker with no such sync between, so a crash could keep a step without the one before.
func (g *FS) syncBeforeMarker(path string) {
	if g.isMarker(path) && !g.isBuffering() {
		_ = g.syncDirectory() // a failure starts buffered mode
	}
}

// Create implements vfs.FS.
func (g *FS) Create(path string, category vfs.DiskWriteCategory) (vfs.File, error) {
	g.modeMu.RLock()
	defer g.modeMu.RUnlock()
	if category == compactionCategory {
		return g.createCompactionOutput(path)
	}
	f := newFile(g, path, category)
	g.syncBeforeMarker(path)
	if f.isDirect() {
		if err := f.createOnDisk(); err != nil {
			f.startBuffering(err)
		}
	}
	switch category {
	case flushCategory:
		return newBlockWriter(f), nil
	case walCategory:
		g.mu.Lock()
		defer g.mu.Unlock()
		g.wals[path] = f
	}
	return f, nil
}

func (g *FS) addUnreferenced(path string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.unreferenced[path] = struct{}{}
}

// clearUnreferenced precedes each write to a manifest on the disk.
func (g *FS) clearUnreferenced() {
	g.mu.Lock()
	defer g.mu.Unlock()
	clear(g.unreferenced)
}

func (g *FS) findBuffered(path string) *file {
	if !g.isBuffering() {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.buffered[path]
}

// Open implements vfs.FS.
func (g *FS) Open(path string, options ...vfs.OpenOption) (vfs.File, error) {
	if f := g.findBuffered(path); f != nil {
		return newBufferedReader(f), nil
	}
	diskFile, err := g.FS.Open(path, options...)
	if err != nil {
		return nil, err
	}
	return &diskReader{diskFile, g}, nil
}

// Stat implements vfs.FS.
func (g *FS) Stat(path string) (vfs.FileInfo, error) {
	if f := g.findBuffered(path); f != nil {
		return newBufferedReader(f).Stat()
	}
	return g.FS.Stat(path)
}

// OpenDir implements vfs.FS. Pebble opens only the guarded directory and its parents, to sync them.
func (g *FS) OpenDir(path string) (vfs.File, error) {
	return &directoryHandle{File: vfs.NewMemFile(nil), fs: g, isGuarded: path == g.path}, nil
}

// directoryHandle is a directory that Pebble can sync. The owner of the FS has already synced the parents.
type directoryHandle struct {
	vfs.File
	fs        *FS
	isGuarded bool
}

func (d *directoryHandle) Sync() error {
	d.fs.modeMu.RLock()
	defer d.fs.modeMu.RUnlock()
	if d.isGuarded && !d.fs.isBuffering() {
		_ = d.fs.syncDirectory() // a failure starts buffered mode
	}
	return nil
}

// MkdirAll implements vfs.FS. The directory exists already.
func (*FS) MkdirAll(string, fs.FileMode) error { return nil }

// Lock implements vfs.FS. The owner of the FS holds the directory's lock.
func (*FS) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }

// Remove implements vfs.FS. A removal that fails is retried by [FS.RetryRemovals].
func (g *FS) Remove(path string) error {
	g.modeMu.RLock()
	defer g.modeMu.RUnlock()
	g.syncBeforeMarker(path)
	g.mu.Lock()
	f, wal := g.buffered[path], g.wals[path]
	_, isUnreferenced := g.unreferenced[path]
	delete(g.buffered, path)
	delete(g.wals, path)
	delete(g.unreferenced, path)
	g.mu.Unlock()
	if wal != nil {
		defer g.walBytes.Add(-wal.written.Size)
	}
	if f != nil {
		f.closeDiskFile()
		if !f.isOnDisk {
			return nil
		}
	}
	if g.isBuffering() && !isUnreferenced {
		g.addPendingRemoval(path)
		return nil
	}
	return g.removeFromDisk(path)
}

func (g *FS) addPendingRemoval(path string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pendingRemovals[path] = struct{}{}
}

func (g *FS) removeFromDisk(path string) error {
	g.marks.remove(path)
	err := ignoreNotExist(g.FS.Remove(path))
	if err != nil {
		g.addPendingRemoval(path)
	}
	return err
}

// RetryRemovals removes the files whose removal has failed. Pebble tries only once.
func (g *FS) RetryRemovals() error {
	g.modeMu.RLock()
	defer g.modeMu.RUnlock()
	if err := g.Err(); err != nil {
		return err
	}
	return g.removePending()
}

func (g *FS) removePending() error {
	g.mu.Lock()
	paths := g.pendingRemovals
	g.pendingRemovals = map[string]struct{}{}
	g.mu.Unlock()
	var errs []error
	for path := range paths {
		errs = append(errs, g.removeFromDisk(path))
	}
	return errors.Join(errs...)
}

// Rename implements vfs.FS. Pebble renames only a file that it has created while
// opening, and so before the first Persist.
func (g *FS) Rename(oldPath, newPath string) error {
	g.modeMu.RLock()
	defer g.modeMu.RUnlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	f := g.buffered[oldPath]
	if f == nil || f.isOnDisk {
		return &fs.PathError{Op: "rename", Path: oldPath, Err: errors.ErrUnsupported}
	}
	delete(g.buffered, oldPath)
	f.path, f.isRenamed = newPath, true
	g.buffered[newPath] = f
	return nil
}

// List implements vfs.FS.
func (g *FS) List(path string) ([]string, error) {
	names, err := g.FS.List(path)
	if err != nil || path != g.path || !g.isBuffering() {
		return names, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for path := range g.buffered {
		names = append(names, g.PathBase(path))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		_, isRemoved := g.pendingRemovals[g.PathJoin(g.path, name)]
		return isRemoved
	}), nil
}

// Unwrap implements vfs.FS.
func (g *FS) Unwrap() vfs.FS { return g.FS }

func ignoreNotExist(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
