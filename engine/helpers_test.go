package engine

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"
)

const testSchema = `
	CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
	CREATE TABLE ks.t (k int, c int, v text, n bigint, PRIMARY KEY (k, c));`

var (
	background = context.Background()
	testStart  = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
)

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openInMemory returns an in-memory store with testSchema. DB.Check runs on it when the test ends.
func openInMemory(t testing.TB) (*DB, *ManualClock) {
	t.Helper()
	clock := NewManualClock(testStart)
	db, err := Open("", Options{InMemory: true, Keyspace: "ks", Clock: clock})
	requireNoError(t, err)
	t.Cleanup(func() {
		if err := db.Check(background); err != nil && !errors.Is(err, ErrClosed) {
			t.Error(err)
		}
		requireNoError(t, db.Close())
	})
	requireNoError(t, db.RunScript(background, strings.NewReader(testSchema)))
	return db, clock
}

// formatRows returns a result's rows as "1 'a'; 2 null".
func formatRows(result *Result) (string, error) {
	var lines []string
	for {
		row, err := result.Next()
		if row == nil {
			return strings.Join(lines, "; "), err
		}
		values := make([]string, len(row))
		for i, value := range row {
			values[i] = string(result.Columns[i].Type.AppendCQL(nil, value))
		}
		lines = append(lines, strings.Join(values, " "))
	}
}

func expectRows(t *testing.T, db *DB, cql, expected string) {
	t.Helper()
	result, err := db.Session().Wire().Run(background, cql, nil)
	requireNoError(t, err)
	got, err := formatRows(result)
	requireNoError(t, err)
	if got != expected {
		t.Errorf("%s\n     got %s\nexpected %s", cql, got, expected)
	}
}

func expectErrorKind(t *testing.T, err error, kind ErrorKind, substring string) {
	t.Helper()
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Kind != kind || !strings.Contains(fmt.Sprint(err), substring) {
		t.Errorf("got error %#v (%v), expected %v with %q", err, err, kind, substring)
	}
}

func expectErrorIs(t *testing.T, err, expected error) {
	t.Helper()
	if !errors.Is(err, expected) {
		t.Errorf("got error %v, expected %v", err, expected)
	}
}

var seedMultiplier = flag.Int("seed-multiplier", 1, "multiplies the number of seeds of the randomized tests")

// forEachSeed runs test in parallel for each seed in [0, seedCount * seedMultiplier).
func forEachSeed(t *testing.T, seedCount int, test func(t *testing.T, seed uint64)) {
	t.Helper()
	for seed := range uint64(seedCount * *seedMultiplier) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			test(t, seed)
		})
	}
}

// runConcurrently calls work(i) in a goroutine for each i in [0, n), and waits for all of them.
func runConcurrently(n int, work func(i int)) {
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { work(i) })
	}
	group.Wait()
}

// scanApplied returns the [applied] column of a conditional write's result, and
// scans the columns after it, if there are any, into destinations.
func scanApplied(row *Row, destinations ...any) (isApplied bool, err error) {
	if len(row.columns) <= 1 {
		destinations = nil
	}
	err = row.Scan(append([]any{&isApplied}, destinations...)...)
	return isApplied, err
}

// insertRows writes rows with c in [0, rowCount) to partition 1 of table t.
func insertRows(t testing.TB, db *DB, rowCount int) {
	t.Helper()
	for c := range rowCount {
		requireNoError(t, db.Exec(background, `INSERT INTO t (k, c, v) VALUES (1, ?, 'v')`, c))
	}
}

func repeatList(element string, count int) string {
	return element + strings.Repeat(", "+element, count-1)
}
