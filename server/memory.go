package server

import (
	"errors"

	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/server/internal/bufferpool"
	"github.com/ebbdb/ebb/server/internal/frame"
)

// This file charges a request's memory to the connection's budget and to the server's:
// its buffers, parsing, and the values that the statement computes.

// errBudgetExhausted aborts a statement that cannot reserve its memory without blocking.
var errBudgetExhausted = errors.New("the server's memory budget is exhausted")

// statementMemory tracks the memory that the engine has requested for a worker's request.
type statementMemory struct {
	// used is the total of the current attempt, and reserved the part that the budgets already cover.
	used, reserved int64
	// exhausted is set if the current attempt failed with errBudgetExhausted.
	exhausted bool
	// hasWritten is set once the statement has committed some of its rows, after which it cannot be retried.
	hasWritten bool
}

// reserveMemory reserves size bytes from both budgets. It blocks while either is exhausted.
func (w *worker) reserveMemory(size int64) error {
	// A request that overcommits the server's budget must not block, since others wait for it.
	if !w.serverReservation.IsOvercommitted() && !w.budget.TryReserve(&w.connReservation, size) {
		// The wait polls for a disconnect, because this worker may be the one that would read the EOF.
		if err := w.budget.WaitForOvercommit(w.ctx, &w.connReservation, w.abortIfDisconnected); err != nil {
			return err
		}
	}
	if w.server.budget.TryReserve(&w.serverReservation, size) {
		return nil
	}
	return w.server.budget.WaitForOvercommit(w.ctx, &w.serverReservation, w.abortIfDisconnected)
}

// tryReserveMemory is [worker.reserveMemory] without blocking. It reports whether it succeeded.
func (w *worker) tryReserveMemory(size int64) bool {
	if w.serverReservation.IsOvercommitted() {
		return true
	}
	return w.budget.TryReserve(&w.connReservation, size) && w.server.budget.TryReserve(&w.serverReservation, size)
}

// growBuffer ensures that buf, one of the worker's buffers, has capacity for extraSize
// more bytes. It may block on the budgets.
func (w *worker) growBuffer(buf *[]byte, extraSize int) error {
	requiredSize := len(*buf) + extraSize
	if requiredSize <= cap(*buf) {
		return nil
	}
	capacity := bufferpool.RoundUp(requiredSize)
	if capacity > smallBufferSize {
		if err := w.reserveMemory(int64(capacity - cap(*buf))); err != nil {
			return err
		}
	}
	grown := append(bufferpool.Get(capacity), *buf...)
	bufferpool.Put(*buf)
	*buf = grown
	return nil
}

// reserveStatementMemory is called by the engine, possibly under partition locks, so it
// never blocks. [worker.executeWithRetry] blocks instead, and executes the statement again.
func (w *worker) reserveStatementMemory(size int) error {
	memory := &w.statementMemory
	memory.used += int64(size)
	switch {
	case w.header.Op == frame.OpBatch && memory.used > maxBatchMemory:
		return frame.Errorf(protocol.Invalid, "the statements of the batch need more than the limit of %d MiB for their values: split it", maxBatchMemory>>20)
	case memory.used <= max(memory.reserved, smallStatementMemory):
		return nil
	case !w.tryReserveMemory(statementMemoryFactor * (memory.used - memory.reserved)):
		if memory.hasWritten {
			// Only a TOUCH of many rows gets here. It has reserved its buffers, and exceeds them by at most one row.
			return nil
		}
		memory.exhausted = true
		return errBudgetExhausted
	}
	memory.reserved = memory.used
	return nil
}

// recordProgress is called by the engine after each commit of a statement that has several.
func (w *worker) recordProgress(changedRowCount int64) {
	w.statementMemory.hasWritten = changedRowCount > 0
}

// reserveParseMemory enforces maxTokens, and reserves the memory that parsing and
// compiling the request's text will take. It may block on the budgets.
func (w *worker) reserveParseMemory() error {
	request := &w.request
	if len(request.Text)*(memoryPerToken+textCopyCount) <= smallParseMemory && len(request.Items) == 0 {
		return nil
	}
	tokenCount := estimateTokenCount(request.Text)
	textLength := len(request.Text)
	for i := range request.Items {
		tokenCount += estimateTokenCount(request.Items[i].Text)
		textLength += len(request.Items[i].Text)
	}
	if tokenCount > maxTokens {
		return frame.Errorf(protocol.Invalid, "the request has about %d tokens of CQL, and the limit is %d: split it, or bind its values", tokenCount, maxTokens)
	}
	size := int64(tokenCount)*memoryPerToken + int64(textLength)*textCopyCount
	if size > smallParseMemory {
		return w.reserveMemory(size)
	}
	return nil
}
