package write

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ebbdb/ebb/engine/internal/catalog"
	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/read"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage"
)

// The scripts under testdata cover what CQL text can express. These tests cover the
// rest: bound values, batches of separately compiled plans, and BatchWriter.

var testTime = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

type fixture struct {
	testing.TB
	snapshot *catalog.Snapshot
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newFixture returns a store with a few tables, and those of schemaStatements.
func newFixture(tb testing.TB, schemaStatements ...string) fixture {
	store := must(storage.Open("", storage.Options{InMemory: true, Clock: func() time.Time { return testTime }}))
	tb.Cleanup(func() { _ = store.Close() })
	schemaCatalog := must(catalog.Open(store))
	for _, cql := range append([]string{
		`CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}`,
		`CREATE TABLE t (p int, c int, v int, l list<int>, m map<int, int>, z set<int>, PRIMARY KEY (p, c)) WITH default_time_to_live = 100`,
		`CREATE TABLE flat (p int, c int, v int, a text, b text, PRIMARY KEY (p, c))`,
		`CREATE TABLE counts (p int PRIMARY KEY, n counter)`,
		`CREATE TABLE frozen_lists (p int PRIMARY KEY, v int, l frozen<list<int>>)`,
		`CREATE TYPE person (age int)`,
		`CREATE TABLE people (p int PRIMARY KEY, who person)`,
		`ALTER TYPE person ADD tags list<int>`,
	}, schemaStatements...) {
		must(schemaCatalog.Apply(tb.Context(), must(parser.Parse(cql)).Statement, "ks"))
	}
	return fixture{tb, schemaCatalog.Snapshot()}
}

func (f fixture) compile(cql string) plan.Plan {
	parsed := must(parser.Parse(cql))
	scope := expr.NewScope(f.snapshot.Schema, "ks", parsed.Markers, nil)
	if tree, ok := parsed.Statement.(*ast.Select); ok {
		return must(read.Compile(f.snapshot, scope, tree))
	}
	return must(Compile(f.snapshot, scope, parsed.Statement))
}

// unset represents an unset bind marker in the arguments of newEnv.
var unset = []byte("unset")

func (f fixture) newEnv(values ...[]byte) *plan.Env {
	env := &plan.Env{Ctx: f.Context(), Time: testTime, Now: testTime.Unix(), Values: values}
	for _, value := range values {
		env.Unset = append(env.Unset, string(value) == string(unset))
	}
	return env
}

func encodeInt(n int) []byte { return types.Int.AppendInt(nil, int64(n)) }

// formatRows closes result, and returns its rows with their values formatted as by cqlsh.
func formatRows(result plan.Result) (rows []string) {
	defer result.Rows.Close()
	for {
		row := must(result.Rows.Next())
		if row == nil {
			return rows
		}
		values := make([]string, len(row))
		for i, value := range row {
			values[i] = string(result.Columns[i].Type.AppendDisplay(nil, value, time.UTC))
		}
		rows = append(rows, strings.Join(values, " "))
	}
}

func (f fixture) queryRows(cql string) []string {
	return formatRows(must(f.compile(cql).Run(f.newEnv())))
}

// expectRows executes cql, and compares its result with expected.
func (f fixture) expectRows(cql, expected string) {
	f.Helper()
	if actual := f.queryRows(cql); strings.Join(actual, " ") != expected {
		f.Errorf("%s returned %q, expected %q", cql, actual, expected)
	}
}

func isInvalid(err error) bool {
	cqlError, ok := errors.AsType[*cqlerr.Error](err)
	return ok && cqlError.Kind == cqlerr.Invalid
}

func TestBindMarkerNullAndUnset(t *testing.T) {
	const (
		row       = " WHERE p = 0 AND c = 0"
		unchanged = "1 50 [1] {1: 1}"
		rejected  = ""
	)
	for _, test := range []struct{ cql, ifNull, ifUnset string }{
		{"UPDATE t SET v = ?" + row, "null null [1] {1: 1}", unchanged},
		{"UPDATE t SET m = ?" + row, "1 50 [1] null", unchanged},
		{"UPDATE t SET m[1] = ?" + row, "1 50 [1] null", unchanged},
		{"UPDATE t SET l = l + ?" + row, unchanged, unchanged},
		{"UPDATE t SET l[0] = ?" + row, "1 50 null {1: 1}", unchanged},
		{"UPDATE t SET m[?] = 2" + row, rejected, rejected},
		{"UPDATE t SET l[?] = 2" + row, rejected, rejected},
		{"DELETE l[?] FROM t" + row, rejected, unchanged},
		{"DELETE z[?] FROM t" + row, rejected, unchanged},
		{"DELETE m[?] FROM t" + row, rejected, rejected},
		{"UPDATE t USING TTL ? SET v = 2" + row, "2 null [1] {1: 1}", "2 100 [1] {1: 1}"},
		{"UPDATE t USING EXPIRY ? SET v = 2" + row, rejected, "2 100 [1] {1: 1}"},
		{"UPDATE t USING TIMESTAMP ? SET v = 2" + row, rejected, "2 100 [1] {1: 1}"},
		{"TOUCH v FROM t USING TTL ?" + row, "1 null [1] {1: 1}", "1 100 [1] {1: 1}"},
		{"TOUCH v FROM t USING TTL ? WHERE p = 0", "1 null [1] {1: 1}", "1 100 [1] {1: 1}"},
		{"TOUCH v FROM t USING MAX TTL ?" + row, rejected, rejected},
		{"TOUCH v FROM t USING MIN TTL ? WHERE p = 0", rejected, rejected},
		{"TOUCH v FROM t USING EXPIRY EXPIRY(v) + ? WHERE p = 0", unchanged, rejected},
		{"UPDATE t SET v = ?" + row + " RETURNING v", "null null [1] {1: 1}", unchanged},
		{"UPDATE t SET v = 2" + row + " RETURNING m[?]", rejected, rejected},
		{"UPDATE t SET v = 2" + row + " IF v != ?", "2 100 [1] {1: 1}", rejected},
		{"UPDATE t SET v = 2" + row + " IF v IN (?, 1)", "2 100 [1] {1: 1}", "2 100 [1] {1: 1}"},
		{"UPDATE t SET v = v + ?" + row + " IF EXISTS", rejected, unchanged},
		{"TOUCH FROM t USING TTL 5" + row + " RETURNING m[?]", rejected, rejected},
		{"INSERT INTO t (p, c) VALUES (0, ?)", rejected, rejected},
		{"INSERT INTO t JSON ?", rejected, rejected},
	} {
		t.Run(test.cql, func(t *testing.T) {
			f := newFixture(t)
			for i, expected := range []string{test.ifNull, test.ifUnset} {
				must(f.compile(`INSERT INTO t (p, c, v, l, m) VALUES (0, 0, 1, [1], {1: 1}) USING TTL 50`).Run(f.newEnv()))
				_, err := f.compile(test.cql).Run(f.newEnv([][]byte{nil, unset}[i]))
				if expected == rejected && isInvalid(err) {
					expected = unchanged
				} else if err != nil || expected == rejected {
					t.Errorf("value %d: got error %v, expected %q", i, err, expected)
				}
				f.expectRows(`SELECT v, TTL(v), l, m FROM t`, expected)
			}
		})
	}
}

func TestClientTimestampIsOverriddenByUsingAndConditions(t *testing.T) {
	f := newFixture(t)
	env := f.newEnv()
	env.Timestamp = 7
	env.HasTimestamp = true
	must(f.compile(`BEGIN BATCH UPDATE t SET v = 1 WHERE p = 0 AND c = 0;
		UPDATE t USING TIMESTAMP 9 SET v = 1 WHERE p = 0 AND c = 1; APPLY BATCH`).Run(env))
	f.expectRows(`SELECT WRITETIME(v) FROM t`, "7 9")
	must(f.compile(`UPDATE t SET v = 2 WHERE p = 0 AND c = 1 IF v = 1`).Run(env))
	f.expectRows(`SELECT v FROM t`, "1 2")
}

func TestConditionOnFieldTreatsEmptyCollectionAsNonNull(t *testing.T) {
	f := newFixture(t)
	must(f.compile(`UPDATE people SET who.tags = [] WHERE p = 0`).Run(f.newEnv()))
	f.expectRows(`UPDATE people SET who.age = 1 WHERE p = 0 IF who.tags = []`, "True")
	f.expectRows(`UPDATE people SET who.age = 1 WHERE p = 1 IF who.tags = []`, "False")
}

func TestConditionOnFrozenListWithNegativeIndex(t *testing.T) {
	f := newFixture(t)
	const update = `UPDATE frozen_lists SET v = 1 WHERE p = 0 IF l[-1] = 1`
	f.expectRows(update, "False")
	must(f.compile(`UPDATE frozen_lists SET l = [1] WHERE p = 0`).Run(f.newEnv()))
	if _, err := f.compile(update).Run(f.newEnv()); !isInvalid(err) {
		t.Errorf("index -1 of a non-null list: got error %v, expected an invalid request", err)
	}
}

func runBatch(plans []plan.Plan, envs []*plan.Env) (plan.Result, error) {
	batch, err := NewBatch(ast.LoggedBatch, plans)
	if err != nil {
		return plan.Result{}, err
	}
	return batch.Run(&plan.Env{BatchEnvs: envs})
}

func TestNewBatchValidatesAndBindsEachStatement(t *testing.T) {
	f := newFixture(t)
	appendPlan := f.compile(`UPDATE t USING TTL ? SET l = l + [1] WHERE p = ? AND c = 0`)
	firstEnv, secondEnv := f.newEnv(encodeInt(5), encodeInt(1)), f.newEnv(encodeInt(6), encodeInt(1))
	for name, invalid := range map[string]struct {
		plan.Plan
		*plan.Env
	}{
		"an invalid TTL":    {appendPlan, f.newEnv(encodeInt(-1), encodeInt(1))},
		"a SELECT":          {f.compile(`SELECT * FROM t`), f.newEnv()},
		"a nested batch":    {f.compile(`BEGIN BATCH APPLY BATCH`), f.newEnv()},
		"another partition": {f.compile(`DELETE FROM t WHERE p = 2 AND c = 0 IF EXISTS`), f.newEnv()},
	} {
		if _, err := runBatch([]plan.Plan{appendPlan, invalid.Plan}, []*plan.Env{firstEnv, invalid.Env}); !isInvalid(err) {
			t.Errorf("a batch with %s: got error %v, expected an invalid request", name, err)
		}
	}
	must(runBatch([]plan.Plan{appendPlan, appendPlan}, []*plan.Env{firstEnv, secondEnv}))
	f.expectRows(`SELECT TTL(l) FROM t`, "[5, 6]")
}

func TestBatchWriterMatchesSequentialExecution(t *testing.T) {
	f := newFixture(t)
	writer := NewBatchWriter(f.snapshot.Store)
	for _, step := range []struct {
		cql              string
		isHandled, fails bool
	}{
		{`INSERT INTO t (p, c, v, l) VALUES (0, 0, 9, [1])`, true, false},
		{`INSERT INTO t (p, c, v) VALUES (0, 1, 9)`, true, false},
		{`DELETE FROM t WHERE p = 0 AND c > 0`, true, false},
		{`INSERT INTO t (p, c, v) VALUES (0, 2, 5)`, true, false},
		{`UPDATE t SET v = 1, l = [0] + l WHERE p = 0 AND c = 0`, true, false},
		{`BEGIN BATCH DELETE FROM t WHERE p = 0; UPDATE t SET m[null] = 1 WHERE p = 0 AND c = 0; APPLY BATCH`, true, true},
		{`DELETE l[0] FROM t WHERE p = 0 AND c = 0`, false, false},
		{`DELETE FROM t WHERE p = 0 AND c = 0 IF EXISTS`, false, false},
	} {
		isHandled, err := writer.Add(f.compile(step.cql), f.newEnv())
		if isHandled != step.isHandled || (err != nil) != step.fails {
			t.Errorf("%s: got isHandled %t and error %v, expected isHandled %t and failure %t", step.cql, isHandled, err, step.isHandled, step.fails)
		}
	}
	if err := writer.Commit(); err != nil {
		t.Fatal(err)
	}
	f.expectRows(`SELECT c, v, l FROM t`, "0 1 [0, 1] 2 5 null")
}

func TestWriteSizeOverLimitIsRejected(t *testing.T) {
	f := newFixture(t)
	keys, elements := make([][]byte, 100), make([][]byte, 1000)
	for i := range elements {
		elements[i] = encodeInt(i)
		keys[i%len(keys)] = encodeInt(i)
	}
	packList := func(elements [][]byte) []byte { return types.ListOf(types.Int).Pack(nil, elements) }
	_, err := f.compile(`UPDATE t SET l = ? WHERE p IN ? AND c IN ?`).Run(f.newEnv(packList(elements), packList(keys), packList(keys)))
	if !isInvalid(err) {
		t.Errorf("ten million cells: got error %v, expected an invalid request", err)
	}
}
