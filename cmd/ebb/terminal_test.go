//go:build unix

package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// testTerminal is ebb at its prompt in a pseudo-terminal.
type testTerminal struct {
	*testing.T
	cmd    *exec.Cmd
	pty    *os.File
	output chan []byte
	unread string
}

func openTerminal(t *testing.T, cmd *exec.Cmd, columns uint16) *testTerminal {
	t.Helper()
	file, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: columns})
	if err != nil {
		t.Fatal(err)
	}
	term := &testTerminal{T: t, cmd: cmd, pty: file, output: make(chan []byte, 1<<16)}
	t.Cleanup(func() { _, _ = cmd.Wait(), file.Close() })
	go func() {
		defer close(term.output)
		buffer := make([]byte, 4096)
		for {
			n, err := file.Read(buffer)
			if err != nil {
				return
			}
			term.output <- bytes.ReplaceAll(buffer[:n], []byte("\r"), nil)
		}
	}()
	term.waitForOutput("ebb> ")
	return term
}

// openTerminalWithTable starts a prompt in the keyspace ks, which has the table t.
func openTerminalWithTable(t *testing.T, dir string) *testTerminal {
	t.Helper()
	term := openTerminal(t, newCommand(t, dir, manualClockFlags...), 100)
	term.sendKeys(createTable+" SHOW HOST\r", "Connected to", "ebb:ks> ")
	return term
}

// waitForOutput returns the output through the next appearance of text.
func (term *testTerminal) waitForOutput(text string) string {
	term.Helper()
	for {
		if before, after, ok := strings.Cut(term.unread, text); ok {
			term.unread = after
			return before + text
		}
		select {
		case chunk, ok := <-term.output:
			if !ok {
				term.Fatalf("ebb ended without printing %q, after %q", text, term.unread)
			}
			term.unread += string(chunk)
		case <-time.After(time.Minute):
			term.Fatalf("ebb never printed %q, after %q", text, term.unread)
		}
	}
}

// sendKeys types keys, and then waits for each of texts in order.
func (term *testTerminal) sendKeys(keys string, texts ...string) (output string) {
	term.Helper()
	if _, err := io.WriteString(term.pty, keys); err != nil {
		term.Fatal(err)
	}
	for _, text := range texts {
		output += term.waitForOutput(text)
	}
	return output
}

func (term *testTerminal) waitForExit(code int) {
	term.Helper()
	term.waitForOutput("\x1b[?2004l") // the terminal is restored
	if err := term.cmd.Wait(); term.cmd.ProcessState.ExitCode() != code {
		term.Errorf("ebb ended with %v, expected exit code %d", err, code)
	}
}

func TestPromptRunsExample(t *testing.T) {
	term := openTerminal(t, newCommand(t, t.TempDir(), manualClockFlags...), 0) // some terminals report no width
	term.sendKeys(readFile(t, examplesDir+"/clicks.cql"), strings.SplitAfter(readFile(t, examplesDir+"/clicks.out"), "(1 rows)\n")...)
	term.sendKeys("\x04")
	term.waitForExit(0)
}

func TestPastePreservesText(t *testing.T) {
	long := strings.Repeat("né ", 7000)
	term := openTerminalWithTable(t, t.TempDir())
	term.sendKeys("INSERT INTO t (k, v)\r\n\tVALUES\t(1, 'a\tb\r\n\tc');\r\nSELECT v FROM t;\r\n", ` a\tb\n\tc`+"\n")
	term.sendKeys("\x1b[200~UPDATE t SET v = '\t\x03"+long+"' WHERE k = 1;\rSELECT v FROM t;\x1b[201~\r", ` \t\x03`+long+"\n")
}

func TestCompletion(t *testing.T) {
	term := openTerminalWithTable(t, t.TempDir())
	term.sendKeys("CREATE TABLE visits (visitor int PRIMARY KEY); SHOW HOST\r", "Connected to")
	term.sendKeys("sel\t", "select ")
	term.sendKeys("* from vi\t", "from visits ")
	term.sendKeys("\r", "... ")
	term.sendKeys("where vi\t", "where visitor")
	term.sendKeys(" = 1;\r", "(0 rows)")
	term.sendKeys("SHOW \t", "HOST", "TTL", "VERSION")
}

func TestCtrlC(t *testing.T) {
	term := openTerminalWithTable(t, t.TempDir())
	term.sendKeys("DROP TABLE t\r", "... ")
	term.sendKeys("\x03", "^C", "ebb:ks> ")
	term.sendKeys("; ALTER TABLE t WITH expiry_log = 60; WATCH t\r", "Ctrl-C stops")
	term.sendKeys("DROP TABLE t;\r\x03", "ebb:ks> ") // the queued input is discarded too
	term.sendKeys("SELECT * FROM t;\r", "(0 rows)")
}

