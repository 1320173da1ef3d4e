package remote

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/parser/ast"
)

const (
	// These keep a batch near the size above which Cassandra logs a warning, and far
	// below the size at which it rejects the batch.
	maxBatchRows  = 40
	maxBatchBytes = 3 << 10
	// These bound the batches that have been sent and not yet reported.
	maxInFlightBatches = 32
	maxInFlightBytes   = 16 << 20
)

// loader is a [conn.Pipeline]. It groups rows into small unlogged batches and keeps several
// in flight. Each batch has a later timestamp than the previous one, and never holds two
// rows that write the same cell, so the later row wins in whatever order the batches arrive.
type loader struct {
	conn        *Conn
	cql         string
	bindMarkers []conn.Column
	// keyIndexes lists the bind markers that form a row's key. Two rows with the same key
	// cannot share a batch. It is nil if rows are not batched.
	keyIndexes []int

	// current is the batch that is being filled, or nil.
	current *pendingBatch
	// currentKeys holds the encoded keys of its rows.
	currentKeys map[string]bool
	keyBuffer   []byte
}

// pendingBatch is one request. Once it is sent, its goroutine owns rows until it closes completed.
type pendingBatch struct {
	ctx       context.Context
	rows      []pendingRow
	size      int
	completed chan struct{}
}

type pendingRow struct {
	values []any
	done   func(error)
	err    error
}

// Prepare implements [conn.Conn].
func (c *Conn) Prepare(ctx context.Context, cql string) (conn.Loader, error) {
	if err := c.Flush(); err != nil {
		return nil, err
	}
	// The driver caches bind markers by statement text, even across schema changes, so make the text unique.
	c.prepareCount++
	l := &loader{conn: c, cql: fmt.Sprintf("%s\n/* %d */", cql, c.prepareCount), currentKeys: map[string]bool{}}
	var metadata gocql.StatementMetadata
	err := c.withSession(ctx, func() (err error) {
		metadata, err = c.session.StatementMetadata(ctx, l.cql, "")
		return err
	})
	if err != nil {
		return nil, convertError(err, false)
	}
	if l.bindMarkers, err = convertColumns(metadata.BindColumns); err != nil {
		return nil, err
	}
	parsed, _ := parser.Parse(cql)
	insert, isInsert := parsed.Statement.(*ast.Insert)
	if isInsert && !insert.IfNotExists && len(l.bindMarkers) > 0 {
		columns, err := conn.ListTableColumns(ctx, c, l.bindMarkers[0].Keyspace, l.bindMarkers[0].Table)
		if err != nil {
			return nil, err
		}
		l.keyIndexes = findKeyIndexes(l.bindMarkers, columns)
	}
	return l, nil
}

// findKeyIndexes returns the indexes in markers of the primary key's columns, or of the
// partition key's if a static column is written. It returns nil unless each has a bind marker.
func findKeyIndexes(markers []conn.Column, columns []conn.TableColumn) (indexes []int) {
	findMarker := func(column conn.TableColumn) int {
		return slices.IndexFunc(markers, func(marker conn.Column) bool { return marker.Name == column.Name })
	}
	writesStatic := slices.ContainsFunc(columns, func(c conn.TableColumn) bool { return c.Kind == conn.Static && findMarker(c) >= 0 })
	for _, column := range columns {
		if column.Kind == conn.PartitionKey || column.Kind.IsKey() && !writesStatic {
			indexes = append(indexes, findMarker(column))
		}
	}
	if slices.Contains(indexes, -1) {
		return nil
	}
	return indexes
}

func (l *loader) BindMarkers() []conn.Column { return l.bindMarkers }

func (l *loader) Load(ctx context.Context, values [][]byte, unset []bool) (err error) {
	l.Send(ctx, values, unset, func(rowErr error) { err = rowErr })
	l.drain()
	return err
}

