// Package remote is the shell's connection to a server, which may be Cassandra
// or another ebb. It is the only package that imports gocql.
//
// Like cqlsh, it connects to the one node that it was given, which coordinates
// every statement. Values stay in wire format as they pass through the driver.
//
// A statement is sent at most once. If its connection is lost it fails, and the
// next statement reconnects.
package remote

import (
	"context"
	"crypto/tls"
	"fmt"
	"strings"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser"
)

// Options configures [Dial].
type Options struct {
	// Address is HOST or HOST:PORT.
	Address string
	// User and Password are sent only if the server requests authentication.
	User, Password string
	// TLS, if not nil, encrypts the connection.
	TLS *tls.Config
	// Timeout bounds the wait for each response. Zero means no timeout.
	Timeout time.Duration
	// Warn, if not nil, receives the warnings that the server attaches to its responses.
	Warn func(string)
}

// Conn is a [conn.Conn] over the native protocol. It is also an [engine.DumpServer].
type Conn struct {
	conn.ConsistencyLevels
	options  Options
	session  *gocql.Session
	protocol versionObserver
	keyspace string
	target   string
	// isEbb is set if the server is ebb, not Cassandra.
	isEbb bool
	// lastTimestamp is the last result of nextTimestamp.
	lastTimestamp int64
	// prepareCount counts the calls of Prepare.
	prepareCount int
	// activeLoader is the loader that was used last, which may have rows buffered.
	activeLoader *loader
	// inFlight holds the batches that any loader has sent, oldest first.
	inFlight      []*pendingBatch
	inFlightBytes int
}

// Dial connects to a server.
func Dial(ctx context.Context, options Options) (_ *Conn, err error) {
	if options.Address, err = normalizeAddress(options.Address); err != nil {
		return nil, err
	}
	c := &Conn{options: options}
	if c.session, err = connect(ctx, &c.options, "", &c.protocol); err != nil {
		return nil, err
	}
	if err := c.identifyServer(ctx); err != nil {
		c.session.Close()
		return nil, fmt.Errorf("cannot connect to %s: %w", options.Address, err)
	}
	return c, nil
}

// identifyServer sets c.isEbb and c.target.
func (c *Conn) identifyServer(ctx context.Context) (err error) {
	c.target = "the ebb server at " + c.options.Address
	c.isEbb, err = conn.IsEbb(ctx, c)
	if err != nil || c.isEbb {
		return err
	}
	return conn.QueryEachRow(ctx, c, "SELECT cluster_name, release_version FROM system.local", func(row [][]byte) {
		c.target = fmt.Sprintf("%s (Cassandra %s) at %s", row[0], row[1], c.options.Address)
	})
}

// Run implements [conn.Conn].
func (c *Conn) Run(ctx context.Context, cql string) (conn.Result, error) {
	if err := c.Flush(); err != nil {
		return conn.Result{}, err
	}
	keyword := strings.ToUpper(parser.FirstWord(cql))
	if keyword == "USE" {
		return conn.Result{}, c.useKeyspace(ctx, cql)
	}
	cql = c.adjustDumpTTL(cql)
	if cql == "" {
		return conn.Result{}, nil
	}
	r, err := c.query(ctx, cql, keyword, nil)
	if isRejection(err, cqlerr.Syntax) {
		err = c.locateSyntaxError(ctx, cql, keyword, err)
	}
	if err != nil || len(r.columns) == 0 {
		return conn.Result{}, err
	}
	result := conn.Result{Kind: engine.ResultRows, Columns: r.columns, Rows: r}
	switch {
	case isDescribe(keyword):
		result.Kind = engine.ResultDescribe
	case keyword != "SELECT" && r.columns[0].Name == "[applied]":
		result.Kind = engine.ResultConditional
	}
	return result, nil
}

// Keyspace implements [conn.Conn].
func (c *Conn) Keyspace() string { return c.keyspace }

// Target implements [conn.Conn].
func (c *Conn) Target() string { return c.target }

// Close implements [conn.Conn].
func (c *Conn) Close() error {
	defer c.session.Close()
	return c.Flush()
}
