package server

import (
	"context"
	"log/slog"
	"sync"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/internal/progress"
	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/server/internal/budget"
	"github.com/ebbdb/ebb/server/internal/bufferpool"
	"github.com/ebbdb/ebb/server/internal/frame"
	"github.com/ebbdb/ebb/server/internal/transport"
)

// worker holds one request at a time, and the buffers that it reuses for the next.
type worker struct {
	*conn
	header frame.Header
	// rejection, if not nil, is the error to respond with. The request's body has been discarded.
	rejection error
	request   frame.Request
	result    engine.Result
	// body, decompressed and response keep their capacity across requests, up to smallBufferSize.
	body, decompressed, response []byte
	// connReservation and serverReservation are what the request holds of the two budgets.
	connReservation, serverReservation budget.Reservation
	// statementCtx is the connection's context, with [worker.reserveStatementMemory] and [worker.recordProgress] attached.
	statementCtx    context.Context
	statementMemory statementMemory
}

var workerPool = sync.Pool{New: func() any { return new(worker) }}

func newWorker(c *conn) *worker {
	w := workerPool.Get().(*worker)
	w.conn = c
	w.statementCtx = engine.WithMemoryReservation(progress.WithReporter(c.ctx, w.recordProgress), w.reserveStatementMemory)
	return w
}

// release returns w to the pool.
func (w *worker) release() {
	w.reset()
	w.conn = nil
	w.statementCtx = nil
	workerPool.Put(w)
}

// reset releases the request's memory, and prepares w for the next request.
func (w *worker) reset() {
	w.request.Reset()
	w.rejection = nil
	w.statementMemory = statementMemory{}
	w.body = bufferpool.Recycle(w.body)
	w.decompressed = bufferpool.Recycle(w.decompressed)
	w.response = bufferpool.Recycle(w.response)
	w.budget.Release(&w.connReservation)
	w.server.budget.Release(&w.serverReservation)
}

// readRequest reads a request into w.header and w.body. After an error, w.header is
// the header to respond to.
func (w *worker) readRequest() (err error) {
	w.header, err = w.reader.ReadHeader()
	if err != nil {
		return err
	}
	size := w.header.Length
	isLarge := size > smallBufferSize
	if isLarge {
		defer w.socket.ClearReadTimeout()
	}
	if size > maxRequestSize {
		w.rejection = newRequestTooLargeError(size)
	}
	// The buffer grows as data arrives, so that a header alone reserves almost no memory.
	for remaining := size; remaining > 0; {
		if w.rejection != nil {
			w.body = w.body[:0]
		}
		start := len(w.body)
		maxChunkSize := min(max(start, smallBufferSize), transport.ChunkSize)
		chunkSize := int(min(remaining, int64(maxChunkSize)))
		if err := w.growBuffer(&w.body, chunkSize); err != nil {
			return err
		}
		if isLarge {
			w.socket.SetReadTimeout()
		}
		w.body = w.body[:start+chunkSize]
		if err := w.reader.ReadBody(w.body[start:]); err != nil {
			return err
		}
		remaining -= int64(chunkSize)
	}
	return nil
}

func newRequestTooLargeError(size int64) error {
	return frame.Errorf(protocol.Invalid, "a request of %d bytes exceeds the limit of %d MiB", size, maxRequestSize>>20)
}

// decompress returns body decompressed, or unchanged if it is not compressed. allocate
// returns the output buffer, or an error if size is too large.
func (c *conn) decompress(header frame.Header, body []byte, allocate func(size int64) ([]byte, error)) ([]byte, error) {
	// In v5 the flag has no meaning, although drivers set it.
	if header.Flags&frame.FlagCompressed == 0 || header.Version == frame.V5 {
		return body, nil
	}
	size, err := c.compression.DecompressedSize(body)
	if err != nil {
		return nil, err
	}
	decompressed, err := allocate(size)
	if err != nil {
		return nil, err
	}
	return decompressed, c.compression.Decompress(decompressed, body)
}

func (w *worker) allocateDecompressed(size int64) ([]byte, error) {
	if size > maxRequestSize {
		return nil, newRequestTooLargeError(size)
	}
	if err := w.growBuffer(&w.decompressed, int(size)); err != nil {
		return nil, err
	}
	return w.decompressed[:size], nil
}

// handleRequest executes the request and queues its response. The response to a write
// is deferred until the next sync.
func (w *worker) handleRequest() {
	needsSync, err := w.buildResponse()
	if err == nil && needsSync {
		if w.responses.SendAfterSync(w.response) {
			w.reset()
			return
		}
		// The queue is full, so this worker syncs by itself.
		err = w.server.committer.Sync()
	}
	if err != nil {
		if frame.GetErrorCode(err) == protocol.ServerError && w.ctx.Err() == nil {
			w.logError(slog.LevelError, "a request failed", err)
		}
		w.response = frame.EncodeError(w.response, w.header, err)
	}
	w.responses.Send(w.response)
	w.reset()
}
