// Package response delivers encoded responses to clients, and holds back the response
// to a write until the write is durable.
//
// Each connection has a [Queue]. One [GroupCommitter] serves all of them, so that
// the writes of every connection share one sync.
//
// Lock order: Queue.mu, then GroupCommitter.mu.
package response

import (
	"errors"
	"sync"

	"github.com/ebbdb/ebb/server/internal/bufferpool"
	"github.com/ebbdb/ebb/server/internal/frame"
	"github.com/ebbdb/ebb/server/internal/recovery"
)

// The limits of a queue, in bytes.
const (
	// flushThreshold is the size above which queued responses are written without a Flush.
	flushThreshold = bufferpool.SmallSize
	// maxUnsyncedSize bounds the responses that wait for the next sync.
	maxUnsyncedSize = 64 << 10
	// maxBacklogSize is the queued size above which an event fails the connection.
	maxBacklogSize = 1 << 20
)

// ErrBacklog fails a connection whose client does not read its events.
var ErrBacklog = errors.New("the client has more than the limit of 1 MiB of unread responses and events")

// Queue buffers a connection's responses, so that one system call writes many.
//
// The goroutine that sets writing owns the writer until it has emptied the queue.
// [Queue.Send] blocks while the queue is full, which applies backpressure to a client
// that does not read. The group committer and [Queue.SendEvent] never wait for the client.
type Queue struct {
	writer    *frame.Writer
	committer *GroupCommitter
	// onError is called, with mu held, when the connection fails. Later responses are discarded.
	onError func(error)

	// mu guards the fields below.
	mu sync.Mutex
	// changed is broadcast when queued is drained, and when writing ends.
	changed         sync.Cond
	writing, failed bool
	// queued holds whole frames that are ready to write. It is double-buffered with spare.
	queued, spare []byte
	// unsynced holds the responses that wait for the next sync, and syncing those that
	// wait for the one in progress.
	unsynced, syncing []byte
	// syncRequested is set while the queue is registered for the committer's next sync.
	syncRequested bool
}

// NewQueue returns a queue that writes to writer, and reports a failure to onError.
func NewQueue(writer *frame.Writer, committer *GroupCommitter, onError func(error)) *Queue {
	q := &Queue{writer: writer, committer: committer, onError: onError}
	q.changed.L = &q.mu
	return q
}

// ConfigureWriter calls [frame.Writer.Configure]. No write may be in progress.
func (q *Queue) ConfigureWriter(version frame.Version, compression frame.Compression) {
	q.writer.Configure(version, compression)
}

// Send queues response until the next Flush, or writes it now if the queue exceeds
// flushThreshold. It does not retain response.
func (q *Queue) Send(response []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.writing && len(q.queued)+len(response) > flushThreshold {
		q.changed.Wait()
	}
	if len(response) > flushThreshold {
		q.writeAllLocked(response)
		return
	}
	q.queued = append(q.queued, response...)
	if len(q.queued) > flushThreshold {
		q.writeAllLocked(nil)
	}
}

// SendAfterSync copies response, and sends it once a sync that starts after this call
// has completed. It reports false, and does nothing, if the queue is full.
func (q *Queue) SendAfterSync(response []byte) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.unsynced)+len(response) > maxUnsyncedSize || len(q.queued) > flushThreshold+maxUnsyncedSize {
		return false
	}
	q.unsynced = append(q.unsynced, response...)
	return true
}

// SendEvent sends an event frame without blocking.
func (q *Queue) SendEvent(event []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.queued) > maxBacklogSize && !q.failed {
		q.failed = true
		q.onError(ErrBacklog)
	}
	q.queued = append(q.queued, event...)
	q.startBackgroundWriteLocked()
}

// Flush requests a sync for the unsynced responses, and writes the queued ones unless
// another goroutine is already writing.
func (q *Queue) Flush() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.unsynced) > 0 && !q.syncRequested {
		q.syncRequested = true
		q.committer.requestSync(q)
	}
	if len(q.queued) > 0 && !q.writing {
		q.writeAllLocked(nil)
	}
}

// Drain blocks until every response has been written or discarded.
func (q *Queue) Drain() {
	q.Flush()
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.writing || len(q.unsynced)+len(q.syncing) > 0 {
		q.changed.Wait()
	}
}

// IsWriting reports whether a write to the socket is in progress.
func (q *Queue) IsWriting() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.writing
}

// writeAllLocked writes largeResponse, which may be nil, and then the queue until it is
// empty. The caller holds mu, and no other goroutine is writing.
func (q *Queue) writeAllLocked(largeResponse []byte) {
	q.writing = true
	defer func() {
		q.writing = false
		q.changed.Broadcast()
	}()
	q.writeFramesLocked(largeResponse)
	for len(q.queued) > 0 {
		frames := q.queued
		q.queued = q.spare[:0]
		q.changed.Broadcast()
		q.writeFramesLocked(frames)
		q.spare = frames
	}
}

// writeFramesLocked writes frames to the socket. The caller holds mu, which is released during the write.
func (q *Queue) writeFramesLocked(frames []byte) {
	if len(frames) == 0 || q.failed {
		return
	}
	q.mu.Unlock()
	err := recovery.Call(func() error { return q.writer.Write(frames) })
	q.mu.Lock()
	if err != nil {
		q.failed = true
		q.onError(err)
	}
}

// startBackgroundWriteLocked starts a goroutine that writes the queue, unless one is
// already writing. The caller holds mu.
func (q *Queue) startBackgroundWriteLocked() {
	if !q.writing {
		q.writing = true
		go q.writeInBackground()
	}
}

func (q *Queue) writeInBackground() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.failOnPanicLocked(func() { q.writeAllLocked(nil) })
}

// failOnPanicLocked calls function. After a panic it discards every response, so that
// nothing waits for them, and fails the connection. The caller holds mu.
func (q *Queue) failOnPanicLocked(function func()) {
	if err := recovery.Run(function); err != nil {
		q.failed = true
		q.queued = nil
		q.unsynced = nil
		q.syncing = nil
		q.changed.Broadcast()
		q.onError(err)
	}
}

// beginSync assigns the unsynced responses to the sync that is about to start.
func (q *Queue) beginSync() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.unsynced, q.syncing = q.syncing, q.unsynced
	q.syncRequested = false
}

// endSync sends the responses that waited for the sync or, if syncErr is not nil, that error instead of each.
func (q *Queue) endSync(syncErr error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.failOnPanicLocked(func() { q.enqueueSyncedLocked(syncErr) })
	q.syncing = q.syncing[:0]
	q.startBackgroundWriteLocked()
}

func (q *Queue) enqueueSyncedLocked(syncErr error) {
	if syncErr == nil {
		q.queued = append(q.queued, q.syncing...)
		return
	}
	frames := q.syncing
	for len(frames) > 0 {
		q.queued = append(q.queued, frame.EncodeError(nil, frame.ParseHeader(frames), syncErr)...)
		frames = frames[frame.Size(frames):]
	}
}
