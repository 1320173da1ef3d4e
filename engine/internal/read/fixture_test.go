package read_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ebbdb/ebb/engine"
)

// The scripts in testdata cover query results. These tests cover what a script
// cannot observe: pages, paging states, and how many rows a query reads.

type fixture struct {
	testing.TB
	db    *engine.DB
	clock *engine.ManualClock
}

func newFixture(tb testing.TB, schemaScript string) *fixture {
	f := &fixture{TB: tb, clock: engine.NewManualClock(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))}
	var err error
	f.db, err = engine.Open("", engine.Options{InMemory: true, Keyspace: "ks", Clock: f.clock})
	f.requireNoError(err)
	tb.Cleanup(func() { f.requireNoError(f.db.Close()) })
	f.exec(`CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}`)
	f.requireNoError(f.db.RunScript(tb.Context(), strings.NewReader(schemaScript)))
	return f
}

func (f *fixture) requireNoError(err error) {
	if err != nil {
		f.Helper()
		f.Fatal(err)
	}
}

func (f *fixture) exec(cql string, args ...any) {
	f.requireNoError(f.db.Exec(f.Context(), cql, args...))
}

// readPage returns the rows of one page as text, and the paging state of the next page. A pageSize of 0 disables paging.
func (f *fixture) readPage(cql string, pageSize int, state []byte) (rows []string, nextState []byte, err error) {
	result, err := f.db.Session().Wire().Run(f.Context(), cql, &engine.Request{PageSize: pageSize, PagingState: state})
	if err != nil {
		return nil, nil, err
	}
	defer result.Close()
	for {
		row, err := result.Next()
		if row == nil {
			return rows, result.PagingState(), err
		}
		var text []byte
		for i, value := range row {
			text = append(result.Columns[i].Type.AppendCQL(text, value), ' ')
		}
		rows = append(rows, strings.TrimSpace(string(text)))
	}
}

// readAllPages returns all the rows of a query, and checks that every page but the last has pageSize rows.
func (f *fixture) readAllPages(cql string, pageSize int) []string {
	f.Helper()
	var allRows []string
	var state []byte
	for {
		rows, nextState, err := f.readPage(cql, pageSize, state)
		switch {
		case err != nil:
			f.Fatalf("%s: %v", cql, err)
		case pageSize > 0 && (len(rows) > pageSize || (nextState != nil && len(rows) < pageSize)):
			f.Fatalf("%s: a page has %d rows, with page size %d", cql, len(rows), pageSize)
		}
		allRows = append(allRows, rows...)
		if nextState == nil {
			return allRows
		}
		state = nextState
	}
}

// formatInList returns "(0, 1, ..., n-1)".
func formatInList(n int) string {
	numbers := make([]string, n)
	for i := range numbers {
		numbers[i] = fmt.Sprint(i)
	}
	return "(" + strings.Join(numbers, ", ") + ")"
}

func isInvalidError(err error) bool {
	e, ok := errors.AsType[*engine.Error](err)
	return ok && e.Kind == engine.Invalid
}
