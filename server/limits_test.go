package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/golang/snappy"

	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/server/internal/budget"
	"github.com/ebbdb/ebb/server/internal/frame"
)

// logLines is a log that a test can wait on.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func (l logLines) attach(s *Server) { s.Logger = slog.New(slog.NewTextHandler(l, nil)) }

func (l logLines) requireLine(t *testing.T, substring string) {
	t.Helper()
	if line := receiveWithTimeout(t, l); !strings.Contains(line, substring) {
		t.Fatalf("logged %q, expected %q", line, substring)
	}
}

// fakeListener reports an address that it does not listen on.
type fakeListener struct{ address net.Addr }

var errNoClients = errors.New("no clients")

func (fakeListener) Accept() (net.Conn, error) { return nil, errNoClients }
func (fakeListener) Close() error              { return nil }
func (l fakeListener) Addr() net.Addr          { return l.address }

func TestServeRequiresPasswordOutsideLoopback(t *testing.T) {
	s := New(openStore(t, ""))
	for ip, expected := range map[string]error{
		"127.0.0.1": errNoClients, "127.9.9.9": errNoClients, "::1": errNoClients,
		"0.0.0.0": ErrNeedsPassword, "::": ErrNeedsPassword, "": ErrNeedsPassword, "192.0.2.1": ErrNeedsPassword,
	} {
		l := fakeListener{&net.TCPAddr{IP: net.ParseIP(ip), Port: 9042}}
		for password, expected := range map[string]error{"": expected, "secret": errNoClients} {
			s.Password = password
			if err := s.Serve(l); !errors.Is(err, expected) {
				t.Errorf("%q with the password %q: got %v, expected %v", ip, password, err, expected)
			}
		}
	}
}

func TestUnixSocketNeedsNoPassword(t *testing.T) {
	err := New(openStore(t, "")).Serve(fakeListener{&net.UnixAddr{Net: "unix", Name: "ebb.sock"}})
	requireEqual(t, errors.Is(err, errNoClients), true)
}

func TestFailedLoginIsDelayedAndCountsTowardConnectionLimit(t *testing.T) {
	delays := make(chan time.Duration, 2)
	delayElapsed := make(chan time.Time)
	s := startServer(t, func(s *Server) {
		s.Password, s.MaxConnections = "secret", 3
		s.after = func(d time.Duration) <-chan time.Time {
			delays <- d
			return delayElapsed
		}
	})
	login := func(password longString) *rawClient {
		c := s.dial(frame.V4)
		c.sendStartup(startupBody)
		c.send(encodeRequest(frame.V4, 0, 0, frame.OpAuthResponse, encodeFields("\x00user\x00"+password)))
		return c
	}
	waiting, disconnecting := login("guess"), login("guess")
	requireEqual(t, []time.Duration{receiveWithTimeout(t, delays), receiveWithTimeout(t, delays)}, []time.Duration{time.Second, time.Second})
	requireNoError(t, disconnecting.socket.Close())
	requireEqual(t, login("secret").receive().Op, frame.OpAuthSuccess)
	fourth := s.dial(frame.V4)
	fourth.requireError(fourth.roundTrip(frame.OpOptions, nil), protocol.Overloaded, "limit of 3 connections")

	close(delayElapsed)
	waiting.requireError(waiting.receive(), protocol.BadCredentials, "the password is wrong")
	waiting.requireClosed()
}

func TestConnectionLimit(t *testing.T) {
	s := startServer(t, func(s *Server) { s.MaxConnections = 2 })
	first := s.connect(frame.V4)
	second := s.connect(frame.V5)
	third := s.dial(frame.V4)
	third.requireError(third.roundTrip(frame.OpOptions, nil), protocol.Overloaded, "limit of 2 connections")
	third.requireClosed()
	second.requireUsable()

	requireNoError(t, first.socket.Close())
	deadline := time.Now().Add(testTimeout)
	for s.dial(frame.V4).roundTrip(frame.OpOptions, nil).Op != frame.OpSupported {
		requireEqual(t, time.Now().Before(deadline), true)
	}
}

func TestRequestSizeLimit(t *testing.T) {
	forEachVersion(t, func(t *testing.T, v frame.Version) {
		c := startServer(t).connect(v)
		requireEqual(t, c.roundTrip(frame.OpOptions, make([]byte, maxRequestSize)).Op, frame.OpSupported)
		c.requireError(c.roundTrip(frame.OpOptions, make([]byte, maxRequestSize+1)), protocol.Invalid, "exceeds the limit of 16 MiB")
		c.requireUsable()
	})
}

