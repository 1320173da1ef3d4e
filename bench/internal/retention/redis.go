package retention

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/ebbdb/ebb/bench/internal/measure"
)

// Each script takes one round trip, and is atomic.
var (
	countHitScript = redis.NewScript(`
		local hits = redis.call('INCR', KEYS[1])
		if hits == 1 then redis.call('EXPIRE', KEYS[1], ARGV[1]) end
		return {hits, redis.call('TTL', KEYS[1])}`)
	touchPageScript = redis.NewScript(`
		local page = redis.call('SCAN', ARGV[1], 'MATCH', 's:*', 'COUNT', 10000)
		for _, key in ipairs(page[2]) do redis.call('EXPIRE', key, ARGV[2]) end
		return {tonumber(page[1]), #page[2]}`)
)

const (
	sessionPrefix     = "s:"
	redisStartTimeout = 10 * time.Second
)

// redisStore is Redis with an append-only file, through a Unix socket.
type redisStore struct {
	process *exec.Cmd
	client  *redis.Client
}

func (c config) openRedis(ctx context.Context, dir string, isSynced bool, sessionCount int) (store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	socket, fsyncPolicy := filepath.Join(dir, "socket"), "everysec"
	if isSynced {
		fsyncPolicy = "always"
	}
	// Rewriting the append-only file would take a core from another store's trial.
	process := measure.NewCommand(ctx, c.redisBinary, "--port", "0", "--unixsocket", socket, "--dir", dir,
		"--save", "", "--appendonly", "yes", "--appendfsync", fsyncPolicy, "--auto-aof-rewrite-percentage", "0")
	if err := process.Start(); err != nil {
		return nil, err
	}
	s := &redisStore{process, redis.NewClient(&redis.Options{Network: "unix", Addr: socket, PoolSize: c.callerCount, ReadTimeout: time.Minute})}
	if err := s.load(ctx, socket, sessionCount); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *redisStore) load(ctx context.Context, socket string, sessionCount int) error {
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		_, err := os.Stat(socket)
		if err == nil {
			break
		}
		if time.Since(start) > redisStartTimeout {
			return fmt.Errorf("waiting for Redis: %w", err)
		}
	}
	for first := 0; first < sessionCount; first += loadBatchRows {
		pipeline := s.client.Pipeline()
		for n := first; n < min(first+loadBatchRows, sessionCount); n++ {
			pipeline.Set(ctx, sessionPrefix+getSessionID(n), getSessionData(getSessionID(n)), sessionSeconds*time.Second)
		}
		if _, err := pipeline.Exec(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *redisStore) countHit(ctx context.Context, user string) (hits, ttl int64, err error) {
	values, err := countHitScript.Run(ctx, s.client, []string{user}, windowSeconds).Int64Slice()
	if err != nil {
		return 0, 0, err
	}
	return values[0], values[1], nil
}

func (s *redisStore) renewSession(ctx context.Context, id string) (data string, err error) {
	return s.client.GetEx(ctx, sessionPrefix+id, sessionSeconds*time.Second).Result()
}

func (s *redisStore) touchSessions(ctx context.Context, ttl int) (count int64, err error) {
	var cursor int64
	for {
		values, err := touchPageScript.Run(ctx, s.client, nil, cursor, ttl).Int64Slice()
		if err != nil {
			return 0, err
		}
		cursor, count = values[0], count+values[1]
		if cursor == 0 {
			return count, nil
		}
	}
}

func (s *redisStore) close() error {
	err := errors.Join(s.client.Close(), s.process.Process.Kill())
	_ = s.process.Wait() // It reports the signal.
	return err
}
