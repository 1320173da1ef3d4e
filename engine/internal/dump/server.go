package dump

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Server is a connection to Cassandra or to an ebb server. If it cannot send
// now_in_seconds, as in protocol v4, a call that needs it fails with
// [errors.ErrUnsupported] and visits no row.
type Server interface {
	// Scan runs a read and visits its rows, which hold values in wire format.
	// now, if not zero, is sent as the request's now_in_seconds.
	Scan(ctx context.Context, cql string, now int64, visit func(row [][]byte) error) error
	// FindsAt reports whether a read returns a row when its now_in_seconds is the future time readTime.
	FindsAt(ctx context.Context, cql string, readTime int64) (bool, error)
	// IsEbb reports whether the server supports ebb's CQL extensions.
	IsEbb() bool
}

// FromServer dumps a server by reading it through CQL.
func FromServer(ctx context.Context, server Server, w io.Writer, options Options) error {
	d := newDumper(w, options)
	return d.run(ctx, &serverSource{Server: server, writeNote: d.writeNote, omittedRows: &d.omittedRows})
}

// serverTimeSelector selects the server's clock, in Unix milliseconds.
const serverTimeSelector = "toUnixTimestamp(now())"

type serverSource struct {
	Server
	writeNote func(format string, args ...any)
	// omittedRows counts the rows whose expiration time the server cannot report.
	omittedRows *int64
	// clockOffset is the server's time minus the local time.
	clockOffset time.Duration
}

func (s *serverSource) now() time.Time { return time.Now().Add(s.clockOffset) }

