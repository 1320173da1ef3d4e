package retention

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/bench/internal/ebbcmd"
	"github.com/ebbdb/ebb/bench/internal/stores"
	"github.com/ebbdb/ebb/engine"
)

const (
	keyspace         = "bench"
	countHitCQL      = `UPDATE limits SET hits = hits + 1 WHERE user = ? RETURNING hits, TTL(hits)`
	renewSessionCQL  = `TOUCH FROM sessions USING TTL ? WHERE id = ? RETURNING data`
	touchSessionsCQL = `TOUCH FROM sessions USING TTL ? ALLOW FILTERING`
	loadBatchRows    = 1000
)

// embeddedStore is ebb through the Go API.
type embeddedStore struct {
	db                             *engine.DB
	countHitStmt, renewSessionStmt *engine.Stmt
}

func openEmbedded(ctx context.Context, dir string, isSynced bool, sessionCount int) (store, error) {
	options := engine.Options{Keyspace: keyspace, Sync: engine.SyncPeriodic}
	if isSynced {
		options.Sync = engine.SyncAlways
	}
	db, err := engine.Open(dir, options)
	if err != nil {
		return nil, err
	}
	s := &embeddedStore{db: db}
	if err := s.load(ctx, sessionCount); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

func (s *embeddedStore) load(ctx context.Context, sessionCount int) (err error) {
	schema := stores.CreateKeyspaceCQL(keyspace) + fmt.Sprintf(`
		CREATE TABLE limits (user text PRIMARY KEY, hits counter DEFAULT TTL %d);
		CREATE TABLE sessions (id text PRIMARY KEY, data text) WITH default_time_to_live = %d;`, windowSeconds, sessionSeconds)
	if err := s.db.RunScript(ctx, strings.NewReader(schema)); err != nil {
		return err
	}
	for first := 0; first < sessionCount; first += loadBatchRows {
		var batch engine.Batch
		for n := first; n < min(first+loadBatchRows, sessionCount); n++ {
			batch.Add(`INSERT INTO sessions (id, data) VALUES (?, ?)`, getSessionID(n), getSessionData(getSessionID(n)))
		}
		if err := s.db.ExecBatch(ctx, &batch); err != nil {
			return err
		}
	}
	if s.countHitStmt, err = s.db.Prepare(ctx, countHitCQL); err != nil {
		return err
	}
	if s.renewSessionStmt, err = s.db.Prepare(ctx, renewSessionCQL); err != nil {
		return err
	}
	return s.db.Exec(ctx, `COMPACT`)
}

func (s *embeddedStore) countHit(ctx context.Context, user string) (hits, ttl int64, err error) {
	err = s.countHitStmt.QueryRow(ctx, user).Scan(&hits, &ttl)
	return hits, ttl, err
}

func (s *embeddedStore) renewSession(ctx context.Context, id string) (data string, err error) {
	err = s.renewSessionStmt.QueryRow(ctx, sessionSeconds, id).Scan(&data)
	return data, err
}

func (s *embeddedStore) touchSessions(ctx context.Context, ttl int) (count int64, err error) {
	err = s.db.QueryRow(ctx, touchSessionsCQL, ttl).Scan(&count)
	return count, err
}

func (s *embeddedStore) close() error { return s.db.Close() }

// serverStore is "ebb serve" through gocql.
type serverStore struct {
	process *ebbcmd.Server
	session *gocql.Session
}

func (c config) openServer(ctx context.Context, dir string, isSynced bool, sessionCount int) (store, error) {
	loaded, err := openEmbedded(ctx, dir, isSynced, sessionCount)
	if err != nil {
		return nil, err
	}
	if err := loaded.close(); err != nil {
		return nil, err
	}
	syncFlag := "--sync=periodic"
	if isSynced {
		syncFlag = "--sync=always"
	}
	process, err := c.binary.StartServer(ctx, dir, syncFlag)
	if err != nil {
		return nil, err
	}
	cluster := gocql.NewCluster(process.Addr)
	// Write coalescing would delay each request of a single caller.
	cluster.Keyspace, cluster.Timeout, cluster.WriteCoalesceWaitTime = keyspace, time.Minute, 0
	session, err := cluster.CreateSession()
	if err != nil {
		return nil, errors.Join(err, process.Stop())
	}
	return &serverStore{process, session}, nil
}

func (s *serverStore) countHit(ctx context.Context, user string) (hits, ttl int64, err error) {
	err = s.session.Query(countHitCQL, user).ScanContext(ctx, &hits, &ttl)
	return hits, ttl, err
}

// formatTouch replaces each bind marker by a literal, because gocql prepares only the statements that Cassandra has.
func formatTouch(cql string, literals ...string) string {
	for _, literal := range literals {
		cql = strings.Replace(cql, "?", literal, 1)
	}
	return cql
}

func (s *serverStore) renewSession(ctx context.Context, id string) (data string, err error) {
	err = s.session.Query(formatTouch(renewSessionCQL, strconv.Itoa(sessionSeconds), "'"+id+"'")).ScanContext(ctx, &data)
	return data, err
}

func (s *serverStore) touchSessions(ctx context.Context, ttl int) (count int64, err error) {
	err = s.session.Query(formatTouch(touchSessionsCQL, strconv.Itoa(ttl))).ScanContext(ctx, &count)
	return count, err
}

func (s *serverStore) close() error {
	s.session.Close()
	return s.process.Stop()
}