func (l *loader) Send(ctx context.Context, values [][]byte, unset []bool, done func(error)) {
	if previous := l.conn.activeLoader; previous != nil && previous != l {
		previous.sendBatch() // its rows get the earlier timestamp
	}
	l.conn.activeLoader = l
	row := pendingRow{values: make([]any, len(values)), done: done}
	size := 0
	for i, value := range values {
		row.values[i] = rawValue(bytes.Clone(value))
		if unset != nil && unset[i] {
			row.values[i] = gocql.UnsetValue
		}
		size += len(value)
	}
	l.keyBuffer = l.keyBuffer[:0]
	unbatched := l.keyIndexes == nil || len(values) != len(l.bindMarkers)
	for _, i := range l.keyIndexes {
		keyType := l.bindMarkers[i].Type
		if unbatched || values[i] == nil || validateValue(keyType, values[i]) != nil {
			unbatched = true
			break
		}
		l.keyBuffer = keyType.AppendKey(l.keyBuffer, values[i], false)
	}
	isDuplicateKey := l.currentKeys[string(l.keyBuffer)]
	if l.current != nil && (unbatched || isDuplicateKey || l.current.size+size > maxBatchBytes || l.current.ctx != ctx) {
		l.sendBatch()
	}
	if l.current == nil {
		l.current = &pendingBatch{ctx: ctx, completed: make(chan struct{})}
	}
	pending := l.current
	pending.rows = append(pending.rows, row)
	pending.size += size
	l.currentKeys[string(l.keyBuffer)] = true
	if unbatched || len(pending.rows) == maxBatchRows {
		l.sendBatch()
	}
	for len(l.conn.inFlight) >= maxInFlightBatches || l.conn.inFlightBytes > maxInFlightBytes {
		l.waitForOldestBatch()
	}
}

// sendBatch sends the current batch, if there is one, without waiting for the response.
func (l *loader) sendBatch() {
	pending := l.current
	if pending == nil {
		return
	}
	l.current = nil
	clear(l.currentKeys)
	l.conn.inFlight = append(l.conn.inFlight, pending)
	l.conn.inFlightBytes += pending.size
	level, _ := l.conn.getConsistencyLevels()
	go pending.execute(l.conn.session, l.cql, level, l.conn.nextTimestamp())
}

func (pending *pendingBatch) execute(session *gocql.Session, cql string, level gocql.Consistency, timestamp int64) {
	defer close(pending.completed)
	if len(pending.rows) > 1 {
		batch := session.Batch(gocql.UnloggedBatch).Consistency(level).WithTimestamp(timestamp)
		for _, row := range pending.rows {
			batch.Query(cql, row.values...)
		}
		// A rejected batch wrote nothing, so its rows are retried individually to find the invalid ones.
		err := convertError(batch.ExecContext(pending.ctx), true)
		if !isRejection(err, cqlerr.Invalid) {
			for i := range pending.rows {
				pending.rows[i].err = err
			}
			return
		}
	}
	for i := range pending.rows {
		row := &pending.rows[i]
		row.err = convertError(session.Query(cql, row.values...).Consistency(level).WithTimestamp(timestamp).ExecContext(pending.ctx), true)
	}
}

// waitForOldestBatch waits for the oldest batch in flight, and calls the callbacks of its rows.
func (l *loader) waitForOldestBatch() {
	pending := l.conn.inFlight[0]
	l.conn.inFlight = slices.Delete(l.conn.inFlight, 0, 1)
	l.conn.inFlightBytes -= pending.size
	<-pending.completed
	for _, row := range pending.rows {
		row.done(row.err)
	}
}

// drain sends the current batch and waits for every batch in flight.
func (l *loader) drain() {
	l.sendBatch()
	for len(l.conn.inFlight) > 0 {
		l.waitForOldestBatch()
	}
}

// Flush implements [conn.Conn]. Only the rows of a loader are ever buffered.
func (c *Conn) Flush() error {
	if c.activeLoader != nil {
		c.activeLoader.drain()
		c.activeLoader = nil
	}
	return nil
}

// Input implements [conn.Conn].
func (c *Conn) Input(r io.Reader) io.Reader { return flushingReader{c, r} }

// flushingReader sends a loader's buffered rows before each Read, which may block.
type flushingReader struct {
	conn   *Conn
	source io.Reader
}

func (r flushingReader) Read(p []byte) (int, error) {
	if r.conn.activeLoader != nil {
		r.conn.activeLoader.sendBatch()
	}
	return r.source.Read(p)
}
