package guardfs

import (
	"bufio"
	"cmp"
	"errors"
	"io/fs"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	// sstableWriteBytes is the size of the writes to an SSTable.
	sstableWriteBytes = 128 << 10
	// compactionMarginBytes is the space that a compaction leaves free, beside that for flushing the WALs.
	compactionMarginBytes = 2 * sstableWriteBytes
)

// compactionOutput is an SSTable that a compaction writes. Its errors go to Pebble, which
// then deletes the compaction's outputs and keeps its inputs.
type compactionOutput struct {
	vfs.File
	fs   *FS
	path string
}

func (g *FS) createCompactionOutput(path string) (vfs.File, error) {
	if err := g.checkCompactionWrite(path); err != nil {
		return nil, err
	}
	diskFile, err := g.FS.Create(path, compactionCategory)
	if err != nil {
		return nil, err
	}
	g.addUnreferenced(path)
	return newBlockWriter(&compactionOutput{File: diskFile, fs: g, path: path}), nil
}

// checkCompactionWrite fails a compaction before it takes the space that commits need.
func (g *FS) checkCompactionWrite(path string) error {
	if cause := g.Err(); cause != nil || g.compactionsAborted.Load() {
		return errors.Join(ErrCompactionAborted, cause)
	}
	usage, err := g.GetDiskUsage(g.path)
	if err == nil && usage.AvailBytes < uint64(g.WALBytes())+compactionMarginBytes {
		return &fs.PathError{Op: "write", Path: path, Err: syscall.ENOSPC}
	}
	return nil
}

func (c *compactionOutput) Write(data []byte) (int, error) {
	if err := c.fs.checkCompactionWrite(c.path); err != nil {
		return 0, err
	}
	return c.File.Write(data)
}

// blockWriter combines Pebble's writes to an SSTable, which are of one block each. Large
// writes take fewer system calls, and let the kernel cache the file in larger folios.
type blockWriter struct {
	vfs.File
	buffer *bufio.Writer
}

func newBlockWriter(f vfs.File) *blockWriter {
	return &blockWriter{File: f, buffer: bufio.NewWriterSize(f, sstableWriteBytes)}
}

func (w *blockWriter) Write(data []byte) (int, error) { return w.buffer.Write(data) }

func (w *blockWriter) Sync() error { return cmp.Or(w.buffer.Flush(), w.File.Sync()) }

func (w *blockWriter) SyncData() error { return cmp.Or(w.buffer.Flush(), w.File.SyncData()) }

// SyncTo flushes too, since on some systems it is a full sync.
func (w *blockWriter) SyncTo(length int64) (fullSync bool, err error) {
	if err := w.buffer.Flush(); err != nil {
		return false, err
	}
	return w.File.SyncTo(length)
}

func (w *blockWriter) Close() error { return cmp.Or(w.buffer.Flush(), w.File.Close()) }