func (s *serverSource) loadSchema(ctx context.Context, selected selection) (*schema.Schema, error) {
	err := s.Scan(ctx, "SELECT "+serverTimeSelector+" FROM system.local", 0, func(row [][]byte) error {
		s.clockOffset = time.Until(time.UnixMilli(types.Int64(row[0])))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return importSchema(ctx, s.Server, selected, s.writeNote)
}

// findLogPosition reads the expiry log first, which makes the server log every cell that has expired.
func (s *serverSource) findLogPosition(ctx context.Context, table *schema.Table) (lastSeq int64, err error) {
	if !s.IsEbb() {
		return 0, nil
	}
	where := fmt.Sprintf(" WHERE keyspace_name = %s AND table_name = %s LIMIT 1", ast.QuoteString(table.Keyspace), ast.QuoteString(table.Name))
	readSeq := func(row [][]byte) error {
		lastSeq = types.Int64(row[0])
		return nil
	}
	if err := s.Scan(ctx, "SELECT seq FROM system.expiry_log"+where, 0, readSeq); err != nil {
		return 0, err
	}
	err = s.Scan(ctx, "SELECT last_log_seq FROM system.expiry_stats"+where, 0, readSeq)
	return lastSeq, err
}

func (s *serverSource) scanRows(ctx context.Context, table *schema.Table, visit func(*row) error) error {
	t := tableScan{table: table, visit: visit, isEbb: s.IsEbb(), start: s.now()}
	t.probe = func(key [][]byte) (int64, error) { return probeExpiration(ctx, s.Server, table, key, t.start.Unix()) }
	// Cassandra reports only TTLs. A fixed now_in_seconds converts them to exact expiration times.
	now := t.start.Unix()
	if t.isEbb {
		now = 0
	}
	t.readTime = t.start.Unix()
	err := s.Scan(ctx, t.buildQuery(), now, t.readRow)
	if errors.Is(err, errors.ErrUnsupported) && t.rowCount == 0 {
		t.usesServerClock = true
		err = s.Scan(ctx, t.buildQuery(), 0, t.readRow)
	}
	if err != nil {
		return err
	}
	if t.omittedRows > 0 {
		*s.omittedRows += t.omittedRows
		s.writeNote("table %s lacks %s with only a key, whose expiration time the server shows only over protocol v5", table, formatCount(t.omittedRows, "row"))
	}
	if t.rowCount > 0 && !table.IsCounter {
		s.writeNote("CQL does not show the row markers of table %s, so each row gets one with the write time and expiration time of its oldest cell", table)
	}
	if t.missingRows > 0 {
		s.writeNote("table %s lacks %s with only a key, which could not be read again to find the expiration time", table, formatCount(t.missingRows, "row"))
	}
	return nil
}

// tableScan turns the result of one SELECT into rows.
type tableScan struct {
	table *schema.Table
	visit func(*row) error
	isEbb bool
	start time.Time
	// usesServerClock is set if reads cannot set now_in_seconds. Each row then ends
	// with the server's time, and probe cannot be used.
	usesServerClock bool
	// readTime is the Unix second from which the current row's TTLs count.
	readTime int64
	// omittedRows counts the rows that were omitted because probe cannot be used.
	omittedRows int64
	// probe finds the expiration time of a row that has only a key.
	probe func(key [][]byte) (int64, error)

	row row
	// partition is the serialized key of the partition whose static row was last visited.
	partition, scratch                []byte
	elements, writeTimes, expirations [][]byte
	// rowCount counts the regular rows, and missingRows those that probe did not find.
	rowCount, missingRows int64
}

// buildQuery selects the primary key, and for each other column its value, its write timestamp and
// its TTL or EXPIRY. On ebb it also selects the whole row's expiration time.
func (t *tableScan) buildQuery() string {
	expiration := "TTL"
	if t.isEbb {
		expiration = "EXPIRY"
	}
	var selectors []string
	for _, column := range t.table.Columns {
		name := ast.QuoteName(column.Name)
		selectors = append(selectors, name)
		if !column.IsKey() && t.selectsLiveness() {
			selectors = append(selectors, "WRITETIME("+name+")", expiration+"("+name+")")
		}
	}
	if t.isEbb && !t.table.IsCounter {
		selectors = append(selectors, "EXPIRY(*)")
	}
	if t.usesServerClock {
		selectors = append(selectors, serverTimeSelector)
	}
	return "SELECT " + strings.Join(selectors, ", ") + " FROM " + t.table.CQLName()
}

// selectsLiveness reports whether the query has each cell's write timestamp and expiration. Only ebb's counters can expire.
func (t *tableScan) selectsLiveness() bool { return t.isEbb || !t.table.IsCounter }

func (t *tableScan) readRow(values [][]byte) error {
	table, valuesPerColumn := t.table, 3
	if !t.selectsLiveness() {
		valuesPerColumn = 1
	}
	if t.usesServerClock {
		t.readTime = time.UnixMilli(types.Int64(values[len(values)-1])).Unix()
	}
	key := values[:len(table.PrimaryKey())]
	statics := values[len(table.PrimaryKey()):]
	partition := key[:len(table.PartitionKey)]
	regular := statics[valuesPerColumn*len(table.Statics):]

	// Every row of a partition repeats its static columns.
	t.scratch = types.AppendPartitionKey(t.scratch[:0], partition)
	if table.HasStatics && !bytes.Equal(t.scratch, t.partition) {
		t.partition, t.scratch = t.scratch, t.partition
		if err := t.decodeRow(partition, table.Statics, statics, valuesPerColumn); err != nil {
			return err
		}
		if len(t.row.cells) > 0 {
			if err := t.visit(&t.row); err != nil {
				return err
			}
		}
	}
	if key[len(key)-1] == nil { // the partition has only a static row
		return nil
	}
	if err := t.decodeRow(key, table.Regular, regular, valuesPerColumn); err != nil {
		return err
	}
	t.rowCount++
	if !table.IsCounter {
		t.inferRowMarker(values[len(values)-1])
	}
	if t.row.hasMarker && len(t.row.cells) == 0 && !t.isEbb {
		if t.usesServerClock { // writing the row without its TTL would make it permanent
			t.omittedRows++
			return nil
		}
		var err error
		if t.row.marker.expiresAt, err = t.probe(key); err != nil {
			return err
		}
		if t.row.marker.expiresAt == t.start.Unix() {
			t.missingRows++
			return nil
		}
	}
	return t.visit(&t.row)
}

// inferRowMarker gives the row the row marker that an INSERT of its oldest cell would have written.
// That marker does not outlive the row's cells, unless rowExpiry shows that the original does.
func (t *tableScan) inferRowMarker(rowExpiry []byte) {
	r := &t.row
	r.hasMarker = true
	r.marker = liveness{t.start.UnixMicro(), rowdata.NoExpiration}
	if len(r.cells) > 0 {
		r.marker = slices.MinFunc(r.cells, func(a, b cell) int { return cmp.Compare(a.timestamp, b.timestamp) }).liveness
	}
	if t.isEbb {
		rowExpiresAt := t.decodeExpiration(rowExpiry)
		if !slices.ContainsFunc(r.cells, func(c cell) bool { return c.expiresAt == rowExpiresAt }) {
			r.marker.expiresAt = rowExpiresAt
		}
	}
}

func (t *tableScan) decodeExpiration(expiration []byte) int64 {
	switch {
	case expiration == nil:
		return rowdata.NoExpiration
	case t.isEbb:
		return time.UnixMilli(types.Int64(expiration)).Unix()
	}
	return t.readTime + types.Int64(expiration)
}

func (t *tableScan) decodeRow(key [][]byte, columns []*schema.Column, values [][]byte, valuesPerColumn int) error {
	t.row.reset()
	t.row.key = append(t.row.key, key...)
	for i, column := range columns {
		v := values[i*valuesPerColumn:]
		switch {
		case v[0] == nil:
		case column.IsExpiringCounter():
			t.row.cells = append(t.row.cells, cell{column: column, value: v[0], liveness: liveness{expiresAt: t.decodeExpiration(v[2])}})
		case t.table.IsCounter:
			t.row.cells = append(t.row.cells, cell{column: column, value: v[0]})
		case !column.Type.IsMultiCell():
			t.row.cells = append(t.row.cells, cell{column: column, value: v[0], liveness: liveness{types.Int64(v[1]), t.decodeExpiration(v[2])}})
		default:
			if err := t.decodeElements(column, v[0], v[1], v[2]); err != nil {
				return fmt.Errorf("column %s: %w", schema.Quote(column.Name), err)
			}
		}
	}
	return nil
}

var errElementCountMismatch = errors.New("the server did not return a write timestamp and a TTL or expiration time for each element")

// decodeElements decodes a multi-cell value, given the lists of its elements'
// write timestamps and TTLs or expiration times.
func (t *tableScan) decodeElements(column *schema.Column, value, writeTimes, expirations []byte) error {
	var errs [3]error
	t.elements, errs[0] = column.Type.Unpack(t.elements[:0], value)
	t.writeTimes, errs[1] = blobListType.Unpack(t.writeTimes[:0], writeTimes)
	t.expirations, errs[2] = blobListType.Unpack(t.expirations[:0], expirations)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	stride := 1
	if column.Type.Kind == types.KindMap {
		stride = 2
	}
	if len(t.elements) != stride*len(t.writeTimes) || len(t.expirations) != len(t.writeTimes) {
		return errElementCountMismatch
	}
	for i, writeTime := range t.writeTimes {
		c := cell{column: column, key: t.elements[i*stride], field: i, value: t.elements[(i+1)*stride-1]}
		c.liveness = (liveness{types.Int64(writeTime), t.decodeExpiration(t.expirations[i])})
		if c.value != nil {
			t.row.cells = append(t.row.cells, c)
		}
	}
	return nil
}

var blobListType = types.ListOf(types.Blob)