func TestCompressedSizeLimit(t *testing.T) {
	s := startServer(t)
	for compression, bodies := range map[string]map[string][]byte{
		"snappy": {
			"exceeds the limit": snappy.Encode(nil, make([]byte, maxRequestSize+1)),
			"not valid snappy":  {0xFF, 0xFF, 0xFF, 0x07, 0},
		},
		"lz4": {
			"exceeds the limit": encodeFields(uint32(maxRequestSize+1), make([]byte, 1<<20)),
			"not valid lz4":     encodeFields(uint32(100), []byte{0xF0, 1, 2}),
		},
	} {
		c := s.dial(frame.V4)
		c.sendStartup(encodeFields(uint16(2), "CQL_VERSION", "3.0.0", "COMPRESSION", compression))
		for substring, payload := range bodies {
			c.send(encodeRequest(frame.V4, frame.FlagCompressed, 1, frame.OpQuery, payload))
			code := protocol.ProtocolError
			if substring == "exceeds the limit" {
				code = protocol.Invalid
			}
			c.requireError(c.receive(), code, substring)
		}
		c.requireUsable()
	}
}

func TestResultSizeLimits(t *testing.T) {
	server := startServer(t)
	const rows = 9
	server.fillPartition(1, rows, 1<<20)
	s := server.newSession()
	selectCopies := func(n int) string { return "SELECT c" + strings.Repeat(", v", n) + " FROM t WHERE k = 1" }

	iter := s.Query(selectCopies(3)).Iter()
	requireEqual(t, iter.NumRows(), 5)
	var clusteringKey, scannedCount int
	for iter.Scan(&clusteringKey, nil, nil, nil) {
		requireEqual(t, clusteringKey, scannedCount)
		scannedCount++
	}
	requireNoError(t, iter.Close())
	requireEqual(t, scannedCount, rows)

	c := server.connect(frame.V4)
	c.query("USE ks")
	requireEqual(t, len(c.requireResult(c.query(selectCopies(2)))) > rows*2<<20, true)
	c.requireError(c.query(selectCopies(20)), protocol.Invalid, "enable paging")
	c.requireError(c.query(selectCopies(200)), protocol.Invalid, "limit of 128 MiB for one row")
	c.requireUsable()
}

func TestLargeRequestsShareASmallBudget(t *testing.T) {
	s := startServer(t, func(s *Server) { s.budget = budget.New(100 << 10) })
	s.fillPartition(1, 4, 100<<10)
	const clients, requestsPerClient = 4, 8
	var connections []*rawClient
	for range clients {
		connections = append(connections, s.connect(frame.V5))
	}
	done := make(chan error, 2*clients)
	padded := "SELECT v FROM ks.t WHERE k = 1" + strings.Repeat(" ", 200<<10)
	for _, c := range connections {
		go func() { done <- c.writer.Write(bytes.Repeat(encodeQuery(frame.V5, 1, padded), requestsPerClient)) }()
		go func() {
			_, err := io.CopyN(io.Discard, c, requestsPerClient*400<<10)
			done <- err
		}()
	}
	for range 2 * clients {
		requireNoError(t, receiveWithTimeout(t, done))
	}
}

func TestStalledReaderIsDisconnected(t *testing.T) {
	log := make(logLines, 10)
	s := startServer(t, log.attach, func(s *Server) { s.stallTimeout = 500 * time.Millisecond })
	s.fillPartition(1, 10, 100<<10)
	stalled := s.connect(frame.V4)
	otherClient := s.connect(frame.V4)
	stalled.send(bytes.Repeat(encodeQuery(frame.V4, 1, "SELECT * FROM ks.t"), 1000))
	requireEqual(t, len(otherClient.requireResult(otherClient.query("SELECT * FROM ks.t"))) > 1000<<10, true)
	requireEqual(t, s.budget.Used() <= connectionBudgetSize+8<<20, true)
	log.requireLine(t, "disconnected a stalled client")
	otherClient.requireUsable() // it has been idle for longer than the timeout
}

func TestStalledSendersAreDisconnected(t *testing.T) {
	s := startServer(t, func(s *Server) { s.stallTimeout = 500 * time.Millisecond })
	silent := s.dial(frame.V4)
	partialSender := s.connect(frame.V4)
	partialSender.sendRaw(encodeRequest(frame.V4, 0, 1, frame.OpQuery, make([]byte, maxRequestSize))[:100<<10])
	silent.requireClosed()
	partialSender.requireClosed()
}

func TestCloseDoesNotWaitForAStalledReader(t *testing.T) {
	s := startServer(t)
	s.fillPartition(1, 10, 100<<10)
	stalled := s.connect(frame.V4)
	stalled.send(bytes.Repeat(encodeQuery(frame.V4, 1, "SELECT * FROM ks.t"), 200))
	stalled.receive()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.Shutdown(ctx); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestBindMarkerLimit(t *testing.T) {
	c := startServer(t).connect(frame.V4)
	cql := fmt.Sprintf("SELECT * FROM ks.t WHERE k IN (?%s)", strings.Repeat(",?", 65535))
	c.requireError(c.roundTrip(frame.OpPrepare, encodeFields(longString(cql))), protocol.Invalid, "markers")
}
