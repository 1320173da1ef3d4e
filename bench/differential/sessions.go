package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

// sessionPair holds a gocql session for each server.
type sessionPair struct {
	ebb, cassandra *gocql.Session
	keyspace       string
	// epoch is the Unix time of timeOffset 0. Cassandra's indexes and compactions use the
	// wall clock, so epoch is far enough in the future that nothing expires by that clock.
	epoch int
}

func newSessionPair(ctx context.Context, ebb, cassandra, keyspace string) (p *sessionPair, err error) {
	p = &sessionPair{keyspace: keyspace, epoch: int(time.Now().Add(24 * time.Hour).Unix())}
	if p.ebb, err = openSession(ebb); err != nil {
		return nil, err
	}
	if p.cassandra, err = openSession(cassandra); err != nil {
		return nil, err
	}
	create := "CREATE KEYSPACE " + keyspace +
		" WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1} AND durable_writes = false"
	for _, session := range []*gocql.Session{p.ebb, p.cassandra} {
		if err := session.Query(create).ExecContext(ctx); err != nil {
			return nil, err
		}
	}
	for _, udt := range userTypes {
		if err := p.executeDDL(ctx, formatCreateType(udt)); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func openSession(address string) (*gocql.Session, error) {
	cluster := gocql.NewCluster(address)
	cluster.ProtoVersion = 5
	cluster.NumConns = 1
	cluster.Consistency = gocql.One
	cluster.Timeout = 2 * time.Minute
	cluster.ConnectTimeout = time.Minute
	cluster.WriteCoalesceWaitTime = 0
	cluster.DefaultTimestamp = false
	cluster.DisableInitialHostLookup = true
	cluster.Events.DisableSchemaEvents = true
	cluster.Metadata.CacheMode = gocql.Disabled
	session, err := cluster.CreateSession()
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", address, err)
	}
	return session, nil
}

func (p *sessionPair) close() error {
	defer p.ebb.Close()
	defer p.cassandra.Close()
	return p.cassandra.Query("DROP KEYSPACE " + p.keyspace).Exec()
}

// errTimeout means that a server timed out or was overloaded, so a write may or may not have been applied.
var errTimeout = errors.New("cassandra timed out")

// executeOnBoth runs s on Cassandra and then on ebb. It skips ebb for a write that
// failed on Cassandra with a server error.
func (p *sessionPair) executeOnBoth(ctx context.Context, s statement) (responses responsePair, err error) {
	if responses.cassandra, err = executeQuery(ctx, p.buildQuery(p.cassandra, s)); err != nil {
		return responses, fmt.Errorf("cassandra: %s: %w", s.text, err)
	}
	if s.isWrite && responses.cassandra.isServerError() {
		return responses, nil
	}
	if responses.ebb, err = executeQuery(ctx, p.buildQuery(p.ebb, s)); err != nil {
		return responses, fmt.Errorf("ebb: %s: %w", s.text, err)
	}
	return responses, nil
}

func (p *sessionPair) buildQuery(session *gocql.Session, s statement) *gocql.Query {
	text, values := s.text, make([]any, len(s.values))
	if len(values) == 0 {
		// gocql prepares any statement that starts with a DML keyword. A leading comment prevents that.
		text = "/**/ " + text
	}
	for i, v := range s.values {
		if v.text == unset.text {
			values[i] = gocql.UnsetValue
		} else {
			values[i] = wireValue(v.bytes)
		}
	}
	return session.Query(text, values...).SetKeyspace(p.keyspace).WithNowInSeconds(p.epoch + s.timeOffset).PageSize(s.pageSize).Prefetch(0)
}

// executeDDL runs a statement on both servers, and fails unless both accept it.
func (p *sessionPair) executeDDL(ctx context.Context, text string) error {
	responses, err := p.executeOnBoth(ctx, statement{text: text})
	if err != nil {
		return err
	}
	if responses.ebb.errorClass != "" || responses.cassandra.errorClass != "" {
		return fmt.Errorf("statement was rejected: %s\nebb: %s\ncassandra: %s", text, responses.ebb, responses.cassandra)
	}
	return nil
}

// waitForIndexes blocks until Cassandra has built the indexes of t.
func (p *sessionPair) waitForIndexes(ctx context.Context, t *table) error {
	for {
		built := 0
		err := p.cassandra.Query(`SELECT count(*) FROM system."IndexInfo" WHERE table_name = ? AND index_name > ? AND index_name < ?`,
			p.keyspace, t.name+"_", t.name+"_zz").ScanContext(ctx, &built)
		if err != nil || built >= t.indexCount {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}
