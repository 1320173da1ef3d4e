package wire

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
	"golang.org/x/sync/errgroup"

	"github.com/ebbdb/ebb/bench/internal/measure"
	"github.com/ebbdb/ebb/bench/internal/stores"
)

// server is a server under test, with the keyspace that the benchmark created on it.
type server struct {
	name, addr string
	// pid is 0 if the server's CPU time is not measured.
	pid      int
	keyspace string
	// admin has no default keyspace. session uses keyspace.
	admin, session *gocql.Session
	callers        []*caller
}

// setUp connects with the driver's default settings, and loads the rows. Call close even if it fails.
func (s *server) setUp(ctx context.Context, c config) (err error) {
	cluster := gocql.NewCluster(s.addr)
	cluster.ProtoVersion = c.protocolVersion
	if s.admin, err = cluster.CreateSession(); err != nil {
		return err
	}
	keyspace := stores.NewKeyspaceName()
	if err := s.admin.Query(stores.CreateKeyspaceCQL(keyspace)).ExecContext(ctx); err != nil {
		return err
	}
	s.keyspace = keyspace
	cluster.Keyspace = keyspace
	if s.session, err = cluster.CreateSession(); err != nil {
		return err
	}
	for _, table := range []string{loadedTable, insertTable, conditionalTable} {
		if err := s.session.Query(`CREATE TABLE ` + table + tableDefinition).ExecContext(ctx); err != nil {
			return err
		}
	}
	var group errgroup.Group
	sequence := new(atomic.Int64)
	for i := range c.callerCount {
		caller := &caller{ctx: ctx, session: s.session, rowCount: c.rowCount, sequence: sequence, random: rand.New(rand.NewPCG(uint64(i), 1))}
		s.callers = append(s.callers, caller)
		group.Go(func() error {
			for n := i; n < c.rowCount; n += c.callerCount {
				if err := caller.loadRow(n); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return errors.Join(group.Wait(), s.waitUntilIdle(ctx))
}

func (s *server) close() (err error) {
	if s.session != nil {
		s.session.Close()
	}
	if s.keyspace != "" {
		err = s.admin.Query(`DROP KEYSPACE ` + s.keyspace).Exec()
	}
	if s.admin != nil {
		s.admin.Close()
	}
	return err
}

func (s *server) readCPUTime() (time.Duration, error) {
	if s.pid == 0 {
		return 0, nil
	}
	usage, err := measure.ReadProcessUsage(s.pid)
	return usage.CPU, err
}

// waitUntilIdle blocks, for up to 10 s, until the server uses at most 10% of a core,
// so that its background work does not slow the next trial.
func (s *server) waitUntilIdle(ctx context.Context) error {
	const interval = 200 * time.Millisecond
	for range 50 {
		before, err := s.readCPUTime()
		if err != nil {
			return err
		}
		if err := measure.Sleep(ctx, interval); err != nil {
			return err
		}
		after, err := s.readCPUTime()
		if err != nil {
			return err
		}
		if after-before <= interval/10 {
			return nil
		}
	}
	return nil
}

// trialResult is the outcome of one timed run.
type trialResult struct {
	ops                                int64
	elapsed, p99, serverCPU, clientCPU time.Duration
}

func (s *server) runTrial(ctx context.Context, w workload, duration time.Duration) (t trialResult, err error) {
	var steps []measure.Step
	for _, c := range s.callers {
		c.latencies = c.latencies[:0]
		steps = append(steps, func(*atomic.Bool) (int, error) {
			start := time.Now()
			err := w.step(c)
			c.latencies = append(c.latencies, time.Since(start))
			return 1, err
		})
	}
	before, err := s.readCPUTime()
	if err != nil {
		return t, err
	}
	clientCPUBefore := measure.ReadSelfCPUTime()
	if t.ops, t.elapsed, err = measure.RunSteps(duration, steps); err != nil {
		return t, fmt.Errorf("%s, %s: %w", s.name, w.name, err)
	}
	t.clientCPU = measure.ReadSelfCPUTime() - clientCPUBefore
	if err := s.waitUntilIdle(ctx); err != nil {
		return t, err
	}
	after, err := s.readCPUTime()
	if err != nil {
		return t, err
	}
	t.serverCPU = after - before

	var latencies []time.Duration
	for _, c := range s.callers {
		latencies = append(latencies, c.latencies...)
		if w.verify == nil {
			continue
		}
		if err := w.verify(c); err != nil {
			return t, fmt.Errorf("%s, verifying %s: %w", s.name, w.name, err)
		}
	}
	t.p99 = measure.Quantile(latencies, 0.99)
	return t, nil
}