func TestPromptRunsCopy(t *testing.T) {
	term := openTerminalWithTable(t, t.TempDir())
	term.sendKeys("COPY t (k, v) FROM STDIN;\r", "[copy] ")
	term.sendKeys("\x1b[200~1,a\x1b\r\x1b[201~", "[copy] ")
	term.sendKeys("\\.\r", "1 row imported")
	term.sendKeys("COPY t FROM STDIN;\r", "[copy] ")
	term.sendKeys("2,b\x03", "Cancelled.")
	term.sendKeys("COPY t (k, v) TO STDOUT;\r", `1,a\x1b`+"\n")
	term.sendKeys("COPY t TO 'out.csv';\r", "Exporting", "1 row exported")
}

func TestPromptExitDiscardsUnfinishedStatement(t *testing.T) {
	dir := t.TempDir()
	mustRun(t, dir, "-e", createTable)
	term := openTerminal(t, newCommand(t, dir), 80)
	term.sendKeys("nonsense;\rDROP TABLE ks.t\r", "error: ", "... ")
	term.sendKeys("\x04")
	term.waitForExit(0)

	term = openTerminal(t, newCommand(t, dir), 80)
	term.sendKeys("DROP TABLE ks.t;", "ks.t;")
	if err := term.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	term.waitForExit(exitSignal + int(syscall.SIGTERM))
	mustRun(t, dir, "-e", "SELECT * FROM ks.t")
}

func TestHistory(t *testing.T) {
	dir := t.TempDir()
	term := openTerminal(t, newCommand(t, dir, "--memory"), 80)
	term.sendKeys("CREATE ROLE r WITH PASSWORD = 'secret';\rSELECT (text)'a\rb' -- why\rFROM system.local;\r\x04", "(1 rows)")
	term.waitForExit(0)
	path := filepath.Join(dir, "history")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || strings.Count(readFile(t, path), "\n") != 1 {
		t.Errorf("the history is %v, %v, and contains %q", info, err, readFile(t, path))
	}
	term = openTerminal(t, newCommand(t, dir, "--memory"), 80)
	term.sendKeys("\x1b[A\r", ` a\nb`+"\n", "(1 rows)")
	term.sendKeys("SHOW HOST\r", "Connected to")
	term.sendKeys("\x1b[A\x1b[A\r", "(1 rows)")
}

func TestPaging(t *testing.T) {
	term := openTerminalWithTable(t, t.TempDir())
	term.sendKeys("INSERT INTO t (k) VALUES (1); INSERT INTO t (k) VALUES (2); INSERT INTO t (k) VALUES (3); PAGING 1\r", "Page size: 1")
	term.sendKeys("SELECT k FROM t;\r", "---MORE---")
	term.sendKeys(" ", "---MORE---")
	term.sendKeys("q", "(stopped after 2 rows)")
	term.sendKeys("SELECT k FROM t;\r", "---MORE---")
	term.sendKeys("\x03", "(stopped after 1 rows)")
	term.sendKeys("SELECT k FROM t LIMIT 1;\r", "(1 rows)")
}

func TestPromptColorAndTimeZone(t *testing.T) {
	cmd := newCommand(t, t.TempDir(), manualClockFlags...)
	cmd.Env = append(cmd.Env, "NO_COLOR=", "TZ=Asia/Tokyo")
	openTerminal(t, cmd, 80).sendKeys("SELECT currentTimestamp() FROM system.local;\r", "\x1b[32m2030-01-01 09:00:00.000000+0900\x1b[0m")
}

func TestClosedPipeExitsWithoutMessage(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil || r.Close() != nil {
		t.Fatal(err)
	}
	defer func() { _ = w.Close() }()
	var stderr bytes.Buffer
	cmd := newCommand(t, t.TempDir(), "--memory", "-e", "SELECT * FROM system.local")
	cmd.Stdout, cmd.Stderr = w, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != exitSignal+int(syscall.SIGPIPE) || stderr.Len() > 0 {
		t.Errorf("ebb ended with %v, and printed %q", err, &stderr)
	}
}

func TestSignalCancelsBlockedScript(t *testing.T) {
	cmd := newCommand(t, t.TempDir(), "--memory")
	stdin, stdout := startProcess(t, cmd)
	_, _ = io.WriteString(stdin, "SHOW HOST\n")
	if _, err := stdout.ReadString('\n'); err != nil || cmd.Process.Signal(syscall.SIGTERM) != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exitSignal+int(syscall.SIGTERM) {
		t.Errorf("ebb ended with %v", err)
	}
}
