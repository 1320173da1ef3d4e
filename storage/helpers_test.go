package storage

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ebbdb/ebb/storage/internal/gc"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/rowdata"
)

const (
	startSecond = 1_900_000_000
	tenDays     = 10 * 24 * 3600
	// noRowCache is a cache size that leaves nothing for the row cache.
	noRowCache = 1 << 20
)

// The columns of the tests' tables.
const (
	colA = rowdata.FirstColumn + iota
	colSet
	colB
	colMap
)

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t testing.TB, what string, err, expected error) {
	t.Helper()
	if !errors.Is(err, expected) {
		t.Fatalf("%s: got error %v, expected %v", what, err, expected)
	}
}

// fixture is a store with a stopped clock, on a filesystem that can crash.
type fixture struct {
	*Store
	t       testing.TB
	path    string
	opts    Options
	second  atomic.Int64
	schemas map[uint32]rowdata.TableSchema
}

// newUnopenedFixture returns a fixture whose tables have the ids from 1 on.
func newUnopenedFixture(t testing.TB, schemas ...rowdata.TableSchema) *fixture {
	f := &fixture{t: t, path: "/store", schemas: map[uint32]rowdata.TableSchema{}}
	f.second.Store(startSecond)
	f.opts = Options{
		FS: vfs.NewCrashableMem(), CacheSize: noRowCache,
		Clock: func() time.Time { return time.Unix(f.second.Load(), 0) },
	}
	for i, schema := range schemas {
		f.schemas[uint32(i+1)] = schema
	}
	t.Cleanup(func() {
		if f.Store != nil {
			_ = f.Close()
		}
	})
	return f
}

func newFixture(t testing.TB, schemas ...rowdata.TableSchema) *fixture {
	f := newUnopenedFixture(t, schemas...)
	requireNoError(t, f.tryOpen())
	return f
}

func (f *fixture) tryOpen() (err error) {
	f.opts.Load = func(s *Store) error { return s.UpdateSchema(f.t.Context(), SchemaUpdate{Define: f.schemas}) }
	f.Store, err = Open(f.path, f.opts)
	return err
}

func (f *fixture) listTables() (tables []*Table) {
	for _, state := range f.tables.List() {
		tables = append(tables, f.Table(state.ID))
	}
	return tables
}

// beginRow starts a transaction that may read the partition of key.
func (f *fixture) beginRow(tableID uint32, key rowdata.Key) (Txn, error) {
	return f.Begin(f.t.Context(), TxnReading, Partition{f.Table(tableID), key.Token()})
}

func (f *fixture) beginAllTables() (Txn, error) { return f.BeginBulk(f.t.Context(), f.listTables()...) }

func (f *fixture) newCursor(now int64) (Cursor, error) {
	return f.NewCursor(f.t.Context(), now, f.listTables()...)
}

func (f *fixture) newPass(tableID uint32) *gc.Pass {
	return f.collector.NewPass(f.t.Context(), f.Table(tableID).state)
}

func (f *fixture) tryCollectDue(ctx context.Context) error {
	if err := f.db.Acquire(); err != nil {
		return err
	}
	defer f.db.Release()
	for _, state := range f.tables.List() {
		if err := f.collector.NewPass(ctx, state).CollectDue(); err != nil {
			return err
		}
	}
	return nil
}

// errStopped interrupts a pass of the garbage collector.
var errStopped = errors.New("stopped by the test")

func nextTimestamp(tx Txn) int64 {
	timestamp, _ := tx.NextTimestamp()
	return timestamp
}

func ignoreRow(uint32, *rowdata.Row) error { return nil }

func (f *fixture) reopen() {
	f.t.Helper()
	requireNoError(f.t, f.Close())
	requireNoError(f.t, f.tryOpen())
}

// simulateCrash leaves the fixture closed, with only what had been synced.
func (f *fixture) simulateCrash() {
	f.opts.FS = f.opts.FS.(*vfs.MemFS).CrashClone(vfs.CrashCloneCfg{})
	requireNoError(f.t, f.Close())
}

func (f *fixture) define(id uint32, schema rowdata.TableSchema) {
	f.t.Helper()
	f.schemas[id] = schema
	requireNoError(f.t, f.UpdateSchema(f.t.Context(), SchemaUpdate{Define: map[uint32]rowdata.TableSchema{id: schema}}))
}

func (f *fixture) now() int64 { return f.second.Load() }

