package ddl_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"github.com/ebbdb/ebb/engine/internal/ddl"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser"
)

// session applies statements in keyspace ks, which it creates.
type session struct {
	tb testing.TB
	*schema.Schema
	lastID uint32
}

func newSession(tb testing.TB, statements ...string) *session {
	s := &session{tb: tb, Schema: schema.New(nil)}
	s.mustApply("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy'}")
	for _, cql := range statements {
		s.mustApply(cql)
	}
	return s
}

func (s *session) apply(cql string) ([]schema.Change, error) {
	s.tb.Helper()
	parsed, err := parser.Parse(cql)
	if err != nil {
		s.tb.Fatal(err)
	}
	result, err := ddl.Apply(s.Schema, parsed.Statement, ddl.Env{
		Keyspace: "ks",
		NewID:    func() uint32 { s.lastID++; return s.lastID },
		NewUUID:  func() [16]byte { return uuid.New() },
	})
	if err == nil {
		s.Schema = result.Schema
	}
	return result.Changes, err
}

func (s *session) mustApply(cql string) []schema.Change {
	s.tb.Helper()
	changes, err := s.apply(cql)
	if err != nil {
		s.tb.Fatalf("%s: %v", cql, err)
	}
	return changes
}

func TestApplyReportsEveryChange(t *testing.T) {
	s := newSession(t)
	for _, step := range []struct{ cql, expected string }{
		{"CREATE TYPE inner (a int)", "CREATED TYPE inner"},
		{"CREATE TYPE outer (i frozen<inner>)", "CREATED TYPE outer"},
		{"CREATE TABLE t (k int PRIMARY KEY, o outer, v int)", "CREATED TABLE t"},
		{"CREATE TABLE plain (k int PRIMARY KEY)", "CREATED TABLE plain"},
		{"CREATE INDEX i ON t (v)", "UPDATED TABLE t"},
		{"ALTER TYPE inner ADD b int", "UPDATED TYPE inner, UPDATED TYPE outer, UPDATED TABLE t"},
		{"ALTER TYPE inner ADD IF NOT EXISTS b text", ""},
		{"ALTER TABLE t WITH gc_grace_seconds = 864000", ""},
		{"ALTER TABLE t ADD IF NOT EXISTS v int", ""},
		{"ALTER TABLE t RENAME IF EXISTS absent TO other", ""},
		{"ALTER KEYSPACE ks WITH durable_writes = true", ""},
		{"DROP INDEX i", "UPDATED TABLE t"},
		{"DROP KEYSPACE ks", "DROPPED KEYSPACE, DROPPED TABLE plain, DROPPED TABLE t, DROPPED TYPE inner, DROPPED TYPE outer"},
	} {
		before := s.Schema
		var actual []string
		for _, c := range s.mustApply(step.cql) {
			actual = append(actual, strings.TrimSpace(fmt.Sprintf("%s %s %s", c.Kind, c.Target, c.Name)))
		}
		if strings.Join(actual, ", ") != step.expected || (before == s.Schema) != (step.expected == "") {
			t.Errorf("%s: got %q, expected %q; same schema: %t", step.cql, actual, step.expected, before == s.Schema)
		}
	}
}

func TestApplyCopiesOnlyChangedTable(t *testing.T) {
	s := newSession(t, "CREATE TABLE a (k int PRIMARY KEY, v int)", "CREATE TABLE b (k int PRIMARY KEY)")
	before := s.Schema
	s.mustApply("ALTER TABLE a RENAME k TO id")
	if s.FindTable("ks", "b") != before.FindTable("ks", "b") {
		t.Error("the table that did not change was copied")
	}
	if old := before.FindTable("ks", "a"); old == s.FindTable("ks", "a") || old.PartitionKey[0].Name != "k" {
		t.Error("the old snapshot was changed in place")
	}
}

func TestReplicationAcceptsAnyDataCenter(t *testing.T) {
	s := newSession(t, "ALTER KEYSPACE ks WITH replication = {'class': 'NetworkTopologyStrategy', 'eu-west': 3, 'unused': 0}")
	expected := map[string]string{"class": "org.apache.cassandra.locator.NetworkTopologyStrategy", "eu-west": "3"}
	if diff := cmp.Diff(expected, s.FindKeyspace("ks").Replication); diff != "" {
		t.Error(diff)
	}
}

func TestCreateTypeLimitsExpandedSize(t *testing.T) {
	s := newSession(t, "CREATE TYPE t0 (a int)")
	for n := range 20 {
		_, err := s.apply(fmt.Sprintf("CREATE TYPE t%d (a frozen<t%d>, b frozen<t%[2]d>)", n+1, n))
		if cqlErr, ok := errors.AsType[*cqlerr.Error](err); ok && cqlErr.Kind == cqlerr.Invalid && n > 10 {
			return
		} else if err != nil {
			t.Fatalf("level %d: %v", n, err)
		}
	}
	t.Error("a type of three million nodes was accepted")
}

func TestErrorsSuggestClosestName(t *testing.T) {
	s := newSession(t, "CREATE TABLE orders (k int PRIMARY KEY, total int)", "CREATE INDEX by_total ON orders (total)")
	for cql, expected := range map[string]string{
		"DROP TABLE ordres":                            "did you mean orders?",
		"DROP INDEX by_totla":                          "did you mean by_total?",
		`ALTER TABLE orders DROP "Total"`:              "did you mean total?",
		"ALTER TABLE orders WITH gc_grace_second = 10": "did you mean gc_grace_seconds?",
	} {
		if _, err := s.apply(cql); err == nil || !strings.HasSuffix(err.Error(), expected) {
			t.Errorf("%s: got %v, expected the suffix %q", cql, err, expected)
		}
	}
}

func TestAlterTypeRejectsDurationInOrderedType(t *testing.T) {
	s := newSession(t,
		"CREATE TYPE keyed (a int)", "CREATE TYPE outer (k frozen<keyed>)", "CREATE TYPE indexed (a int)", "CREATE TYPE plain (a int)",
		"CREATE TABLE t (p int, c frozen<outer>, i list<frozen<indexed>>, v plain, PRIMARY KEY (p, c))", "CREATE INDEX ON t (i)",
		"ALTER TYPE plain ADD d duration", "ALTER TYPE keyed ADD b int")
	for _, cql := range []string{"ALTER TYPE keyed ADD d duration", "ALTER TYPE indexed ADD d tuple<int, duration>"} {
		if _, err := s.apply(cql); err == nil || !strings.Contains(err.Error(), "durations have no order") {
			t.Errorf("%s: got %v, expected a rejection", cql, err)
		}
	}
}
