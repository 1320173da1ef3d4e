package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// newCommand prepares ebb to run in dir, which is also its home.
func newCommand(t *testing.T, dir string, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "EBB_TEST_AS_COMMAND=1", "TZ=", "NO_COLOR=1", "TERM=xterm", "EBB_HISTORY="+filepath.Join(dir, "history"))
	return cmd
}

type processResult struct {
	stdout, stderr string
	code           int
}

func runProcess(t *testing.T, cmd *exec.Cmd) processResult {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return processResult{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// mustRun runs ebb in dir, and returns its output.
func mustRun(t *testing.T, dir string, args ...string) string {
	t.Helper()
	actual := runProcess(t, newCommand(t, dir, args...))
	if actual.code != 0 || actual.stderr != "" {
		t.Fatalf("ebb %q: %+v", args, actual)
	}
	return actual.stdout
}

// startProcess runs cmd with pipes for its standard input and output.
func startProcess(t *testing.T, cmd *exec.Cmd) (io.WriteCloser, *bufio.Reader) {
	t.Helper()
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return stdin, bufio.NewReader(stdout)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// startScript returns a process that has run script, and is waiting for more input.
func startScript(t *testing.T, dir, script string) *exec.Cmd {
	t.Helper()
	cmd := newCommand(t, dir)
	stdin, stdout := startProcess(t, cmd)
	if _, err := io.WriteString(stdin, script+" SHOW HOST;\n"); err != nil {
		t.Fatal(err)
	}
	if _, err := stdout.ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return cmd
}

func killProcess(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if err := cmd.Process.Kill(); err != nil || cmd.Wait() == nil {
		t.Fatal("ebb was not killed", err)
	}
}
