package guardfs

import (
	"errors"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	// paddingBytes of zeros are written ahead of a WAL that has had paddingSyncCount
	// consecutive syncs of less than smallSyncBytes each.
	paddingBytes     = 512 << 10
	paddingSyncCount = 8
	smallSyncBytes   = 32 << 10
	// maxUnmarkedBytes bounds the synced end of a WAL that the MarksFile does not cover.
	maxUnmarkedBytes = 32 << 10
)

var zeros [paddingBytes]byte

// file is a file that Pebble writes, other than the output of a compaction. Its methods
// never fail. Pebble uses it from one goroutine at a time, under FS.modeMu.
type file struct {
	// The embedded file supplies the methods that Pebble does not call on a file that it writes.
	vfs.File
	fs       *FS
	path     string
	category vfs.DiskWriteCategory

	// diskFile is nil before the file is created on the disk, and after it is closed there.
	diskFile                      vfs.File
	isOnDisk, isClosed, isRenamed bool
	// diskSize is the number of bytes on the disk, and buffer holds those that follow.
	diskSize int64
	buffer   []byte
	// manifestContent is the whole of a manifest, with which Persist replaces it.
	manifestContent []byte

	// written and synced are maintained for a WAL or a manifest.
	written, synced        Mark
	markedSize, paddedSize int64
	smallSyncCount         int
}

func newFile(fs *FS, path string, category vfs.DiskWriteCategory) *file {
	return &file{File: vfs.NewMemFile(nil), fs: fs, path: path, category: category, written: Mark{Name: fs.PathBase(path)}}
}

func (f *file) hasMark() bool { return f.category == walCategory || f.category == manifestCategory }

// isDirect reports whether a change may go to the disk. If not, it registers the file for Persist.
func (f *file) isDirect() bool {
	if !f.fs.isBuffering() {
		return true
	}
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	f.fs.buffered[f.path] = f
	return false
}

func (f *file) startBuffering(cause error) {
	f.fs.startBuffering(cause)
	f.isDirect()
}

func (f *file) createOnDisk() error {
	diskFile, err := f.fs.FS.Create(f.path, f.category)
	if err != nil {
		return err
	}
	f.diskFile, f.isOnDisk = diskFile, true
	if f.hasMark() {
		f.fs.marks.add(f.path)
	} else if f.category == flushCategory {
		f.fs.addUnreferenced(f.path)
	}
	return nil
}

// writeToDisk appends data to the disk file, and returns the part that was not written.
func (f *file) writeToDisk(data []byte) (remainder []byte, err error) {
	if f.category == manifestCategory {
		f.fs.clearUnreferenced()
	}
	count, err := f.diskFile.WriteAt(data, f.diskSize)
	f.diskSize += int64(count)
	return data[count:], err
}

// closeDiskFile drops the error. What matters in the file has been synced, or is still buffered.
func (f *file) closeDiskFile() {
	if f.diskFile != nil {
		_ = f.diskFile.Close()
		f.diskFile = nil
	}
}

func (f *file) Write(data []byte) (int, error) {
	f.fs.modeMu.RLock()
	defer f.fs.modeMu.RUnlock()
	switch f.category {
	case walCategory:
		f.written.extend(data)
		f.fs.walBytes.Add(int64(len(data)))
	case manifestCategory:
		f.written.extend(data)
		f.manifestContent = append(f.manifestContent, data...)
	}
	remainder := data
	if f.isDirect() {
		var err error
		remainder, err = f.writeToDisk(data)
		if err != nil {
			f.startBuffering(err)
		}
	}
	f.buffer = append(f.buffer, remainder...)
	return len(data), nil
}

// WriteAt fails, since Pebble only appends.
func (*file) WriteAt([]byte, int64) (int, error) { return 0, errors.ErrUnsupported }

// Preallocate does nothing. Pebble would reserve a memtable's worth of disk for every WAL.
func (*file) Preallocate(_, _ int64) error { return nil }

func (f *file) Sync() error { return f.syncIfDirect(vfs.File.Sync) }

func (f *file) SyncData() error { return f.syncIfDirect(vfs.File.SyncData) }

func (f *file) syncIfDirect(fsync func(vfs.File) error) error {
	f.fs.modeMu.RLock()
	defer f.fs.modeMu.RUnlock()
	if f.isDirect() {
		f.padWAL()
		if err := f.syncToDisk(fsync); err != nil {
			f.startBuffering(err)
		}
	}
	return nil
}

// syncToDisk syncs a file that has nothing buffered, and advances its mark.
func (f *file) syncToDisk(fsync func(vfs.File) error) error {
	if err := f.fs.runSync(func() error { return fsync(f.diskFile) }); err != nil {
		return err
	}
	f.synced = f.written
	if f.category == manifestCategory {
		f.fs.marks.advance(f.synced)
	} else if f.category == walCategory && f.synced.Size-f.markedSize >= maxUnmarkedBytes {
		f.markedSize = f.synced.Size
		f.fs.marks.advance(f.synced)
		f.fs.marks.sync()
	}
	return nil
}

func (f *file) SyncTo(length int64) (fullSync bool, err error) {
	f.fs.modeMu.RLock()
	defer f.fs.modeMu.RUnlock()
	if !f.isDirect() {
		return false, nil
	}
	err = f.fs.runSync(func() (err error) {
		fullSync, err = f.diskFile.SyncTo(length)
		return err
	})
	if err != nil {
		f.startBuffering(err)
	}
	return fullSync, nil
}

func (f *file) Close() error {
	f.fs.modeMu.RLock()
	defer f.fs.modeMu.RUnlock()
	f.isClosed = true
	if f.isDirect() {
		f.finishOnDisk()
	}
	return nil
}

// finishOnDisk closes a file that has nothing buffered.
func (f *file) finishOnDisk() {
	f.closeDiskFile()
	if f.category == walCategory && f.synced.Size > f.markedSize {
		f.fs.marks.advance(f.synced)
	}
}

// padWAL writes zeros ahead of a WAL that is synced often. Syncing a file that has grown
// also commits the filesystem's journal, which takes several times as long. Pebble reads
// zeros as the end of the WAL, so a failure here costs only speed.
func (f *file) padWAL() {
	if f.category != walCategory {
		return
	}
	f.smallSyncCount++
	if f.written.Size-f.synced.Size >= smallSyncBytes {
		f.smallSyncCount = 0
	}
	if f.smallSyncCount >= paddingSyncCount && f.written.Size >= f.paddedSize {
		f.paddedSize = f.written.Size + paddingBytes
		_, _ = f.diskFile.WriteAt(zeros[:], f.written.Size)
	}
}
