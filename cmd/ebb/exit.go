package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/ebbdb/ebb/internal/render"
	"github.com/ebbdb/ebb/shell"
)

// The exit codes. A signal gives exitSignal plus its number, as in a Unix shell.
const (
	exitCannotStart = 1
	exitFailed      = 2
	exitSignal      = 128
)

// failedError marks an error that occurred after a command had started its work.
type failedError struct{ error }

func (e failedError) Unwrap() error { return e.error }

// markFailed marks err, if there is one, to exit with [exitFailed].
func markFailed(err error) error {
	if err == nil {
		return nil
	}
	return failedError{err}
}

// signalError is the cause of a context that a signal canceled.
type signalError struct{ syscall.Signal }

func (e signalError) Error() string { return e.String() }

// runCommandLine runs the command line and returns the exit code.
func runCommandLine(args []string) int {
	// A closed pipe becomes a write error, so that the store is still closed cleanly.
	signal.Ignore(syscall.SIGPIPE)
	ctx := newSignalContext()
	root := newRootCommand()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	signalErr, isSignaled := errors.AsType[signalError](context.Cause(ctx))
	switch {
	case err == nil:
		return 0
	case isSignaled && errors.Is(err, context.Canceled):
		return exitSignal + int(signalErr.Signal)
	case errors.Is(err, syscall.EPIPE):
		return exitSignal + int(syscall.SIGPIPE)
	case errors.Is(err, shell.ErrFailed):
		return exitFailed
	}
	printError(err)
	if _, ok := errors.AsType[failedError](err); ok {
		return exitFailed
	}
	return exitCannotStart
}

func printError(err error) { _, _ = fmt.Fprintln(os.Stderr, "ebb:", render.Escape(err.Error())) }

// newSignalContext returns a context that the first SIGINT, SIGTERM or SIGHUP cancels.
// A second signal terminates the process immediately.
func newSignalContext() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	go func() {
		number, _ := (<-signals).(syscall.Signal)
		signal.Stop(signals)
		cancel(signalError{number})
	}()
	return ctx
}
