package transport

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// IsDisconnected reports whether the client has closed its end, even with input still unread.
func (s *Socket) IsDisconnected() (disconnected bool) {
	syscallConn, ok := s.raw.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := syscallConn.SyscallConn()
	if err != nil {
		return false
	}
	// Control fails only for a socket that the server has closed itself.
	_ = raw.Control(func(descriptor uintptr) {
		readyCount, err := unix.Poll([]unix.PollFd{{Fd: int32(descriptor), Events: unix.POLLRDHUP}}, 0)
		disconnected = err == nil && readyCount > 0
	})
	return disconnected
}
