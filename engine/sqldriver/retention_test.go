package sqldriver_test

import (
	"testing"
	"time"

	"github.com/ebbdb/ebb/engine/sqldriver"
)

func TestRateLimiterAndBulkTouch(t *testing.T) {
	db := openDB(t, ":memory:?keyspace=app", createKeyspace, `CREATE TABLE limits (user text PRIMARY KEY, hits counter DEFAULT TTL 1h)`)
	for i, user := range []string{"a", "b", "a"} {
		var hits int
		var ttl sqldriver.TTL
		err := db.QueryRow(`UPDATE limits SET hits = hits + 1 WHERE user = ? RETURNING hits, TTL(hits)`, user).Scan(&hits, &ttl)
		if expected := 1 + i/2; err != nil || hits != expected || !ttl.Valid || ttl.Duration > time.Hour {
			t.Errorf("increment %d returned %d, %v and error %v, expected %d and a TTL of at most an hour", i, hits, ttl, err, expected)
		}
	}
	var touchedCount int
	err := db.QueryRow(`TOUCH hits FROM limits USING MAX TTL ? ALLOW FILTERING`, 10*time.Minute).Scan(&touchedCount)
	if err != nil || touchedCount != 2 {
		t.Errorf("touched %d rows with error %v, expected 2", touchedCount, err)
	}
}
