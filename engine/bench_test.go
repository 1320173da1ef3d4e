package engine

import (
	"bytes"
	"fmt"
	"testing"
)

func BenchmarkPreparedInsert(b *testing.B) {
	db, _ := openInMemory(b)
	stmt, err := db.Prepare(background, `INSERT INTO t (k, c, v) VALUES (?, ?, ?)`)
	requireNoError(b, err)
	b.ReportAllocs()
	for k := 0; b.Loop(); k++ {
		if err := stmt.Exec(background, k, 1, "value"); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkPointRead(b *testing.B) {
	db, _ := openInMemory(b)
	insertRows(b, db, 1)
	const query = `SELECT c FROM t WHERE k = ? AND c = ?`
	stmt, err := db.Prepare(background, query)
	requireNoError(b, err)
	var c int
	for _, variant := range []struct {
		name string
		read func() error
	}{
		{"prepared", func() error { return stmt.QueryRow(background, 1, 0).Scan(&c) }},
		{"text", func() error { return db.QueryRow(background, query, 1, 0).Scan(&c) }},
		{"literals", func() error { return db.QueryRow(background, `SELECT c FROM t WHERE k = 1 AND c = 0`).Scan(&c) }},
	} {
		b.Run(variant.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := variant.read(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkScriptInsert(b *testing.B) {
	db, _ := openInMemory(b)
	var script bytes.Buffer
	for k := range b.N {
		fmt.Fprintf(&script, "INSERT INTO t (k, c, v, n) VALUES (%d, 1, 'value %d', %d);\n", k, k, k)
	}
	b.ReportAllocs()
	b.ResetTimer()
	requireNoError(b, db.RunScript(background, &script))
}
