package stores

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"sync"
)

// Column v# holds a value and e# its expiration time. In a table with TTLs, ?1 is always the current time.
var (
	sqliteSchema = map[Table]string{
		RowsTable:     `CREATE TABLE rows (p INTEGER, c INTEGER, ` + joinColumns("v# BLOB, e# INTEGER") + `, PRIMARY KEY (p, c)) WITHOUT ROWID`,
		MapsTable:     `CREATE TABLE maps (id INTEGER, k INTEGER, v BLOB, e INTEGER, PRIMARY KEY (id, k)) WITHOUT ROWID`,
		CountersTable: `CREATE TABLE counters (id INTEGER PRIMARY KEY, n INTEGER)`,
		TaggedTable:   `CREATE TABLE tagged (id INTEGER PRIMARY KEY, tag INTEGER, e_tag INTEGER, v BLOB, e INTEGER)`,
	}
	sqliteLiveValues = joinColumns("iif(e# > ?1, v#, NULL)")
	sqliteRowIsLive  = ` AND max(` + joinColumns("e#") + `) > ?1`
	sqliteSlice      = `SELECT c, ` + sqliteLiveValues + ` FROM rows WHERE p = ?2 AND c BETWEEN ?3 AND ?4` + sqliteRowIsLive
)

const sqliteByKey = ` WHERE p = ?2 AND c = ?3`

// Each connection prepares these statements once, and caches them by the address of the string.
var (
	sqlBegin  = new(`BEGIN IMMEDIATE`)
	sqlCommit = new(`COMMIT`)

	sqlInsert       = new(`REPLACE INTO rows VALUES (?2, ?3, ` + joinColumns("?, ?1 + @") + `)`)
	sqlUpdateIf     = new(expandColumn(`UPDATE rows SET v1 = ?4, e1 = ?1 + @`+sqliteByKey+` AND v0 = ?5 AND e0 > ?1`, 1))
	sqlTouch        = new(`UPDATE rows SET ` + joinColumns("e# = iif(e# > ?1, ?1 + ?4, e#)") + sqliteByKey)
	sqlRead         = new(`SELECT ` + sqliteLiveValues + ` FROM rows` + sqliteByKey + sqliteRowIsLive)
	sqlSlice        = new(sqliteSlice + ` ORDER BY c`)
	sqlReverseSlice = new(sqliteSlice + ` ORDER BY c DESC`)
	sqlScan         = new(`SELECT p, c, ` + sqliteLiveValues + ` FROM rows WHERE p >= ?2` + sqliteRowIsLive)
	sqlSetElement   = new(expandColumn(`INSERT INTO maps VALUES (?2, ?3, ?4, ?1 + @) ON CONFLICT DO UPDATE SET v = excluded.v, e = excluded.e`, 0))
	sqlReadElement  = new(`SELECT v FROM maps WHERE id = ?2 AND k = ?3 AND e > ?1`)
	sqlAddToCounter = new(`INSERT INTO counters VALUES (?1, ?2) ON CONFLICT DO UPDATE SET n = n + excluded.n`)
	sqlReadCounter  = new(`SELECT n FROM counters WHERE id = ?1`)
	sqlInsertTagged = new(expandColumn(`INSERT INTO tagged VALUES (?2, ?3, ?1 + @, ?4, ?1 + @)`, 0))
	sqlLookup       = new(`SELECT id, iif(e > ?1, v, NULL) FROM tagged WHERE tag = ?2 AND e_tag > ?1`)

	sqlUpdate  = expandEachColumn(`UPDATE rows SET v# = ?4, e# = ?1 + @` + sqliteByKey)
	sqlReadTTL = expandEachColumn(`SELECT e# - ?1 FROM rows` + sqliteByKey + ` AND e# > ?1`)
)

func expandEachColumn(pattern string) (statements [ColumnCount]*string) {
	for i := range statements {
		statements[i] = new(expandColumn(pattern, i))
	}
	return statements
}

func buildInsertArgs(k Key, r *Row) []driver.Value {
	return []driver.Value{nowSeconds(), k.Partition, int64(k.Clustering), r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7]}
}

func loadSQLite(dir string, d Dataset) (err error) {
	c, err := connectSQLite(dir, `PRAGMA journal_mode = OFF; PRAGMA cache_size = -262144; BEGIN;`+sqliteSchema[d.Table])
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.close()) }()
	for k, row := range d.iterateRows() {
		switch d.Table {
		case RowsTable:
			_, err = c.exec(sqlInsert, buildInsertArgs(k, row)...)
		case MapsTable:
			_, err = c.exec(sqlSetElement, nowSeconds(), k.Partition, int64(k.Clustering), row[0])
		case CountersTable:
			_, err = c.exec(sqlAddToCounter, k.Partition, k.Partition)
		case TaggedTable:
			_, err = c.exec(sqlInsertTagged, nowSeconds(), k.Partition, d.Tag(k.Partition), row[0])
		}
		if err != nil {
			return err
		}
	}
	finalSQL := `COMMIT; PRAGMA journal_mode = WAL`
	if d.Table == TaggedTable {
		finalSQL = `CREATE INDEX by_tag ON tagged (tag, e_tag, v, e);` + finalSQL
	}
	_, err = c.Exec(finalSQL, nil)
	return err
}

// sqliteStore has one write connection, guarded by mu, so that no caller sleeps in SQLite's busy handler.
type sqliteStore struct {
	dir        string
	cacheBytes int64
	mu         sync.Mutex
	writer     *sqliteConn
	readers    []*sqliteConn
}

