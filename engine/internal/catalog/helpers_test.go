package catalog

import (
	"testing"

	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage"
)

const createKeyspace = "CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy'}"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parseStatement(cql string) ast.Statement { return must(parser.Parse(cql)).Statement }

// openCatalog opens the store in directory, or an in-memory one if that is empty, and runs statements in keyspace ks.
func openCatalog(tb testing.TB, directory string, statements ...string) *Catalog {
	var c *Catalog
	store := must(storage.Open(directory, storage.Options{InMemory: directory == "", Load: func(store *storage.Store) (err error) {
		c, err = Open(store)
		return err
	}}))
	tb.Cleanup(func() { store.Close() })
	applyStatements(tb, c, statements...)
	return c
}

func applyStatements(tb testing.TB, c *Catalog, statements ...string) {
	tb.Helper()
	for _, cql := range statements {
		if _, err := c.Apply(tb.Context(), parseStatement(cql), "ks"); err != nil {
			tb.Fatalf("%s: %v", cql, err)
		}
	}
}

func reopenCatalog(t *testing.T, c *Catalog, directory string) *Catalog {
	if err := c.store.Close(); err != nil {
		t.Fatal(err)
	}
	return openCatalog(t, directory)
}
