package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// TestMain lets the test binary run as ebb, so that tests start real processes.
func TestMain(m *testing.M) {
	if os.Getenv("EBB_TEST_AS_COMMAND") != "" {
		main()
	}
	os.Exit(m.Run())
}

const (
	createKeyspace = "CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};"
	createTable    = createKeyspace + "USE ks; CREATE TABLE t (k int PRIMARY KEY, v text);"
)

var manualClockFlags = []string{"--memory", "--now", "2030-01-01T00:00:00Z"}

const examplesDir = "../../testdata/examples"

func TestExampleFromEverySource(t *testing.T) {
	script, expected := readFile(t, examplesDir+"/clicks.cql"), readFile(t, examplesDir+"/clicks.out")
	piped := newCommand(t, t.TempDir(), manualClockFlags...)
	piped.Stdin = strings.NewReader(script)
	for name, cmd := range map[string]*exec.Cmd{
		"-f":   newCommand(t, examplesDir, append(manualClockFlags, "-f", "clicks.cql")...),
		"-e":   newCommand(t, t.TempDir(), append(manualClockFlags, "-e", script)...),
		"pipe": piped,
	} {
		if actual := runProcess(t, cmd); actual != (processResult{stdout: expected}) {
			t.Errorf("%s: %+v", name, actual)
		}
	}
}

func TestStartupFailureCreatesNoFiles(t *testing.T) {
	for args, expected := range map[string]string{
		"--now 2030-01-01T00:00:00Z": "--memory",
		"--memory --now tomorrow":    "2030-01-01T00:00:00Z",
		"--memory --data d":          "not both",
		"-e x -f y":                  "not both",
		"-f - -f missing.cql":        "missing.cql",
		"-f - -f -":                  "only once",
		"--data a --data b":          `already set to "a"`,
		"-k a -k b":                  `already set to "a"`,
		"dump --data a --data b":     `already set to "a"`,
		"-f missing.cql":             "missing.cql",
		"-f .":                       "directory",
		"--format xml":               "table, csv or json",
		"--no-formula-guard":         "needs --format csv",
		"--encoding klingon":         "klingon",
		"--sync never":               "always or periodic",
		"--cache-size 64":            "512MB",
		"--nonsense":                 "--help",
		"bakup":                      "did you mean backup?",
		"--memory -k nowhere":        "nowhere",
		"-k shop -e x":               "ebb-data",
		"check somewhere":            "give the store with --data",
		"backup":                     "one argument",
		"backup copy":                "ebb-data",
		"check":                      "ebb-data",
		"check --reset-clock":        "ebb-data",
	} {
		dir := t.TempDir()
		actual := runProcess(t, newCommand(t, dir, strings.Fields(args)...))
		if entries, _ := os.ReadDir(dir); actual.code != exitCannotStart || !strings.Contains(actual.stderr, expected) || len(entries) > 0 {
			t.Errorf("ebb %s: %+v, leaving %v; expected exit code 1 and %q", args, actual, entries, expected)
		}
	}
}

func TestFailedStatementExitsWith2(t *testing.T) {
	for _, continueFlag := range []string{"--continue=false", "--continue"} {
		actual := runProcess(t, newCommand(t, t.TempDir(), "--memory", continueFlag, "-e", "\n USE nowhere; SHOW HOST"))
		if actual.code != exitFailed || !strings.HasPrefix(actual.stderr, "<command line>:2:2: ") || (actual.stdout != "") != (continueFlag == "--continue") {
			t.Errorf("%s: %+v", continueFlag, actual)
		}
	}
}

func TestStoreOnDisk(t *testing.T) {
	dir := t.TempDir()
	mustRun(t, dir, "--cache-size", "16MB", "-e", createTable+"INSERT INTO t (k, v) VALUES (1, 'kept')")
	if actual := runProcess(t, newCommand(t, dir, "-e", "ADVANCE 1s")); actual.code != exitFailed || !strings.Contains(actual.stderr, "--memory") {
		t.Errorf("ADVANCE on disk: %+v", actual)
	}
	mustRun(t, dir, "backup", "copy")
	mustRun(t, dir, "check", "--data", "copy", "--reset-clock")
	if actual := mustRun(t, dir, "--data", "copy", "-k", "KS", "--format", "csv", "-e", "SELECT * FROM t"); actual != "k,v\r\n1,kept\r\n" {
		t.Errorf("the backup contains %q", actual)
	}
	if actual := runProcess(t, newCommand(t, dir, "backup", "copy")); actual.code != exitFailed {
		t.Errorf("a backup over another: %+v", actual)
	}
}

func TestFormulaGuardFlag(t *testing.T) {
	const script = createTable + "INSERT INTO t (k, v) VALUES (-1, '=1+1'); SELECT * FROM t"
	for flag, expected := range map[string]string{"--no-formula-guard=false": "-1,'=1+1", "--no-formula-guard": "-1,=1+1"} {
		if actual := mustRun(t, t.TempDir(), "--memory", "--format", "csv", flag, "-e", script); actual != "k,v\r\n"+expected+"\r\n" {
			t.Errorf("%s: printed %q, expected the row %q", flag, actual, expected)
		}
	}
}

// A write is on disk by the time that ebb prints the result of a later statement.
func TestKilledScriptKeepsItsWrites(t *testing.T) {
	dir := t.TempDir()
	cmd := startScript(t, dir, createTable+"INSERT INTO t (k, v) VALUES (1, 'kept');")
	if actual := runProcess(t, newCommand(t, dir, "-e", "")); actual.code != exitCannotStart || !strings.Contains(actual.stderr, "ebb-data") {
		t.Errorf("a second process: %+v", actual)
	}
	killProcess(t, cmd)
	if actual := mustRun(t, dir, "--format", "json", "-e", "SELECT v FROM ks.t"); actual != "{\"v\": \"kept\"}\n" {
		t.Errorf("the store contains %q", actual)
	}
}

func TestParseCacheSize(t *testing.T) {
	for text, expected := range map[string]int64{
		"64MB": 64 << 20, "2g": 2 << 30, "1 GiB": 1 << 30, "1048576": 1 << 20,
		"": 0, "MB": 0, "-1GB": 0, "1.5GB": 0, "12KB": 0, "9999999999TB": 0,
	} {
		if actual, err := parseCacheSize(text); actual != expected || (err == nil) != (expected > 0) {
			t.Errorf("%q gave %d, %v; expected %d", text, actual, err, expected)
		}
	}
}
