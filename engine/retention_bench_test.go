package engine

import (
	"bytes"
	"fmt"
	"testing"
	"time"
)

// openOnDisk returns a durable store in a temporary directory, with testSchema and then script applied.
func openOnDisk(b *testing.B, script *bytes.Buffer) *DB {
	b.Helper()
	db, err := Open(b.TempDir(), Options{Keyspace: "ks"})
	requireNoError(b, err)
	b.Cleanup(func() { requireNoError(b, db.Close()) })
	requireNoError(b, db.RunScript(background, bytes.NewBufferString(testSchema)))
	requireNoError(b, db.RunScript(background, script))
	return db
}

// BenchmarkBulkTouch changes one cell in each of a million rows on disk.
func BenchmarkBulkTouch(b *testing.B) {
	const rowCount = 1_000_000
	for _, variant := range []struct{ name, index, cql string }{
		{"ttl", "", `TOUCH email FROM users USING TTL %dd ALLOW FILTERING`},
		{"row expiry", "", `TOUCH email FROM users USING EXPIRY created_at + %dd ALLOW FILTERING`},
		{"indexed table", `CREATE INDEX ON users (name);`, `TOUCH email FROM users USING TTL %dd ALLOW FILTERING`},
	} {
		b.Run(variant.name, func(b *testing.B) {
			script := bytes.NewBufferString("CREATE TABLE users (id int PRIMARY KEY, name text, email text, created_at timestamp);" + variant.index)
			start := time.Now()
			for id := range rowCount {
				// Each row has its own second, which is the worst case for the expiry index.
				createdAt := start.Add(-time.Duration(id) * time.Second).UnixMilli()
				fmt.Fprintf(script, "INSERT INTO users (id, name, email, created_at) VALUES (%d, 'User %[1]d', 'user%[1]d@example.org', %d);\n", id, createdAt)
			}
			db := openOnDisk(b, script)
			requireNoError(b, db.Exec(background, `COMPACT`))
			b.ReportAllocs()
			for days := 30; b.Loop(); days++ {
				var touchedCount int
				requireNoError(b, db.QueryRow(background, fmt.Sprintf(variant.cql, days)).Scan(&touchedCount))
				if touchedCount != rowCount {
					b.Fatalf("touched %d rows, expected %d", touchedCount, rowCount)
				}
			}
			b.ReportMetric(float64(b.N)*rowCount/b.Elapsed().Seconds(), "rows/s")
		})
	}
}

// BenchmarkRateLimiter cycles through 10,000 keys in memory. The other two variants show what the TTL and RETURNING cost.
func BenchmarkRateLimiter(b *testing.B) {
	const keyCount = 10_000
	for _, variant := range []struct {
		name, cql string
		hasRow    bool
	}{
		{"returning", `UPDATE limits SET hits = hits + 1 WHERE user = ? RETURNING hits, TTL(hits)`, true},
		{"no result", `UPDATE limits SET hits = hits + 1 WHERE user = ?`, false},
		{"plain counter", `UPDATE limits SET total = total + 1 WHERE user = ?`, false},
	} {
		b.Run(variant.name, func(b *testing.B) {
			db, _ := openInMemory(b)
			requireNoError(b, db.Exec(background, `CREATE TABLE limits (user int PRIMARY KEY, hits counter DEFAULT TTL 60, total counter)`))
			stmt, err := db.Prepare(background, variant.cql)
			requireNoError(b, err)
			var hits, ttl int64
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if variant.hasRow {
					err = stmt.QueryRow(background, i%keyCount).Scan(&hits, &ttl)
				} else {
					err = stmt.Exec(background, i%keyCount)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
