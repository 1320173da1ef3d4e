package command

import (
	"cmp"
	"context"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/internal/system"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/logcursor"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// watch is the plan that follows an expiry log. Its rows never end: Next waits for more records.
type watch struct {
	table *schema.Table
	// stored is nil for a system table.
	stored   *storage.Table
	afterSeq int64
}

// NewWatch returns the plan that follows a table's expiry log from the record after
// afterSeq. tableName is written as in CQL. [system.DecodeLogRow] reads the rows.
func (p Planner) NewWatch(tableName, keyspace string, afterSeq int64) (plan.Plan, error) {
	// TRUNCATE is the statement that holds nothing but a table's name.
	parsed, err := parser.Parse("TRUNCATE TABLE " + tableName)
	if err != nil {
		return nil, cqlerr.Invalidf("%.100q is not the name of a table", tableName)
	}
	name := parsed.Statement.(*ast.Truncate).Table
	snapshot := p.Catalog.Snapshot()
	table, err := snapshot.Table(cmp.Or(name.Keyspace, keyspace), name.Name)
	if err != nil {
		return nil, err
	}
	return &watch{table: table, stored: snapshot.GetStorageTable(table), afterSeq: afterSeq}, nil
}

func (*watch) Kind() plan.Kind { return plan.KindWatch }

func (w *watch) Resources() []plan.Resource {
	return []plan.Resource{plan.NewTableResource(w.table, plan.ReadData)}
}

func (w *watch) Explain() string { return "follow the expiry log of " + w.table.String() }

func (*watch) Columns() []plan.Column { return system.LogRowColumns }

func (w *watch) Run(env *plan.Env) (plan.Result, error) {
	if w.stored == nil {
		return plan.Result{}, w.newNoLogError()
	}
	return plan.Result{Rows: &logRows{watch: w, ctx: env.Ctx, cursor: w.afterSeq}, Columns: w.Columns()}, nil
}

func (w *watch) newNoLogError() error { return logcursor.NewNoLogError(schema.Quote(w.table.Name)) }

// logRows is one run of a watch.
type logRows struct {
	*watch
	ctx context.Context
	// cursor is the sequence number of the record read last, and lastSeq the highest known to be logged.
	cursor, lastSeq int64
	// records have been read from storage, and follow cursor.
	records []rowdata.LogRecord
}

// Next returns the next record that has not been purged.
func (r *logRows) Next() ([][]byte, error) {
	for {
		if len(r.records) == 0 {
			if err := r.readRecords(); err != nil {
				return nil, err
			}
		}
		record := r.records[0]
		r.records, r.cursor = r.records[1:], record.Seq
		if !system.IsPurged(record) {
			return system.NewLogRow(record)
		}
		if err := r.ctx.Err(); err != nil {
			return nil, err
		}
	}
}

// readRecords reads at least one record, and waits for it if necessary.
func (r *logRows) readRecords() (err error) {
	if r.cursor <= 0 || r.cursor >= r.lastSeq {
		if err := r.waitForRecord(); err != nil {
			return err
		}
	}
	r.records, err = r.stored.ReadLog(r.cursor+1, r.lastSeq, false, system.LogBatchSize)
	if err != nil {
		return err
	}
	if len(r.records) > 0 {
		return logcursor.CheckNext(r.cursor, r.records[0].Seq)
	}
	if err := logcursor.CheckNext(r.cursor, r.lastSeq+1); err != nil {
		return err
	}
	// The cursor is 0, and the records were deleted before they could be read.
	return r.readRecords()
}

// waitForRecord returns once lastSeq is above cursor.
func (r *logRows) waitForRecord() error {
	for {
		changed := r.stored.SubscribeToLog()
		if !r.stored.HasExpiryLog() {
			return r.newNoLogError()
		}
		firstSeq, lastSeq, err := r.stored.CatchUpLog(r.ctx)
		if err != nil {
			return err
		}
		if err := logcursor.CheckInRange(r.cursor, lastSeq); err != nil {
			return err
		}
		if r.cursor == 0 {
			r.cursor = firstSeq - 1
		}
		r.lastSeq = lastSeq
		if r.cursor < lastSeq {
			return nil
		}
		select {
		case <-changed:
		case <-r.ctx.Done():
			return r.ctx.Err()
		}
	}
}

func (*logRows) PagingState() []byte { return nil }

func (*logRows) Close() {}
