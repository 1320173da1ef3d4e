package server

import (
	"errors"
	"log/slog"

	"github.com/ebbdb/ebb/server/internal/recovery"
)

// logPanic logs err with its stack if it is a [*recovery.PanicError].
func (s *Server) logPanic(err error) {
	if recovered, ok := errors.AsType[*recovery.PanicError](err); ok {
		s.log(slog.LevelError, "recovered from a panic", "cause", recovered.Cause, "stack", recovered.Stack)
	}
}

// runIsolated calls function. A panic in it is logged, and closes only this connection.
func (c *conn) runIsolated(function func()) {
	if err := recovery.Run(function); err != nil {
		c.abortWithError(err)
	}
}
