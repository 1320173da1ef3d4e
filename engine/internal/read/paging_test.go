package read_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// newSparseFixture returns a table with live and expired rows, and with partitions that have only a static row.
func newSparseFixture(t *testing.T, seed uint64) *fixture {
	f := newFixture(t, `
		CREATE TABLE t (p int, a int, b int, s int STATIC, v int, w int, tags set<int>, PRIMARY KEY (p, a, b))
			WITH CLUSTERING ORDER BY (a ASC, b DESC);
		CREATE INDEX ON t (s);
		CREATE INDEX ON t (v) USING 'sai';
		CREATE INDEX ON t (tags);`)
	rng := rand.New(rand.NewPCG(seed, 0))
	for range 50 {
		f.exec(`INSERT INTO t (p, a, b, v, w, tags) VALUES (?, ?, ?, ?, ?, ?) USING TTL ?`,
			rng.IntN(1+rng.IntN(5)), rng.IntN(4), rng.IntN(4), rng.IntN(3), rng.IntN(2), []int{rng.IntN(3), rng.IntN(3)}, 1+rng.IntN(5))
	}
	for range 7 {
		f.exec(`UPDATE t SET s = ? WHERE p = ?`, rng.IntN(2), rng.IntN(8))
	}
	f.clock.Advance(time.Second)
	return f
}

// listValidQueries returns every valid combination of a selection, a WHERE clause, an order and limits.
func listValidQueries(f *fixture) (valid []string) {
	const whereIn = "WHERE p IN (7, 0, 1, 2, 4, 5, 6) "
	templates := []string{"SELECT * FROM t %s", "SELECT p, a, b, ttl(v) FROM t %s", "SELECT DISTINCT p, s FROM t %s", "SELECT count(*), max(s) FROM t %s",
		"SELECT p, s, count(*) FROM t %s GROUP BY p", "SELECT p, a, b, sum(v) FROM t %s GROUP BY p, a"}
	for _, template := range templates {
		for _, where := range []string{
			"", "WHERE token(p) > token(1)", "WHERE w = 1", "WHERE b > 1", "WHERE s = 1", "WHERE s >= 0", "WHERE s = 0 AND w = 0",
			"WHERE v = 1", "WHERE v > 0", "WHERE tags CONTAINS 1", "WHERE p = 0 AND v = 1", "WHERE p = 0", "WHERE p = 0 AND a = 1 AND b = 1",
			whereIn, whereIn + "AND w = 1", whereIn + "AND a IN (0, 2, 3)", whereIn + "AND (a, b) > (0, 1) AND (a, b) <= (3, 1)", whereIn + "AND a IN (1, 2) AND b IN (0, 1, 3)",
		} {
			for _, order := range []string{"", " ORDER BY a", " ORDER BY a DESC, b ASC"} {
				for _, limits := range []string{"", " LIMIT 5", " PER PARTITION LIMIT 2", " PER PARTITION LIMIT 3 LIMIT 7"} {
					cql := fmt.Sprintf(template, where) + order + limits + " ALLOW FILTERING"
					if _, err := f.db.Prepare(f.Context(), cql); err == nil {
						valid = append(valid, cql)
					}
				}
			}
		}
	}
	if len(valid) < 500 {
		f.Fatalf("%d queries are valid, expected at least 500", len(valid))
	}
	return valid
}

func TestPagingMatchesUnpagedResult(t *testing.T) {
	for seed := range uint64(2) {
		f := newSparseFixture(t, seed)
		multiPageCount := 0
		for _, cql := range listValidQueries(f) {
			expected := f.readAllPages(cql, 0)
			if len(expected) > 1 {
				multiPageCount++
			}
			for pageSize := 1; pageSize <= len(expected)+1; pageSize++ {
				got := f.readAllPages(cql, pageSize)
				if !slices.Equal(got, expected) {
					t.Fatalf("seed %d: %s, with page size %d\n     got %q\nexpected %q", seed, cql, pageSize, got, expected)
				}
			}
		}
		if multiPageCount == 0 {
			t.Errorf("seed %d: no query returned more than one page", seed)
		}
	}
}

// A paging state that is corrupt, or is from another query, may skip rows but never adds any.
func TestCorruptPagingStateIsRejectedOrAddsNoRows(t *testing.T) {
	f := newSparseFixture(t, 1)
	rng := rand.New(rand.NewPCG(1, 1))
	queries := listValidQueries(f)
	var states [][]byte
	for _, cql := range queries {
		_, state, err := f.readPage(cql, 1+rng.IntN(4), nil)
		f.requireNoError(err)
		if state != nil {
			states = append(states, state)
		}
	}
	var rejectedCount, acceptedCount, comparedRowCount int
	for _, cql := range queries {
		unpaged := f.readAllPages(cql, 0)
		for range 20 {
			state := slices.Clone(states[rng.IntN(len(states))])
			offset := rng.IntN(len(state))
			switch rng.IntN(4) {
			case 0:
				state[offset] = byte(rng.Uint32())
			case 1:
				state = state[:offset+1]
			case 2:
				state = slices.Insert(state, offset, byte(rng.Uint32()))
			}
			rows, _, err := f.readPage(cql, 0, state)
			if err != nil {
				rejectedCount++
				if !isInvalidError(err) {
					t.Fatalf("%s, state %x: %v", cql, state, err)
				}
				continue
			}
			acceptedCount++
			// LIMIT and GROUP BY count from the state's position, so their rows need not be in the unpaged result.
			if strings.Contains(cql, "LIMIT") || strings.Contains(cql, "GROUP") {
				continue
			}
			comparedRowCount += len(rows)
			for _, row := range rows {
				if !slices.Contains(unpaged, row) {
					t.Fatalf("%s, state %x: %q is not among %q", cql, state, row, unpaged)
				}
			}
		}
	}
	if rejectedCount == 0 || acceptedCount == 0 || comparedRowCount == 0 {
		t.Fatalf("%d states were rejected, %d accepted and %d rows compared, expected some of each", rejectedCount, acceptedCount, comparedRowCount)
	}
}

func TestPagingResumesAfterDeletedRow(t *testing.T) {
	f := newFixture(t, `CREATE TABLE t (p int, c int, PRIMARY KEY (p, c));`)
	for c := range 4 {
		f.exec(`INSERT INTO t (p, c) VALUES (0, ?)`, c)
	}
	_, state, err := f.readPage(`SELECT c FROM t`, 2, nil)
	f.requireNoError(err)
	f.exec(`DELETE FROM t WHERE p = 0 AND c IN (1, 2)`)
	rows, _, err := f.readPage(`SELECT c FROM t`, 2, state)
	if err != nil || !slices.Equal(rows, []string{"3"}) {
		t.Fatalf("got rows %q and error %v, expected the row 3", rows, err)
	}
}
