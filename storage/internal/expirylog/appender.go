package expirylog

import (
	"github.com/ebbdb/ebb/storage/internal/derived"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/internal/syncutil"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Appender adds records to a log under one version of its table's schema. It implements [derived.Data].
type Appender struct {
	log    *Log
	schema rowdata.LogSchema
	layout *record.Layout
}

// NewAppender returns the derived data of a table whose schema has a log.
func NewAppender(log *Log, schema rowdata.LogSchema, layout *record.Layout) *Appender {
	return &Appender{log, schema, layout}
}

// Range implements [derived.Data].
func (a *Appender) Range() keys.Range { return a.log.GetRange() }

// Build implements [derived.Data]. A log has no record of what expired before it began.
func (*Appender) Build(*derived.Writer, *record.StoredRow) {}

// Update implements [derived.Data].
func (a *Appender) Update(writer *derived.Writer, change *derived.RowChange) {
	stored, written := splitExpired(change)
	a.appendRecords(writer, change, stored, change.Before.Cells)
	a.appendRecords(writer, change, written, change.After)
}

// appendRecords logs expired. The last of them ends the row, unless one of rowCells is live.
func (a *Appender) appendRecords(writer *derived.Writer, change *derived.RowChange, expired, rowCells []rowdata.Cell) {
	logged := listLoggedCells(expired, a.layout)
	liveness := record.Liveness{Layout: a.layout, Now: change.Now}
	for i, cell := range logged {
		header := keys.AppendExpiryLogHeader(nil, change.Now)
		value := a.schema.AppendPayload(header, keys.StripPrefix(change.Before.Key), change.Before.RawClustering, cell)
		endsRow := i == len(logged)-1 && change.IsComplete && !liveness.HasLiveCell(rowCells)
		if endsRow && a.schema.MarkRowExpired != nil {
			a.schema.MarkRowExpired(value[len(header):])
		}
		pending := a.getPending(writer, change.Now)
		pending.values = append(pending.values, value)
		pending.byteCount += len(value)
	}
}

func (a *Appender) getPending(writer *derived.Writer, now int64) *pendingRecords {
	for _, hook := range writer.Hooks {
		if pending, ok := hook.(*pendingRecords); ok {
			return pending
		}
	}
	pending := &pendingRecords{log: a.log, trimAt: now + a.schema.RetentionSeconds}
	writer.Hooks = append(writer.Hooks, pending)
	return pending
}

// pendingRecords are the records of one commit, which get their numbers as it is applied.
type pendingRecords struct {
	log       *Log
	values    [][]byte
	byteCount int
	trimAt    int64
}

func (p *pendingRecords) Size() int { return p.byteCount }

func (p *pendingRecords) BeforeCommit(batch *kv.Batch) {
	log := p.log
	log.mu.Lock()
	for _, value := range p.values {
		log.lastSeq++
		batch.Set(keys.ExpiryLogKey(log.tableID, log.lastSeq), value)
	}
	batch.Set(keys.StateKey(log.tableID, keys.ExpiryLogState), keys.EncodeIntegers(log.lastSeq))
}

func (p *pendingRecords) AfterCommit() {
	log := p.log
	log.lastCommit = log.db.CommitCount()
	log.mu.Unlock()
	syncutil.AtomicMin(&log.NextTrim, p.trimAt)
	log.Changed.Broadcast()
	log.notify()
}

// NewVerifier implements [derived.Data]. The cells that records describe are gone, so it only decodes them.
func (*Appender) NewVerifier(kv.Iterator) derived.Verifier { return verifier{} }

type verifier struct{}

func (verifier) AddRow(*record.StoredRow) {}

func (verifier) CheckEntry(key, value []byte) error {
	_, err := keys.DecodeExpiryLogRecord(key, value)
	return err
}

func (verifier) Finish() error { return nil }
