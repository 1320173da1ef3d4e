package storage

import (
	"context"
	"log/slog"
)

// newSafeLogger returns a logger whose handler cannot panic, since goroutines of Pebble use it too. A nil logger discards.
func newSafeLogger(logger *slog.Logger) *slog.Logger {
	if logger == nil {
		return slog.New(slog.DiscardHandler)
	}
	return slog.New(recoveringHandler{logger.Handler()})
}

// recoveringHandler drops a record whose handler panics. There is nowhere left to report that.
type recoveringHandler struct{ slog.Handler }

func (h recoveringHandler) Enabled(ctx context.Context, level slog.Level) bool {
	defer func() { _ = recover() }()
	return h.Handler.Enabled(ctx, level)
}

func (h recoveringHandler) Handle(ctx context.Context, record slog.Record) error {
	defer func() { _ = recover() }()
	return h.Handler.Handle(ctx, record)
}
