//go:build unix

package main

import (
	"bufio"
	"io"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

func TestPasswordPromptDoesNotReadStdin(t *testing.T) {
	dir := t.TempDir()
	cmd := newCommand(t, dir, "--host", startSecureServer(t, dir), "--ssl-ca", "ca.pem", "-u", "ann")
	cmd.Stdin = strings.NewReader("SELECT cluster_name FROM system.local;")
	// Standard input is the script, so the terminal is the one of standard output.
	screen, err := pty.StartWithAttrs(cmd, nil, &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = screen.Close() }()
	output := bufio.NewReader(screen)
	if prompt, err := output.ReadString(':'); err != nil || !strings.Contains(prompt, "Password for ann") {
		t.Fatalf("actual %q, %v", prompt, err)
	}
	if _, err := io.WriteString(screen, hostPassword+"\r"); err != nil {
		t.Fatal(err)
	}
	rest, _ := io.ReadAll(output) // a pseudo-terminal returns an error instead of EOF
	if err := cmd.Wait(); err != nil || !strings.Contains(string(rest), "(1 rows)") || strings.Contains(string(rest), hostPassword) {
		t.Errorf("actual %q, %v", rest, err)
	}
}
