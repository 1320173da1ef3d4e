package engine

import (
	"context"
	"strings"
	"testing"
)

func TestCanceledContextStopsRowsAndWrites(t *testing.T) {
	db, _ := openInMemory(t)
	insertRows(t, db, 3)
	ctx, cancel := context.WithCancel(background)
	rows, err := db.Query(ctx, `SELECT c FROM t`)
	requireNoError(t, err)
	rows.Next()
	cancel()
	if rows.Next() {
		t.Error("Next returned a row after cancellation")
	}
	expectErrorIs(t, rows.Err(), context.Canceled)
	expectErrorIs(t, db.Exec(ctx, `DELETE FROM t WHERE k = 1`), context.Canceled)
	expectRows(t, db, `SELECT count(*) FROM t`, "3")
}

// countdownContext is canceled once Err has been called a given number of times.
type countdownContext struct {
	context.Context
	remainingChecks int
}

func (c *countdownContext) Err() error {
	c.remainingChecks--
	if c.remainingChecks < 0 {
		return context.Canceled
	}
	return nil
}

// Each statement has 100 steps of one kind, and is canceled after 20 checks of its context.
func TestCancellationInsideStatement(t *testing.T) {
	db, _ := openInMemory(t)
	insertRows(t, db, 100)
	requireNoError(t, db.Exec(background, `CREATE TABLE one (k int PRIMARY KEY, n varint, l list<int>, s frozen<set<int>>)`))
	list := "[" + repeatList("1", 100) + "]"
	requireNoError(t, db.Exec(background, `INSERT INTO one (k, n, l, s) VALUES (1, 1, `+list+`, {1})`))
	constantChain := "(varint) 1" + strings.Repeat(" * (varint) 1", 100)
	for name, cql := range map[string]string{
		"selector":            "SELECT n" + strings.Repeat(" * n", 100) + " FROM one",
		"constant selector":   "SELECT " + constantChain + " FROM one",
		"aggregate argument":  "SELECT max(n" + strings.Repeat(" * n", 100) + ") FROM one",
		"aggregates":          "SELECT " + repeatList("sum(n)", 100) + " FROM one",
		"cell properties":     "SELECT " + repeatList("TTL(l)", 100) + " FROM one",
		"frozen elements":     "SELECT " + repeatList("s[1]", 100) + " FROM one",
		"collection function": "SELECT collection_sum(l) FROM one",
		"to_json":             "SELECT to_json(l) FROM one",
		"SELECT JSON":         "SELECT JSON l FROM one",
		"WHERE term":          "SELECT k FROM one WHERE n = " + constantChain + " ALLOW FILTERING",
		"filters":             "SELECT k FROM one WHERE l CONTAINS 1" + strings.Repeat(" AND l CONTAINS 1", 100) + " ALLOW FILTERING",
		"filter elements":     "SELECT k FROM one WHERE l CONTAINS 2 ALLOW FILTERING",
		"IN list sort":        "SELECT k FROM one WHERE k IN (" + repeatList("1", 100) + ")",
		"set literal sort":    "SELECT {" + repeatList("n", 100) + "} FROM one",
		"filtered rows":       "SELECT k FROM t WHERE v = 'none' ALLOW FILTERING",
		"write term":          "UPDATE one SET n = " + constantChain + " WHERE k = 2",
		"condition":           "UPDATE one SET n = 2 WHERE k = 1 IF n = " + constantChain,
		"from_json":           "UPDATE one SET l = from_json('" + list + "') WHERE k = 2",
		"RETURNING":           "TOUCH n FROM one USING TTL 5 WHERE k = 1 RETURNING n" + strings.Repeat(" * n", 100),
	} {
		ctx := &countdownContext{Context: background, remainingChecks: 20}
		if err := db.Exec(ctx, cql); err != context.Canceled { //nolint:errorlint // it must not be wrapped
			t.Errorf("%s: got error %v, expected context.Canceled", name, err)
		}
	}
	expectRows(t, db, `SELECT k, n, TTL(n) FROM one`, "1 1 null")
}
