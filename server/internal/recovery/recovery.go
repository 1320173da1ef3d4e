// Package recovery converts panics to errors, so that a panic in one of the server's
// goroutines does not end the program that embeds it.
package recovery

import (
	"fmt"
	"runtime/debug"
)

// PanicError is a recovered panic. Its source is a bug in ebb, or in the program's
// listener, connections, TLS callbacks or log handler.
type PanicError struct {
	// Cause is the argument of panic, and Stack the stack trace of the goroutine.
	Cause any
	Stack string
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %v", e.Cause) }

// Call calls function, and returns its error, or its panic as a [*PanicError].
func Call(function func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &PanicError{Cause: cause, Stack: string(debug.Stack())}
		}
	}()
	return function()
}

// Run is [Call] for a function that returns no error.
func Run(function func()) error {
	return Call(func() error {
		function()
		return nil
	})
}
