package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/server/ebbtest"
)

func TestDumpRoundTripsThroughServer(t *testing.T) {
	dir, host := t.TempDir(), ebbtest.Start(t).Addr
	mustRun(t, dir, "-e", createTable+"INSERT INTO t (k, v) VALUES (1, 'a') USING TTL 1000; INSERT INTO t (k, v) VALUES (2, 'b')")
	runPipeline := func(from, to string) {
		t.Helper()
		dumped := runProcess(t, newCommand(t, dir, strings.Fields(from)...))
		load := newCommand(t, dir, strings.Fields(to)...)
		load.Stdin = strings.NewReader(dumped.stdout)
		loaded := runProcess(t, load)
		if dumped.code != 0 || !strings.Contains(dumped.stderr, "note:") || loaded != (processResult{}) {
			t.Fatalf("%s: %+v\n%s: %+v", from, dumped, to, loaded)
		}
	}
	runPipeline("dump --cassandra ks", "--host "+host)
	runPipeline("dump --host "+host, "--data back")
	const query = "SELECT k, v, WRITETIME(v), EXPIRY(v) FROM ks.t"
	if actual, expected := mustRun(t, dir, "--data", "back", "-e", query), mustRun(t, dir, "-e", query); actual != expected {
		t.Errorf("actual %s\nexpected %s", actual, expected)
	}
}

func TestTruncatedDumpFailsToLoad(t *testing.T) {
	dir := t.TempDir()
	mustRun(t, dir, "-e", createTable+"INSERT INTO t (k, v) VALUES (1, 'a') USING TTL 1000")
	dump := mustRun(t, dir, "dump")
	for i, truncateAt := range []string{"INSERT INTO", " USING EXPIRY"} {
		truncated, _, _ := strings.Cut(dump, truncateAt)
		if err := os.WriteFile(filepath.Join(dir, "truncated.cql"), []byte(truncated), 0o600); err != nil {
			t.Fatal(err)
		}
		data := []string{"one", "two"}[i]
		if actual := runProcess(t, newCommand(t, dir, "--data", data, "-f", "truncated.cql")); actual.code != exitFailed || !strings.Contains(actual.stderr, "truncated") {
			t.Errorf("truncated at %q: %+v", truncateAt, actual)
		}
		if rows := mustRun(t, dir, "--data", data, "-e", "SELECT * FROM ks.t"); !strings.Contains(rows, "(0 rows)") {
			t.Errorf("a statement that had lost its expiration time was run: %s", rows)
		}
	}
}

func TestDumpCreatesNoStore(t *testing.T) {
	dir := t.TempDir()
	actual := runProcess(t, newCommand(t, dir, "dump"))
	if entries, _ := os.ReadDir(dir); actual.code != exitCannotStart || actual.stdout != "" || len(entries) > 0 {
		t.Errorf("actual %+v, and files %v", actual, entries)
	}
}
