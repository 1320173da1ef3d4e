// Package progress passes the progress of a long statement from the engine to the shell, through the statement's context.
package progress

import "context"

// Reporter receives the number of rows that a statement has changed so far. It is called
// on the statement's goroutine with no lock held, and must return quickly.
type Reporter func(rowCount int64)

type contextKey struct{}

// WithReporter returns a context whose statements call reporter.
func WithReporter(ctx context.Context, reporter Reporter) context.Context {
	return context.WithValue(ctx, contextKey{}, reporter)
}

// Report calls the context's reporter, if it has one.
func Report(ctx context.Context, rowCount int64) {
	if reporter, ok := ctx.Value(contextKey{}).(Reporter); ok {
		reporter(rowCount)
	}
}
