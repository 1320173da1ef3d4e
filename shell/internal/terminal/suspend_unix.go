//go:build unix

package terminal

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// suspendTimeout bounds the wait for SIGTSTP to take effect. The kernel discards the
// signal in an orphaned process group, such as a session leader's, so no SIGCONT follows.
const suspendTimeout = 250 * time.Millisecond

// suspendProcessGroup stops the process group, as a terminal does for Ctrl-Z. It
// returns when the process continues, or if it was not stopped.
func suspendProcessGroup() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if syscall.Kill(0, syscall.SIGTSTP) != nil {
		return
	}
	select {
	case <-continued:
	case <-time.After(suspendTimeout):
	}
}
