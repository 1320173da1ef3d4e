package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/engine/types"
)

const expiryFilterSchema = `
	CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
	CREATE TABLE ks.t (p int, c int, s int STATIC, a int, b int, m map<int, int>, PRIMARY KEY (p, c)) WITH expiry_log = %d;`

// writeRandomCells runs one random write. Few have a short TTL, so that matches are sparse enough for the expiry index.
func writeRandomCells(db *testDB, random *rand.Rand) {
	p, c := random.IntN(400), random.IntN(3)
	if p%50 == 0 {
		c = random.IntN(100)
	}
	ttl := 0
	switch n := random.IntN(30); {
	case n < 2:
		ttl = 1 + random.IntN(100)
	case n < 20:
		ttl = 1000 + random.IntN(1000)
	}
	switch random.IntN(12) {
	case 0, 1:
		db.exec("UPDATE ks.t USING TTL ? SET s = 1 WHERE p = ?", ttl, p+random.IntN(200))
	case 2:
		db.exec("UPDATE ks.t USING TTL ? SET a = 1 WHERE p = ? AND c = ?", ttl, p, c)
	case 3:
		db.exec("UPDATE ks.t USING TTL ? SET b = ? WHERE p = ? AND c = ?", ttl, random.IntN(2), p, c)
	case 4, 5:
		db.exec("UPDATE ks.t USING TTL ? SET m[?] = 1 WHERE p = ? AND c = ?", ttl, random.IntN(3), p, c)
	case 6:
		db.exec("DELETE FROM ks.t WHERE p = ? AND c >= ?", p, c)
	case 7:
		if err := db.Exec(background, "TOUCH * FROM ks.t USING TTL ? WHERE p = ? AND c = ?", ttl, p, c); err != nil {
			expectErrorIs(db.t.(*testing.T), err, ErrNotApplied)
		}
	default:
		db.exec("INSERT INTO ks.t (p, c, a, b) VALUES (?, ?, 1, ?) USING TTL ?", p, c, random.IntN(2), ttl)
	}
}

// readPages calls visit for each row of a query that is read in pages of pageSize rows.
func readPages(t *testing.T, db *DB, cql string, pageSize int, visit func(columns []Column, row [][]byte)) {
	t.Helper()
	request := &Request{PageSize: pageSize}
	for {
		result, err := db.Session().Wire().Run(background, cql, request)
		requireNoError(t, err)
		for {
			row, err := result.Next()
			requireNoError(t, err)
			if row == nil {
				break
			}
			visit(result.Columns, row)
		}
		request.PagingState = slices.Clone(result.PagingState())
		result.Close()
		if request.PagingState == nil {
			return
		}
	}
}

// checkRandomExpiryFilter compares a random relation on TTL() or EXPIRY() with a scan that filters on the selector.
func checkRandomExpiryFilter(t *testing.T, db *testDB, random *rand.Rand) (matchCount int) {
	t.Helper()
	low, high := int64(random.IntN(2)*random.IntN(30)), int64(random.IntN(120))
	if random.IntN(8) == 0 {
		high = 1500
	}
	selector := "TTL(" + []string{"a", "s", "m", "*"}[random.IntN(4)] + ")"
	if random.IntN(2) == 0 {
		selector = strings.Replace(selector, "TTL", "EXPIRY", 1)
		now := db.clock.Now().UnixMilli()
		low, high = now+500*low, now+1000*high+int64(random.IntN(2)*500)
	}
	selected := []string{"p, c", "p, c, s", "p, c, m[1], b"}[random.IntN(3)]
	otherRelation := []string{"", "", "", "b = 1", "s = 1", "c >= 1", "token(p) > 0"}[random.IntN(7)]
	columnCount := strings.Count(selected, ",") + 1

	var expected []string
	scan := fmt.Sprintf("SELECT %s, %s FROM ks.t", selected, selector)
	where := fmt.Sprintf("%[1]s > %d AND %[1]s <= %[3]d", selector, low, high)
	if otherRelation != "" {
		scan += " WHERE " + otherRelation
		where += " AND " + otherRelation
	}
	readPages(t, db.DB, scan+" ALLOW FILTERING", 0, func(columns []Column, row [][]byte) {
		values := row[columnCount:]
		if valueType := columns[columnCount].Type; valueType.Kind == types.KindList {
			var err error
			values, err = valueType.Unpack(nil, row[columnCount])
			requireNoError(t, err)
		}
		if slices.ContainsFunc(values, func(v []byte) bool { return v != nil && low < types.Int64(v) && types.Int64(v) <= high }) {
			expected = append(expected, fmt.Sprintf("%x", row[:columnCount]))
		}
	})
	expectRows(t, db.DB, "SELECT count(*) FROM ks.t WHERE "+where+" ALLOW FILTERING", fmt.Sprint(len(expected)))

	var clauses string
	if random.IntN(4) == 0 {
		clauses = " PER PARTITION LIMIT 1"
		expected = slices.CompactFunc(expected, func(a, b string) bool { return strings.Fields(a)[0] == strings.Fields(b)[0] })
	}
	if random.IntN(4) == 0 {
		limit := 1 + random.IntN(10)
		clauses += fmt.Sprint(" LIMIT ", limit)
		expected = expected[:min(limit, len(expected))]
	}
	var got []string
	cql := fmt.Sprintf("SELECT %s FROM ks.t WHERE %s%s ALLOW FILTERING", selected, where, clauses)
	pageSize := []int{0, 1, 5}[random.IntN(3)]
	readPages(t, db.DB, cql, pageSize, func(_ []Column, row [][]byte) { got = append(got, fmt.Sprintf("%x", row)) })
	if !slices.Equal(got, expected) {
		t.Fatalf("%s, with page size %d\n     got %v\nexpected %v", cql, pageSize, got, expected)
	}
	return len(expected)
}

