package stores

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"math"
	"strings"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/engine/types"
)

// MaxCacheWithoutRows is a cache size at which ebb has a block cache but no row cache.
const MaxCacheWithoutRows = 31 << 20

var (
	ebbSchema = map[Table]string{
		RowsTable: `CREATE TABLE rows (p bigint, c int, ` + joinColumns("v# blob DEFAULT TTL @") + `, PRIMARY KEY (p, c))` +
			expandColumn(` WITH default_time_to_live = @;`, ColumnCount-1),
		MapsTable:     expandColumn(`CREATE TABLE maps (id bigint PRIMARY KEY, m map<int, blob>) WITH default_time_to_live = @;`, 0),
		CountersTable: `CREATE TABLE counters (id bigint PRIMARY KEY, n counter);`,
		TaggedTable: expandColumn(`CREATE TABLE tagged (id bigint PRIMARY KEY, tag bigint, v blob) WITH default_time_to_live = @;`, 0) +
			`CREATE INDEX ON tagged (tag);`,
	}
	ebbInsert = map[Table]string{
		RowsTable:     `INSERT INTO rows (p, c, ` + joinColumns("v#") + `) VALUES (?, ?, ` + joinColumns("?") + `)`,
		MapsTable:     `UPDATE maps SET m[?] = ? WHERE id = ?`,
		CountersTable: `UPDATE counters SET n = n + ? WHERE id = ?`,
		TaggedTable:   `INSERT INTO tagged (id, tag, v) VALUES (?, ?, ?)`,
	}
)

func computeToken(partition int64) int64 {
	var key [8]byte
	return types.Token(appendInt64(key[:0], partition))
}

func loadEbb(dir string, d Dataset) (err error) {
	ctx := context.Background()
	db, err := engine.Open(dir, engine.Options{Keyspace: "bench", Sync: engine.SyncPeriodic})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := db.RunScript(ctx, strings.NewReader(CreateKeyspaceCQL("bench")+ebbSchema[d.Table])); err != nil {
		return err
	}
	wire := db.Session().Wire()
	insert, err := wire.Prepare(ctx, ebbInsert[d.Table], "")
	if err != nil {
		return err
	}
	script := wire.Script()
	partition, clustering, tag := make([]byte, 8), make([]byte, 4), make([]byte, 8)
	var values [][]byte
	for k, row := range d.iterateRowsByRank(computeToken) {
		binary.BigEndian.PutUint64(partition, uint64(k.Partition))
		binary.BigEndian.PutUint32(clustering, uint32(k.Clustering))
		values = values[:0]
		switch d.Table {
		case RowsTable:
			values = append(append(values, partition, clustering), row[:]...)
		case MapsTable:
			values = append(values, clustering, row[0], partition)
		case CountersTable:
			values = append(values, partition, partition)
		case TaggedTable:
			binary.BigEndian.PutUint64(tag, uint64(d.Tag(k.Partition)))
			values = append(values, partition, tag, row[0])
		}
		if err := script.Load(ctx, insert, values, nil); err != nil {
			return errors.Join(err, script.Flush())
		}
	}
	if err := script.Flush(); err != nil {
		return err
	}
	return db.Exec(ctx, "COMPACT")
}

type ebbStore struct {
	*engine.DB
	ctx                                   context.Context
	insert, updateIf, touch, read, lookup *engine.Stmt
	slice, reverseSlice, scan             *engine.Stmt
	update, ttl                           [ColumnCount]*engine.Stmt
}

