package server

import (
	"errors"
	"math"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/server/internal/frame"
	"github.com/ebbdb/ebb/server/internal/prepared"
)

// buildResponse decodes and executes the request, and encodes the response in w.response.
// needsSync reports that the response must not be sent before the next sync completes.
func (w *worker) buildResponse() (needsSync bool, err error) {
	if w.rejection != nil {
		return false, w.rejection
	}
	header, request := w.header, &w.request
	body, err := w.decompress(header, w.body, w.allocateDecompressed)
	if err != nil {
		return false, err
	}
	switch header.Op {
	case frame.OpOptions:
		w.response = frame.EncodeSupported(w.response, header)
		return false, nil
	case frame.OpRegister:
		schemaChanges, err := frame.DecodeRegister(header, body)
		if schemaChanges && err == nil {
			w.subscribeToSchemaChanges()
		}
		w.response = frame.EncodeReady(w.response, header)
		return false, err
	}
	if err := request.Decode(header, body); err != nil {
		return false, err
	}
	if err := w.reserveParseMemory(); err != nil {
		return false, err
	}
	request.LocalAddr = w.localAddr
	request.DeferSync = true
	request.Into = &w.result
	var statement *prepared.Statement
	switch header.Op {
	case frame.OpPrepare:
		return false, w.prepareStatement()
	case frame.OpExecute:
		statement, err = w.server.statements.Find(request.ID, &w.revisions)
	case frame.OpBatch:
		err = w.resolveBatchItems()
	}
	if err != nil {
		return false, err
	}
	return w.executeWithRetry(statement)
}

// prepareStatement handles PREPARE.
func (w *worker) prepareStatement() error {
	p, err := w.wire.Prepare(w.ctx, w.request.Text, w.request.Keyspace)
	if err != nil {
		return err
	}
	if len(p.Markers) > math.MaxUint16 {
		return frame.Errorf(protocol.Invalid, "the statement has %d bind markers, and the protocol allows %d", len(p.Markers), math.MaxUint16)
	}
	statement := w.server.statements.Add(p)
	w.revisions.Add(statement)
	w.response = frame.EncodePrepared(w.response, w.header, statement.ID[:], p, statement.GetMetadata(p.Columns))
	return nil
}

// resolveBatchItems looks up the prepared statement of each item of a BATCH that has an id.
func (w *worker) resolveBatchItems() error {
	for i, id := range w.request.IDs {
		if id == nil {
			continue
		}
		statement, err := w.server.statements.Find(id, &w.revisions)
		if err != nil {
			return err
		}
		w.request.Items[i].Prepared = statement.Prepared
	}
	return nil
}

// errPageTooLarge means that encodeRows has lowered the request's page size, and the request must be retried.
var errPageTooLarge = errors.New("the page is too large")

// executeWithRetry calls executeOnce, and retries if the budgets were exhausted or the page was too large.
func (w *worker) executeWithRetry(statement *prepared.Statement) (needsSync bool, err error) {
	for {
		w.statementMemory.used = 0
		w.statementMemory.exhausted = false
		w.statementMemory.hasWritten = false
		needsSync, err = w.executeOnce(statement)
		switch {
		case err != nil && w.statementMemory.exhausted:
			// The statement has written nothing. Reserving more than either limit acquires
			// the right to overcommit, so the retry cannot exhaust the budgets.
			if err := w.reserveMemory(max(w.budget.Limit(), w.server.budget.Limit()) + 1); err != nil {
				return false, err
			}
		case !errors.Is(err, errPageTooLarge):
			return needsSync, err
		}
	}
}

// executeOnce executes statement or, if that is nil, the request's own text or batch,
// and encodes the result in w.response.
func (w *worker) executeOnce(statement *prepared.Statement) (needsSync bool, err error) {
	request := &w.request
	var result *engine.Result
	switch {
	case statement != nil:
		result, err = w.wire.Execute(w.statementCtx, statement.Prepared, &request.Request)
	case w.header.Op == frame.OpBatch:
		result, err = w.wire.Batch(w.statementCtx, request.Kind, request.Items, &request.Request)
	default:
		result, err = w.wire.Run(w.statementCtx, request.Text, &request.Request)
	}
	if err != nil {
		return false, err
	}
	if result.Columns == nil {
		w.response = frame.EncodeResult(w.response, w.header, result)
		return result.SyncOwed, nil
	}
	err = w.encodeRows(result, statement)
	return result.SyncOwed, err
}

// encodeRows encodes one page of result in w.response, and closes result. statement may be nil.
func (w *worker) encodeRows(result *engine.Result, statement *prepared.Statement) error {
	defer result.Close()
	var metadata *frame.Metadata
	if statement != nil && statement.Read {
		metadata = statement.GetMetadata(result.Columns)
	}
	var encoder frame.RowsEncoder
	w.response = encoder.Begin(w.response, w.header, &w.request, result.Columns, metadata)
	// The rows of a conditional write are not paged, and it must not be retried.
	canShrinkPage := w.request.PageSize > 0 && result.Kind != engine.ResultConditional
	for rowCount := 0; ; rowCount++ {
		row, err := result.Next()
		if err != nil {
			return err
		}
		if row == nil {
			pagingState := result.PagingState()
			if pagingState != nil {
				err = w.growBuffer(&w.response, frame.RowSize([][]byte{pagingState}))
			}
			w.response = encoder.End(w.response, rowCount, pagingState)
			return err
		}
		rowSize := frame.RowSize(row)
		totalSize := len(w.response) + rowSize
		if totalSize > cap(w.response) || totalSize > maxPageSize {
			if totalSize > maxPageSize && canShrinkPage && 0 < rowCount && rowCount < w.request.PageSize {
				w.request.PageSize = rowCount
				return errPageTooLarge
			}
			if totalSize > maxResultSize {
				return frame.Errorf(protocol.Invalid, "the result exceeds the limit of %d MiB; enable paging, or select less data", maxResultSize>>20)
			}
			if err := w.growBuffer(&w.response, rowSize); err != nil {
				return err
			}
		}
		w.response = frame.AppendRow(w.response, row)
	}
}
