package engine

import (
	"database/sql"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/engine/types"
)

const (
	megabyte           = 1 << 20
	computedLimitError = "limit of 128 MiB"
	expansionError     = "limit of 16 MiB"
)

func nestCalls(function, argument string, depth int) string {
	return strings.Repeat(function+"(", depth) + argument + strings.Repeat(")", depth)
}

// openLargeValues returns a store whose table large has one row, with a megabyte in
// each of v, m and f. Its type wide has 1,000 fields, each with a name of 1,000 bytes.
func openLargeValues(t *testing.T) *DB {
	t.Helper()
	db, _ := openInMemory(t)
	fields := []string{"a int"}
	for i := range 999 {
		fields = append(fields, fmt.Sprintf("f%0999d int", i))
	}
	requireNoError(t, db.RunScript(background, strings.NewReader(`
		CREATE TYPE wide (`+strings.Join(fields, ", ")+`);
		CREATE TABLE large (k int PRIMARY KEY, v text, m map<int, text>, f frozen<map<int, text>>,
			w frozen<list<wide>>, fields tuple<`+repeatList("text", 200)+`>);`)))
	text := strings.Repeat("x", megabyte)
	entries := map[int]string{1: text}
	requireNoError(t, db.Exec(background, `INSERT INTO large (k, v, m, f) VALUES (1, ?, ?, ?)`, text, entries, entries))
	requireNoError(t, db.Exec(background, `UPDATE large SET w = from_json(?) WHERE k = 1`, "["+repeatList("{}", 200)+"]"))
	return db
}

func measureAllocatedBytes(function func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	function()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestOversizedStatementRejected(t *testing.T) {
	db := openLargeValues(t)
	selectFromLarge := func(selectors string) string { return "SELECT " + selectors + " FROM large" }
	namedArguments := []any{sql.Named("a", strings.Repeat("x", megabyte))}
	for _, testCase := range []struct {
		name, cql string
		arguments []any
		message   string
	}{
		{"nested to_json", selectFromLarge(nestCalls("to_json", "v", 40)), nil, computedLimitError},
		{"constant to_json in a write", "UPDATE large SET v = " + nestCalls("to_json", "(text) 'a'", 40) + " WHERE k = 1", nil, computedLimitError},
		{"repeated column", selectFromLarge(repeatList("v", 3000)), nil, computedLimitError},
		{"repeated collection", selectFromLarge(repeatList("m", 3000)), nil, computedLimitError},
		{"repeated slice", selectFromLarge(repeatList("m[0..5]", 3000)), nil, computedLimitError},
		{"repeated frozen slice", selectFromLarge(repeatList("f[0..5]", 3000)), nil, computedLimitError},
		{"repeated frozen element", selectFromLarge(repeatList("f[1]", 3000)), nil, computedLimitError},
		{"repeated conversion", selectFromLarge(repeatList("text_as_blob(v)", 3000)), nil, computedLimitError},
		{"concatenation", selectFromLarge("v" + strings.Repeat(" + v", 900)), nil, computedLimitError},
		{"list literal", selectFromLarge("[" + repeatList("v", 3000) + "]"), nil, computedLimitError},
		{"tuple literal", selectFromLarge("(" + repeatList("v", 3000) + ")"), nil, computedLimitError},
		{"SELECT JSON", selectFromLarge("JSON " + repeatList("v", 3000)), nil, computedLimitError},
		{"field names in JSON", selectFromLarge("to_json(w)"), nil, computedLimitError},
		{"aggregates", selectFromLarge(repeatList("max(v)", 3000)), nil, computedLimitError},
		{"GROUP BY", selectFromLarge(repeatList("v", 3000)) + " GROUP BY k", nil, computedLimitError},
		{"RETURNING", "TOUCH v FROM large USING TTL 5 WHERE k = 1 RETURNING " + repeatList("v", 3000), nil, computedLimitError},
		{"named bind marker", "UPDATE large SET fields = (" + repeatList(":a", 200) + ") WHERE k = 1", namedArguments, computedLimitError},
		{"named bind marker in IN", "SELECT k FROM large WHERE v IN (" + repeatList(":a", 3000) + ") ALLOW FILTERING", namedArguments, computedLimitError},
		{"omitted fields in JSON", "UPDATE large SET w = from_json(?) WHERE k = 1", []any{"[" + repeatList("{}", 40_000) + "]"}, computedLimitError},
		{"omitted fields in literals", "UPDATE large SET w = [" + repeatList("{a: 1}", 5000) + "] WHERE k = 1", nil, expansionError},
		{"result metadata", selectFromLarge(repeatList("w", 3000)), nil, expansionError},
		{"bind marker metadata", "SELECT k FROM large WHERE w IN (" + repeatList("?", 3000) + ") ALLOW FILTERING", nil, expansionError},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			var err error
			allocatedBytes := measureAllocatedBytes(func() { err = db.Exec(background, testCase.cql, testCase.arguments...) })
			if err == nil || !strings.Contains(err.Error(), testCase.message) {
				t.Errorf("got error %.200v, expected one with %q", err, testCase.message)
			}
			if allocatedBytes > 10*types.MaxComputedSize {
				t.Errorf("allocated %d MiB before the error", allocatedBytes/megabyte)
			}
		})
	}
	expectRows(t, db, `SELECT TTL(v), fields, collection_count(w) FROM large`, "null null 200")
}

