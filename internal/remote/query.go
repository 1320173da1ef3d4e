package remote

import (
	"context"
	"slices"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser"
)

// interceptedKeywords start the statements that the driver does not send as written. It
// rejects USE and prepares the others, which would double the round trips and evict
// applications' statements from the server's cache.
var interceptedKeywords = []string{"SELECT", "INSERT", "UPDATE", "DELETE", "BEGIN", "USE"}

// bypassComment, as a prefix, hides a statement's first keyword from the driver.
const bypassComment = "/**/"

func isDescribe(keyword string) bool { return keyword == "DESC" || keyword == "DESCRIBE" }

// query sends cql, whose first word is keyword. configure, if not nil, may change the query's settings.
func (c *Conn) query(ctx context.Context, cql, keyword string, configure func(*gocql.Query)) (*rows, error) {
	if slices.Contains(interceptedKeywords, keyword) {
		cql = bypassComment + cql
	}
	var iter *gocql.Iter
	err := c.withSession(ctx, func() error {
		level, serial := c.getConsistencyLevels()
		q := c.session.Query(cql).Consistency(level).SerialConsistency(serial).WithTimestamp(c.nextTimestamp())
		if configure != nil {
			configure(q)
		}
		// Only Close returns the error. A result without columns is either an error or has no rows to read.
		iter = q.IterContext(ctx)
		if c.options.Warn != nil {
			for _, warning := range iter.Warnings() {
				c.options.Warn(warning)
			}
		}
		if len(iter.Columns()) == 0 {
			return iter.Close()
		}
		return nil
	})
	if err != nil {
		mayWrite := keyword != "SELECT" && keyword != "USE" && !isDescribe(keyword)
		return nil, convertError(err, mayWrite)
	}
	return newRows(ctx, iter)
}

// locateSyntaxError replaces serverErr with a syntax error whose position refers to cql
// without bypassComment. ebb's parser accepts every statement that an ebb server does,
// and all of Cassandra's reads and writes.
func (c *Conn) locateSyntaxError(ctx context.Context, cql, keyword string, serverErr error) error {
	hasBypassComment := slices.Contains(interceptedKeywords, keyword)
	if !hasBypassComment && !c.isEbb {
		return serverErr
	}
	if _, err := parser.Parse(cql); err != nil {
		return wrapSyntaxError(err)
	}
	if hasBypassComment {
		// PREPARE executes nothing, and needs no bypassComment.
		_, err := c.session.StatementMetadata(ctx, cql, "")
		err = convertError(err, false)
		if isRejection(err, cqlerr.Syntax) {
			return err
		}
	}
	return serverErr
}

func wrapSyntaxError(err error) error { return cqlerr.Syntaxf("%w", err) }

func (c *Conn) getConsistencyLevels() (level, serial gocql.Consistency) {
	name, serialName := c.Consistency()
	return gocql.ParseConsistency(name), gocql.ParseConsistency(serialName)
}

// nextTimestamp returns a write timestamp greater than all earlier ones, so that the later of two writes wins.
func (c *Conn) nextTimestamp() int64 {
	c.lastTimestamp = max(c.lastTimestamp+1, time.Now().UnixMicro())
	return c.lastTimestamp
}
