package retention

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/ebbdb/ebb/bench/internal/measure"
)

const (
	rateLimitName = "rate-limit"
	sessionName   = "session"
	bulkTouchName = "bulk-touch"

	// windowSeconds outlasts a trial, so that its counts can be verified.
	windowSeconds  = 600
	sessionSeconds = 86400
	// limitedUserCount is the number of users in a trial of the rate limiter, and activeSessionCount that of renewed sessions.
	limitedUserCount   = 10_000
	activeSessionCount = 100_000
)

// store is one of the compared stores. Each method is atomic for a row, and safe for concurrent use.
type store interface {
	// countHit increments a user's counter, which expires windowSeconds after its first increment.
	countHit(ctx context.Context, user string) (hits, ttl int64, err error)
	// renewSession returns a session's data, and sets its TTL to sessionSeconds.
	renewSession(ctx context.Context, id string) (data string, err error)
	// touchSessions sets the TTL of every session.
	touchSessions(ctx context.Context, ttl int) (count int64, err error)
	close() error
}

// openFunc creates a store in dir, with sessionCount sessions.
type openFunc func(ctx context.Context, dir string, isSynced bool, sessionCount int) (store, error)

func getSessionID(n int) string { return fmt.Sprintf("%016x", measure.Hash64(uint64(n))) }

func getSessionData(id string) string { return id + id + id + id }

type workload struct {
	name        string
	callerCount int
	// runTrial returns operations per second.
	runTrial func(ctx context.Context, s store, round int) (float64, error)
}

func (c config) listWorkloads() (workloads []workload) {
	for _, callerCount := range []int{1, c.callerCount} {
		workloads = append(workloads, workload{rateLimitName, callerCount, func(ctx context.Context, s store, round int) (float64, error) {
			return c.runRateLimiter(ctx, s, callerCount, round)
		}})
	}
	for _, callerCount := range []int{1, c.callerCount} {
		workloads = append(workloads, workload{sessionName, callerCount, func(ctx context.Context, s store, _ int) (float64, error) {
			return c.runSessions(ctx, s, callerCount)
		}})
	}
	return append(workloads, workload{bulkTouchName, 1, c.runBulkTouch})
}

func (c config) runCallers(callerCount int, step func() error) (opsPerSecond float64, err error) {
	steps := make([]measure.Step, callerCount)
	for i := range steps {
		steps[i] = func(*atomic.Bool) (int, error) { return 1, step() }
	}
	ops, elapsed, err := measure.RunSteps(c.trialDuration, steps)
	return float64(ops) / elapsed.Seconds(), err
}

// runRateLimiter verifies that the counts that each user gets are 1, 2, 3 and so on, in any order.
func (c config) runRateLimiter(ctx context.Context, s store, callerCount, round int) (float64, error) {
	users := make([]struct {
		name           string
		count, hitsSum atomic.Int64
	}, limitedUserCount)
	for i := range users {
		users[i].name = fmt.Sprintf("user-%d-%d-%d", callerCount, round, i)
	}
	rate, err := c.runCallers(callerCount, func() error {
		user := &users[rand.IntN(len(users))]
		hits, ttl, err := s.countHit(ctx, user.name)
		if err == nil && (ttl <= 0 || ttl > windowSeconds) {
			err = fmt.Errorf("%s has a TTL of %d, expected 1 to %d", user.name, ttl, windowSeconds)
		}
		user.count.Add(1)
		user.hitsSum.Add(hits)
		return err
	})
	for i := 0; i < len(users) && err == nil; i++ {
		if count, sum := users[i].count.Load(), users[i].hitsSum.Load(); sum != count*(count+1)/2 {
			err = fmt.Errorf("the %d counts of %s have the sum %d", count, users[i].name, sum)
		}
	}
	return rate, err
}

func (c config) runSessions(ctx context.Context, s store, callerCount int) (float64, error) {
	return c.runCallers(callerCount, func() error {
		id := getSessionID(rand.IntN(min(c.sessionCount, activeSessionCount)))
		data, err := s.renewSession(ctx, id)
		if err == nil && data != getSessionData(id) {
			err = fmt.Errorf("session %s has the data %q", id, data)
		}
		return err
	})
}

func (c config) runBulkTouch(ctx context.Context, s store, round int) (float64, error) {
	start := time.Now()
	count, err := s.touchSessions(ctx, 2*sessionSeconds+round)
	if err == nil && count != int64(c.sessionCount) {
		err = fmt.Errorf("%d sessions were touched, expected %d", count, c.sessionCount)
	}
	return float64(count) / time.Since(start).Seconds(), err
}
