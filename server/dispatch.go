package server

import (
	"errors"
	"log/slog"
	"os"
	"runtime"
	"time"

	"github.com/ebbdb/ebb/server/internal/frame"
)

// This file distributes a connection's requests among its workers, and adds workers when they are busy.

// runWorker handles requests until another worker is blocked on the socket, or the input is closed.
func (c *conn) runWorker() {
	w := newWorker(c)
	defer w.release()
	for c.nextRequest(w) {
		w.handleRequest()
	}
	c.responses.Flush()
}

// nextRequest reads a request into w. It reports false if w should exit.
func (c *conn) nextRequest(w *worker) bool {
	wasBuffered, shouldExit, err := c.tryReadBuffered(w)
	if shouldExit {
		return false
	}
	if !wasBuffered {
		c.responses.Flush()
		err = w.readRequest()
		if err == nil {
			c.releaseInput()
		}
	}
	if err != nil {
		c.handleReadError(w.header, err)
		return false
	}
	return true
}

// tryReadBuffered reads a request into w if that does not block. If both results are
// false it has set c.reading for w, which must read from the socket and then call releaseInput.
func (c *conn) tryReadBuffered(w *worker) (wasBuffered, shouldExit bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.reading:
		c.workerCount--
		return false, true, nil
	case c.reader.HasBufferedFrame(smallBufferSize):
		err = w.readRequest()
		c.readFromBuffer = true
		c.reading = err != nil // after an error, no other worker may read
		return true, false, err
	}
	c.reading = true
	return false, false, nil
}

// releaseInput lets other workers read again after a blocking read, and arms the busy timer.
func (c *conn) releaseInput() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isInputClosed() {
		return
	}
	c.reading = false
	if c.busyTimerArmed {
		c.readFromSocket = true
		return
	}
	c.busyTimerArmed = true
	c.readFromSocket = false
	c.readFromBuffer = false
	if c.busyTimer == nil {
		c.busyTimer = time.AfterFunc(busyCheckInterval, func() { c.runIsolated(c.checkBusy) })
	} else {
		c.busyTimer.Reset(busyCheckInterval)
	}
}

// checkBusy adds workers, and flushes the responses, if no worker has read from the
// socket since the last check.
func (c *conn) checkBusy() {
	busy, saturated := c.addWorkers()
	if saturated {
		c.abortIfDisconnected()
	}
	if busy {
		c.responses.Flush()
	}
}

// addWorkers is the part of checkBusy that holds c.mu. busy reports that no worker has
// read from the socket since the last check, and saturated that there were already maxWorkers.
func (c *conn) addWorkers() (busy, saturated bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reading {
		c.busyTimerArmed = false
		return false, false
	}
	c.busyTimerArmed = true
	busy = !c.readFromSocket
	saturated = c.workerCount == maxWorkers
	addCount := 0
	switch {
	case !busy:
	case c.responses.IsWriting():
		// More workers might only lengthen the response queue.
	case !c.readFromBuffer:
		// Every worker is in a slow request, and more such requests may follow.
		addCount = min(c.workerCount, maxWorkers-c.workerCount)
	case c.workerCount < min(runtime.GOMAXPROCS(0), maxWorkers):
		addCount = 1
	}
	for range addCount {
		c.workerCount++
		c.extraWorkers.Go(func() { c.runIsolated(c.runWorker) })
	}
	c.readFromSocket = false
	c.readFromBuffer = false
	c.busyTimer.Reset(busyCheckInterval)
	return busy, saturated
}

// handleReadError closes the input after a failure to read the request with the given
// header. A protocol error is sent to the client. Any other error aborts the connection,
// except the read timeout that ends a graceful shutdown.
func (c *conn) handleReadError(header frame.Header, err error) {
	c.closeInput()
	_, isProtocolError := errors.AsType[*frame.Error](err)
	if isProtocolError {
		c.logError(slog.LevelWarn, "closed a connection", err)
		c.responses.Send(frame.EncodeError(nil, header, err))
	} else if !c.draining.Load() || !errors.Is(err, os.ErrDeadlineExceeded) {
		c.abortWithError(err)
	}
}

// closeInput makes every worker exit after its current request.
func (c *conn) closeInput() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.isInputClosed() {
		c.reading = true
		close(c.inputClosed)
	}
}

func (c *conn) isInputClosed() bool {
	select {
	case <-c.inputClosed:
		return true
	default:
		return false
	}
}
