package kv

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// lockFileName is the file that is locked while a store is open.
const lockFileName = "LOCK"

// directory is a directory on an unguarded filesystem.
type directory struct {
	fs   vfs.FS
	path string
}

// newDirectory makes a path of the operating system absolute and free of symbolic links,
// so that it names the same directory for as long as the store is open. A nil disk is that system's.
func newDirectory(disk vfs.FS, path string) (directory, error) {
	if disk != nil && disk != vfs.Default {
		return directory{disk, path}, nil
	}
	absolutePath, err := filepath.Abs(path)
	if err != nil {
		return directory{}, wrapError(err)
	}
	return directory{vfs.Default, resolveSymlinks(absolutePath)}, nil
}

// resolveSymlinks resolves the longest prefix of an absolute path that exists.
func resolveSymlinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolveSymlinks(parent), filepath.Base(path))
	}
	return path
}

func (d directory) joinPath(name string) string { return d.fs.PathJoin(d.path, name) }

func (d directory) getParent() directory {
	return directory{d.fs, d.fs.PathDir(d.fs.PathJoin(d.path))}
}

// isInside reports whether d is ancestor or one of its descendants.
func (d directory) isInside(ancestor directory) bool {
	if d.fs != ancestor.fs {
		return false
	}
	if d.path == ancestor.path || d.fs == vfs.Default && isSameFile(d.path, ancestor.path) {
		return true
	}
	parent := d.getParent()
	return parent.path != d.path && parent.isInside(ancestor)
}

func isSameFile(pathA, pathB string) bool {
	infoA, errA := os.Stat(pathA)
	infoB, errB := os.Stat(pathB)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// listFiles omits what the root of a new volume holds. A missing directory has no files.
func (d directory) listFiles() ([]string, error) {
	names, err := d.fs.List(d.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, wrapError(err)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "lost+found" }), nil
}

// create makes the directory and any missing parents durably. It returns the paths that it made, outermost first.
func (d directory) create() (createdPaths []string, err error) {
	if _, err := d.fs.Stat(d.path); err == nil {
		return nil, nil
	}
	parent := d.getParent()
	if parent.path != d.path {
		createdPaths, err = parent.create()
		if err != nil {
			return createdPaths, err
		}
	}
	if err := d.fs.MkdirAll(d.path, 0o700); err != nil {
		return createdPaths, wrapError(err)
	}
	return append(createdPaths, d.path), parent.sync()
}

func (d directory) sync() error {
	file, err := d.fs.OpenDir(d.path)
	if err != nil {
		return wrapError(err)
	}
	return wrapError(errors.Join(file.Sync(), file.Close()))
}

// lock takes the directory's lock. A shared lock excludes only writers, and creates no file.
func (d directory) lock(shared bool) (io.Closer, error) {
	path := d.joinPath(lockFileName)
	var lock io.Closer
	var err error
	if d.fs == vfs.Default {
		lock, err = lockFile(path, shared)
	} else {
		lock, err = d.fs.Lock(path)
	}
	switch {
	case errors.Is(err, rowdata.ErrLocked):
		return nil, fmt.Errorf("%s: %w", d.path, err)
	case shared && errors.Is(err, fs.ErrNotExist):
		// Every writer creates the file, so none has this copy of the store open.
		return io.NopCloser(nil), nil
	}
	return lock, wrapError(err)
}

// removeFiles deletes the files of the directory, except its lock file.
func (d directory) removeFiles() error {
	names, err := d.listFiles()
	for _, name := range names {
		if name != lockFileName {
			err = errors.Join(err, wrapError(d.fs.Remove(d.joinPath(name))))
		}
	}
	return err
}

// removeEmpty deletes the unlocked lock file, and the directories that [directory.create] made.
// It ignores failures, which leave no data behind.
func (d directory) removeEmpty(createdPaths []string) {
	_ = d.fs.Remove(d.joinPath(lockFileName))
	for _, path := range slices.Backward(createdPaths) {
		_ = d.fs.Remove(path)
	}
}

// wrapReadError classifies an error from reading a store's own files.
func (d directory) wrapReadError(err error) error {
	if err != nil && !isSystemError(err) {
		return fmt.Errorf("%w: %s: %w", rowdata.ErrCorruption, d.path, err)
	}
	return wrapError(err)
}
