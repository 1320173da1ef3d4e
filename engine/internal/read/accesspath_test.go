package read_test

import (
	"context"
	"testing"
)

// countingContext counts the calls of Err. A query calls it once for each row
// or span that it reads, and once for each row that it returns.
type countingContext struct {
	context.Context
	checkCount int
}

func (c *countingContext) Err() error {
	c.checkCount++
	return nil
}

func TestAccessPathsAvoidFullScan(t *testing.T) {
	f := newFixture(t, `
		CREATE TABLE t (p int, c int, s int STATIC, plain int, sai int, unindexed int, m map<int, int>, PRIMARY KEY (p, c));
		CREATE INDEX ON t (s);
		CREATE INDEX ON t (c);
		CREATE INDEX ON t (plain);
		CREATE INDEX ON t (sai) USING 'sai';
		CREATE INDEX ON t (KEYS(m));
		CREATE INDEX ON t (VALUES(m));
		CREATE INDEX ON t (ENTRIES(m));`)
	for n := range 5000 {
		p := min(n/2, 10)
		f.exec(`INSERT INTO t (p, c, s, plain, sai, unindexed, m) VALUES (?, ?, ?, ?, ?, ?, ?)`, p, n, p, n, n, n, map[int]int{n: -n})
	}
	measureQuery := func(cql string) (rowCount, checkCount int) {
		ctx := &countingContext{Context: t.Context()}
		rows, err := f.db.Query(ctx, cql)
		f.requireNoError(err)
		for rows.Next() {
			rowCount++
		}
		f.requireNoError(rows.Err())
		return rowCount, ctx.checkCount
	}
	_, baselineCheckCount := measureQuery("SELECT c FROM t WHERE p = 99")
	_, fullScanCheckCount := measureQuery("SELECT c FROM t WHERE unindexed = 7 ALLOW FILTERING")
	if fullScanCheckCount < baselineCheckCount+5000 {
		t.Fatalf("a full scan makes %d context checks and an empty read %d, so the count does not measure rows read", fullScanCheckCount, baselineCheckCount)
	}
	const maxExtraChecks = 100
	for clauses, expected := range map[string]int{
		"c FROM t WHERE plain = 700":                                   1,
		"c FROM t WHERE sai = 700":                                     1,
		"c FROM t WHERE sai >= 700 AND sai < 710":                      10,
		"c FROM t WHERE sai > 4990":                                    9,
		"c FROM t WHERE s = 3":                                         2,
		"c FROM t WHERE c = 700":                                       1,
		"c FROM t WHERE m CONTAINS KEY 700":                            1,
		"c FROM t WHERE m CONTAINS -700":                               1,
		"c FROM t WHERE m[700] = -700":                                 1,
		"c FROM t WHERE p = 10 AND plain = 700":                        1,
		"c FROM t WHERE plain = 700 AND unindexed > 0 ALLOW FILTERING": 1,
		"c FROM t WHERE p = 10 AND c > 4990":                           9,
		"c FROM t WHERE p = 10 ORDER BY c DESC LIMIT 3":                3,
		"c FROM t WHERE p IN (10, 1) ORDER BY c DESC LIMIT 3":          3,
		"c FROM t WHERE c IN (3, 4000) ALLOW FILTERING":                2,
		"c FROM t WHERE c > 4990 ALLOW FILTERING":                      9,
		"DISTINCT p FROM t":                                            11,
		"c FROM t PER PARTITION LIMIT 1":                               11,
		"c FROM t WHERE s < 2 ALLOW FILTERING":                         4,
	} {
		rowCount, checkCount := measureQuery("SELECT " + clauses)
		if rowCount != expected || checkCount > baselineCheckCount+maxExtraChecks {
			t.Errorf("SELECT %s: returned %d rows, expected %d; read about %d rows", clauses, rowCount, expected, checkCount-baselineCheckCount-rowCount)
		}
	}
}
