package engine

import (
	"fmt"
	"testing"
	"time"
)

// A write that returns [applied] = true takes effect, even if the cell had a later timestamp.
func TestAppliedWriteTakesEffectOverLaterTimestamp(t *testing.T) {
	futureTimestamp := testStart.Add(time.Hour).UnixMicro()
	const where = " WHERE k = 1 AND c = 1"
	for _, test := range []struct{ cql, expected string }{
		{"UPDATE u SET v = 'new'" + where + " IF v = 'old'", "'new' {1} [1] 'old'"},
		{"UPDATE u SET v = null, tags = {2}, items = [2]" + where + " IF EXISTS", "null {2} [2] 'old'"},
		{"UPDATE u SET tags = tags - {1}, items[0] = 3" + where + " IF EXISTS", "'old' null [3] 'old'"},
		{"UPDATE u SET s = 'new' WHERE k = 1 IF s = 'old'", "'old' {1} [1] 'new'"},
		{"UPDATE u USING KEEP TTL SET v = 'new'" + where, "'new' {1} [1] 'old'"},
		{"UPDATE u USING KEEP TTL AND TIMESTAMP 5 SET v = 'new'" + where, "'old' {1} [1] 'old'"},
		{"DELETE v, tags FROM u" + where + " IF v = 'old'", "null null [1] 'old'"},
		{"DELETE FROM u" + where + " IF v = 'old'", "null null null 'old'"},
		{"BEGIN BATCH DELETE FROM u WHERE k = 1; UPDATE u SET v = 'new'" + where + " IF v = 'old'; APPLY BATCH", "'new' null null null"},
	} {
		t.Run(test.cql, func(t *testing.T) {
			db, _ := openInMemory(t)
			requireNoError(t, db.Exec(background, "CREATE TABLE u (k int, c int, v text, tags set<int>, items list<int>, s text STATIC, PRIMARY KEY (k, c))"))
			requireNoError(t, db.Exec(background, "INSERT INTO u (k, c, v, tags, items, s) VALUES (1, 1, 'old', {1}, [1], 'old') USING TIMESTAMP ?", futureTimestamp))
			requireNoError(t, db.Exec(background, test.cql))
			expectRows(t, db, "SELECT v, tags, items, s FROM u WHERE k = 1", test.expected)

			// The timestamps that the store generates for other writes still follow its clock.
			requireNoError(t, db.Exec(background, "INSERT INTO u (k, c, v) VALUES (2, 1, 'other')"))
			var writeTime int64
			requireNoError(t, db.QueryRow(background, "SELECT WRITETIME(v) FROM u WHERE k = 2 AND c = 1").Scan(&writeTime))
			if writeTime >= futureTimestamp {
				t.Errorf("a later write has the timestamp %d, expected one below %d", writeTime, futureTimestamp)
			}
		})
	}
}

func TestInsertIfNotExistsTakesEffectOverLaterTombstone(t *testing.T) {
	futureTimestamp := testStart.Add(time.Hour).UnixMicro()
	for _, scope := range []string{"k = 1 AND c = 1", "k = 1 AND c > 0", "k = 1"} {
		db, _ := openInMemory(t)
		requireNoError(t, db.Exec(background, fmt.Sprintf("DELETE FROM t USING TIMESTAMP %d WHERE %s", futureTimestamp, scope)))
		const insert = "INSERT INTO t (k, c, v) VALUES (1, 1, 'first') IF NOT EXISTS"
		requireNoError(t, db.Exec(background, insert))
		expectErrorIs(t, db.Exec(background, insert), ErrNotApplied)
		expectRows(t, db, "SELECT v FROM t", "'first'")
	}
}

func TestConditionalWriteReportsNotApplied(t *testing.T) {
	db, _ := openInMemory(t)
	for _, cql := range []string{
		`UPDATE t SET v = 'x' WHERE k = 1 AND c = 1 IF EXISTS`,
		`UPDATE t USING KEEP TTL SET v = 'x' WHERE k = 1 AND c = 1`,
		`TOUCH FROM t USING TTL 5 WHERE k = 1 AND c = 1`,
		`TOUCH FROM t USING TTL 5 WHERE k = 1 AND c = 1 RETURNING v`,
	} {
		expectErrorIs(t, db.Exec(background, cql), ErrNotApplied)
		isApplied, err := db.QueryRow(background, cql).Applied()
		if isApplied || err != nil {
			t.Errorf("%s: Applied() = %v, %v, expected false, nil", cql, isApplied, err)
		}
		requireNoError(t, db.Exec(background, `INSERT INTO t (k, c, v) VALUES (1, 1, 'a') USING TTL 60`))
		requireNoError(t, db.Exec(background, cql))
		requireNoError(t, db.Exec(background, `DELETE FROM t WHERE k = 1`))
	}
}
