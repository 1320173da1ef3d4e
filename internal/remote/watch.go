package remote

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/logcursor"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/parser/ast"
)

const pollInterval = 200 * time.Millisecond

// errStopped ends a watch whose caller has stopped iterating.
var errStopped = errors.New("stopped")

// Watch implements [conn.Conn] by polling system.expiry_log.
func (c *Conn) Watch(ctx context.Context, table string, afterSeq int64) iter.Seq2[engine.Expired, error] {
	return func(yield func(engine.Expired, error) bool) {
		w := watcher{conn: c, afterSeq: afterSeq, yield: yield}
		err := w.start(ctx, table)
		for err == nil {
			err = w.poll(ctx)
		}
		if !errors.Is(err, errStopped) {
			yield(engine.Expired{}, err)
		}
	}
}

type watcher struct {
	conn  *Conn
	table ast.Name
	// fromClause selects the table's records.
	fromClause string
	afterSeq   int64
	yield      func(engine.Expired, error) bool
}

func (w *watcher) start(ctx context.Context, table string) error {
	if !w.conn.isEbb {
		return cqlerr.Invalidf("WATCH needs an ebb server, because Cassandra keeps no expiry log")
	}
	if err := w.resolveTable(ctx, table); err != nil {
		return err
	}
	where := fmt.Sprintf(" WHERE keyspace_name = %s AND table_name = %s", ast.QuoteString(w.table.Keyspace), ast.QuoteString(w.table.Name))
	w.fromClause = " FROM system.expiry_log" + where
	var lastSeq int64
	err := conn.QueryEachRow(ctx, w.conn, "SELECT last_log_seq FROM system.expiry_stats"+where, func(row [][]byte) { lastSeq = types.Int64(row[0]) })
	if err != nil {
		return err
	}
	if err := logcursor.CheckInRange(w.afterSeq, lastSeq); err != nil {
		return err
	}
	if err := w.readRecords(ctx); err != nil {
		return err
	}
	return logcursor.CheckNext(w.afterSeq, lastSeq+1)
}

func (w *watcher) readRecords(ctx context.Context) error {
	cql := fmt.Sprintf("SELECT seq, primary_key, column_name, element, value, written_at, expired_at, row_expired%s AND seq > %d", w.fromClause, w.afterSeq)
	return w.conn.Scan(ctx, cql, 0, w.yieldRecord)
}

// poll yields the new records, checks that the table still has a log, and waits for pollInterval.
func (w *watcher) poll(ctx context.Context) error {
	if err := w.readRecords(ctx); err != nil {
		return err
	}
	if err := w.resolveTable(ctx, w.table.String()); err != nil {
		return err
	}
	select {
	case <-time.After(pollInterval):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *watcher) yieldRecord(row [][]byte) error {
	seq := types.Int64(row[0])
	if err := logcursor.CheckNext(w.afterSeq, seq); err != nil {
		return err
	}
	w.afterSeq = seq
	if isPurged := row[6] == nil; isPurged {
		return nil
	}
	record := engine.Expired{
		Seq:        seq,
		PrimaryKey: string(row[1]),
		Column:     string(row[2]),
		Element:    string(row[3]),
		Value:      string(row[4]),
		WrittenAt:  time.UnixMilli(types.Int64(row[5])).UTC(),
		ExpiredAt:  time.UnixMilli(types.Int64(row[6])).UTC(),
		RowExpired: types.Bool(row[7]),
	}
	if !w.yield(record, nil) {
		return errStopped
	}
	return nil
}

// resolveTable sets w.table. It fails if the table does not exist or has no expiry log,
// which an empty query result could not distinguish from an idle log.
func (w *watcher) resolveTable(ctx context.Context, name string) error {
	hasExpiryLog := false
	err := conn.QueryEachRow(ctx, w.conn, "DESCRIBE TABLE "+name, func(row [][]byte) {
		parsed, _ := parser.Parse(string(row[len(row)-1]))
		if table, ok := parsed.Statement.(*ast.CreateTable); ok {
			w.table = table.Table
			hasExpiryLog = slices.ContainsFunc(table.Properties, func(p ast.Property) bool { return p.Name == "expiry_log" })
		}
	})
	if err == nil && !hasExpiryLog {
		err = logcursor.NewNoLogError(ast.QuoteName(w.table.Name))
	}
	return err
}
