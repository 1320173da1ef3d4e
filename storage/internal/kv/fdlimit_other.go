//go:build !unix

package kv

import "math"

// getFileDescriptorLimit returns how many files the process may have open.
func getFileDescriptorLimit() uint64 { return math.MaxUint64 }
