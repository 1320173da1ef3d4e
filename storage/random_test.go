package storage

import (
	"bytes"
	"context"
	"encoding/binary"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/rowdata"
)

var (
	modelSeeds = flag.Int("seeds", 48, "how many seeds TestModel runs")
	modelSteps = flag.Int("steps", 400, "how many steps TestModel takes for each seed")
)

// TestModel compares the store with a model under random operations. The seed
// picks the kind of table. `-run TestModel/7$ -v` prints one seed's steps.
func TestModel(t *testing.T) {
	for seed := range *modelSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := newRandomRun(t, seed)
			for range *modelSteps {
				r.step()
			}
			r.compareAll()
			r.moveClock(100)
			r.collectAndInspect()
			r.compareAll()
		})
	}
}

// The table under test lies between two that must not change.
const testedTable = 2

type randomRun struct {
	*fixture
	rng   *rand.Rand
	model *model
	// outOfOrder allows timestamps that collide or go back, which needs a grace that never ends.
	outOfOrder, clustered bool
	// onlyAdds keeps a table of counters free of deletes, so that its increments stay blind.
	onlyAdds   bool
	timestamp  int64
	nextID     uint32
	partitions []rowdata.Key
	// held is a cursor that was opened earlier, and heldExpected what it is to return.
	held         Cursor
	heldKeep     func(*rowdata.Row) bool
	heldExpected []string
}

func newRandomRun(t *testing.T, seed int) *randomRun {
	r := &randomRun{rng: rand.New(rand.NewPCG(uint64(seed), 0)), model: newModel(), timestamp: -20, nextID: 200}
	r.outOfOrder, r.clustered = r.rng.IntN(4) > 0, r.rng.IntN(5) > 0
	grace := r.rng.Int64N(3) * 5
	if r.outOfOrder {
		grace = tenDays
	}
	schema := newPlainSchema(grace)
	if seed%2 == 1 {
		schema = newCollectionSchema(grace)
	}
	if seed%3 == 0 {
		schema.PurgeWithinSeconds = 10
	}
	switch seed % 12 {
	case 4, 5:
		schema = withLog(schema, tenDays)
	case 6, 7:
		schema.Indexes = []rowdata.IndexSchema{r.newIndex(colA), r.newIndex(rowdata.RowMarkerColumn), r.newIndex(schema.Columns[1])}
	case 9:
		schema = withLog(schema, tenDays)
		schema.Indexes = []rowdata.IndexSchema{r.newIndex(colMap), r.newIndex(rowdata.RowMarkerColumn)}
	case 10:
		schema.IsCounter, r.onlyAdds = true, seed%24 == 10
	}
	r.fixture = newUnopenedFixture(t, newPlainSchema(0), schema, newPlainSchema(0))
	r.pickCache()
	requireNoError(t, r.tryOpen())
	for _, token := range []int64{math.MinInt64, 0, 0, 1, 1 << 60, math.MaxInt64} {
		key := [][]byte{{0}, {0, 1}, {0xff}, {}}[len(r.partitions)%4]
		r.partitions = append(r.partitions, slices.Clip(rowdata.AppendPartition(nil, token, key)))
	}
	for _, id := range []uint32{testedTable - 1, testedTable + 1} {
		r.writeRows(id, len(r.partitions), func(i int) (rowdata.Key, []rowdata.Cell) {
			return r.partitions[i].Rows(), []rowdata.Cell{{Column: colA}}
		})
	}
	return r
}

func (r *randomRun) schema() rowdata.TableSchema { return r.schemas[testedTable] }

func (r *randomRun) table() *Table { return r.Table(testedTable) }

func (r *randomRun) getRow(key rowdata.Key, now int64, filter *rowdata.ColumnFilter, row *rowdata.Row) (bool, error) {
	return r.table().Get(r.t.Context(), key, now, filter, row)
}

func (r *randomRun) oneIn(n int) bool { return r.rng.IntN(n) == 0 }

