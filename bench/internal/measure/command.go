package measure

import (
	"context"
	"os"
	"os/exec"
	"syscall"
)

// NewCommand returns a command that writes to this process's stderr, and is killed when this process exits.
func NewCommand(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}
