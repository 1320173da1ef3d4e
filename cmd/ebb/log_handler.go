package main

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
)

// warningHandler prints what the store logs as warnings of the command. It prints each
// message once, because background work that fails is retried.
type warningHandler struct {
	printed sync.Map
}

func (*warningHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn
}

func (h *warningHandler) Handle(_ context.Context, record slog.Record) error {
	if _, isRepeat := h.printed.LoadOrStore(record.Message, true); isRepeat {
		return nil
	}
	text := "warning: " + strings.TrimPrefix(record.Message, "ebb: ")
	record.Attrs(func(attr slog.Attr) bool {
		text += "; " + attr.String()
		return true
	})
	printError(errors.New(text))
	return nil
}

// WithAttrs and WithGroup are never called by the store.
func (h *warningHandler) WithAttrs([]slog.Attr) slog.Handler { return h }

func (h *warningHandler) WithGroup(string) slog.Handler { return h }