func pick[T any](r *randomRun, from []T) T { return from[r.rng.IntN(len(from))] }

func (r *randomRun) trace(format string, args ...any) {
	if testing.Verbose() {
		r.t.Helper()
		r.t.Logf(format, args...)
	}
}

func (r *randomRun) pickCache() { r.opts.CacheSize = pick(r, []int64{noRowCache, 64 << 20}) }

// newIndex makes an index with four terms, of which it leaves one out.
func (r *randomRun) newIndex(column uint32) rowdata.IndexSchema {
	r.nextID++
	return rowdata.IndexSchema{ID: r.nextID, Column: column, AppendTerm: func(dst []byte, key rowdata.Key, c *rowdata.Cell) []byte {
		term := key[len(key)-1]
		if c != nil {
			term = byte(len(c.Value))
		}
		if term%4 == 3 {
			return nil
		}
		return append(dst, term%4)
	}}
}

func (r *randomRun) rowAt(partition rowdata.Key, n int) rowdata.Key {
	if !r.clustered {
		return partition.Rows()
	}
	return binary.BigEndian.AppendUint16(partition.Rows(), uint16(n))
}

func (r *randomRun) keyIn(partition rowdata.Key) rowdata.Key {
	switch r.rng.IntN(12) {
	case 0:
		return partition.Static()
	case 1:
		return r.rowAt(partition, 0xffff)
	case 2:
		return r.rowAt(partition, r.rng.IntN(300))
	}
	return r.rowAt(partition, r.rng.IntN(4))
}

// key favours the first partitions, so that writes meet.
func (r *randomRun) key() rowdata.Key {
	return r.keyIn(pick(r, r.partitions[:1+r.rng.IntN(len(r.partitions))]))
}

func (r *randomRun) spanIn(partition rowdata.Key) rowdata.Span {
	span := rowdata.Span{Start: partition, End: rowdata.AppendPrefixEnd(nil, partition)}
	if r.oneIn(3) {
		return span
	}
	span.Start = pick(r, []rowdata.Key{partition.Rows(), r.rowAt(partition, r.rng.IntN(4)), r.rowAt(partition, r.rng.IntN(200))})
	if key := r.rowAt(partition, r.rng.IntN(1+r.rng.IntN(300))); !r.oneIn(3) {
		span.End = pick(r, []rowdata.Key{key, rowdata.AppendPrefixEnd(nil, key)})
	}
	return span
}

func (r *randomRun) span() rowdata.Span {
	if r.oneIn(2) {
		return r.spanIn(pick(r, r.partitions))
	}
	return rowdata.Span{Start: pick(r, []rowdata.Key{nil, r.key()}), End: pick(r, []rowdata.Key{nil, r.key(), rowdata.AppendToken(nil, 1)})}
}

func (r *randomRun) nextTimestamp() int64 {
	if !r.outOfOrder || r.schema().IsCounter {
		r.timestamp++
		return r.timestamp
	}
	r.timestamp += r.rng.Int64N(4) / 3
	return r.timestamp - r.rng.Int64N(1+r.rng.Int64N(12))
}

func (r *randomRun) path() []byte { return pick(r, [][]byte{{0}, {1}, {2, 0}, {2, 1}, {0xff}}) }

func (r *randomRun) expiry(c *rowdata.Cell) {
	if c.ExpiresAt, c.TTL = 0, 0; !r.oneIn(3) {
		c.ExpiresAt, c.TTL = r.now()+r.rng.Int64N(8)-1, 1+r.rng.Int32N(2)
	}
}

