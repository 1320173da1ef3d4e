package guardfs

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// replacementName is the temporary name of a file that must appear whole. Pebble deletes it when it opens.
const replacementName = "temporary.000000.dbtmp"

// persistPhase orders the buffered files, so that a crash during Persist leaves a store
// that holds a prefix of the commits.
type persistPhase int

const (
	// Nothing on the disk refers yet to SSTables, option files, and a manifest whose marker is buffered.
	phaseNewFiles persistPhase = iota
	// A marker makes a new manifest the current one.
	phaseMarkers
	// Any other manifest is the current one and has new records, or is no longer read.
	phaseOtherManifests
	// WALs follow the manifest, because one between them may have been flushed and removed in memory.
	phaseWALs
)

func (f *file) getPhase() persistPhase {
	switch {
	case f.category == walCategory:
		return phaseWALs
	case f.category == manifestCategory && !f.hasBufferedMarker():
		return phaseOtherManifests
	case f.fs.isMarker(f.path):
		return phaseMarkers
	}
	return phaseNewFiles
}

func (f *file) hasBufferedMarker() bool {
	for path := range f.fs.buffered {
		if f.fs.isMarker(path) && strings.HasSuffix(path, f.written.Name) {
			return true
		}
	}
	return false
}

// Persist makes every buffered change durable, and enters direct mode. If it fails, g stays
// in buffered mode with the error as its cause, and a later call continues the work.
func (g *FS) Persist() error {
	g.modeMu.Lock()
	defer g.modeMu.Unlock()
	if !g.isBuffering() {
		return nil
	}
	err := g.PermanentFailure()
	if err == nil {
		err = g.persistAll()
	}
	if err != nil {
		g.cause.Store(&err)
		return err
	}
	g.cause.Store(nil)
	return nil
}

func (g *FS) persistAll() error {
	// Only readers run meanwhile, so g.buffered can be read without g.mu.
	var phases [phaseWALs + 1][]*file
	var requiredBytes uint64
	for _, path := range slices.SortedFunc(maps.Keys(g.buffered), CompareFileNames) {
		f := g.buffered[path]
		phases[f.getPhase()] = append(phases[f.getPhase()], f)
		requiredBytes += uint64(max(len(f.buffer), len(f.manifestContent)))
	}
	// Filling the disk with a part of the files would take the space that a DROP needs.
	if usage, err := g.GetDiskUsage(g.path); err == nil && usage.AvailBytes < requiredBytes {
		return &fs.PathError{Op: "write", Path: g.path, Err: syscall.ENOSPC}
	}
	for phase, files := range phases[:phaseWALs] {
		// The first phase also makes durable the names of SSTables that were finished in buffered mode.
		if len(files) == 0 && persistPhase(phase) != phaseNewFiles {
			continue
		}
		if err := g.persistFiles(files); err != nil {
			return err
		}
	}
	_ = g.removePending() // RetryRemovals reports what is left
	for _, wal := range phases[phaseWALs] {
		if err := g.persistFiles([]*file{wal}); err != nil {
			return err
		}
	}
	return nil
}

// persistFiles makes the contents and the names of files durable.
func (g *FS) persistFiles(files []*file) error {
	for _, f := range files {
		if err := f.persist(); err != nil {
			return err
		}
		if f.isClosed {
			f.finishOnDisk()
		}
		g.mu.Lock()
		delete(g.buffered, f.path)
		g.mu.Unlock()
	}
	return g.syncDirectory()
}

func (f *file) persist() error {
	var err error
	switch {
	case f.isRenamed:
		return f.replaceOnDisk(f.buffer)
	case f.category == manifestCategory && f.isOnDisk:
		// A prefix of the buffered records could name an SSTable that was created and removed in memory.
		err = f.replaceOnDisk(f.manifestContent)
		if err == nil {
			f.diskFile, err = f.fs.OpenReadWrite(f.path, f.category)
		}
	case !f.isOnDisk:
		err = f.createOnDisk()
	}
	if err != nil {
		return err
	}
	f.buffer, err = f.writeToDisk(f.buffer)
	if err != nil {
		return err
	}
	f.buffer = nil
	return f.syncToDisk(vfs.File.Sync)
}

// replaceOnDisk atomically gives the file the given content, and leaves it closed.
func (f *file) replaceOnDisk(content []byte) error {
	disk, temporaryPath := f.fs.FS, f.fs.PathJoin(f.fs.path, replacementName)
	replacement, err := disk.Create(temporaryPath, f.category)
	if err != nil {
		return err
	}
	_, err = replacement.WriteAt(content, 0)
	if err == nil {
		err = replacement.Sync()
	}
	// Windows does not rename open files.
	f.closeDiskFile()
	if err = cmp.Or(err, replacement.Close()); err == nil {
		f.fs.clearUnreferenced()
		err = disk.Rename(temporaryPath, f.path)
	}
	if err != nil {
		_ = disk.Remove(temporaryPath) // Pebble also removes it when it opens
		return err
	}
	f.isOnDisk, f.diskSize, f.buffer = true, int64(len(content)), nil
	return nil
}

// CompareFileNames orders the numbered files of one kind by their numbers.
func CompareFileNames(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
