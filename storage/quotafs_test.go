package storage

import (
	"io/fs"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// quotaFS is a volume of a fixed size that holds one directory.
type quotaFS struct {
	*vfs.MemFS
	path     string
	capacity int64
	// externalBytes is the space that other programs use.
	externalBytes atomic.Int64
	// rejectedCount counts the writes that failed for lack of space.
	rejectedCount atomic.Int64
	writeMu       sync.Mutex
}

func newQuotaFS(disk *vfs.MemFS, path string, capacity int64) *quotaFS {
	return &quotaFS{MemFS: disk, path: path, capacity: capacity}
}

func (q *quotaFS) getFreeBytes() int64 {
	freeBytes := q.capacity - q.externalBytes.Load()
	names, _ := q.List(q.path)
	for _, name := range names {
		if info, err := q.Stat(q.PathJoin(q.path, name)); err == nil {
			freeBytes -= info.Size()
		}
	}
	return max(freeBytes, 0)
}

// fill makes other programs use all the free space.
func (q *quotaFS) fill() { q.externalBytes.Add(q.getFreeBytes()) }

func (q *quotaFS) GetDiskUsage(string) (vfs.DiskUsage, error) {
	freeBytes := q.getFreeBytes()
	return vfs.DiskUsage{AvailBytes: uint64(freeBytes), TotalBytes: uint64(q.capacity), UsedBytes: uint64(q.capacity - freeBytes)}, nil
}

func (q *quotaFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := q.MemFS.Create(name, category)
	return &quotaFile{file, q}, err
}

func (q *quotaFS) OpenReadWrite(name string, category vfs.DiskWriteCategory, options ...vfs.OpenOption) (vfs.File, error) {
	file, err := q.MemFS.OpenReadWrite(name, category, options...)
	return &quotaFile{file, q}, err
}

type quotaFile struct {
	vfs.File
	fs *quotaFS
}

func (f *quotaFile) getSize() int64 {
	info, _ := f.Stat()
	return info.Size()
}

func (f *quotaFile) Write(data []byte) (int, error) { return f.WriteAt(data, f.getSize()) }

// WriteAt writes as much as fits, as a real filesystem does.
func (f *quotaFile) WriteAt(data []byte, offset int64) (int, error) {
	f.fs.writeMu.Lock()
	defer f.fs.writeMu.Unlock()
	fittingBytes := max(f.getSize()+f.fs.getFreeBytes()-offset, 0)
	if int64(len(data)) <= fittingBytes {
		return f.File.WriteAt(data, offset)
	}
	f.fs.rejectedCount.Add(1)
	count, _ := f.File.WriteAt(data[:fittingBytes], offset)
	return count, &fs.PathError{Op: "write", Path: f.fs.path, Err: syscall.ENOSPC}
}
