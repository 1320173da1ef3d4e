//go:build unix

package server

import (
	"math"
	"syscall"
)

// resourceExhaustionErrors are the errors of Accept when descriptors or buffers are exhausted.
var resourceExhaustionErrors = []error{syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM}

// getDescriptorLimit returns the soft RLIMIT_NOFILE, or 0 if it is unknown or unlimited.
func getDescriptorLimit() int {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil || limit.Cur > math.MaxInt32 {
		return 0
	}
	return int(limit.Cur)
}