func (r *randomRun) cells() (cells []rowdata.Cell) {
	schema, c := r.schema(), rowdata.Cell{Timestamp: r.nextTimestamp()}
	r.expiry(&c)
	if r.oneIn(3) {
		c.Column = rowdata.RowMarkerColumn
		cells = append(cells, c)
	}
	for range 1 + r.rng.IntN(4) {
		if r.oneIn(4) {
			c.Timestamp = r.nextTimestamp()
			r.expiry(&c)
		}
		c.Column, c.Path, c.Kind = pick(r, schema.Columns), nil, rowdata.KindValue
		if r.oneIn(6) {
			c.Kind = rowdata.KindTombstone
		}
		c.Value = randomBytes(r.rng.IntN(3), pick(r, []int{0, 1, 2, 3, 1, 2, 130}))
		if slices.Contains(schema.MultiCell, c.Column) && (!c.IsTombstone() || r.oneIn(2)) {
			c.Path = r.path()
		}
		cells = append(cells, c)
	}
	return cells
}

func (r *randomRun) filter() *rowdata.ColumnFilter {
	if r.oneIn(3) {
		return nil
	}
	filter := &rowdata.ColumnFilter{}
	for range r.rng.IntN(4) * min(len(r.schema().MultiCell), 1) {
		e := rowdata.ElementRange{Column: pick(r, r.schema().MultiCell), From: r.path()}
		if e.To = e.From; r.oneIn(3) {
			e.From, e.To = pick(r, [][]byte{nil, r.path()}), pick(r, [][]byte{nil, r.path()})
		}
		filter.Elements = append(filter.Elements, e)
	}
	return filter
}

func (r *randomRun) step() {
	switch n := r.rng.IntN(400); {
	case n < 170:
		r.transact()
	case n < 173:
		r.writeMany()
	case n < 176:
		r.writeHotKey()
	case n < 205:
		r.moveClock(1 + r.rng.Int64N(3))
	case n < 275:
		r.compareRow(r.key(), r.getRow)
	case n < 335:
		r.compareCursor()
	case n < 355:
		r.trace("one short batch")
		r.collectShortBatch()
	case n < 378:
		r.collectAndInspect()
	case n < 384:
		r.trace("flush")
		requireNoError(r.t, r.Flush(r.t.Context()))
	case n < 388:
		r.compareAll()
	case n < 393:
		r.restart()
	case n < 395:
		r.trace("compact")
		r.finishHeld()
		requireNoError(r.t, r.Compact(r.t.Context(), pick(r, [][]*Table{nil, {r.table()}})...))
	case n < 396:
		r.purge()
	default:
		r.alter()
	}
}

// purge removes two partitions, which may share their token with another.
func (r *randomRun) purge() {
	partitions := []rowdata.Key{pick(r, r.partitions), pick(r, r.partitions)}
	r.trace("purge %x", partitions)
	r.finishHeld()
	requireNoError(r.t, r.table().Purge(r.t.Context(), partitions))
	for _, partition := range partitions {
		r.model.purge(partition)
	}
}

func (r *randomRun) moveClock(seconds int64) {
	r.advance(seconds)
	r.trace("now %d", r.now())
	for key := range r.model.rows {
		r.model.expire(rowdata.Key(key), r.now())
	}
}

// transact commits, or now and then aborts, a few writes.
func (r *randomRun) transact() {
	keys, partitions := make([]rowdata.Key, pick(r, []int{1, 1, 1, 2, 6})), []Partition{}
	for i := range keys {
		if keys[i] = r.key(); i > 0 && r.oneIn(2) {
			keys[i] = pick(r, []rowdata.Key{keys[0], r.keyIn(keys[0].Partition())})
		}
		partitions = append(partitions, Partition{r.table(), keys[i].Token()})
	}
	tx, err := r.Begin(r.t.Context(), TxnReading, partitions...)
	requireNoError(r.t, err)
	var effects []func()
	for _, key := range keys {
		effects = append(effects, r.stage(tx, key))
	}
	if r.oneIn(30) {
		r.trace("abort")
		tx.Abort()
		return
	}
	r.trace("commit")
	requireNoError(r.t, tx.Commit(context.Background()))
	for _, effect := range effects {
		effect()
	}
	for _, key := range keys {
		r.model.expire(key, r.now())
	}
	r.compareRow(keys[0], r.getRow)
}

