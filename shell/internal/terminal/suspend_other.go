//go:build !unix

package terminal

// suspendProcessGroup does nothing, because the system has no job control.
func suspendProcessGroup() {}