func openEbb(dir string, d Dataset, settings Settings) (Store, error) {
	options := engine.Options{Keyspace: "bench", MustExist: true, CacheSize: settings.CacheBytes, Sync: engine.SyncPeriodic}
	if settings.Sync {
		options.Sync = engine.SyncAlways
	}
	db, err := engine.Open(dir, options)
	if err != nil {
		return nil, err
	}
	s := &ebbStore{DB: db, ctx: context.Background()}
	prepare := func(cql string) *engine.Stmt {
		stmt, prepareErr := db.Prepare(s.ctx, cql)
		err = errors.Join(err, prepareErr)
		return stmt
	}
	s.insert = prepare(ebbInsert[d.Table])
	switch d.Table {
	case RowsTable:
		const byKey = ` WHERE p = ? AND c = ?`
		values := joinColumns("v#")
		s.updateIf = prepare(`UPDATE rows SET v1 = ?` + byKey + ` IF v0 = ?`)
		s.touch = prepare(`TOUCH ` + values + ` FROM rows USING TTL ?` + byKey)
		s.read = prepare(`SELECT ` + values + ` FROM rows` + byKey)
		slice := `SELECT c, ` + values + ` FROM rows WHERE p = ? AND c >= ? AND c <= ?`
		s.slice = prepare(slice)
		s.reverseSlice = prepare(slice + ` ORDER BY c DESC`)
		s.scan = prepare(`SELECT p, c, ` + values + ` FROM rows WHERE token(p) >= ?`)
		for i := range ColumnCount {
			s.update[i] = prepare(expandColumn(`UPDATE rows SET v# = ?`+byKey, i))
			s.ttl[i] = prepare(expandColumn(`SELECT TTL(v#) FROM rows`+byKey, i))
		}
	case MapsTable:
		s.read = prepare(`SELECT m[?] FROM maps WHERE id = ?`)
	case CountersTable:
		s.read = prepare(`SELECT n FROM counters WHERE id = ?`)
	case TaggedTable:
		s.lookup = prepare(`SELECT id, v FROM tagged WHERE tag = ?`)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

func (s *ebbStore) NewClients(n int) ([]Client, error) {
	return newClients(n, func() Client {
		c := &ebbClient{ebbStore: s}
		c.dest = []any{&c.key.Partition, &c.key.Clustering}
		for i := range c.row {
			c.dest = append(c.dest, asRawBytes(&c.row[i]))
		}
		return c
	})
}

// asRawBytes makes Scan copy a value into the caller's buffer, as the key-value stores do.
func asRawBytes(buffer *[]byte) *sql.RawBytes { return (*sql.RawBytes)(buffer) }

type ebbClient struct {
	*ebbStore
	batch       engine.Batch
	int64Result int64
	key         Key
	row         Row
	// dest holds the Scan destinations: the fields of key, followed by the values of row.
	dest []any
}

func (c *ebbClient) Insert(k Key, r *Row) error {
	return c.insert.Exec(c.ctx, k.Partition, k.Clustering, r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7])
}

func (c *ebbClient) Update(cell Cell) error {
	return c.update[cell.Column].Exec(c.ctx, cell.Value, cell.Key.Partition, cell.Key.Clustering)
}

func (c *ebbClient) UpdateBatch(cells []Cell) error {
	c.batch.Reset()
	for _, cell := range cells {
		c.batch.AddStmt(c.update[cell.Column], cell.Value, cell.Key.Partition, cell.Key.Clustering)
	}
	return c.ExecBatch(c.ctx, &c.batch)
}

func (c *ebbClient) UpdateIf(k Key, expected, value []byte) (bool, error) {
	err := c.updateIf.Exec(c.ctx, value, k.Partition, k.Clustering, expected)
	if errors.Is(err, engine.ErrNotApplied) {
		return false, nil
	}
	return err == nil, err
}

func (c *ebbClient) Touch(k Key, ttl int64) error {
	return c.touch.Exec(c.ctx, ttl, k.Partition, k.Clustering)
}

func (c *ebbClient) ReadRow(k Key, r *Row) error {
	return c.read.QueryRow(c.ctx, k.Partition, k.Clustering).Scan(
		asRawBytes(&r[0]), asRawBytes(&r[1]), asRawBytes(&r[2]), asRawBytes(&r[3]), asRawBytes(&r[4]), asRawBytes(&r[5]), asRawBytes(&r[6]), asRawBytes(&r[7]))
}

func (c *ebbClient) ReadTTL(k Key, column int) (int64, error) {
	err := c.ttl[column].QueryRow(c.ctx, k.Partition, k.Clustering).Scan(&c.int64Result)
	return c.int64Result, err
}

func (c *ebbClient) ReadSlice(partition int64, first, last int32, reverse bool, visit RowVisitor) error {
	stmt := c.slice
	if reverse {
		stmt = c.reverseSlice
	}
	c.key.Partition = partition
	return c.forEachRow(stmt, c.dest[1:], visit, partition, first, last)
}

func (c *ebbClient) Scan(skipFraction float64, visit RowVisitor) error {
	return c.forEachRow(c.scan, c.dest, visit, int64((2*skipFraction-1)*math.MaxInt64))
}

func (c *ebbClient) forEachRow(stmt *engine.Stmt, dest []any, visit RowVisitor, args ...any) error {
	rows, err := stmt.Query(c.ctx, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		if !visit(c.key, &c.row) {
			return nil
		}
	}
	return rows.Err()
}

func (c *ebbClient) SetElement(k Key, value []byte) error {
	return c.insert.Exec(c.ctx, k.Clustering, value, k.Partition)
}

func (c *ebbClient) ReadElement(k Key, dst []byte) ([]byte, error) {
	c.row[0] = dst
	err := c.read.QueryRow(c.ctx, k.Clustering, k.Partition).Scan(asRawBytes(&c.row[0]))
	return c.row[0], err
}

func (c *ebbClient) Increment(id int64) error { return c.insert.Exec(c.ctx, 1, id) }

func (c *ebbClient) ReadCounter(id int64) (int64, error) {
	err := c.read.QueryRow(c.ctx, id).Scan(&c.int64Result)
	return c.int64Result, err
}

func (c *ebbClient) LookupTag(tag int64, visit func(int64, []byte)) error {
	return c.forEachRow(c.lookup, []any{&c.key.Partition, asRawBytes(&c.row[0])}, func(k Key, row *Row) bool {
		visit(k.Partition, row[0])
		return true
	}, tag)
}
