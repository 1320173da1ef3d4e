//go:build !linux

package kv

import (
	"io"
	"os"

	"github.com/gofrs/flock"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// lockFile takes a lock that belongs to its file descriptor, and so also excludes other goroutines.
func lockFile(path string, shared bool) (io.Closer, error) {
	lock := flock.New(path, flock.SetFlag(os.O_RDWR|os.O_CREATE))
	tryLock := lock.TryLock
	if shared {
		lock = flock.New(path, flock.SetFlag(os.O_RDONLY))
		tryLock = lock.TryRLock
	}
	locked, err := tryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, rowdata.ErrLocked
	}
	return lock, nil
}
