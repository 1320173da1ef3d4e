package read_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestExpiryPathAvoidsFullScan(t *testing.T) {
	f := newFixture(t, `CREATE TABLE t (p int, c int, s int STATIC, v int, m map<int, int>, PRIMARY KEY (p, c));`)
	for n := range 5000 {
		ttl := 3600
		if n%1000 == 0 {
			ttl = 30
		}
		f.exec(`UPDATE t USING TTL ? SET s = 0, v = 0, m[0] = 0 WHERE p = ? AND c = 0`, ttl, n)
		f.exec(`INSERT INTO t (p, s) VALUES (?, 0) USING TTL ?`, -1-n, ttl)
	}
	const maxCheckCount = 500
	for clauses, expected := range map[string]int{
		"TTL(v) <= 60":                       5,
		"TTL(v) = 30":                        5,
		"TTL(m) < 1m":                        5,
		"TTL(s) <= 60":                       10,
		"TTL(*) <= 60":                       10,
		"EXPIRY(v) < '2030-01-01 00:01:00Z'": 5,
		"TTL(v) < 10":                        0,
		"TTL(v) <= 3600 LIMIT 3":             3,
	} {
		ctx := &countingContext{Context: t.Context()}
		rows, err := f.db.Query(ctx, "SELECT p FROM t WHERE "+clauses+" ALLOW FILTERING")
		f.requireNoError(err)
		rowCount := 0
		for rows.Next() {
			rowCount++
		}
		f.requireNoError(rows.Err())
		if rowCount != expected || ctx.checkCount > maxCheckCount {
			t.Errorf("%s: got %d rows after %d context checks, expected %d rows after at most %d", clauses, rowCount, ctx.checkCount, expected, maxCheckCount)
		}
	}
}

func TestExpiryPathScansWhenCandidatesExceedMemoryLimit(t *testing.T) {
	f := newFixture(t, `CREATE TABLE t (p text PRIMARY KEY, soon int, v int);`)
	// The keys total 24 MB, and each is a candidate because of the column soon.
	const rowCount = 400
	for n := range rowCount {
		key := fmt.Sprint(n, strings.Repeat("k", 60_000))
		f.exec(`UPDATE t USING TTL 10 SET soon = 0 WHERE p = ?`, key)
		if n%100 == 0 {
			f.exec(`UPDATE t USING TTL 20 SET v = 0 WHERE p = ?`, key)
		}
	}
	if rows := f.readAllPages("SELECT v FROM t WHERE TTL(v) < 60 ALLOW FILTERING", 0); len(rows) != rowCount/100 {
		t.Errorf("got %d rows, expected %d", len(rows), rowCount/100)
	}
}

func BenchmarkExpiryFilter(b *testing.B) {
	const rowCount = 200_000
	f := newFixture(b, `CREATE TABLE t (p int PRIMARY KEY, v text, ttl_copy int);`)
	for n := range rowCount {
		ttl := 3600
		switch {
		case n%1000 == 0:
			ttl = 60
		case n%100 == 0:
			ttl = 120
		case n%10 == 0:
			ttl = 180
		}
		f.exec(`INSERT INTO t (p, v, ttl_copy) VALUES (?, ?, ?) USING TTL ?`, n, strings.Repeat("x", 100), ttl, ttl)
	}
	f.exec("COMPACT")
	for _, benchmark := range []struct{ maxTTL, matchCount int }{{1, 0}, {60, rowCount / 1000}, {120, rowCount / 100}, {180, rowCount / 10}, {3600, rowCount}} {
		for _, path := range []struct{ name, operand string }{{"index", "TTL(v)"}, {"scan", "ttl_copy"}} {
			b.Run(fmt.Sprintf("matches=%d/%s", benchmark.matchCount, path.name), func(b *testing.B) {
				cql := fmt.Sprintf("SELECT p, v FROM t WHERE %s <= %d ALLOW FILTERING", path.operand, benchmark.maxTTL)
				f.benchmarkQuery(b, cql, 1, benchmark.matchCount)
			})
		}
	}
}
