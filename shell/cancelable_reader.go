package shell

import (
	"context"
	"io"
)

// cancelableReader is a reader whose Read returns when ctx is canceled, even if source is blocked.
type cancelableReader struct {
	ctx    context.Context
	source io.Reader
	// buffer receives the data, because an abandoned read outlives the caller's slice.
	buffer []byte
}

func (r *cancelableReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	if len(r.buffer) < len(p) {
		r.buffer = make([]byte, len(p))
	}
	var n int
	done := make(chan error, 1)
	go func(buffer []byte) {
		var err error
		n, err = r.source.Read(buffer)
		done <- err
	}(r.buffer[:len(p)])
	select {
	case err := <-done:
		return copy(p, r.buffer[:n]), err
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}
