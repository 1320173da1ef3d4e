package ebbtest_test

import (
	"errors"
	"net"
	"slices"
	"strconv"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/server/ebbtest"
)

const schema = `
CREATE KEYSPACE app WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
CREATE TABLE app.codes (user text PRIMARY KEY, code text);`

func TestAdvanceExpiresCells(t *testing.T) {
	ebb := ebbtest.Start(t, schema)
	session, err := gocql.NewCluster(ebb.Addr).CreateSession()
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()

	if err := session.Query("INSERT INTO app.codes (user, code) VALUES ('ada', '4711') USING TTL 300").Exec(); err != nil {
		t.Fatal(err)
	}
	var code string
	started := ebb.Now()
	ebb.Advance(299 * time.Second)
	if err := session.Query("SELECT code FROM app.codes").Scan(&code); err != nil || code != "4711" {
		t.Fatalf("before the expiration time: %q, %v", code, err)
	}
	ebb.Advance(time.Second)
	if err := session.Query("SELECT code FROM app.codes").Scan(&code); !errors.Is(err, gocql.ErrNotFound) {
		t.Fatalf("at the expiration time: %q, %v", code, err)
	}
	if elapsed := ebb.Now().Sub(started); elapsed != 300*time.Second {
		t.Errorf("the clock moved by %s", elapsed)
	}
}

func TestServerClosesAtTestCleanup(t *testing.T) {
	var ebb *ebbtest.Server
	var client net.Conn
	t.Run("inner", func(t *testing.T) {
		ebb = ebbtest.Start(t)
		var err error
		if client, err = net.Dial("tcp", net.JoinHostPort(ebb.Host, strconv.Itoa(ebb.Port))); err != nil {
			t.Fatal(err)
		}
	})
	defer client.Close()
	if _, err := client.Read(make([]byte, 1)); err == nil {
		t.Error("the connection is still open")
	}
	if err := ebb.DB.Sync(); !errors.Is(err, engine.ErrClosed) {
		t.Errorf("Sync returned %v, expected ErrClosed", err)
	}
}

// cleanupScope lets a benchmark close each server before it starts the next.
type cleanupScope struct {
	*testing.B
	cleanups []func()
}

func (s *cleanupScope) Cleanup(f func()) { s.cleanups = append(s.cleanups, f) }

// BenchmarkStart measures the time from Start to the server's first response.
func BenchmarkStart(b *testing.B) {
	options := []byte{4, 0, 0, 0, 5, 0, 0, 0, 0}
	for b.Loop() {
		scope := &cleanupScope{B: b}
		client, err := net.Dial("tcp", ebbtest.Start(scope, schema).Addr)
		if err != nil {
			b.Fatal(err)
		}
		_, writeErr := client.Write(options)
		_, readErr := client.Read(make([]byte, 256))
		b.StopTimer()
		if err := errors.Join(writeErr, readErr, client.Close()); err != nil {
			b.Fatal(err)
		}
		for _, cleanup := range slices.Backward(scope.cleanups) {
			cleanup()
		}
		b.StartTimer()
	}
}
