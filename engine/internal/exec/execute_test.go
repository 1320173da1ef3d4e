package exec

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ebbdb/ebb/engine/internal/dump"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/storage"
)

// newTestSession opens a store in memory, under a stopped clock, and runs statements in keyspace ks.
func newTestSession(t *testing.T, statements ...string) *Session {
	t.Helper()
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	executor, err := Open("", storage.Options{InMemory: true, Clock: func() time.Time { return now }}, struct{}{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := executor.Close(); err != nil {
			t.Error(err)
		}
	})
	session := executor.NewSharedSession("ks").Fork()
	const createKeyspace = "CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"
	for _, cql := range append([]string{createKeyspace}, statements...) {
		if _, err := executeText(t, session, cql); err != nil {
			t.Fatalf("%s: %v", cql, err)
		}
	}
	return session
}

func startText(t *testing.T, session *Session, cql string, args ...any) (*Execution, error) {
	return session.StartWithArgs(t.Context(), Source{Text: cql, Keyspace: "ks"}, &Options{}, args)
}

func executeText(t *testing.T, session *Session, cql string) ([]string, error) {
	x, err := startText(t, session, cql)
	if err != nil {
		return nil, err
	}
	return readValues(x)
}

// readValues executes x, and returns the values of all its rows as CQL.
func readValues(x *Execution) (values []string, err error) {
	var result Result
	if err := Execute(x, &result); err != nil {
		return nil, err
	}
	for {
		row, err := result.Next()
		if row == nil {
			return values, err
		}
		for i, value := range row {
			values = append(values, string(result.Columns[i].Type.AppendCQL(nil, value)))
		}
	}
}

func TestPlansDescribeThemselves(t *testing.T) {
	session := newTestSession(t,
		"CREATE TABLE t (p int, c int, v int, w int, s int STATIC, l list<int>, PRIMARY KEY (p, c))", "CREATE TABLE u (p int PRIMARY KEY)",
		"CREATE INDEX by_v ON t (v) USING 'sai'", "CREATE INDEX by_s ON t (s)")
	onTable := func(name string, access plan.Access) plan.Resource {
		return plan.Resource{Keyspace: "ks", Table: name, Access: access}
	}
	reads, writes := []plan.Resource{onTable("t", plan.ReadData)}, []plan.Resource{onTable("t", plan.WriteData)}
	check := func(p plan.Plan, kind plan.Kind, resources []plan.Resource, explanation string) {
		t.Helper()
		if p.Kind() != kind || !slices.Equal(p.Resources(), resources) || p.Explain() != explanation {
			t.Errorf("got kind %d, %v and %q, expected kind %d, %v and %q", p.Kind(), p.Resources(), p.Explain(), kind, resources, explanation)
		}
	}
	for _, test := range []struct {
		cql         string
		kind        plan.Kind
		resources   []plan.Resource
		explanation string
	}{
		{"SELECT w FROM t WHERE p = 1 AND c = 2", plan.KindSelect, reads, "point read of ks.t"},
		{"SELECT w FROM t WHERE p IN (1, 2) ORDER BY c DESC", plan.KindSelect, reads, "partition read of ks.t, reversed, merging partitions"},
		{"SELECT COUNT(*) FROM t WHERE w = 1 ALLOW FILTERING", plan.KindSelect, reads, "token range scan of ks.t, filter on w, aggregated"},
		{"SELECT w FROM t WHERE v = 1", plan.KindSelect, reads, "index lookup of ks.t using by_v, filter on v"},
		{"SELECT w FROM t WHERE v > 1", plan.KindSelect, reads, "index range scan of ks.t using by_v, filter on v"},
		{"SELECT w FROM t WHERE s = 1", plan.KindSelect, reads, "static index lookup of ks.t using by_s, filter on s"},
		{"SELECT key FROM system.local", plan.KindSelect, []plan.Resource{{Keyspace: "system", Table: "local"}}, "token range scan of system.local (virtual)"},
		{"DELETE FROM t WHERE p = 1", plan.KindWrite, writes, "blind write to partitions of ks.t"},
		{"UPDATE t SET l[0] = 1 WHERE p = 1 AND c = 2", plan.KindWrite, writes, "read before write to rows by key of ks.t"},
		{"UPDATE t SET s = 1 WHERE p = 1 IF s = 2", plan.KindWrite, slices.Concat(writes, reads), "conditional write to static rows of ks.t"},
		{
			"BEGIN BATCH DELETE FROM t WHERE p = 1; DELETE FROM t WHERE p = 2; INSERT INTO u (p) VALUES (1); APPLY BATCH", plan.KindWrite,
			[]plan.Resource{writes[0], onTable("u", plan.WriteData)}, "batch: blind write to partitions of ks.t; blind write to rows by key of ks.u",
		},
		{"DESCRIBE TABLE t", plan.KindDescribe, []plan.Resource{{Keyspace: "ks", Access: plan.ReadSchema}}, "describe 3 schema objects"},
		{"DROP INDEX by_v", plan.KindDDL, []plan.Resource{onTable("t", plan.WriteSchema)}, "change the schema of table ks.t"},
		{"CREATE TYPE point (x int)", plan.KindDDL, []plan.Resource{onTable("", plan.WriteSchema)}, "change the schema of keyspace ks"},
		{"TRUNCATE t", plan.KindDDL, writes, "truncate table ks.t"},
		{"COMPACT t", plan.KindMaintenance, writes, "compact table ks.t"},
		{"USE ks", plan.KindUse, nil, "use keyspace ks"},
		{"ADVANCE 1s", plan.KindAdvance, []plan.Resource{{Access: plan.WriteData}}, "advance the clock"},
	} {
		_, compiled, err := session.Executor.Prepare(t.Context(), test.cql, "ks")
		if err != nil {
			t.Fatal(err)
		}
		check(compiled.Plan, test.kind, test.resources, test.explanation)
	}
	planner := session.Executor.Planner
	check(planner.NewDump(io.Discard, dump.Options{Names: []string{"ks.t"}}), plan.KindDump, reads, "dump one snapshot as CQL")
	watch, err := planner.NewWatch("t", "ks", 0)
	if err != nil {
		t.Fatal(err)
	}
	check(watch, plan.KindWatch, reads, "follow the expiry log of ks.t")
}

