package kv

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/cockroachdb/pebble/v2"

	"github.com/ebbdb/ebb/storage/rowdata"
)

// wrapError classifies an error of Pebble or of the filesystem as ErrCorruption or ErrIO.
func wrapError(err error) error {
	switch {
	case err == nil || errors.Is(err, rowdata.ErrCorruption) || errors.Is(err, rowdata.ErrPanic):
		return err
	case pebble.IsCorruptionError(err):
		return fmt.Errorf("%w: %w", rowdata.ErrCorruption, err)
	}
	return fmt.Errorf("%w: %w", rowdata.ErrIO, err)
}

// isSystemError distinguishes an error of the operating system from a missing or malformed file.
func isSystemError(err error) bool {
	var errno syscall.Errno
	return errors.As(err, &errno) && !errors.Is(err, fs.ErrNotExist)
}

// IsDiskFull reports whether err is for lack of disk space.
func IsDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
