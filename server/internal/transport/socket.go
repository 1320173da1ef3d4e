// Package transport wraps a client's network connection with optional TLS, and with
// the deadlines that disconnect a stalled client.
package transport

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"
)

const (
	// ChunkSize is the number of bytes that a client must send or read within each stall timeout.
	ChunkSize = 1 << 20
	// drainTimeout is how long reads continue during a shutdown, for requests that are already in transit.
	drainTimeout = 50 * time.Millisecond
	// lingerTimeout is how long a closing connection waits for the client to close its end.
	lingerTimeout = time.Second
)

// Socket is an accepted connection. Only one goroutine at a time may write to it.
type Socket struct {
	// Conn is raw, or a TLS connection over it.
	net.Conn
	raw          net.Conn
	stallTimeout time.Duration

	// writeDeadline is accessed only by the goroutine that is writing.
	writeDeadline time.Time

	// mu guards draining and the read deadline.
	mu sync.Mutex
	// draining is set by Drain, after which the read deadline does not change.
	draining bool
}

// NewSocket wraps raw, with TLS unless config is nil.
func NewSocket(raw net.Conn, config *tls.Config, stallTimeout time.Duration) *Socket {
	s := &Socket{Conn: raw, raw: raw, stallTimeout: stallTimeout}
	if config != nil {
		s.Conn = tls.Server(raw, config)
	}
	return s
}

// HandshakeTLS completes the TLS handshake within the stall timeout. Without TLS it does nothing.
func (s *Socket) HandshakeTLS() error {
	tlsConn, ok := s.Conn.(*tls.Conn)
	if !ok {
		return nil
	}
	s.SetReadTimeout()
	deadlineErr := tlsConn.SetWriteDeadline(time.Now().Add(s.stallTimeout))
	return errors.Join(deadlineErr, tlsConn.Handshake())
}

// LocalAddrPort returns the local TCP address, or the zero value for any other network.
func (s *Socket) LocalAddrPort() netip.AddrPort {
	if tcp, ok := s.LocalAddr().(*net.TCPAddr); ok {
		return tcp.AddrPort()
	}
	return netip.AddrPort{}
}

// Write fails if the client takes longer than the stall timeout to read [ChunkSize] bytes.
func (s *Socket) Write(b []byte) (int, error) {
	written := 0
	for written < len(b) {
		// Setting a deadline resets a timer, so it gets some slack and most writes skip this.
		if time.Until(s.writeDeadline) < s.stallTimeout {
			s.writeDeadline = time.Now().Add(s.stallTimeout + s.stallTimeout/16)
			_ = s.SetWriteDeadline(s.writeDeadline) // Write reports a closed connection
		}
		n, err := s.Conn.Write(b[written:min(written+ChunkSize, len(b))])
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// SetReadTimeout makes reads fail once the stall timeout has elapsed from now.
func (s *Socket) SetReadTimeout() { s.updateReadDeadline(time.Now().Add(s.stallTimeout), false) }

// ClearReadTimeout lets reads block indefinitely.
func (s *Socket) ClearReadTimeout() { s.updateReadDeadline(time.Time{}, false) }

// Drain makes all reads fail after a short delay. The other methods cannot undo it.
func (s *Socket) Drain() { s.updateReadDeadline(time.Now().Add(drainTimeout), true) }

func (s *Socket) updateReadDeadline(deadline time.Time, startDraining bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.draining {
		s.draining = startDraining
		_ = s.SetReadDeadline(deadline) // Read reports a closed connection
	}
}

// Linger closes the write side and discards input until the client closes its end. Closing
// with unread input would send a TCP reset, and the client could lose the last responses.
func (s *Socket) Linger() {
	halfCloser, ok := s.Conn.(interface{ CloseWrite() error })
	if ok && halfCloser.CloseWrite() == nil {
		_ = s.raw.SetReadDeadline(time.Now().Add(lingerTimeout))
		_, _ = io.Copy(io.Discard, s.raw)
	}
}

// Abort closes the connection immediately, whereas the Close of a TLS connection may block.
func (s *Socket) Abort() { _ = s.raw.Close() }
