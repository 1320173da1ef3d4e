// Package ebbtest starts an in-memory server for a Go test that uses a Cassandra driver.
//
//	ebb := ebbtest.Start(t)
//	session, err := gocql.NewCluster(ebb.Addr).CreateSession()
//	...
//	ebb.Advance(5 * time.Minute) // every cell with a shorter TTL has now expired
package ebbtest

import (
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/server"
)

// Server is an in-memory store, served on a free loopback port.
type Server struct {
	// Addr is Host:Port.
	Addr string
	Host string
	Port int
	// DB is the store, for setting up or checking data without a driver.
	DB *engine.DB

	clock *engine.ManualClock
}

// Start returns a server that has run the given CQL scripts, and that is closed
// when the test ends. Its clock is stopped at the current second.
func Start(tb testing.TB, scripts ...string) *Server {
	tb.Helper()
	clock := engine.NewManualClock(time.Now().Truncate(time.Second))
	db, err := engine.Open("", engine.Options{InMemory: true, Clock: clock})
	if err != nil {
		tb.Fatalf("ebbtest: %v", err)
	}
	tb.Cleanup(func() {
		if err := db.Close(); err != nil {
			tb.Errorf("ebbtest: %v", err)
		}
	})
	for i, script := range scripts {
		if err := db.RunScript(tb.Context(), strings.NewReader(script)); err != nil {
			tb.Fatalf("ebbtest: script %d: %v", i+1, err)
		}
	}
	l, err := server.Listen("127.0.0.1:0", false)
	if err != nil {
		tb.Fatalf("ebbtest: %v", err)
	}
	srv := server.New(db)
	serveErr := make(chan error, 1)
	go func() { serveErr <- srv.Serve(l) }()
	tb.Cleanup(func() {
		_ = srv.Close() // Serve reports any failure
		if err := <-serveErr; !errors.Is(err, server.ErrClosed) {
			tb.Errorf("ebbtest: %v", err)
		}
	})
	address := l.Addr().(*net.TCPAddr)
	return &Server{Addr: address.String(), Host: address.IP.String(), Port: address.Port, DB: db, clock: clock}
}

// Advance moves the clock forward, which expires cells and moves now(). Write
// timestamps follow the real clock.
func (s *Server) Advance(d time.Duration) { s.clock.Advance(d) }

// Now returns the server's time.
func (s *Server) Now() time.Time { return s.DB.Now() }
