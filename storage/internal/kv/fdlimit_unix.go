//go:build unix

package kv

import (
	"math"
	"syscall"
)

// getFileDescriptorLimit returns how many files the process may have open.
func getFileDescriptorLimit() uint64 {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxUint64
	}
	return uint64(limit.Cur) //nolint:unconvert // the field is signed on FreeBSD
}
