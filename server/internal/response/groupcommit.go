package response

import (
	"sync"

	"github.com/ebbdb/ebb/server/internal/recovery"
)

// GroupCommitter makes the writes of every connection durable, one sync at a time.
// Each sync covers all the writes that completed while the previous one ran. Its
// goroutine exists only while a sync is requested or in progress.
type GroupCommitter struct {
	// Sync makes every completed write durable.
	Sync func() error
	// OnError is called with the error or panic of Sync.
	OnError func(error)

	// mu guards the fields below.
	mu      sync.Mutex
	running bool
	// waiting holds the queues that wait for the next sync. It is double-buffered with spare.
	waiting, spare []*Queue
}

// requestSync registers q for the next sync. It does not block.
func (g *GroupCommitter) requestSync(q *Queue) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waiting = append(g.waiting, q)
	if !g.running {
		g.running = true
		go g.runSyncLoop()
	}
}

func (g *GroupCommitter) runSyncLoop() {
	for {
		group := g.takeGroup()
		if len(group) == 0 {
			return
		}
		for _, q := range group {
			q.beginSync()
		}
		err := recovery.Call(g.Sync)
		if err != nil {
			g.OnError(err)
		}
		for _, q := range group {
			q.endSync(err)
		}
		clear(group)
	}
}

// takeGroup returns the waiting queues. If there are none, the caller's goroutine must exit.
func (g *GroupCommitter) takeGroup() []*Queue {
	g.mu.Lock()
	defer g.mu.Unlock()
	group := g.waiting
	g.waiting = g.spare[:0]
	g.spare = group
	g.running = len(group) > 0
	return group
}