func (f *fixture) advance(seconds int64) { f.second.Add(seconds) }

func (f *fixture) check() {
	f.t.Helper()
	requireNoError(f.t, f.Check(f.t.Context(), ignoreRow))
}

func (f *fixture) collectDue() {
	f.t.Helper()
	requireNoError(f.t, f.tryCollectDue(f.t.Context()))
}

// tryWrite commits the rows numbered from first up to end. Cells without a timestamp get a new one.
func (f *fixture) tryWrite(table uint32, first, end int, row func(i int) (rowdata.Key, []rowdata.Cell)) error {
	tx, err := f.BeginBulk(f.t.Context(), f.Table(table))
	if err != nil {
		return err
	}
	for i := first; i < end; i++ {
		key, cells := row(i)
		timestamp := nextTimestamp(tx)
		for i := range cells {
			if cells[i].Timestamp == 0 {
				cells[i].Timestamp = timestamp
			}
		}
		tx.Write(f.Table(table), key, nil, cells)
	}
	return tx.Commit(context.Background())
}

func (f *fixture) writeRows(table uint32, n int, row func(i int) (rowdata.Key, []rowdata.Cell)) {
	f.t.Helper()
	for first := 0; first < n; first += 500 {
		requireNoError(f.t, f.tryWrite(table, first, min(first+500, n), row))
	}
}

func (f *fixture) write(table uint32, key rowdata.Key, cells ...rowdata.Cell) {
	f.t.Helper()
	f.writeRows(table, 1, func(int) (rowdata.Key, []rowdata.Cell) { return key, cells })
}

// tryScan describes the table's live rows.
func (f *fixture) tryScan(table uint32) ([]string, error) {
	c, err := f.NewCursor(f.t.Context(), f.Now().Unix(), f.Table(table))
	if err != nil {
		return nil, err
	}
	defer c.Close()
	c.Seek(f.Table(table), rowdata.Span{}, false, nil)
	return drain(c, func(*rowdata.Row) bool { return true })
}

func (f *fixture) expectRowCount(table uint32, expected int) {
	f.t.Helper()
	rows, err := f.tryScan(table)
	if requireNoError(f.t, err); len(rows) != expected {
		f.t.Fatalf("table %d has %d rows, expected %d", table, len(rows), expected)
	}
}

// countKeys counts the Pebble keys in a space of a table.
func (f *fixture) countKeys(table uint32, space keys.Space) (n int) {
	f.t.Helper()
	requireNoError(f.t, f.db.ForEach(keys.SpaceRange(table, space), func(_, _ []byte) (bool, error) { n++; return true, nil }))
	return n
}