// stage adds a write to tx, and returns what it does to the model.
func (r *randomRun) stage(tx Txn, key rowdata.Key) func() {
	t, m, schema := r.table(), r.model, r.schema()
	var cells []rowdata.Cell
	n := r.rng.IntN(20)
	if r.onlyAdds {
		n = max(n, 4)
	}
	switch {
	case n == 0:
		span, timestamp := r.spanIn(key.Partition()), r.nextTimestamp()
		r.trace("delete span %x @%d", span, timestamp)
		tx.DeleteRange(t, span, timestamp)
		return func() { m.spans = append(m.spans, modelSpan{span, timestamp}) }
	case n < 3:
		timestamp := r.nextTimestamp()
		r.trace("delete row %x @%d", key, timestamp)
		tx.DeleteRow(t, key, timestamp)
		return func() {
			m.write(key, rowdata.Cell{Column: rowdata.RowTombstoneColumn, Timestamp: timestamp, Kind: rowdata.KindTombstone})
		}
	case schema.IsCounter && n == 3 && r.outOfOrder:
		cells = []rowdata.Cell{{Column: pick(r, schema.Columns), Timestamp: r.nextTimestamp(), Kind: rowdata.KindTombstone}}
	case schema.IsCounter:
		column, delta, timestamp := pick(r, schema.Columns), r.rng.Int64N(9)-4, r.nextTimestamp()
		r.trace("add %x %d %+d @%d", key, column, delta, timestamp)
		tx.Increment(t, key, nil, column, delta, timestamp)
		return func() { m.add(key, column, delta, timestamp) }
	case n < 6:
		r.compareRow(key, func(key rowdata.Key, now int64, filter *rowdata.ColumnFilter, row *rowdata.Row) (bool, error) {
			return tx.Get(t, key, now, filter, row)
		})
		cells = m.live(key)
		for i := range cells {
			r.expiry(&cells[i])
			cells[i].TouchCount++
		}
	default:
		cells = r.cells()
	}
	r.trace("write %x %+v", key, cells)
	tx.Write(t, key, getRawClustering(key), slices.Clone(cells))
	return func() { m.write(key, cells...) }
}

func getRawClustering(key rowdata.Key) []byte {
	if key[len(key)-1] == 2 {
		return key[rowdata.TokenSize:]
	}
	return nil
}

// writeMany writes enough neighbours for runs of dead rows and for several chunks.
func (r *randomRun) writeMany() {
	if r.schema().IsCounter || !r.clustered {
		return
	}
	partition, cells, count := pick(r, r.partitions), r.cells(), 40+r.rng.IntN(260)
	r.trace("write %d rows in %x: %+v", count, partition, cells)
	tx, err := r.beginAllTables()
	requireNoError(r.t, err)
	for i := range count {
		key := r.rowAt(partition, i)
		tx.Write(r.table(), key, getRawClustering(key), slices.Clone(cells))
		r.model.write(key, cells...)
		r.model.expire(key, r.now())
	}
	requireNoError(r.t, tx.Commit(context.Background()))
}

// writeHotKey writes one row until its chain of merges is collapsed.
func (r *randomRun) writeHotKey() {
	key := r.key()
	for range 40 {
		tx, err := r.beginRow(testedTable, key)
		requireNoError(r.t, err)
		effect := r.stage(tx, key)
		requireNoError(r.t, tx.Commit(context.Background()))
		effect()
		r.model.expire(key, r.now())
	}
}

func (r *randomRun) restart() {
	r.finishHeld()
	if r.pickCache(); r.oneIn(2) {
		r.trace("reopen")
		r.reopen()
		return
	}
	r.trace("crash")
	requireNoError(r.t, r.Sync())
	r.simulateCrash()
	requireNoError(r.t, r.tryOpen())
}

