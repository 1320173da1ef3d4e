package kv

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// lockFile takes an open file description lock. Pebble's own fcntl lock belongs to the
// process, so it excludes no other goroutine, and closing any descriptor of the file releases
// it. Unlike flock, this lock also conflicts with that one, which an earlier ebb may hold.
func lockFile(path string, shared bool) (io.Closer, error) {
	flags, lockType := os.O_RDWR|os.O_CREATE, int16(unix.F_WRLCK)
	if shared {
		flags, lockType = os.O_RDONLY, unix.F_RDLCK
	}
	file, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return nil, err
	}
	err = unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: lockType})
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		err = rowdata.ErrLocked
	}
	if err != nil {
		_ = file.Close() // nothing was written
		return nil, err
	}
	return fileLock{file}, nil
}

type fileLock struct{ file *os.File }

// Close unlocks explicitly, since a child process shares the descriptor between fork and exec.
func (l fileLock) Close() error {
	return errors.Join(unix.FcntlFlock(l.file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_UNLCK}), l.file.Close())
}
