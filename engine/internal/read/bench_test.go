package read_test

import (
	"fmt"
	"strings"
	"testing"
)

// benchmarkQuery runs cql repeatedly, binding each key in [0, keyCount) in sequence, and checks the row count.
func (f *fixture) benchmarkQuery(b *testing.B, cql string, keyCount, expectedRowCount int) {
	ctx := b.Context()
	stmt, err := f.db.Prepare(ctx, cql)
	f.requireNoError(err)
	args := make([]any, strings.Count(cql, "?"))
	b.ReportAllocs()
	for n := 0; b.Loop(); n++ {
		for i := range args {
			args[i] = n % keyCount
		}
		rows, err := stmt.Query(ctx, args...)
		f.requireNoError(err)
		rowCount := 0
		for rows.Next() {
			rowCount++
		}
		if rowCount != expectedRowCount || rows.Err() != nil {
			b.Fatalf("got %d rows, expected %d: %v", rowCount, expectedRowCount, rows.Err())
		}
	}
}

func BenchmarkSelect(b *testing.B) {
	const partitionCount, rowsPerPartition = 200, 100
	f := newFixture(b, `
		CREATE TABLE t (p int, c int, a text, b text, d text, e text, tag int, PRIMARY KEY (p, c));
		CREATE INDEX ON t (tag) USING 'sai';`)
	text := strings.Repeat("x", 24)
	for n := range partitionCount * rowsPerPartition {
		f.exec(`INSERT INTO t (p, c, a, b, d, e, tag) VALUES (?, ?, ?, ?, ?, ?, ?) USING TTL 3600`, n/rowsPerPartition, n%rowsPerPartition, text, text, text, text, n%2000)
	}
	f.exec("COMPACT")
	for _, benchmark := range []struct {
		name, cql string
		rowCount  int
	}{
		{"point", "SELECT a, b, d, e FROM t WHERE p = ? AND c = 7", 1},
		{"ttl", "SELECT ttl(a) FROM t WHERE p = ? AND c = 7", 1},
		{"in", "SELECT a, b, d, e FROM t WHERE p = ? AND c IN (7, 17, 27, 37)", 4},
		{"slice", "SELECT * FROM t WHERE p = ? AND c >= 0", rowsPerPartition},
		{"reverse", "SELECT * FROM t WHERE p = ? ORDER BY c DESC", rowsPerPartition},
		{"latest", "SELECT * FROM t WHERE p = ? ORDER BY c DESC LIMIT 1", 1},
		{"merge", "SELECT * FROM t WHERE p IN (1, 2, 3, 4) ORDER BY c", 4 * rowsPerPartition},
		{"scan", "SELECT * FROM t", partitionCount * rowsPerPartition},
		{"filter", "SELECT * FROM t WHERE a = 'y' ALLOW FILTERING", 0},
		{"count", "SELECT count(*) FROM t", 1},
		{"group", "SELECT p, max(tag) FROM t GROUP BY p", partitionCount},
		{"json", "SELECT JSON * FROM t WHERE p = ?", rowsPerPartition},
		{"index", "SELECT * FROM t WHERE tag = ?", 10},
		{"index-range", "SELECT * FROM t WHERE tag >= ? AND tag <= ?", 10},
		{"index-wide-range", "SELECT * FROM t WHERE tag >= 0 LIMIT 10", 10},
	} {
		b.Run(benchmark.name, func(b *testing.B) { f.benchmarkQuery(b, benchmark.cql, partitionCount, benchmark.rowCount) })
	}
}

// The cost of each query should be independent of the map's size.
func BenchmarkPartialMapRead(b *testing.B) {
	for _, size := range []int{10, 100_000} {
		f := newFixture(b, `CREATE TABLE t (p int PRIMARY KEY, v int, m map<int, int>);`)
		entries := make(map[int]int)
		for n := range size {
			entries[n] = n
		}
		f.exec(`INSERT INTO t (p, v, m) VALUES (0, 0, ?)`, entries)
		f.exec("COMPACT")
		for _, benchmark := range []struct{ name, cql string }{
			{"element", "SELECT m[?] FROM t WHERE p = 0"},
			{"ttl", "SELECT ttl(m[?]) FROM t WHERE p = 0"},
			{"slice", "SELECT m[3 .. 6] FROM t WHERE p = 0"},
			{"key", "SELECT v FROM t WHERE p = 0 AND m CONTAINS KEY ? ALLOW FILTERING"},
			{"other", "SELECT v FROM t"},
		} {
			b.Run(fmt.Sprint(benchmark.name, "/", size), func(b *testing.B) { f.benchmarkQuery(b, benchmark.cql, size, 1) })
		}
	}
}
