package write

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/progress"
)

var sparseSchema = []string{
	`CREATE TABLE sparse (p int, a int, b int, s int STATIC, v int, w int, tags set<int>, PRIMARY KEY (p, a, b)) WITH CLUSTERING ORDER BY (a ASC, b DESC)`,
	`CREATE INDEX ON sparse (s)`, `CREATE INDEX ON sparse (v) USING 'sai'`, `CREATE INDEX ON sparse (tags)`,
}

func (f fixture) exec(format string, args ...any) {
	must(f.compile(fmt.Sprintf(format, args...)).Run(f.newEnv()))
}

// runBulkTouch returns the [touched] count of cql. afterCommit is called after each of its transactions.
func (f fixture) runBulkTouch(cql string, limits bulkLimits, afterCommit progress.Reporter) string {
	env := f.newEnv()
	env.Ctx = progress.WithReporter(env.Ctx, afterCommit)
	return formatRows(must(executeBulkTouch(f.compile(cql).(*statement), env, limits)))[0]
}

// Each TOUCH adds a second to a TTL, so a row that is skipped or touched twice differs from what SELECT predicts.
func TestBulkTouchChangesSelectedRowsOnce(t *testing.T) {
	f := newFixture(t, sparseSchema...)
	rng := rand.New(rand.NewPCG(1, 2))
	for range 70 {
		f.exec(`INSERT INTO sparse (p, a, b, v, w, tags) VALUES (%d, %d, %d, %d, %d, {%d}) USING TTL 1000`,
			rng.IntN(1+rng.IntN(6)), rng.IntN(4), rng.IntN(4), rng.IntN(3), rng.IntN(2), rng.IntN(3))
	}
	for _, p := range []int{0, 1, 3, 4, 7, 8} {
		f.exec(`UPDATE sparse USING TTL 1000 SET s = %d WHERE p = %d`, p%2, p)
	}
	const whereIn = "WHERE p IN (7, 0, 1, 2, 4, 5, 6) "
	for _, where := range []string{
		"", "WHERE token(p) > token(1)", "WHERE w = 1", "WHERE b > 1", "WHERE a = 3 AND b = 0", "WHERE s = 1", "WHERE s >= 0", "WHERE s = 0 AND w = 0",
		"WHERE v = 1", "WHERE v > 0", "WHERE v > 0 AND v < 2", "WHERE tags CONTAINS 1", "WHERE p = 0 AND v = 1", "WHERE p = 0 AND a > 0", "WHERE p > 2",
		whereIn, whereIn + "AND w = 1", whereIn + "AND a IN (0, 2, 3)", whereIn + "AND (a, b) > (0, 1) AND (a, b) <= (3, 1)", whereIn + "AND a IN (1, 2) AND b IN (0, 1, 3)",
	} {
		where += " ALLOW FILTERING"
		selectedKeys := f.queryRows(`SELECT p, a, b FROM sparse ` + where)
		selectedPartitions := f.queryRows(`SELECT p FROM sparse ` + where)
		if len(selectedKeys) == 0 {
			t.Fatalf("%s selects no row", where)
		}
		for _, limits := range []bulkLimits{{1, 1, 1}, {2, 9, 1 << 20}, {7, 3, 1 << 20}, {50, 50, 200}, defaultBulkLimits} {
			f.expectExtendedRows("w", "p, a, b", where, selectedKeys, limits)
			f.expectExtendedRows("s", "DISTINCT p", where, selectedPartitions, limits)
		}
	}
}

// expectExtendedRows checks that a bulk TOUCH extends column once in each row whose key, which keySelectors select, is in selectedKeys.
func (f fixture) expectExtendedRows(column, keySelectors, where string, selectedKeys []string, limits bulkLimits) {
	f.Helper()
	f.runBulkTouch(fmt.Sprintf(`TOUCH %s FROM sparse USING TTL 1000 ALLOW FILTERING`, column), defaultBulkLimits, func(int64) {})
	query := fmt.Sprintf(`SELECT %s, TTL(%s) FROM sparse`, keySelectors, column)
	expected, expectedCount := f.queryRows(query), 0
	for i, row := range expected {
		if key, hasCell := strings.CutSuffix(row, " 1000"); hasCell && slices.Contains(selectedKeys, key) {
			expected[i] = key + " 1001"
			expectedCount++
		}
	}
	cql := fmt.Sprintf(`TOUCH %s FROM sparse USING EXPIRY EXPIRY(%[1]s) + 1s %s`, column, where)
	touchedCount := f.runBulkTouch(cql, limits, func(int64) {})
	if actual := f.queryRows(query); !slices.Equal(actual, expected) || touchedCount != fmt.Sprint(expectedCount) {
		f.Fatalf("%s with limits %v touched %s rows, expected %d\n     got %q\nexpected %q", cql, limits, touchedCount, expectedCount, actual, expected)
	}
}

// The writes come after the page of keys has been read, and before the transactions of their rows.
func TestBulkTouchTestsRowsAgainUnderLock(t *testing.T) {
	f := newFixture(t, sparseSchema...)
	for a := 0; a < 12; a += 2 {
		f.exec(`INSERT INTO sparse (p, a, b, s, w) VALUES (0, %d, 0, 1, 1)`, a)
	}
	limits := bulkLimits{pageRows: 100, txnRows: 2, txnBytes: 1 << 20}
	touchedCount := f.runBulkTouch(`TOUCH w, s FROM sparse USING TTL 9 WHERE w = 1 AND s > 0 ALLOW FILTERING`, limits, func(rowCount int64) {
		switch rowCount {
		case 2:
			f.exec(`UPDATE sparse SET w = 2 WHERE p = 0 AND a = 4 AND b = 0`)
			f.exec(`INSERT INTO sparse (p, a, b, w) VALUES (0, 5, 0, 3)`)
			f.exec(`DELETE FROM sparse WHERE p = 0 AND a = 8 AND b = 0`)
		case 4:
			f.exec(`UPDATE sparse SET s = 0 WHERE p = 0`)
		}
	})
	if touchedCount != "4" {
		t.Errorf("touched %s rows, expected 4", touchedCount)
	}
	f.expectRows(`SELECT a, TTL(w) FROM sparse`, "0 9 2 9 4 null 5 null 6 9 10 9")
	f.expectRows(`SELECT DISTINCT p, s, TTL(s) FROM sparse`, "0 0 null")
}

func TestBulkTouchFilterSeesOldStaticCells(t *testing.T) {
	f := newFixture(t, sparseSchema...)
	for a := range 3 {
		f.exec(`INSERT INTO sparse (p, a, b, s, w) VALUES (0, %d, 0, 1, 1)`, a)
	}
	f.runBulkTouch(`TOUCH s, w FROM sparse USING EXPIRY '2020-01-01' WHERE s = 1`, bulkLimits{1, 1, 1}, func(int64) {})
	f.expectRows(`SELECT COUNT(*), COUNT(s), COUNT(w) FROM sparse`, "3 0 0")
}
