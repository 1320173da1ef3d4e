package describe_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebbdb/ebb/engine/internal/catalog"
	"github.com/ebbdb/ebb/engine/internal/describe"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newCatalog returns a catalog that has run script. Each statement ends with a semicolon at the end of a line.
func newCatalog(t *testing.T, script string) *catalog.Catalog {
	store := must(storage.Open("", storage.Options{InMemory: true}))
	t.Cleanup(func() { store.Close() })
	c := must(catalog.Open(store))
	for cql := range strings.SplitSeq(strings.TrimSuffix(script, ";"), ";\n") {
		parsed, err := parser.Parse(cql)
		if err == nil {
			_, err = c.Apply(t.Context(), parsed.Statement, "Shop")
		}
		if err != nil {
			t.Fatalf("%s: %v", cql, err)
		}
	}
	return c
}

// readPage returns the last column of one page of a DESCRIBE, and the paging state of the next page.
func readPage(c *catalog.Catalog, cql string, env plan.Env) (values []string, state []byte, err error) {
	stmt := must(parser.Parse(cql)).Statement.(*ast.Describe)
	result, err := must(describe.Compile(c.Snapshot(), stmt, "")).Run(&env)
	if err != nil {
		return nil, nil, err
	}
	defer result.Rows.Close()
	for {
		row := must(result.Rows.Next())
		if row == nil {
			return values, result.Rows.PagingState(), nil
		}
		values = append(values, string(row[len(row)-1]))
	}
}

const edgeCaseSchema = `CREATE KEYSPACE "Shop" WITH replication = {'class': 'NetworkTopologyStrategy', 'it''s': 2} AND durable_writes = false;
CREATE TYPE "z""z" ("from" int);
CREATE TYPE a (inner_ map<int, frozen<"z""z">>);
CREATE TABLE "table" ("p1d" int, "true" text, at time, s int STATIC DEFAULT TTL 0, old ascii, gone frozen<a>, m map<text, int> DEFAULT TTL 7,
	PRIMARY KEY (("p1d", "true"), at)) WITH CLUSTERING ORDER BY (at DESC) AND comment = 'it''s; -- "odd"'
	AND max_time_to_live = 90 AND expiry_log = 30 AND crc_check_chance = 0.00001 AND compression = {};
ALTER TABLE "table" DROP (old, gone);
ALTER TABLE "table" ADD old text DEFAULT TTL 3;
CREATE INDEX ON "table" (ENTRIES(m));
CREATE INDEX "select" ON "table" (old) USING 'sai' WITH OPTIONS = {'case_sensitive': false};
CREATE TYPE "text" (a int);
CREATE TABLE renamed (k int PRIMARY KEY, was int, native text, own "text");
ALTER TABLE renamed DROP was;
ALTER TABLE renamed RENAME k TO was;
CREATE TABLE counts (k int PRIMARY KEY, n counter);`

func TestDescribeOutputRecreatesSchema(t *testing.T) {
	for _, cql := range []string{"DESCRIBE SCHEMA", "DESCRIBE SCHEMA WITH INTERNALS"} {
		original, _, _ := readPage(newCatalog(t, edgeCaseSchema), cql, plan.Env{})
		recreated, _, _ := readPage(newCatalog(t, strings.Join(original, "\n")), cql, plan.Env{})
		diff := cmp.Diff(original, recreated)
		if diff != "" || len(original) != 9 {
			t.Errorf("%s returned %d objects, expected 9 (-original +recreated):\n%s", cql, len(original), diff)
		}
	}
}

func TestDescribePagingResumesUntilSchemaChanges(t *testing.T) {
	const cql = "DESCRIBE FULL SCHEMA"
	c := newCatalog(t, edgeCaseSchema)
	unpaged, _, _ := readPage(c, cql, plan.Env{})
	var paged []string
	var state, lastState []byte
	for {
		values, nextState, err := readPage(c, cql, plan.Env{PageSize: 4, PagingState: state})
		if err != nil || len(values) == 0 || len(values) > 4 {
			t.Fatalf("got %d rows and error %v, expected 1 to 4 rows", len(values), err)
		}
		paged = append(paged, values...)
		state = nextState
		if state == nil {
			break
		}
		lastState = state
	}
	if !slices.Equal(paged, unpaged) {
		t.Errorf("the %d paged rows differ from the %d unpaged rows", len(paged), len(unpaged))
	}
	must(c.Apply(t.Context(), &ast.DropTable{Table: ast.Name{Name: "counts"}}, "Shop"))
	if _, _, err := readPage(c, cql, plan.Env{PageSize: 4, PagingState: lastState}); err == nil {
		t.Error("a paging state from before DROP TABLE was accepted")
	}
}
