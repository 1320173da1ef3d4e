package storage

import (
	"context"
	"sync"
	"time"

	"github.com/ebbdb/ebb/storage/internal/commit"
	"github.com/ebbdb/ebb/storage/internal/gc"
	"github.com/ebbdb/ebb/storage/internal/syncutil"
)

// syncInterval is how long a commit waits for a periodic sync.
const syncInterval = 500 * time.Millisecond

// periodicSyncer syncs the WAL soon after each commit, and costs nothing otherwise.
type periodicSyncer struct {
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func startPeriodicSyncer(manager *commit.Manager, collector *gc.Collector) *periodicSyncer {
	ctx, cancel := context.WithCancel(context.Background())
	syncer := &periodicSyncer{cancel: cancel}
	manager.Committed = syncutil.NewSignal()
	syncer.running.Go(func() {
		for {
			select {
			case <-manager.Committed:
			case <-ctx.Done():
				return
			}
			syncutil.Sleep(ctx, syncInterval)
			// After a failure, the recovery of the store makes the commits durable.
			collector.RunLogged("periodic sync", manager.DB.Sync)
		}
	})
	return syncer
}

func (s *periodicSyncer) stop() {
	s.cancel()
	s.running.Wait()
}
