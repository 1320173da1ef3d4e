package sqldriver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/ebbdb/ebb/engine"
)

func init() { sql.Register("ebb", ebbDriver{}) }

type ebbDriver struct{}

// Open returns a standalone connection that owns its store. A pool uses OpenConnector instead.
func (ebbDriver) Open(dsn string) (driver.Conn, error) {
	dir, options, err := parseDSN(dsn)
	if err != nil {
		return nil, err
	}
	db, err := engine.Open(dir, options)
	if err != nil {
		return nil, err
	}
	return &conn{db: db, ownsDB: true}, nil
}

func (ebbDriver) OpenConnector(dsn string) (driver.Connector, error) {
	dir, options, err := parseDSN(dsn)
	if err != nil {
		return nil, err
	}
	return &dsnConnector{dir: dir, options: options}, nil
}

func parseDSN(dsn string) (dir string, options engine.Options, err error) {
	dir, query := dsn, ""
	if i := strings.LastIndexByte(dsn, '?'); i >= 0 {
		dir, query = dsn[:i], dsn[i+1:]
	}
	switch dir {
	case "":
		return "", options, fmt.Errorf("data source name %q must start with :memory: or a directory", dsn)
	case ":memory:":
		dir, options.InMemory = "", true
	}
	values, err := url.ParseQuery(query)
	if err != nil {
		return "", options, fmt.Errorf("invalid options %q in the data source name: %w", query, err)
	}
	for name, optionValues := range values {
		if len(optionValues) > 1 {
			return "", options, fmt.Errorf("option %q of the data source name is given %d times", name, len(optionValues))
		}
		if err := setOption(&options, name, optionValues[0]); err != nil {
			return "", options, fmt.Errorf("option %q of the data source name: %w", name, err)
		}
	}
	return dir, options, nil
}

func setOption(options *engine.Options, name, value string) (err error) {
	switch name {
	case "keyspace":
		options.Keyspace = value
	case "cache_size":
		options.CacheSize, err = strconv.ParseInt(value, 10, 64)
	case "must_exist":
		options.MustExist, err = strconv.ParseBool(value)
	case "sync":
		err = options.Sync.UnmarshalText([]byte(value))
	default:
		err = errors.New("unknown option; expected keyspace, sync, cache_size or must_exist")
	}
	return err
}

// dsnConnector opens its store on the pool's first connection, and closes it with the pool.
type dsnConnector struct {
	dir     string
	options engine.Options

	mu     sync.Mutex
	db     *engine.DB
	closed bool
}

func (o *dsnConnector) Connect(context.Context) (driver.Conn, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return nil, engine.ErrClosed
	}
	if o.db == nil {
		db, err := engine.Open(o.dir, o.options)
		if err != nil {
			return nil, err
		}
		o.db = db
	}
	return &conn{db: o.db}, nil
}

func (*dsnConnector) Driver() driver.Driver { return ebbDriver{} }

func (o *dsnConnector) Close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	if o.db == nil {
		return nil
	}
	return o.db.Close()
}

// NewConnector returns a connector for [sql.OpenDB] over a store that is already
// open. Closing the pool leaves the store open.
func NewConnector(db *engine.DB) driver.Connector { return dbConnector{db} }

// dbConnector connects to a store that the caller owns.
type dbConnector struct{ db *engine.DB }

func (b dbConnector) Connect(context.Context) (driver.Conn, error) { return &conn{db: b.db}, nil }

func (dbConnector) Driver() driver.Driver { return ebbDriver{} }
