package server

import (
	"context"
	"io"
	"log/slog"
	"net"
	"sync/atomic"
	"testing"

	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/server/internal/frame"
)

// panickingListener accepts connections that panic once, in the method whose name is stored in method.
type panickingListener struct {
	net.Listener
	method atomic.Pointer[string]
}

func (l *panickingListener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	return &panickingConn{accepted, l}, err
}

type panickingConn struct {
	net.Conn
	listener *panickingListener
}

func (c *panickingConn) panicIfSelected(method string) {
	if selected := c.listener.method.Load(); selected != nil && *selected == method && c.listener.method.CompareAndSwap(selected, nil) {
		panic("injected into " + method)
	}
}

func (c *panickingConn) Read(buffer []byte) (int, error) {
	defer c.panicIfSelected("Read")
	return c.Conn.Read(buffer)
}

func (c *panickingConn) Write(buffer []byte) (int, error) {
	c.panicIfSelected("Write")
	return c.Conn.Write(buffer)
}

func (c *panickingConn) CloseWrite() error {
	c.panicIfSelected("CloseWrite")
	return io.ErrClosedPipe
}

func (c *panickingConn) Close() error {
	defer c.panicIfSelected("Close")
	return c.Conn.Close()
}

func TestConnectionPanicClosesOnlyThatConnection(t *testing.T) {
	malformedFrame := encodeRequest(frame.V4, 0, 1, frame.OpOptions, nil)
	for _, testCase := range []struct {
		name, method string
		request      []byte
	}{
		{"worker read", "Read", encodeQuery(frame.V5, 1, "SELECT * FROM ks.t")},
		{"worker write", "Write", encodeQuery(frame.V5, 1, "SELECT * FROM ks.t")},
		{"write after sync", "Write", encodeInsert(1)},
		{"linger", "CloseWrite", malformedFrame},
		{"close", "Close", malformedFrame},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			log := make(logLines, 10)
			s := serveStore(t, openStore(t, t.TempDir()), log.attach)
			otherClient := s.connect(frame.V4)
			inner, err := Listen("127.0.0.1:0", false)
			requireNoError(t, err)
			listener := &panickingListener{Listener: inner}
			go func() { _ = s.Serve(listener) }() // it ends when the server closes
			c := (&testServer{Server: s.Server, tb: t, address: inner.Addr().String()}).connect(frame.V5)

			listener.method.Store(&testCase.method)
			c.send(testCase.request)
			if testCase.method == "Close" || testCase.method == "CloseWrite" {
				log.requireLine(t, "closed a connection")
				c.requireError(c.receive(), protocol.ProtocolError, "version")
			}
			log.requireLine(t, "injected into "+testCase.method)
			c.requireClosed()
			otherClient.requireUsable()
		})
	}
}

func TestSyncPanicFailsItsWrites(t *testing.T) {
	s := serveStore(t, openStore(t, t.TempDir()), func(s *Server) {
		s.committer.Sync = func() error { panic("injected") }
	})
	c := s.connect(frame.V5)
	for range 2 {
		c.send(encodeInsert(1))
		c.requireError(c.receive(), protocol.ServerError, "injected")
	}
	c.requireUsable()
}

type panickingHandler struct{ slog.Handler }

func (panickingHandler) Enabled(context.Context, slog.Level) bool { panic("injected") }

func TestLogHandlerPanicIgnored(t *testing.T) {
	s := startServer(t, func(s *Server) {
		s.MaxConnections = 1
		s.Logger = slog.New(panickingHandler{})
	})
	first, second := s.connect(frame.V4), s.dial(frame.V4)
	second.requireError(second.roundTrip(frame.OpOptions, nil), protocol.Overloaded, "limit of 1 connections")
	first.requireUsable()
}