func (r *randomRun) alter() {
	r.compareLog()
	r.finishHeld()
	schema := r.schema()
	schema.Columns, schema.MultiCell, schema.Indexes = slices.Clone(schema.Columns), slices.Clone(schema.MultiCell), slices.Clone(schema.Indexes)
	switch n := r.rng.IntN(8); {
	case n == 0:
		r.trace("truncate")
		requireNoError(r.t, r.table().Truncate(context.Background()))
		r.model = newModel()
	case n < 4:
		i := r.rng.IntN(len(schema.Columns))
		dropped := schema.Columns[i]
		r.nextID++
		r.trace("replace column %d with %d", dropped, r.nextID)
		schema.Columns[i] = r.nextID
		if i := slices.Index(schema.MultiCell, dropped); i >= 0 {
			schema.MultiCell[i] = r.nextID
		}
		schema.Indexes = slices.DeleteFunc(schema.Indexes, func(index rowdata.IndexSchema) bool { return index.Column == dropped })
		r.define(testedTable, schema)
		r.model.dropColumn(dropped)
	case n < 6 && len(schema.Indexes) > 0:
		r.trace("drop an index")
		schema.Indexes = schema.Indexes[1:]
		r.define(testedTable, schema)
	case n == 7 && !schema.IsCounter:
		index := r.newIndex(pick(r, append([]uint32{rowdata.RowMarkerColumn}, schema.Columns...)))
		r.trace("index column %d", index.Column)
		schema.Indexes = append(schema.Indexes, index)
		r.define(testedTable, schema)
		r.transact()
		requireNoError(r.t, r.table().BuildIndex(r.t.Context(), index.ID))
	}
}

// collectShortBatch collects a part of what is due, and may be interrupted.
func (r *randomRun) collectShortBatch() {
	stop := pick(r, []error{nil, errStopped})
	pass := r.newPass(testedTable)
	pass.Throttle = func() error { return stop }
	if err := pass.CollectBatch(2 + r.rng.IntN(20)); err != nil {
		expectError(r.t, "batch", err, stop)
	}
}

// collectAndInspect also shows that the expiry index leads to everything that has expired.
func (r *randomRun) collectAndInspect() {
	r.trace("collect")
	r.collectDue()
	requireNoError(r.t, r.newPass(testedTable).PurgeTombstones(0))
	schema, err := r.table().state.GetSchema()
	requireNoError(r.t, err)
	requireNoError(r.t, r.db.ForEach(keys.SpaceRange(testedTable, keys.RowSpace), func(key, value []byte) (bool, error) {
		_, cells, err := record.Decode(nil, value)
		for _, c := range cells {
			if c.HasValue() && c.IsExpired(r.now()) && schema.Layout.IsRetained(&c) {
				return false, fmt.Errorf("%x still holds %+v at %d", key, c, r.now())
			}
		}
		return true, err
	}))
}

func (r *randomRun) compare(what string, actual, expected []string) {
	r.t.Helper()
	if slices.Equal(actual, expected) {
		return
	}
	for len(actual) > 0 && len(expected) > 0 && actual[0] == expected[0] {
		actual, expected = actual[1:], expected[1:]
	}
	head := func(rows []string) string { return strings.Join(rows[:min(len(rows), 3)], "\n     ") }
	r.t.Fatalf("%s at %d, from the first difference:\nactual   %s\nexpected %s", what, r.now(), head(actual), head(expected))
}

func (r *randomRun) compareRow(key rowdata.Key, get func(rowdata.Key, int64, *rowdata.ColumnFilter, *rowdata.Row) (bool, error)) {
	var row rowdata.Row
	var actual, expected []string
	filter := r.filter()
	exists, err := get(key, r.now(), filter, &row)
	if requireNoError(r.t, err); exists {
		actual = append(actual, describeRow(row.Key, row.Cells))
		_, deleted := r.model.row(key)[cellName{column: rowdata.RowTombstoneColumn}]
		if !deleted && !r.schema().IsCounter && !bytes.Equal(row.RawClustering, getRawClustering(key)) {
			r.t.Fatalf("row %x has the raw clustering %x", key, row.RawClustering)
		}
	}
	if cells := r.model.live(key); len(cells) > 0 {
		expected = append(expected, describeRow(key, applyFilter(cells, filter)))
	}
	r.compare(fmt.Sprintf("get with %v", filter), actual, expected)
}

