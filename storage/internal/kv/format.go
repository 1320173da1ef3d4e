package kv

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/storage/internal/guardfs"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// formatVersion is the version of the disk format that this code writes. Each version
// only adds to the one before, so earlier ones are read as they are.
const formatVersion = 3

const (
	// formatFile identifies a directory as a store, and names its format version.
	formatFile    = "FORMAT"
	formatPattern = "ebb format %d\n"
	// tempFormatFile is its name until the store has been created completely.
	tempFormatFile = "FORMAT.new"
)

// lockedDirectory is the directory of an open store.
type lockedDirectory struct {
	directory
	fileLock io.Closer
	// version is the one in formatFile, and zero until that exists.
	version int64
	// isNew says that there was no store, and wasEmpty that there was no incomplete one either.
	isNew, wasEmpty bool
	createdPaths    []string
	// initialFiles are the names that the directory held when it was locked.
	initialFiles []string
}

// openDirectory locks the directory, and prepares it for a new store if it holds none.
// It writes nothing in a directory that holds something else.
func openDirectory(path string, options Options) (*lockedDirectory, error) {
	if options.InMemory {
		path, options = "memory", Options{FS: vfs.NewMem()}
	}
	resolved, err := newDirectory(options.FS, path)
	if err != nil {
		return nil, err
	}
	d := &lockedDirectory{directory: resolved}
	if err := d.detectStore(); err != nil {
		return nil, err
	}
	if d.isNew && (options.MustExist || options.ReadOnly) {
		return nil, fmt.Errorf("%w in %s", rowdata.ErrNoStore, path)
	}
	d.createdPaths, err = d.create()
	if err != nil {
		d.removeEmpty(d.createdPaths)
		return nil, err
	}
	d.fileLock, err = d.lock(options.ReadOnly)
	if err != nil {
		if len(d.createdPaths) > 0 && !errors.Is(err, rowdata.ErrLocked) {
			d.removeEmpty(d.createdPaths)
		}
		return nil, err
	}
	if err := d.initLocked(); err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

func (d *lockedDirectory) initLocked() error {
	// Another process may have created the store before the lock was free.
	if err := d.detectStore(); err != nil {
		return err
	}
	if d.isNew {
		return d.writeTempFormat()
	}
	return d.verifySyncedFiles()
}

// detectStore fails if the directory holds a newer store, or something else.
func (d *lockedDirectory) detectStore() (err error) {
	d.wasEmpty = false
	d.initialFiles, err = d.listFiles()
	if err != nil {
		return err
	}
	hasFile := func(name string) bool { return slices.Contains(d.initialFiles, name) }
	d.wasEmpty = len(d.initialFiles) == 0 || slices.Equal(d.initialFiles, []string{lockFileName})
	d.isNew = !hasFile(formatFile) && (d.wasEmpty || hasFile(tempFormatFile))
	if hasFile(formatFile) {
		d.version, err = d.readVersion()
	}
	switch {
	case err != nil || d.isNew:
		return err
	case d.version > formatVersion:
		return fmt.Errorf("%s has format version %d and this ebb reads up to %d; upgrade ebb", d.path, d.version, formatVersion)
	case d.version > 0:
		return nil
	case hasFile(guardfs.MarksFile) && hasFile(lockFileName):
		return rowdata.CorruptionErrorf("%s is missing or changed, or the directory is an incomplete backup", d.joinPath(formatFile))
	}
	return fmt.Errorf("%s holds other files and is not an ebb store; name an empty or new directory", d.path)
}

// upgradeFormat marks an older store as current, so that an older ebb rejects it from now on.
func (d *lockedDirectory) upgradeFormat() error {
	if d.version == 0 || d.version == formatVersion {
		return nil
	}
	if err := d.writeTempFormat(); err != nil {
		_ = d.fs.Remove(d.joinPath(tempFormatFile)) // formatFile takes precedence
		return err
	}
	return d.completeFormat()
}

// completeFormat installs the temporary format file, unless the version is current.
func (d *lockedDirectory) completeFormat() error {
	if d.version == formatVersion {
		return nil
	}
	if err := d.installFormat(); err != nil {
		return err
	}
	d.version = formatVersion
	return nil
}

// close releases the lock. It first undoes the creation of a store that was not completed.
func (d *lockedDirectory) close() error {
	if !d.wasEmpty || d.version != 0 {
		return wrapError(d.fileLock.Close())
	}
	// What a failed removal leaves must still look like an incomplete store.
	names, _ := d.listFiles()
	for _, name := range append(slices.DeleteFunc(names, isControlFile), tempFormatFile) {
		if d.fs.Remove(d.joinPath(name)) != nil {
			break
		}
	}
	err := d.fileLock.Close()
	d.removeEmpty(d.createdPaths)
	return wrapError(err)
}

func isControlFile(name string) bool { return name == lockFileName || name == tempFormatFile }

func (d directory) writeTempFormat() error {
	file, err := d.fs.Create(d.joinPath(tempFormatFile), vfs.WriteCategoryUnspecified)
	if err != nil {
		return wrapError(err)
	}
	_, err = fmt.Fprintf(file, formatPattern, formatVersion)
	if err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return wrapError(err)
	}
	return d.sync()
}

func (d directory) installFormat() error {
	if err := d.fs.Rename(d.joinPath(tempFormatFile), d.joinPath(formatFile)); err != nil {
		return wrapError(err)
	}
	return d.sync()
}

// readVersion returns zero if the format file is malformed.
func (d directory) readVersion() (version int64, err error) {
	file, err := d.fs.Open(d.joinPath(formatFile))
	if err != nil {
		return 0, wrapError(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 64))
	_, _ = fmt.Sscanf(string(text), formatPattern, &version)
	return version, wrapError(err)
}