func TestSelectSurvivesDropOfItsIndex(t *testing.T) {
	session := newTestSession(t, "CREATE TABLE t (k int PRIMARY KEY, v int)", "INSERT INTO t (k, v) VALUES (1, 3)", "CREATE INDEX by_v ON t (v)")
	// The execution is compiled with the index, which is gone when it runs.
	x, err := startText(t, session, "SELECT k FROM t WHERE v = ? ALLOW FILTERING", 3)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := executeText(t, session, "DROP INDEX by_v"); err != nil {
		t.Fatal(err)
	}
	if values, err := readValues(x); !slices.Equal(values, []string{"1"}) || err != nil {
		t.Errorf("got values %q and error %v, expected the key 1", values, err)
	}
}

type panickingPlan struct{ plan.Plan }

func (panickingPlan) Run(*plan.Env) (plan.Result, error) { panic("a bug") }

func TestPanicBecomesInternalErrorAndIsLogged(t *testing.T) {
	session := newTestSession(t, "CREATE TABLE t (k int PRIMARY KEY)")
	var log bytes.Buffer
	session.Executor.logger = slog.New(slog.NewTextHandler(&log, nil))
	x, err := startText(t, session, "SELECT * FROM t")
	if err != nil {
		t.Fatal(err)
	}
	x.plan = panickingPlan{x.plan}
	_, err = readValues(x)
	if cause, ok := errors.AsType[*cqlerr.Error](err); !ok || cause.Kind != cqlerr.Internal || !strings.Contains(cause.Message, "a bug") {
		t.Errorf("got error %v, expected an internal one that names the panic", err)
	}
	if !strings.Contains(log.String(), "token range scan of ks.t") {
		t.Errorf("the log does not explain the plan: %s", &log)
	}
}

// A result is the only holder of its pooled rows, so closing it twice cannot close another's.
func TestSecondCloseDoesNotAffectLaterResult(t *testing.T) {
	session := newTestSession(t, "CREATE TABLE t (k int PRIMARY KEY)", "INSERT INTO t (k) VALUES (1)")
	var results [2]Result
	for i := range results {
		x, err := startText(t, session, "SELECT k FROM t")
		if err == nil {
			err = Execute(x, &results[i])
		}
		if err != nil {
			t.Fatal(err)
		}
		results[0].Close()
	}
	if hasRow, err := results[1].Drain(); !hasRow || err != nil {
		t.Errorf("the later result has a row: %t, and the error %v", hasRow, err)
	}
}
