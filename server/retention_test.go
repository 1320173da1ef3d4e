package server

import (
	"encoding/binary"
	"strings"
	"testing"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/server/internal/budget"
	"github.com/ebbdb/ebb/server/internal/frame"
)

func TestRetentionStatementsThroughDriver(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, server *testServer, s *gocql.Session) {
		server.exec("CREATE TABLE ks.limits (user text PRIMARY KEY, hits counter DEFAULT TTL 1m)")
		for expected := range 2 {
			var hits, ttl int
			requireNoError(t, s.Query("UPDATE limits SET hits = hits + ? WHERE user = ? RETURNING hits, TTL(hits)", 1, "a").Scan(&hits, &ttl))
			requireEqual(t, []int{hits, ttl}, []int{expected + 1, 60})
		}
		server.fillPartition(1, 3, 1)
		// gocql binds values only in the statements that it prepares, which TOUCH is not among.
		requireEqual(t, scanColumn[int64](t, s.Query("TOUCH v FROM t USING MAX TTL 50 WHERE k IN (1, 2) AND c > 0")), []int64{2})
		requireEqual(t, scanColumn[int64](t, s.Query("TOUCH v FROM t USING EXPIRY EXPIRY(v) + 1m ALLOW FILTERING").PageSize(1)), []int64{2})
		var current string
		isApplied, err := s.Query("TOUCH v FROM t USING TTL 1h WHERE k = 1 AND c = 1 IF v = 'other'").ScanCAS(&current)
		requireNoError(t, err)
		requireEqual(t, []any{isApplied, current}, []any{false, "v"})
		requireEqual(t, scanColumn[int](t, s.Query("DELETE FROM t WHERE k = ? AND c = ? RETURNING TTL(v)", 1, 1)), []int{110})
	})
}

func TestPreparedBulkTouch(t *testing.T) {
	forEachVersion(t, func(t *testing.T, v frame.Version) {
		s := startServer(t)
		s.fillPartition(1, 3, 1)
		c := s.connect(v)
		id := c.prepare("TOUCH v FROM ks.t USING MAX TTL ? WHERE k = ?")
		const flagValues, intSize = 0x01, int32(4)
		body := c.requireResult(c.roundTrip(frame.OpExecute, encodeFields(id, encodeOptions(v, flagValues, uint16(2), intSize, int32(50), intSize, int32(1)))))
		requireEqual(t, binary.BigEndian.Uint64(body[len(body)-8:]), 3)
		var ttlSum int
		requireNoError(t, s.db.QueryRow(t.Context(), "SELECT SUM(TTL(v)) FROM ks.t").Scan(&ttlSum))
		requireEqual(t, ttlSum, 150)
	})
}

// The last row, in a later transaction than the first, needs memory that the budget lacks. A retry would extend the first row twice.
func TestBulkTouchIsNotRetriedAfterItsFirstCommit(t *testing.T) {
	const rowCount = 520
	var otherRequest budget.Reservation
	s := startServer(t, exhaustBudget(&otherRequest))
	defer s.budget.Release(&otherRequest)
	s.fillPartition(1, rowCount, 1)
	s.exec("UPDATE ks.t SET v = ? WHERE k = 1 AND c = ?", strings.Repeat("v", 100<<10), rowCount-1)
	s.exec("TOUCH v FROM ks.t USING TTL 100 WHERE k = 1 AND c IN (0, ?)", rowCount-1)
	// With a collection, the page of keys holds no copy of the large value.
	s.exec("ALTER TABLE ks.t ADD tags set<int>")
	c := s.connect(frame.V4)
	c.requireResult(c.query("TOUCH v, tags FROM ks.t USING EXPIRY EXPIRY(v) + 1s WHERE k = 1"))
	var minTTL, maxTTL int
	requireNoError(t, s.db.QueryRow(t.Context(), "SELECT MIN(TTL(v)), MAX(TTL(v)) FROM ks.t").Scan(&minTTL, &maxTTL))
	requireEqual(t, []int{minTTL, maxTTL}, []int{101, 101})
}
