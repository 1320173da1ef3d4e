package remote

import (
	"bytes"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/server/ebbtest"
)

const testSchema = `CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
	CREATE TABLE ks.t (k int, c int, v text, s int static, PRIMARY KEY (k, c));
	CREATE TABLE ks.n (k int PRIMARY KEY, n counter);`

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func dial(t testing.TB, address string) *Conn {
	t.Helper()
	c, err := Dial(t.Context(), Options{Address: address})
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, c.Close()) })
	return c
}

// startServer returns a server with testSchema, and a connection that uses its keyspace.
func startServer(t testing.TB, scripts ...string) (*ebbtest.Server, *Conn) {
	t.Helper()
	s := ebbtest.Start(t, append([]string{testSchema}, scripts...)...)
	c := dial(t, s.Addr)
	runStatement(t, c, "USE ks")
	return s, c
}

// runStatement returns a statement's rows as "1 'a'; 2 null".
func runStatement(t testing.TB, c conn.Conn, cql string) string {
	t.Helper()
	result, err := c.Run(t.Context(), cql)
	requireNoError(t, err)
	if result.Rows == nil {
		return ""
	}
	defer result.Rows.Close()
	var lines []string
	for {
		row, err := result.Rows.Next()
		requireNoError(t, err)
		if row == nil {
			return strings.Join(lines, "; ")
		}
		values := make([]string, len(row))
		for i, value := range row {
			values[i] = string(result.Columns[i].Type.AppendCQL(nil, value))
		}
		lines = append(lines, strings.Join(values, " "))
	}
}

func checkRows(t *testing.T, c conn.Conn, cql, expected string) {
	t.Helper()
	if actual := runStatement(t, c, cql); actual != expected {
		t.Errorf("%s\n got %.500s\nexpected %.500s", cql, actual, expected)
	}
}

// testProxy is a TCP proxy, like a forwarded port: the server behind it advertises another address.
type testProxy struct {
	address string
	// intercept, if set, is called with the client's connection instead of forwarding the
	// response to a request that contains the word "intercepted".
	intercept atomic.Pointer[func(client net.Conn)]
	// interceptedCount counts the requests that contained that word.
	interceptedCount atomic.Int32
}

func startProxy(t *testing.T, target string) *testProxy {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	requireNoError(t, err)
	f := &testProxy{address: l.Addr().String()}
	var running sync.WaitGroup
	t.Cleanup(func() {
		requireNoError(t, l.Close())
		running.Wait()
	})
	running.Go(func() {
		for {
			client, err := l.Accept()
			if err != nil {
				return
			}
			running.Go(func() { f.relay(client, target) })
		}
	})
	return f
}

type writerFunc func(p []byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }

func (f *testProxy) relay(client net.Conn, target string) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	var interceptNext atomic.Bool
	go func() {
		_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
			if intercept := f.intercept.Load(); interceptNext.Swap(false) && intercept != nil {
				(*intercept)(client)
				return len(p), nil
			}
			return client.Write(p)
		}), server)
	}()
	_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
		if bytes.Contains(p, []byte("intercepted")) {
			interceptNext.Store(true)
			f.interceptedCount.Add(1)
		}
		return server.Write(p)
	}), client)
}
