package engine

import (
	"database/sql"
	"testing"
	"time"
)

func TestExpiryFilterConvertsGoArguments(t *testing.T) {
	db, _ := openInMemory(t)
	for k, ttl := range []int{30, 90, 0} {
		requireNoError(t, db.Exec(background, "INSERT INTO ks.t (k, c, v) VALUES (?, 0, 'x') USING TTL ?", k, ttl))
	}
	countRows := func(relation string, arg any) (rowCount int, err error) {
		err = db.QueryRow(background, "SELECT count(*) FROM ks.t WHERE "+relation+" ALLOW FILTERING", arg).Scan(&rowCount)
		return rowCount, err
	}
	for _, test := range []struct {
		relation string
		arg      any
	}{
		{"TTL(v) < ?", time.Minute},
		{"TTL(*) > ?", 60},
		{"TTL(v) = ?", sql.Named("ttl(v)", 90*time.Second)},
		{"EXPIRY(*) <= ?", testStart.Add(time.Minute)},
	} {
		if rowCount, err := countRows(test.relation, test.arg); rowCount != 1 || err != nil {
			t.Errorf("%s with %v: got %d rows, expected 1: %v", test.relation, test.arg, rowCount, err)
		}
	}
	_, err := countRows("TTL(v) < ?", time.Duration(60))
	expectErrorKind(t, err, Invalid, "multiply seconds by time.Second")
	_, err = countRows("EXPIRY(v) < ?", time.Time{})
	expectErrorKind(t, err, Invalid, "never set")
}
