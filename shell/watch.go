package shell

import (
	"context"
	"errors"
	"iter"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/conn"
)

// watchColumns are those of system.expiry_log, without the table's name.
var watchColumns = []conn.Column{
	{Name: "seq", Type: types.Bigint},
	{Name: "expired_at", Type: types.Timestamp},
	{Name: "primary_key", Type: types.Text},
	{Name: "column_name", Type: types.Text},
	{Name: "element", Type: types.Text},
	{Name: "value", Type: types.Text},
	{Name: "written_at", Type: types.Timestamp},
	{Name: "row_expired", Type: types.Boolean},
}

// runWatch runs WATCH, which prints a table's expiry log as it grows.
func (sh *Shell) runWatch(ctx context.Context, args arguments) error {
	table, after, limit, ok := parseWatch(args)
	if !ok {
		return args.newUsageError()
	}
	if sh.editor != nil {
		sh.printInfo("Watching %s. Ctrl-C stops.", table)
	}
	next, stop := iter.Pull2(sh.conn.Watch(ctx, table, after))
	rows := &watchRows{next: next, stop: stop, remaining: limit, flush: func() error {
		return errors.Join(sh.stdout.Flush(), sh.getResultOutput().Flush())
	}}
	defer rows.Close()
	err := sh.newPrinter().PrintUnbuffered(conn.Result{Kind: engine.ResultRows, Columns: watchColumns, Rows: rows})
	if sh.editor != nil && len(sh.scripts) == 1 && errors.Is(err, context.Canceled) {
		return nil // Ctrl-C is the normal end of WATCH
	}
	return err
}

// parseWatch reads WATCH's arguments. limit is -1 if there is none.
func parseWatch(args arguments) (table string, after, limit int64, ok bool) {
	table, ok = args.TakeQualifiedName()
	limit = -1
	if ok && args.Take("AFTER") {
		after, ok = args.TakeNumber()
	}
	if ok && args.Take("LIMIT") {
		limit, ok = args.TakeNumber()
	}
	return table, after, limit, ok && limit != 0 && args.Matches()
}

// watchRows presents expiry records as rows.
type watchRows struct {
	next      func() (engine.Expired, error, bool)
	stop      func()
	remaining int64
	// flush writes the rows printed so far, before Next waits for another.
	flush func() error
}

func (w *watchRows) Next() ([][]byte, error) {
	if err := w.flush(); err != nil || w.remaining == 0 {
		return nil, err
	}
	w.remaining--
	record, err, ok := w.next()
	if !ok || err != nil {
		return nil, err
	}
	textOrNull := func(s string) []byte {
		if s == "" {
			return nil
		}
		return []byte(s)
	}
	return [][]byte{
		types.Bigint.AppendInt(nil, record.Seq),
		types.Timestamp.AppendInt(nil, record.ExpiredAt.UnixMilli()),
		textOrNull(record.PrimaryKey), textOrNull(record.Column), textOrNull(record.Element), textOrNull(record.Value),
		types.Timestamp.AppendInt(nil, record.WrittenAt.UnixMilli()),
		types.AppendBool(nil, record.RowExpired),
	}, nil
}

func (w *watchRows) Close() { w.stop() }
