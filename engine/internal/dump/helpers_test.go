package dump_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/parser/ast"
)

var startTime = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

const createKeyspace = "CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};"

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// testStore is an in-memory store with a manual clock.
type testStore struct {
	*engine.DB
	t     testing.TB
	clock *engine.ManualClock
}

func openStore(t testing.TB, now time.Time, script string) testStore {
	t.Helper()
	clock := engine.NewManualClock(now)
	db, err := engine.Open("", engine.Options{InMemory: true, Clock: clock})
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, db.Close()) })
	s := testStore{db, t, clock}
	s.run(script)
	return s
}

func (s testStore) run(script string) {
	s.t.Helper()
	requireNoError(s.t, s.RunScript(s.t.Context(), strings.NewReader(script)))
}

// dump returns the store's dump and its notes.
func (s testStore) dump(options engine.DumpOptions) (cql, notes string) {
	s.t.Helper()
	var out bytes.Buffer
	options.Note = func(writeNote string) { notes += writeNote + "\n" }
	requireNoError(s.t, s.Dump(s.t.Context(), &out, options))
	return out.String(), notes
}

// queryRows returns a query's rows, one per line.
func queryRows(t testing.TB, c conn.Conn, cql string) string {
	t.Helper()
	result, err := c.Run(t.Context(), cql)
	requireNoError(t, err)
	defer result.Rows.Close()
	var text []byte
	for {
		row, err := result.Rows.Next()
		requireNoError(t, err)
		if row == nil {
			return string(text)
		}
		for i, value := range row {
			if i > 0 {
				text = append(text, ' ')
			}
			text = result.Columns[i].Type.AppendCQL(text, value)
		}
		text = append(text, '\n')
	}
}

func (s testStore) query(cql string) string {
	s.t.Helper()
	return queryRows(s.t, conn.NewEmbedded(s.DB, ""), cql)
}

// readCells returns the value, WRITETIME and expiration (TTL or EXPIRY) of every
// cell of table. It shares no code with the dump.
func readCells(t testing.TB, c conn.Conn, table ast.Name, expiration string) string {
	t.Helper()
	columns, err := conn.ListTableColumns(t.Context(), c, table.Keyspace, table.Name)
	requireNoError(t, err)
	var selectors []string
	for _, column := range columns {
		name := ast.QuoteName(column.Name)
		selectors = append(selectors, name)
		if !column.Kind.IsKey() && column.Type != types.Counter.String() {
			selectors = append(selectors, fmt.Sprintf("WRITETIME(%s), %s(%[1]s)", name, expiration))
		}
	}
	return queryRows(t, c, "SELECT "+strings.Join(selectors, ", ")+" FROM "+table.String())
}

// requireSameLines fails at the first line in which two texts differ.
func requireSameLines(t testing.TB, label, actual, expected string) {
	t.Helper()
	actualLines := append(strings.Split(actual, "\n"), "<EOF>")
	expectedLines := append(strings.Split(expected, "\n"), "<EOF>")
	for i := range min(len(actualLines), len(expectedLines)) {
		if actualLines[i] != expectedLines[i] {
			t.Fatalf("%s, line %d:\ngot      %.2000q\nexpected %.2000q", label, i+1, actualLines[i], expectedLines[i])
		}
	}
}
