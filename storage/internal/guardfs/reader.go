package guardfs

import (
	"io"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// FailOnReadError runs change, which must not reach the disk if a read fails meanwhile. Such a read
// makes buffered mode permanent, and is passed to onError before it returns. Calls must not overlap.
func (g *FS) FailOnReadError(change func() error, onError func(error)) error {
	g.onReadError.Store(&onError)
	defer g.onReadError.Store(nil)
	return change()
}

// diskReader reads a file on the disk.
type diskReader struct {
	vfs.File
	fs *FS
}

func (r *diskReader) ReadAt(dst []byte, offset int64) (int, error) {
	count, err := r.File.ReadAt(dst, offset)
	if onError := r.fs.onReadError.Load(); onError != nil && count < len(dst) {
		r.fs.failPermanently(err)
		(*onError)(err)
	}
	return count, err
}

// bufferedReader reads a file that was opened in buffered mode. It takes each byte from
// the disk or from the buffer, so it stays valid after Persist has freed the buffer.
type bufferedReader struct {
	// The embedded file supplies the methods that Pebble does not call on an SSTable.
	vfs.File
	source *file
	// offset is the position of the next Read.
	offset int64

	// mu guards diskFile, which is opened on first use.
	mu       sync.Mutex
	diskFile vfs.File
}

func newBufferedReader(source *file) *bufferedReader {
	return &bufferedReader{File: vfs.NewMemFile(nil), source: source}
}

func (r *bufferedReader) Read(dst []byte) (int, error) {
	count, err := r.ReadAt(dst, r.offset)
	r.offset += int64(count)
	return count, err
}

func (r *bufferedReader) ReadAt(dst []byte, offset int64) (count int, err error) {
	source := r.source
	source.fs.modeMu.RLock()
	defer source.fs.modeMu.RUnlock()
	if offset < source.diskSize {
		count, err = r.readDiskAt(dst[:min(int64(len(dst)), source.diskSize-offset)], offset)
		if err != nil {
			return count, err
		}
	}
	if bufferOffset := max(offset-source.diskSize, 0); bufferOffset < int64(len(source.buffer)) {
		count += copy(dst[count:], source.buffer[bufferOffset:])
	}
	if count < len(dst) {
		return count, io.EOF
	}
	return count, nil
}

func (r *bufferedReader) readDiskAt(dst []byte, offset int64) (int, error) {
	r.mu.Lock()
	if r.diskFile == nil {
		diskFile, err := r.source.fs.FS.Open(r.source.path)
		if err != nil {
			r.mu.Unlock()
			return 0, err
		}
		r.diskFile = &diskReader{diskFile, r.source.fs}
	}
	r.mu.Unlock()
	return r.diskFile.ReadAt(dst, offset)
}

func (r *bufferedReader) Stat() (vfs.FileInfo, error) {
	r.source.fs.modeMu.RLock()
	defer r.source.fs.modeMu.RUnlock()
	info, err := r.File.Stat()
	return sizedFileInfo{info, r.source.diskSize + int64(len(r.source.buffer))}, err
}

func (r *bufferedReader) Close() error {
	if r.diskFile == nil {
		return nil
	}
	return r.diskFile.Close()
}

type sizedFileInfo struct {
	vfs.FileInfo
	size int64
}

func (i sizedFileInfo) Size() int64 { return i.size }