func openSQLite(dir string, _ Dataset, settings Settings) (Store, error) {
	s := &sqliteStore{dir: dir, cacheBytes: settings.CacheBytes}
	syncLevel := "NORMAL"
	if settings.Sync {
		syncLevel = "FULL"
	}
	var err error
	// The WAL grows to 32 MiB between checkpoints, like a memtable.
	s.writer, err = connectSQLite(dir, s.formatPragmas(1)+`PRAGMA wal_autocheckpoint = 8192; PRAGMA synchronous = `+syncLevel)
	return s, err
}

func (s *sqliteStore) formatPragmas(connectionCount int) string {
	return fmt.Sprintf(`PRAGMA journal_mode = WAL; PRAGMA mmap_size = %d; PRAGMA cache_size = -%d;`, s.cacheBytes, s.cacheBytes>>10/int64(connectionCount))
}

// NewClients opens a read connection for each caller. A single caller reads from the write
// connection instead, because a connection's own writes do not invalidate its page cache.
func (s *sqliteStore) NewClients(n int) ([]Client, error) {
	if n == 1 {
		return []Client{&sqliteClient{store: s, reader: s.writer}}, nil
	}
	clients := make([]Client, n)
	for i := range clients {
		reader, err := connectSQLite(s.dir, s.formatPragmas(n))
		if err != nil {
			return nil, err
		}
		s.readers = append(s.readers, reader)
		clients[i] = &sqliteClient{store: s, reader: reader}
	}
	return clients, nil
}

func (s *sqliteStore) Close() (err error) {
	for _, reader := range s.readers {
		err = errors.Join(err, reader.close())
	}
	return errors.Join(err, s.writer.close())
}

type sqliteClient struct {
	store  *sqliteStore
	reader *sqliteConn
	row    Row
}

func (c *sqliteClient) execConditional(sql *string, args ...driver.Value) (bool, error) {
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	return c.store.writer.exec(sql, args...)
}

func (c *sqliteClient) execWrite(sql *string, args ...driver.Value) error {
	_, err := c.execConditional(sql, args...)
	return err
}

func (c *sqliteClient) Insert(k Key, row *Row) error {
	return c.execWrite(sqlInsert, buildInsertArgs(k, row)...)
}

func (c *sqliteClient) Update(cell Cell) error {
	return c.execWrite(sqlUpdate[cell.Column], nowSeconds(), cell.Key.Partition, int64(cell.Key.Clustering), cell.Value)
}

func (c *sqliteClient) UpdateBatch(cells []Cell) error {
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	writer := c.store.writer
	if _, err := writer.exec(sqlBegin); err != nil {
		return err
	}
	for _, cell := range cells {
		if _, err := writer.exec(sqlUpdate[cell.Column], nowSeconds(), cell.Key.Partition, int64(cell.Key.Clustering), cell.Value); err != nil {
			return err
		}
	}
	_, err := writer.exec(sqlCommit)
	return err
}

func (c *sqliteClient) UpdateIf(k Key, expected, value []byte) (bool, error) {
	return c.execConditional(sqlUpdateIf, nowSeconds(), k.Partition, int64(k.Clustering), value, expected)
}

func (c *sqliteClient) Touch(k Key, ttl int64) error {
	return c.execWrite(sqlTouch, nowSeconds(), k.Partition, int64(k.Clustering), ttl)
}

// setValues stores values in r without copying them, because the driver already has.
func (r *Row) setValues(values []driver.Value) *Row {
	for i, value := range values {
		r[i], _ = value.([]byte)
	}
	return r
}

func (c *sqliteClient) ReadRow(k Key, row *Row) error {
	row.clear()
	return c.reader.query(sqlRead, ColumnCount, func(values []driver.Value) bool {
		row.setValues(values)
		return false
	}, nowSeconds(), k.Partition, int64(k.Clustering))
}

func (c *sqliteClient) ReadTTL(k Key, column int) (int64, error) {
	return querySingleValue[int64](c.reader, sqlReadTTL[column], nowSeconds(), k.Partition, int64(k.Clustering))
}

func (c *sqliteClient) ReadSlice(partition int64, first, last int32, reverse bool, visit RowVisitor) error {
	sql := sqlSlice
	if reverse {
		sql = sqlReverseSlice
	}
	return c.reader.query(sql, 1+ColumnCount, func(values []driver.Value) bool {
		return visit(Key{partition, int32(values[0].(int64))}, c.row.setValues(values[1:]))
	}, nowSeconds(), partition, int64(first), int64(last))
}

func (c *sqliteClient) Scan(skipFraction float64, visit RowVisitor) error {
	return c.reader.query(sqlScan, 2+ColumnCount, func(values []driver.Value) bool {
		return visit(Key{values[0].(int64), int32(values[1].(int64))}, c.row.setValues(values[2:]))
	}, nowSeconds(), int64(skipFraction*math.MaxInt64))
}

func (c *sqliteClient) SetElement(k Key, value []byte) error {
	return c.execWrite(sqlSetElement, nowSeconds(), k.Partition, int64(k.Clustering), value)
}

func (c *sqliteClient) ReadElement(k Key, _ []byte) ([]byte, error) {
	return querySingleValue[[]byte](c.reader, sqlReadElement, nowSeconds(), k.Partition, int64(k.Clustering))
}

func (c *sqliteClient) Increment(id int64) error { return c.execWrite(sqlAddToCounter, id, int64(1)) }

func (c *sqliteClient) ReadCounter(id int64) (int64, error) {
	return querySingleValue[int64](c.reader, sqlReadCounter, id)
}

func (c *sqliteClient) LookupTag(tag int64, visit func(int64, []byte)) error {
	return c.reader.query(sqlLookup, 2, func(values []driver.Value) bool {
		visit(values[0].(int64), c.row.setValues(values[1:])[0])
		return true
	}, nowSeconds(), tag)
}
