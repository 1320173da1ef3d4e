package write

import (
	"strings"
	"testing"

	"github.com/ebbdb/ebb/engine/types"
)

// BenchmarkWrite binds each statement to successive integers, cycling through 100,000 keys.
func BenchmarkWrite(b *testing.B) {
	const (
		keyCount = 100_000
		row      = ` WHERE p = ? AND c = 0`
		insert   = `INSERT INTO flat (p, c, v, a, b) VALUES (?, 0, 1, 'twenty-four bytes of text', 'twenty-four bytes of text')`
		mapRow   = `UPDATE t SET m[?] = 1 WHERE p = 0 AND c = 0`
	)
	for _, bench := range []struct{ name, setup, cql string }{
		{"insert", "", insert},
		{"update", insert, `UPDATE flat SET v = 2` + row},
		{"element", "", `UPDATE t SET m[1] = 1` + row},
		{"element of a large map", mapRow, mapRow},
		{"element of a large map, if equal", mapRow, mapRow + ` IF m[?] = 1`},
		{"element of a large map, keeping its TTL", mapRow, `UPDATE t USING KEEP TTL SET m[?] = 1 WHERE p = 0 AND c = 0`},
		{"not applied beside a large map", mapRow, `UPDATE t SET v = 1 WHERE p = 0 AND c = 0 IF v = ?`},
		{"list append", "", `UPDATE t SET l = l + [1]` + row},
		{"counter", "", `UPDATE counts SET n = n + 1 WHERE p = ?`},
		{"if equal", insert, `UPDATE flat SET v = 1` + row + ` IF v = 1`},
		{"if not exists, not applied", insert, insert + ` IF NOT EXISTS`},
		{"delete if equal", insert, `DELETE a FROM flat` + row + ` IF v = 1`},
		{"batch of 10", "", `BEGIN BATCH ` + strings.Repeat(insert+`; `, 10) + `APPLY BATCH`},
		{"touch", insert, `TOUCH FROM flat USING TTL 100` + row},
		{"touch returning", insert, `TOUCH FROM flat USING TTL 100` + row + ` RETURNING a`},
	} {
		b.Run(bench.name, func(b *testing.B) {
			f := newFixture(b)
			prepare := func(cql string) func() {
				p := f.compile(cql)
				env := f.newEnv(make([][]byte, strings.Count(cql, "?"))...)
				var nextKey int64
				return func() {
					for i := range env.Values {
						env.Values[i] = types.Int.AppendInt(env.Values[i][:0], nextKey%keyCount)
						nextKey++
					}
					env.Scratch = env.Scratch[:0]
					must(p.Run(env))
				}
			}
			if bench.setup != "" {
				setup := prepare(bench.setup)
				for range keyCount {
					setup()
				}
			}
			run := prepare(bench.cql)
			b.ReportAllocs()
			for b.Loop() {
				run()
			}
		})
	}
}
