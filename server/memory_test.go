package server

import (
	"bytes"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/server/internal/budget"
	"github.com/ebbdb/ebb/server/internal/frame"
)

func waitUntil(t *testing.T, condition func() bool) {
	t.Helper()
	deadline := time.Now().Add(testTimeout)
	for !condition() {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting for the condition")
		}
		runtime.Gosched()
	}
}

// getOnlyConn returns the server's one connection.
func (s *testServer) getOnlyConn() (only *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requireEqual(s.tb, len(s.conns), 1)
	for c := range s.conns {
		only = c
	}
	return only
}

// exhaustBudget returns an option that leaves the server no budget, as if another
// request had overcommitted it with reservation.
func exhaustBudget(reservation *budget.Reservation) func(*Server) {
	return func(s *Server) {
		s.budget = budget.New(0)
		s.budget.TryReserve(reservation, 1)
	}
}

// isWaitingForMemory reports whether a request has run out of the server's budget.
// It then overcommits the connection's, before it waits for the server's.
func isWaitingForMemory(c *conn) bool { return c.budget.IsOvercommitted() }

func TestStatementRetriedWhenBudgetFrees(t *testing.T) {
	const valueSize = 100 << 10
	var otherRequest budget.Reservation
	s := startServer(t, exhaustBudget(&otherRequest))
	s.fillPartition(1, 1, valueSize)
	c := s.connect(frame.V4)
	c.send(encodeQuery(frame.V4, 2, "UPDATE ks.t SET v = v + 'a' WHERE k = 1 AND c = 0 IF EXISTS"))
	connection := s.getOnlyConn()
	waitUntil(t, func() bool { return isWaitingForMemory(connection) })
	// The waiting write holds neither its partition's lock nor the connection.
	s.exec("UPDATE ks.t SET v = v + 'b' WHERE k = 1 AND c = 0 IF EXISTS")
	c.requireUsable()

	s.budget.Release(&otherRequest)
	c.requireResult(c.receive())
	var value string
	requireNoError(t, s.db.QueryRow(t.Context(), "SELECT v FROM ks.t").Scan(&value))
	requireEqual(t, value[valueSize:], "ba")
}

func TestConcurrentLargeStatementsShareBudget(t *testing.T) {
	s := startServer(t, func(s *Server) { s.budget = budget.New(1 << 20) })
	s.fillPartition(1, 3, 100<<10)
	c := s.connect(frame.V4)
	cql := "SELECT to_json(v + v) FROM ks.t"
	expected := c.requireResult(c.query(cql))
	c.send(bytes.Repeat(encodeQuery(frame.V4, 1, cql), 50))
	for range 50 {
		requireEqual(t, bytes.Equal(c.requireResult(c.receive()), expected), true)
	}
}

func TestBatchMemoryLimit(t *testing.T) {
	s := startServer(t)
	c := s.connect(frame.V4)
	// Each statement computes 36 MB, within the limit for one.
	cql := "UPDATE ks.t SET v = (text) ? " + strings.Repeat("+ 'a' ", 900) + "WHERE k = 1 AND c = 1"
	item := encodeFields(byte(0), longString(cql), uint16(1), longString(strings.Repeat("x", 40_000)))
	const statementCount = 10
	c.requireError(c.roundTrip(frame.OpBatch, encodeFields(byte(0), uint16(statementCount), bytes.Repeat(item, statementCount), encodeOptions(frame.V4, 0))),
		protocol.Invalid, "limit of 256 MiB")
	c.requireUsable()
}

func TestTokenLimit(t *testing.T) {
	c := startServer(t).connect(frame.V4)
	list := strings.Repeat("1,", maxTokens/2)
	cql := "SELECT v FROM ks.t WHERE k IN (" + list + "1)"
	c.requireError(c.query(cql), protocol.Invalid, "tokens")
	c.requireError(c.roundTrip(frame.OpPrepare, encodeFields(longString(cql))), protocol.Invalid, "tokens")
	c.requireResult(c.query("INSERT INTO ks.t (k, c, v) VALUES (1, 1, '" + list + list + "')"))
}

func TestEstimateTokenCount(t *testing.T) {
	for text, expected := range map[string]int{
		"": 0, "SELECT a, b\n": 4, "f('a, b', $$'$$)": 6, `"'" , 1`: 3, "/* ' */ 1, 2": 4,
		"-- '\r1, 2": 4, "// '\n1-2": 4, "'unterminated, 1": 1,
	} {
		if actual := estimateTokenCount(text); actual != expected {
			t.Errorf("%q has %d tokens, expected %d", text, actual, expected)
		}
	}
}

func TestDisconnectCancelsSaturatedConnection(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs POLLRDHUP")
	}
	s := startServer(t)
	blockDDL(s)
	c := s.connect(frame.V5)
	for stream := range 2 * maxWorkers {
		c.send(encodeCreateTable(stream))
	}
	canceled := s.getOnlyConn().ctx.Done()
	requireNoError(t, c.socket.Close())
	receiveWithTimeout(t, canceled)
}

func TestDisconnectCancelsRequestWaitingForMemory(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs POLLRDHUP")
	}
	var otherRequest budget.Reservation
	s := startServer(t, exhaustBudget(&otherRequest))
	c := s.connect(frame.V4)
	c.send(encodeRequest(frame.V4, 0, 1, frame.OpOptions, make([]byte, smallBufferSize+1)))
	canceled := s.getOnlyConn().ctx.Done()
	requireNoError(t, c.socket.Close())
	receiveWithTimeout(t, canceled)
	s.budget.Release(&otherRequest)
}