// seek points c at a random span or index lookup. It returns the test that the
// caller of a lookup makes, and the rows to expect.
func (r *randomRun) seek(c Cursor) (keep func(*rowdata.Row) bool, expected []string) {
	span := r.span()
	if len(r.schema().Indexes) == 0 || r.oneIn(2) {
		reverse, filter, all := r.oneIn(2), r.filter(), func(*rowdata.Row) bool { return true }
		r.trace("seek %x, reverse %t, %v", span, reverse, filter)
		c.Seek(r.table(), span, reverse, filter)
		return all, r.model.scan(span, reverse, filter, all)
	}
	index, low := pick(r, r.schema().Indexes), byte(r.rng.IntN(3))
	terms, end := rowdata.TermRange{Equal: []byte{low}}, low+1
	if r.oneIn(2) {
		end = byte(r.rng.IntN(4))
		terms = rowdata.TermRange{Start: []byte{low}, End: []byte{end}}
	}
	keep = func(row *rowdata.Row) bool {
		matches := func(term []byte) bool { return term != nil && low <= term[0] && term[0] < end }
		if index.Column == rowdata.RowMarkerColumn {
			return matches(index.AppendTerm(nil, row.Key, nil))
		}
		return slices.ContainsFunc(row.Cells, func(c rowdata.Cell) bool {
			return c.Column == index.Column && matches(index.AppendTerm(nil, row.Key, &c))
		})
	}
	r.trace("seek %x, column %d, %v", span, index.Column, terms)
	var filter *rowdata.ColumnFilter
	if !slices.Contains(r.schema().MultiCell, index.Column) {
		filter = r.filter()
	}
	c.SeekIndex(r.table(), index.ID, terms, span, filter)
	return keep, r.model.scan(span, false, filter, keep)
}

func (r *randomRun) compareCursor() {
	c, err := r.newCursor(r.now())
	requireNoError(r.t, err)
	defer c.Close()
	for range 1 + r.rng.IntN(2) {
		keep, expected := r.seek(c)
		actual, err := drain(c, keep)
		requireNoError(r.t, err)
		r.compare("cursor", actual, expected)
	}
	if r.oneIn(4) {
		r.finishHeld()
		r.held, err = c.Fork()
		requireNoError(r.t, err)
		r.heldKeep, r.heldExpected = r.seek(r.held)
	}
}

func (r *randomRun) finishHeld() {
	if r.held.IsOpen() {
		actual, err := drain(r.held, r.heldKeep)
		r.held.Close()
		requireNoError(r.t, err)
		r.compare("older snapshot", actual, r.heldExpected)
	}
}

func (r *randomRun) compareLog() {
	if r.schema().ExpiryLog.RetentionSeconds == 0 {
		return
	}
	first, last, err := r.table().CatchUpLog(r.t.Context())
	requireNoError(r.t, err)
	records, err := r.table().ReadLog(first, last, false, math.MaxInt)
	requireNoError(r.t, err)
	var actual []string
	for i, record := range records {
		if actual = append(actual, string(record.Payload)); record.Seq != first+int64(i) {
			r.t.Fatalf("record %d of a log from %d has the number %d", i, first, record.Seq)
		}
	}
	slices.Sort(actual)
	slices.Sort(r.model.log)
	r.compare("log", actual, r.model.log)
}

func (r *randomRun) compareAll() {
	r.finishHeld()
	actual, err := r.tryScan(testedTable)
	requireNoError(r.t, err)
	r.compare("whole table", actual, r.model.scan(rowdata.Span{}, false, nil, func(*rowdata.Row) bool { return true }))
	r.compareLog()
	r.expectRowCount(testedTable-1, len(r.partitions))
	r.expectRowCount(testedTable+1, len(r.partitions))
	r.check()
}
