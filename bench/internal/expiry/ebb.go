package expiry

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ebbdb/ebb/bench/internal/stores"
	"github.com/ebbdb/ebb/engine"
)

// offsetClock is the wall clock plus an offset, so that rows can expire without a real wait.
type offsetClock struct{ offset atomic.Int64 }

func (c *offsetClock) Now() time.Time { return time.Now().Add(time.Duration(c.offset.Load())) }

type ebbStore struct {
	tempDir
	ctx                                  context.Context
	db                                   *engine.DB
	clock                                offsetClock
	insertStmt, deleteStmt, firstRowStmt *engine.Stmt
}

// newEbbOpener returns an openFunc whose table has withClause, which may be empty.
func newEbbOpener(withClause string) openFunc {
	return func(ctx context.Context) (store, error) { return openEbb(ctx, withClause, 0) }
}

func openEbb(ctx context.Context, withClause string, cacheBytes int64) (*ebbStore, error) {
	dir, err := newTempDir()
	if err != nil {
		return nil, err
	}
	s := &ebbStore{tempDir: dir, ctx: ctx}
	s.db, err = engine.Open(string(dir), engine.Options{Keyspace: "bench", Sync: engine.SyncPeriodic, Clock: &s.clock, CacheSize: cacheBytes})
	if err != nil {
		return nil, errors.Join(err, dir.remove())
	}
	if err := s.createSchema(withClause); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

// createSchema creates the table, and prepares the statements on it.
func (s *ebbStore) createSchema(withClause string) (err error) {
	schema := stores.CreateKeyspaceCQL("bench") +
		`CREATE TABLE t (p bigint, c bigint, v blob, kept blob, PRIMARY KEY (p, c)) ` + withClause
	if err := s.db.RunScript(s.ctx, strings.NewReader(schema)); err != nil {
		return err
	}
	if s.insertStmt, err = s.db.Prepare(s.ctx, `INSERT INTO t (p, c, v) VALUES (?, ?, ?) USING TTL ?`); err != nil {
		return err
	}
	if s.deleteStmt, err = s.db.Prepare(s.ctx, `DELETE FROM t WHERE p = ? AND c = ?`); err != nil {
		return err
	}
	s.firstRowStmt, err = s.db.Prepare(s.ctx, `SELECT c, v FROM t WHERE p = ? LIMIT 1`)
	return err
}

// putRow binds the TTL as an integer, because ebb rejects a time.Duration of 0 but treats the integer 0 as no TTL.
func (s *ebbStore) putRow(k key, value []byte, ttl time.Duration) error {
	return s.insertStmt.Exec(s.ctx, k.partition, k.clustering, value, int64(ttl/time.Second))
}

func (s *ebbStore) deleteRow(k key) error { return s.deleteStmt.Exec(s.ctx, k.partition, k.clustering) }

func (s *ebbStore) readFirstRow(partition int64) (clustering int64, value []byte, err error) {
	err = s.firstRowStmt.QueryRow(s.ctx, partition).Scan(&clustering, &value)
	if errors.Is(err, engine.ErrNoRows) {
		return noRow, nil, nil
	}
	return clustering, value, err
}

func (s *ebbStore) chooseTTL(int) time.Duration { return time.Hour }

func (s *ebbStore) waitForExpiry(ttl time.Duration) error {
	s.clock.offset.Add(int64(ttl + time.Second))
	return nil
}

func (s *ebbStore) close() error { return errors.Join(s.db.Close(), s.remove()) }
