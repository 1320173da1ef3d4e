// Package ebbcmd builds the ebb command, and starts its server.
package ebbcmd

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/ebbdb/ebb/bench/internal/measure"
)

// Binary is the path of the ebb command.
type Binary string

// RegisterFlag registers the -ebb flag, which sets b.
func (b *Binary) RegisterFlag(flags *flag.FlagSet) {
	flags.StringVar((*string)(b), "ebb", "", "the ebb `binary` (default: build it from this checkout)")
}

// Build builds the ebb command in dir and sets b to its path, unless -ebb has already set b.
func (b *Binary) Build(ctx context.Context, dir string) error {
	if *b != "" {
		return nil
	}
	root, err := measure.NewCommand(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/ebbdb/ebb").Output()
	if err != nil {
		return fmt.Errorf("locating module github.com/ebbdb/ebb (run from bench/, or set -ebb): %w", err)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	*b = Binary(filepath.Join(dir, "ebb"))
	build := measure.NewCommand(ctx, "go", "build", "-o", string(*b), "./cmd/ebb")
	build.Dir = strings.TrimSpace(string(root))
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	return build.Run()
}

// Server is a running "ebb serve" process.
type Server struct {
	Addr string
	PID  int
	cmd  *exec.Cmd
}

// StartServer serves the store in dir on a free loopback port, with default settings except for flags.
func (b Binary) StartServer(ctx context.Context, dir string, flags ...string) (*Server, error) {
	cmd := measure.NewCommand(ctx, string(b), append([]string{"serve", "--data", dir, "--listen", "127.0.0.1:0"}, flags...)...)
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &Server{PID: cmd.Process.Pid, cmd: cmd}
	line, _ := bufio.NewReader(out).ReadString('\n')
	if _, err := fmt.Sscanf(line, "Listening on %s", &s.Addr); err != nil {
		return nil, errors.Join(fmt.Errorf(`ebb serve printed %q, expected "Listening on ADDRESS"`, line), s.Stop())
	}
	return s, nil
}

// Stop sends SIGTERM to the server, and waits for it to exit.
func (s *Server) Stop() error {
	return errors.Join(s.cmd.Process.Signal(syscall.SIGTERM), s.cmd.Wait())
}
