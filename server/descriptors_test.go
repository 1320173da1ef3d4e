package server

import (
	"net"
	"os"
	"testing"
	"time"

	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/server/internal/frame"
)

func TestFitConnectionLimits(t *testing.T) {
	for descriptorLimit, expected := range map[int]connectionLimits{
		0: {1024, 64}, 32: {14, 2}, 256: {112, 16}, 1024: {640, 64}, 1536: {1024, 64}, 1 << 20: {1024, 64},
	} {
		if actual := fitConnectionLimits(DefaultMaxConnections, descriptorLimit); actual != expected {
			t.Errorf("%d descriptors: got %+v, expected %+v", descriptorLimit, actual, expected)
		}
	}
}

func TestDescriptorLimitLowersConnectionLimit(t *testing.T) {
	log := make(logLines, 10)
	s := startServer(t, log.attach, func(s *Server) { s.getDescriptorLimit = func() int { return 16 } })
	log.requireLine(t, "max_connections=7 descriptor_limit=16")
	for range 7 {
		s.connect(frame.V4).requireUsable()
	}
	rejected, closed := s.dial(frame.V4), s.dial(frame.V4)
	closed.requireClosed()
	rejected.requireError(rejected.roundTrip(frame.OpOptions, nil), protocol.Overloaded, "limit of 7 connections")
}

// failingListener returns each of its errors from Accept, and then errNoClients.
type failingListener struct {
	fakeListener
	pending []error
}

func (l *failingListener) Accept() (net.Conn, error) {
	if len(l.pending) == 0 {
		return nil, errNoClients
	}
	err := l.pending[0]
	l.pending = l.pending[1:]
	return nil, &net.OpError{Op: "accept", Err: os.NewSyscallError("accept", err)}
}

func TestAcceptRetriesAfterDescriptorShortage(t *testing.T) {
	s, log := New(openStore(t, "")), make(logLines, 10)
	log.attach(s)
	s.getDescriptorLimit = func() int { return 0 }
	s.after = func(time.Duration) <-chan time.Time { return time.After(0) }
	listener := &failingListener{fakeListener{&net.UnixAddr{Net: "unix", Name: "ebb.sock"}}, resourceExhaustionErrors}
	if err := s.Serve(listener); err != errNoClients { //nolint:errorlint // the listener returns it unwrapped
		t.Errorf("Serve returned %v, expected it to retry until %v", err, errNoClients)
	}
	log.requireLine(t, "cannot accept a connection")
	requireEqual(t, len(log), 0)
}
