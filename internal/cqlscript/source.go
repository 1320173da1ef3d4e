package cqlscript

import (
	"io"
	"io/fs"
)

// StatRegularFile returns the file information of r if r is a regular file, and otherwise nil.
func StatRegularFile(r io.Reader) fs.FileInfo {
	file, ok := r.(interface{ Stat() (fs.FileInfo, error) })
	if !ok {
		return nil
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	return info
}

// IsFileOrMemory reports whether r reads a regular file or memory. Unlike a stream, such
// input cannot be truncated by a failed producer, and never waits for one.
func IsFileOrMemory(r io.Reader) bool {
	_, isInMemory := r.(interface{ Len() int })
	return isInMemory || StatRegularFile(r) != nil
}
