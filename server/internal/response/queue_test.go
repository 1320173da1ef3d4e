package response

import (
	"errors"
	"io"
	"testing"
	"time"

	"github.com/ebbdb/ebb/server/internal/frame"
)

func TestEventBacklogFailsQueue(t *testing.T) {
	const testTimeout = 30 * time.Second
	_, unreadPipe := io.Pipe()
	failures := make(chan error, 2)
	q := NewQueue(frame.NewWriter(unreadPipe), nil, func(err error) { failures <- errors.Join(err, unreadPipe.Close()) })
	for range 4 * maxBacklogSize / 1024 {
		q.SendEvent(make([]byte, 1024))
	}
	select {
	case err := <-failures:
		if !errors.Is(err, ErrBacklog) {
			t.Fatalf("got %v, expected %v", err, ErrBacklog)
		}
	case <-time.After(testTimeout):
		t.Fatalf("the queue did not fail within %s", testTimeout)
	}
	q.Drain()
}
