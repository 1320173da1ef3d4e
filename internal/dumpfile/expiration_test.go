package dumpfile

import (
	"testing"
	"time"
)

func TestRetime(t *testing.T) {
	now := func() time.Time { return time.Unix(1000, 5) }
	for cql, expected := range map[string]string{
		`UPDATE ks."T" USING TTL 90 /* until 1007 */ AND TIMESTAMP -1 SET v = 1 WHERE k = 1`: `UPDATE ks."T" USING TTL 7 AND TIMESTAMP -1 SET v = 1 WHERE k = 1`,
		`INSERT INTO t (k) VALUES (1) USING TTL 90 /* until 1001 */ AND TIMESTAMP 1`:         `INSERT INTO t (k) VALUES (1) USING TTL 1 AND TIMESTAMP 1`,
		`INSERT INTO t (k) VALUES (1) USING TTL 90 /* until 1000 */ AND TIMESTAMP 1`:         ``,
	} {
		if actual := RewriteTTL(cql, now); actual != expected {
			t.Errorf("%s\n actual %s\nexpected %s", cql, actual, expected)
		}
	}
	for _, cql := range []string{
		`INSERT INTO t (k) VALUES (') USING TTL 9 /* until 1 */ AND TIMESTAMP 1')`,
		`INSERT INTO t (k) VALUES (1) -- ) USING TTL 9 /* until 1 */ AND TIMESTAMP 1`,
		"UPDATE t SET v = '\nUPDATE t USING TTL 9 /* until 1 */ AND TIMESTAMP 1' WHERE k = 1",
	} {
		if actual := RewriteTTL(cql, now); actual != cql {
			t.Errorf("%s became %s", cql, actual)
		}
	}
}
