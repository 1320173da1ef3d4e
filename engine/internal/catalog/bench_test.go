package catalog

import (
	"fmt"
	"testing"

	"github.com/ebbdb/ebb/parser/ast"
)

func BenchmarkCreateTable(b *testing.B) {
	for _, existingCount := range []int{500, 5000} {
		b.Run(fmt.Sprint("existing=", existingCount), func(b *testing.B) {
			c := openCatalog(b, "", createKeyspace)
			statement := *parseStatement("CREATE TABLE t (k int PRIMARY KEY, v text)").(*ast.CreateTable)
			tableCount := 0
			createTable := func() {
				tableCount++
				statement.Table.Name = fmt.Sprint("t", tableCount)
				must(c.Apply(b.Context(), &statement, "ks"))
			}
			for range existingCount {
				createTable()
			}
			for b.Loop() {
				createTable()
			}
		})
	}
}

func BenchmarkOpenEmpty(b *testing.B) {
	store := openCatalog(b, "").store
	for b.Loop() {
		must(Open(store))
	}
}
