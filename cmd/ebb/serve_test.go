//go:build unix

package main

import (
	"bufio"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

func writeServeFiles(t *testing.T, files map[string]string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// Clients write until the signal arrives, and every acknowledged write must be in the store.
func TestServeKeepsAcknowledgedWrites(t *testing.T) {
	for signal, code := range map[syscall.Signal]int{syscall.SIGTERM: 0, syscall.SIGKILL: -1} {
		dir := writeServeFiles(t, map[string]string{"init.cql": createTable + "SELECT * FROM t;", "secret": "\uFEFFopen sesame\r\n"})
		cmd := newCommand(t, dir, "serve", "--listen", "127.0.0.1:0", "-f", "init.cql", "--password-file", "secret")
		stdout, err := cmd.StdoutPipe()
		if err != nil {
			t.Fatal(err)
		}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		line, err := bufio.NewReader(stdout).ReadString('\n')
		if err != nil || !strings.HasSuffix(line, "with the store in ./ebb-data.\n") {
			t.Fatal(line, err)
		}
		if actual := runProcess(t, newCommand(t, dir, "-e", "DESCRIBE KEYSPACES")); actual.code != 1 || !strings.Contains(actual.stderr, "already open") {
			t.Errorf("a second process: %+v", actual)
		}
		cluster := gocql.NewCluster(strings.Fields(line)[2])
		cluster.Authenticator = gocql.PasswordAuthenticator{Username: "me", Password: "open sesame"}
		cluster.Logger = gocql.NewLogger(gocql.LogLevelNone)
		session, err := cluster.CreateSession()
		if err != nil {
			t.Fatal(err)
		}
		var next atomic.Int64
		var acknowledged sync.Map
		var clients sync.WaitGroup
		for range 16 {
			clients.Go(func() {
				for {
					k := next.Add(1)
					if err := session.Query("INSERT INTO ks.t (k) VALUES (?)", k).Exec(); err != nil {
						return // the server has stopped
					}
					acknowledged.Store(strconv.FormatInt(k, 10), true)
					if k == 300 {
						_ = cmd.Process.Signal(signal) // the exit code shows a failure
					}
				}
			})
		}
		clients.Wait()
		session.Close()
		_ = cmd.Wait() // the exit code is checked next
		if cmd.ProcessState.ExitCode() != code {
			t.Errorf("after %v: %v", signal, cmd.ProcessState)
		}
		for k := range strings.FieldsSeq(mustRun(t, dir, "--format", "csv", "-e", "SELECT k FROM ks.t")) {
			acknowledged.Delete(k)
		}
		for k := range acknowledged.Range {
			t.Errorf("after %v, row %v is lost", signal, k)
		}
	}
}

func TestServeRejectsInvalidFlags(t *testing.T) {
	boundListener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer boundListener.Close()
	dir := writeServeFiles(t, map[string]string{"empty": "\n", "lines": "a\nb\n", "binary": "\xff\xfd", "invalid.cql": "\nSELEC 1;"})
	serve := func(args string) processResult {
		return runProcess(t, newCommand(t, dir, strings.Fields("serve --listen 127.0.0.1:0 "+args)...))
	}
	for args, expected := range map[string]string{
		"--listen 0.0.0.0:0": "needs a password; give --password-file",
		"--listen :0":        "needs a password",
		"--listen 9042":      "needs a host and a port",
		"--listen " + boundListener.Addr().String(): "address already in use",
		"--password-file missing":                   "no such file",
		"--password-file empty":                     "is empty",
		"--password-file lines":                     "one line",
		"--password-file binary":                    "not UTF-8",
		"--tls-cert lines":                          "both --tls-cert and --tls-key",
		"--tls-cert lines --tls-key lines":          "PEM",
		"--now 2030-01-01T00:00:00Z":                "needs --memory",
		"--max-connections 0":                       "at least 1",
		"-f missing.cql":                            "missing.cql",
		"somewhere":                                 "no arguments",
	} {
		if actual := serve(args); actual.code != 1 || actual.stdout != "" || !strings.Contains(actual.stderr, expected) {
			t.Errorf("%s: %+v", args, actual)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "ebb-data")); err == nil {
		t.Error("a store was created")
	}
	if actual := serve("--memory -f invalid.cql"); actual.code != 2 || actual.stdout != "" || !strings.HasPrefix(actual.stderr, "invalid.cql:2:1: ") {
		t.Errorf("a failed script: %+v", actual)
	}
	piped := newCommand(t, dir, "serve", "--listen", "127.0.0.1:0", "--memory", "-f", "-")
	piped.Stdin = strings.NewReader("\nSELEC 1;")
	if actual := runProcess(t, piped); actual.code != 2 || !strings.HasPrefix(actual.stderr, "<stdin>:2:1: ") {
		t.Errorf("a failed script on standard input: %+v", actual)
	}
}

func TestServeRunsRepeatedScripts(t *testing.T) {
	dir := writeServeFiles(t, map[string]string{"schema.cql": createTable, "rows.cql": "INSERT INTO t (k, v) VALUES (1, 'a');"})
	cmd := newCommand(t, dir, "serve", "--listen", "127.0.0.1:0", "-f", "schema.cql", "-f", "rows.cql")
	_, stdout := startProcess(t, cmd)
	if _, err := stdout.ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()); err != nil {
		t.Fatal(err)
	}
	if actual := mustRun(t, dir, "--format", "csv", "-e", "SELECT * FROM ks.t"); actual != "k,v\r\n1,a\r\n" {
		t.Errorf("the table contains %q, expected the row of rows.cql", actual)
	}
}
