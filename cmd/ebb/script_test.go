package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRepeatedScriptsRunInOrder(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"schema,1.cql": createTable, "insert.cql": "INSERT INTO t (k, v) VALUES (1, 'a')",
		"select.cql": "SELECT v FROM t", "invalid.cql": "SELECT nope FROM t", "exit.cql": "EXIT",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const row = "{\"v\": \"a\"}\n"
	for _, test := range []struct {
		args     string // separated by |
		expected processResult
	}{
		{"-f|schema,1.cql|-f|insert.cql|-f|select.cql", processResult{stdout: row}},
		{"-f|schema,1.cql|-f|-|-f|select.cql", processResult{stdout: row}},
		{"-f|schema,1.cql|-f|insert.cql|-f|exit.cql|-f|select.cql", processResult{}},
		{"-f|schema,1.cql|-f|insert.cql|-f|invalid.cql|-f|select.cql", processResult{"", "invalid.cql:1:1: ", exitFailed}},
		{"--continue|-f|schema,1.cql|-f|invalid.cql|-f|insert.cql|-f|select.cql", processResult{row, "invalid.cql:1:1: ", exitFailed}},
		{"-e|" + createTable + "|-e|INSERT INTO t (k, v) VALUES (1, 'a')|-e|SELECT v FROM t", processResult{stdout: row}},
		{"-e|" + createTable + "|-e|SELECT nope FROM t", processResult{"", "<command line 2>:1:1: ", exitFailed}},
	} {
		cmd := newCommand(t, dir, strings.Split("--memory|--format|json|"+test.args, "|")...)
		cmd.Stdin = strings.NewReader("INSERT INTO t (k, v) VALUES (1, 'a');")
		actual := runProcess(t, cmd)
		if actual.stdout != test.expected.stdout || actual.code != test.expected.code || !strings.HasPrefix(actual.stderr, test.expected.stderr) {
			t.Errorf("%s: result %+v, expected %+v", test.args, actual, test.expected)
		}
	}
}

func TestReadOnlyScriptCreatesNoStore(t *testing.T) {
	const reads = "USE system; SELECT key FROM local; DESCRIBE KEYSPACES; SHOW HOST; COPY local (key) TO STDOUT;"
	scriptPath := filepath.Join(t.TempDir(), "reads.cql")
	if err := os.WriteFile(scriptPath, []byte(reads), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		args []string
		code int
	}{
		{nil, 0},
		{[]string{"-e", reads}, 0},
		{[]string{"-f", scriptPath}, 0},
		{[]string{"--data", "parent/store", "-k", "system", "-e", "SOURCE '" + scriptPath + "'"}, 0},
		{[]string{"--continue", "-e", "SELECT * FROM ks.t; SELCT 1;" + reads}, exitFailed},
	} {
		dir := t.TempDir()
		cmd := newCommand(t, dir, test.args...)
		cmd.Stdin = strings.NewReader(reads)
		actual := runProcess(t, cmd)
		entries, err := os.ReadDir(dir)
		if err != nil || len(entries) > 0 || actual.code != test.code || !strings.HasSuffix(actual.stdout, "\nlocal\n") {
			t.Errorf("%q: result %+v, directory entries %v, error %v", test.args, actual, entries, err)
		}
	}
}

func TestFirstWriteCreatesStoreAndKeepsSession(t *testing.T) {
	dir := t.TempDir()
	output := mustRun(t, dir, "-e", "USE system; CONSISTENCY QUORUM; SELECT key FROM local;"+createKeyspace+
		"SELECT key FROM local; CONSISTENCY; CREATE TABLE ks.t (k int PRIMARY KEY); INSERT INTO ks.t (k) VALUES (1)")
	if strings.Count(output, "(1 rows)") != 2 || !strings.Contains(output, "Current consistency level is QUORUM") {
		t.Errorf("the keyspace or the consistency level was lost: %s", output)
	}
	if actual := mustRun(t, dir, "--format", "csv", "-e", "SELECT k FROM ks.t"); actual != "k\r\n1\r\n" {
		t.Errorf("the table contains %q, expected the key 1", actual)
	}
}

func TestStoreCreationFailureEndsScript(t *testing.T) {
	dir := t.TempDir()
	cmd := newCommand(t, dir, "--continue", "--data", "store")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdin, stdout := startProcess(t, cmd)
	_, _ = io.WriteString(stdin, "SHOW HOST\n") // a failure shows in the read
	if _, err := stdout.ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "store"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(stdin, createTable) // a failure shows in the exit code
	err := errors.Join(stdin.Close(), cmd.Wait())
	if cmd.ProcessState.ExitCode() != exitCannotStart || strings.Count(stderr.String(), "\n") != 1 {
		t.Errorf("ebb ended with %v and printed %q, expected exit code 1 and one error", err, &stderr)
	}
}
