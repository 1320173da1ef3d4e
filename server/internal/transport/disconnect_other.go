//go:build !linux

package transport

// IsDisconnected reports false: without POLLRDHUP, only a read detects a disconnect.
func (*Socket) IsDisconnected() bool { return false }