func TestExpiryFilterEqualsScan(t *testing.T) {
	forEachSeed(t, 4, func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		fs := vfs.NewCrashableMem()
		db := newTestDB(t, fs, Options{}, fmt.Sprintf(expiryFilterSchema, seed%2*3600))
		matchCount := 0
		for range 12 {
			for range 400 {
				writeRandomCells(db, random)
			}
			db.clock.Advance(time.Duration(random.IntN(20)) * time.Second)
			switch random.IntN(5) {
			case 0:
				db.reopen()
			case 1:
				db.exec("COMPACT")
			case 2:
				// A crash loses the open buckets of the expiry index.
				fs = fs.CrashClone(vfs.CrashCloneCfg{})
				db.fs = fs
				db.reopen()
			}
			for range 25 {
				matchCount += checkRandomExpiryFilter(t, db, random)
			}
		}
		if matchCount < 300 {
			t.Errorf("the queries matched only %d rows", matchCount)
		}
	})
}

// Each query must find every row that was written before it, while other writers move that row's
// index entry from memory to disk, and the garbage collector replaces it because column b has expired.
func TestConcurrentExpiryFilterFindsWrittenRows(t *testing.T) {
	forEachSeed(t, 2, func(t *testing.T, seed uint64) {
		const writerCount, rowsPerWriter = 3, 50
		db := newTestDB(t, vfs.NewMem(), Options{}, fmt.Sprintf(expiryFilterSchema, seed%2*3600))
		for p := range 2000 {
			db.exec("INSERT INTO ks.t (p, c, a) VALUES (?, 0, -1)", -1-p)
		}
		deadline := testStart.Add(24 * time.Hour)
		var finishedCount atomic.Int32
		runConcurrently(writerCount+1, func(writer int) {
			if writer == writerCount {
				for finishedCount.Load() < writerCount && !t.Failed() {
					db.clock.Advance(time.Second)
					if err := db.Exec(background, "COMPACT ks.t"); err != nil {
						expectErrorIs(t, err, ErrPinned)
					}
				}
				return
			}
			defer finishedCount.Add(1)
			random := rand.New(rand.NewPCG(seed, uint64(writer)))
			for i := range rowsPerWriter {
				p := writer*rowsPerWriter + i
				db.exec("UPDATE ks.t USING TTL ? SET b = 1 WHERE p = ? AND c = 0", 1+random.IntN(3), p)
				db.exec("UPDATE ks.t USING EXPIRY ? SET a = ? WHERE p = ? AND c = 0", deadline, writer, p)
				var rowCount int
				err := db.QueryRow(background, "SELECT count(*) FROM ks.t WHERE EXPIRY(a) <= ? AND a = ? ALLOW FILTERING", deadline, writer).Scan(&rowCount)
				if err != nil || rowCount != i+1 {
					t.Errorf("writer %d found %d of its %d rows: %v", writer, rowCount, i+1, err)
					return
				}
			}
		})
	})
}
