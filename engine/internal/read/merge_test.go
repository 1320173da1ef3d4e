package read_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestOrderByAcrossPartitions(t *testing.T) {
	f := newFixture(t, `CREATE TABLE t (p int, a int, b int, PRIMARY KEY (p, a, b)) WITH CLUSTERING ORDER BY (a DESC, b ASC);`)
	type row struct{ p, a, b int }
	var rows []row
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range rng.Perm(6 * 5 * 4)[:70] {
		rows = append(rows, row{n / 20, n / 4 % 5, n % 4})
		f.exec(`INSERT INTO t (p, a, b) VALUES (?, ?, ?)`, n/20, n/4%5, n%4)
	}
	// Rows that are equal under ORDER BY are ordered by partition key, and then in the partition's scan direction.
	for order, compare := range map[string]func(x, y row) int{
		"a DESC":    func(x, y row) int { return cmp.Or(y.a-x.a, x.p-y.p, x.b-y.b) },
		"a":         func(x, y row) int { return cmp.Or(x.a-y.a, x.p-y.p, y.b-x.b) },
		"a DESC, b": func(x, y row) int { return cmp.Or(y.a-x.a, x.b-y.b, x.p-y.p) },
		"a, b DESC": func(x, y row) int { return cmp.Or(x.a-y.a, y.b-x.b, x.p-y.p) },
	} {
		var expected []string
		for _, row := range slices.SortedFunc(slices.Values(rows), compare) {
			expected = append(expected, fmt.Sprint(row.p, row.a, row.b))
		}
		for _, limit := range []int{1, 9, len(expected)} {
			cql := fmt.Sprintf("SELECT * FROM t WHERE p IN (5, 3, 9, 0, 1, 2, 4) ORDER BY %s LIMIT %d", order, limit)
			got := f.readAllPages(cql, 4)
			if !slices.Equal(got, expected[:limit]) {
				t.Errorf("%s\n     got %q\nexpected %q", cql, got, expected[:limit])
			}
		}
	}
}