func TestRepeatedNamedWireValueRejected(t *testing.T) {
	db, _ := openInMemory(t)
	request := &Request{Names: []string{"a"}, Values: [][]byte{make([]byte, megabyte)}}
	_, err := db.Session().Wire().Run(background, "SELECT k FROM t WHERE v IN ("+repeatList(":a", 200)+") ALLOW FILTERING", request)
	expectErrorKind(t, err, Invalid, computedLimitError)
}

func TestComputedLimitAppliesPerRow(t *testing.T) {
	db, _ := openInMemory(t)
	for c := range 5 {
		requireNoError(t, db.Exec(background, `INSERT INTO t (k, c, v) VALUES (1, ?, ?)`, c, strings.Repeat("x", megabyte)))
	}
	for _, selectors := range []string{repeatList("v", 120), "[" + repeatList("v", 40) + "]", repeatList("max(v)", 40)} {
		requireNoError(t, db.Exec(background, "SELECT "+selectors+" FROM t"))
	}
}

func TestRepeatedContainsReadsCollectionOnce(t *testing.T) {
	db, _ := openInMemory(t)
	requireNoError(t, db.Exec(background, `CREATE TABLE maps (k int PRIMARY KEY, m map<int, text>)`))
	requireNoError(t, db.Exec(background, `INSERT INTO maps (k, m) VALUES (1, ?)`, map[int]string{1: "a", 2: strings.Repeat("x", megabyte)}))
	cql := "SELECT k FROM maps WHERE m CONTAINS 'a'" + strings.Repeat(" AND m CONTAINS 'a'", 500) + " ALLOW FILTERING"
	allocatedBytes := measureAllocatedBytes(func() { expectRows(t, db, cql, "1") })
	if allocatedBytes > 100*megabyte {
		t.Errorf("allocated %d MiB, expected at most 100", allocatedBytes/megabyte)
	}
}

func TestLongResultColumnNameTruncated(t *testing.T) {
	db, _ := openInMemory(t)
	rows, err := db.Query(background, "SELECT v + '"+strings.Repeat("é", megabyte)+"' + v + v FROM t")
	requireNoError(t, err)
	defer rows.Close()
	name := rows.Columns()[0]
	if len(name) != 65535 || !strings.HasSuffix(name, "é") {
		t.Errorf("the name has %d bytes, expected 65535 that end with a whole character", len(name))
	}
}

func TestDecimalSumDigitsBounded(t *testing.T) {
	db, _ := openInMemory(t)
	requireNoError(t, db.Exec(background, `CREATE TABLE decimals (k int PRIMARY KEY, l list<decimal>)`))
	requireNoError(t, db.Exec(background, `INSERT INTO decimals (k, l) VALUES (1, [1, 1e-90000, 1e-180000, 1e-270000, 1e-360000])`))
	expectErrorKind(t, db.Exec(background, `SELECT collection_sum(l) FROM decimals`), Invalid, "100000 digits")
}

func TestMemoryReservationFailureEndsStatement(t *testing.T) {
	db := openLargeValues(t)
	for k := range 1000 {
		requireNoError(t, db.Exec(background, `INSERT INTO t (k, c) VALUES (?, 1)`, k))
	}
	errNoMemory := errors.New("no memory")
	keys := make([]int, 1000)
	for k := range keys {
		keys[k] = k
	}
	for cql, arguments := range map[string][]any{
		`SELECT v FROM large`:                                    nil,
		`SELECT JSON v FROM large`:                               nil,
		`SELECT count(v + v) FROM large`:                         nil,
		`SELECT c FROM t WHERE k IN ? ORDER BY c`:                {keys},
		`TOUCH v FROM large USING TTL 5 WHERE k = 1 RETURNING v`: nil,
		`UPDATE large SET v = v + 'a' WHERE k = 1 IF EXISTS`:     nil,
	} {
		reservedBytes := 0
		ctx := WithMemoryReservation(background, func(size int) error {
			reservedBytes += size
			if reservedBytes > 64<<10 {
				return errNoMemory
			}
			return nil
		})
		expectErrorIs(t, db.Exec(ctx, cql, arguments...), errNoMemory)
		requireNoError(t, db.Exec(WithMemoryReservation(background, func(int) error { return errNoMemory }), `SELECT k FROM large`))
	}
	var text string
	var ttl *int
	requireNoError(t, db.QueryRow(background, `SELECT v, TTL(v) FROM large`).Scan(&text, &ttl))
	if len(text) != megabyte || ttl != nil {
		t.Errorf("a failed write left %d bytes and the TTL %v", len(text), ttl)
	}
}

func TestCartesianWriteIsRejected(t *testing.T) {
	db, _ := openInMemory(t)
	list := make([]int, 1000)
	for i := range list {
		list[i] = i
	}
	expectErrorKind(t, db.Exec(background, "UPDATE t SET v = 'x' WHERE k IN ? AND c IN ?", list, list), Invalid, "at most 512 MiB")
	requireNoError(t, db.Exec(background, "UPDATE t SET v = 'x' WHERE k IN ? AND c IN ?", list[:100], list[:100]))
	expectRows(t, db, "SELECT COUNT(*) FROM t", "10000")
}