// files returns the contents of the store's directory. A file may be deleted meanwhile.
func (f *fixture) files() map[string][]byte {
	f.t.Helper()
	names, err := f.opts.FS.List(f.path)
	requireNoError(f.t, err)
	files := map[string][]byte{}
	for _, name := range names {
		file, err := f.opts.FS.Open(f.opts.FS.PathJoin(f.path, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		requireNoError(f.t, err)
		files[name], err = io.ReadAll(file)
		requireNoError(f.t, errors.Join(err, file.Close()))
	}
	return files
}

// setFiles gives a closed fixture a new disk with the given contents.
func (f *fixture) setFiles(files map[string][]byte) {
	f.t.Helper()
	f.opts.FS = vfs.NewCrashableMem()
	requireNoError(f.t, f.opts.FS.MkdirAll(f.path, 0o700))
	for name, content := range files {
		file, err := f.opts.FS.Create(f.opts.FS.PathJoin(f.path, name), vfs.WriteCategoryUnspecified)
		requireNoError(f.t, err)
		_, err = file.Write(bytes.Clone(content))
		requireNoError(f.t, errors.Join(err, file.Close()))
	}
}

func (f *fixture) size() (size int) {
	for _, content := range f.files() {
		size += len(content)
	}
	return size
}

// newRowFunc makes rows of 400 bytes that live for ttl seconds from now, or indefinitely if that is zero.
func (f *fixture) newRowFunc(key func(int) rowdata.Key, ttl int64) func(int) (rowdata.Key, []rowdata.Cell) {
	return func(i int) (rowdata.Key, []rowdata.Cell) {
		c := rowdata.Cell{Column: colA, Value: randomBytes(i, 400)}
		if ttl != 0 {
			c.ExpiresAt, c.TTL = f.now()+ttl, int32(max(ttl, 1))
		}
		return key(i), []rowdata.Cell{c}
	}
}

func drain(c Cursor, keep func(*rowdata.Row) bool) (rows []string, err error) {
	for {
		row, err := c.Next()
		if row == nil {
			return rows, err
		}
		if keep(row) {
			rows = append(rows, describeRow(row.Key, row.Cells))
		}
	}
}

func describeRow(key rowdata.Key, cells []rowdata.Cell) string {
	text := fmt.Appendf(nil, "%x:", []byte(key))
	for _, c := range cells {
		text = fmt.Appendf(text, " %d[%x]=%x@%d,%d,%d,%d", c.Column, c.Path, c.Value, c.Timestamp, c.ExpiresAt, c.TTL, c.TouchCount)
	}
	return string(text)
}

func newPlainSchema(grace int64) rowdata.TableSchema {
	return rowdata.TableSchema{Columns: []uint32{colA, colB}, GCGraceSeconds: grace}
}

func newCollectionSchema(grace int64) rowdata.TableSchema {
	return rowdata.TableSchema{Columns: []uint32{colA, colSet, colB, colMap}, MultiCell: []uint32{colSet, colMap}, GCGraceSeconds: grace}
}

func withLog(schema rowdata.TableSchema, keepFor int64) rowdata.TableSchema {
	schema.ExpiryLog.RetentionSeconds = keepFor
	schema.ExpiryLog.AppendPayload = func(dst []byte, key rowdata.Key, _ []byte, c *rowdata.Cell) []byte {
		return append(dst, describeRow(key, []rowdata.Cell{*c})...)
	}
	return schema
}

// withIndex adds an index whose terms are whole values.
func withIndex(schema rowdata.TableSchema, column uint32) rowdata.TableSchema {
	schema.Indexes = append(schema.Indexes, rowdata.IndexSchema{ID: column, Column: column, AppendTerm: func(dst []byte, _ rowdata.Key, c *rowdata.Cell) []byte {
		return append(binary.AppendUvarint(dst, uint64(len(c.Value))), c.Value...)
	}})
	return schema
}

// scatteredKey returns the key of a row in a partition of its own.
func scatteredKey(i int) rowdata.Key {
	return rowdata.AppendPartition(nil, int64(uint64(i)*0x9e3779b97f4a7c15), binary.BigEndian.AppendUint32(nil, uint32(i))).Rows()
}

// queueKey returns the key of a row in the one partition that all such rows share.
func queueKey(i int) rowdata.Key {
	return binary.BigEndian.AppendUint32(rowdata.AppendPartition(nil, 7, []byte("queue")).Rows(), uint32(i))
}

// randomBytes returns bytes that depend only on the seed, and that do not compress.
func randomBytes(seed, size int) []byte {
	rng, b := newRandom(seed), make([]byte, 0, size+8)
	for len(b) < size {
		b = binary.BigEndian.AppendUint64(b, rng.Uint64())
	}
	return b[:size]
}

func newRandom(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

// getRow returns the live cells of a row.
func (f *fixture) getRow(tableID uint32, key rowdata.Key) []rowdata.Cell {
	f.t.Helper()
	var row rowdata.Row
	_, err := f.Table(tableID).Get(f.t.Context(), key, f.Now().Unix(), nil, &row)
	requireNoError(f.t, err)
	return row.Cells
}

// deletePartition commits a range delete of the partition of key. A timestamp of zero stands for a new one.
func (f *fixture) deletePartition(tableID uint32, key rowdata.Key, timestamp int64) error {
	tx, err := f.Begin(f.t.Context(), TxnBlind, Partition{f.Table(tableID), key.Token()})
	if err != nil {
		return err
	}
	span := rowdata.Span{Start: key.Partition(), End: rowdata.AppendPrefixEnd(nil, key.Partition())}
	tx.DeleteRange(f.Table(tableID), span, cmp.Or(timestamp, nextTimestamp(tx)))
	return tx.Commit(f.t.Context())
}

// logRecorder is a log destination that is safe for concurrent use.
type logRecorder struct {
	mu   sync.Mutex
	text strings.Builder
}

func (f *fixture) recordLogs() *logRecorder {
	recorder := new(logRecorder)
	f.opts.Logger = slog.New(slog.NewTextHandler(recorder, nil))
	return recorder
}

func (r *logRecorder) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.Write(data)
}

func (r *logRecorder) count(substring string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Count(r.text.String(), substring)
}
