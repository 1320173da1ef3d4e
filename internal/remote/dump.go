package remote

import (
	"context"
	"errors"
	"fmt"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/dumpfile"
	"github.com/ebbdb/ebb/parser"
)

// IsEbb implements [engine.DumpServer].
func (c *Conn) IsEbb() bool { return c.isEbb }

// Scan implements [engine.DumpServer].
func (c *Conn) Scan(ctx context.Context, cql string, now int64, visit func(row [][]byte) error) error {
	r, err := c.queryAt(ctx, cql, now, nil)
	if err != nil {
		return err
	}
	defer r.Close()
	return conn.ForEachRow(r, visit)
}

// FindsAt implements [engine.DumpServer]. It reads from one replica, so that read
// repair cannot write tombstones for cells that expire between now and futureTime.
func (c *Conn) FindsAt(ctx context.Context, cql string, futureTime int64) (bool, error) {
	r, err := c.queryAt(ctx, cql, futureTime, func(q *gocql.Query) { q.Consistency(gocql.LocalOne) })
	if err != nil {
		return false, err
	}
	defer r.Close()
	row, err := r.Next()
	return row != nil, err
}

// minNowInSecondsVersion is the first protocol version that has now_in_seconds.
// The driver silently omits it in earlier ones.
const minNowInSecondsVersion = 5

// queryAt is [Conn.query] for a read whose now_in_seconds is now, unless that is zero.
// It fails with [errors.ErrUnsupported] if the protocol cannot carry that.
func (c *Conn) queryAt(ctx context.Context, cql string, now int64, configure func(*gocql.Query)) (*rows, error) {
	r, err := c.query(ctx, cql, parser.FirstWord(cql), func(q *gocql.Query) {
		if now != 0 {
			q.WithNowInSeconds(int(now))
		}
		if configure != nil {
			configure(q)
		}
	})
	// The query may have reconnected, so the version is checked after it.
	version := c.protocol.version.Load()
	if err == nil && now != 0 && version < minNowInSecondsVersion {
		r.Close()
		return nil, fmt.Errorf("%w: protocol v%d has no now_in_seconds", errors.ErrUnsupported, version)
	}
	return r, err
}

// maxSendLatency is the time that a statement is assumed to need to reach the server.
const maxSendLatency = 50 * time.Millisecond

// adjustDumpTTL rewrites a statement of a dump so that its cells keep their expiration
// time, however late it runs. It returns "" if the statement should be skipped.
func (c *Conn) adjustDumpTTL(cql string) string {
	if c.isEbb {
		return dumpfile.RewriteTTL(cql, nil)
	}
	return dumpfile.RewriteTTL(cql, func() time.Time {
		// Cassandra counts a TTL from the start of the current second, so a write that
		// arrived in the next second would expire one second late.
		remaining := time.Second - time.Duration(time.Now().Nanosecond())
		if remaining < maxSendLatency {
			time.Sleep(remaining)
		}
		return time.Now()
	})
}
