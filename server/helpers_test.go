package server

import (
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
	"github.com/google/go-cmp/cmp"

	"github.com/ebbdb/ebb/engine"
)

const testSchema = `
CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 3};
CREATE TABLE ks.t (k int, c int, v text, PRIMARY KEY (k, c));`

// testTimeout is how long a test waits for an expected event.
const testTimeout = 30 * time.Second

var testStartTime = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

type testServer struct {
	*Server
	tb      testing.TB
	address string
}

// openStore opens a store with testSchema, in memory if dir is empty.
func openStore(tb testing.TB, dir string) *engine.DB {
	tb.Helper()
	db, err := engine.Open(dir, engine.Options{InMemory: dir == "", Clock: engine.NewManualClock(testStartTime)})
	requireNoError(tb, err)
	tb.Cleanup(func() { requireNoError(tb, db.Close()) })
	requireNoError(tb, db.RunScript(tb.Context(), strings.NewReader(testSchema)))
	return db
}

func startServer(tb testing.TB, configure ...func(*Server)) *testServer {
	tb.Helper()
	return serveStore(tb, openStore(tb, ""), configure...)
}

func serveStore(tb testing.TB, db *engine.DB, configure ...func(*Server)) *testServer {
	tb.Helper()
	s := New(db)
	s.after = func(time.Duration) <-chan time.Time { return time.After(0) }
	s.getDescriptorLimit = func() int { return 0 }
	for _, f := range configure {
		f(s)
	}
	l, err := Listen("127.0.0.1:0", false)
	requireNoError(tb, err)
	served := make(chan error, 1)
	go func() { served <- s.Serve(l) }()
	tb.Cleanup(func() {
		requireNoError(tb, s.Close())
		if err := <-served; !errors.Is(err, ErrClosed) {
			tb.Errorf("Serve returned %v", err)
		}
		if s.budget.Used() != 0 || s.budget.IsOvercommitted() || len(s.conns) != 0 {
			tb.Errorf("the closed server has %d reserved bytes (overcommitted: %v) and %d connections", s.budget.Used(), s.budget.IsOvercommitted(), len(s.conns))
		}
	})
	return &testServer{Server: s, tb: tb, address: l.Addr().(*net.TCPAddr).String()}
}

func (s *testServer) exec(cql string, args ...any) {
	s.tb.Helper()
	requireNoError(s.tb, s.db.Exec(s.tb.Context(), cql, args...))
}

// fillPartition inserts rowCount rows into partition k, each with a value of valueSize bytes.
func (s *testServer) fillPartition(k, rowCount, valueSize int) {
	s.tb.Helper()
	value := strings.Repeat("v", valueSize)
	for c := range rowCount {
		s.exec("INSERT INTO ks.t (k, c, v) VALUES (?, ?, ?)", k, c, value)
	}
}

func (s *testServer) newCluster(configure ...func(*gocql.ClusterConfig)) *gocql.ClusterConfig {
	cluster := gocql.NewCluster(s.address)
	cluster.Keyspace = "ks"
	cluster.Timeout = testTimeout
	cluster.Logger = gocql.NewLogger(gocql.LogLevelNone)
	for _, f := range configure {
		f(cluster)
	}
	return cluster
}

func (s *testServer) newSession(configure ...func(*gocql.ClusterConfig)) *gocql.Session {
	s.tb.Helper()
	session, err := s.newCluster(configure...).CreateSession()
	requireNoError(s.tb, err)
	s.tb.Cleanup(session.Close)
	return session
}

func requireNoError(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func requireEqual[T any](tb testing.TB, actual, expected T) {
	tb.Helper()
	if diff := cmp.Diff(expected, actual); diff != "" {
		tb.Fatalf("-expected +actual:\n%.2000s", diff)
	}
}

func receiveWithTimeout[T any](tb testing.TB, c <-chan T) T {
	tb.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(testTimeout):
		tb.Fatalf("received nothing within %s", testTimeout)
		panic("unreachable")
	}
}
