package table

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ebbdb/ebb/storage/internal/keys"
)

// PendingDeletes has the range deletes that are committed, but were too large to apply in one
// batch. They are kept by stripe, and change only under that stripe's lock. Until they have been
// applied, nothing else may write to the stripe, or read from the table.
type PendingDeletes struct {
	// version is odd while there are any. It increases when the first is added, and when the last is removed.
	version  atomic.Int64
	mu       sync.Mutex
	byStripe map[int][]keys.RangeDelete
}

func (p *PendingDeletes) load(key, value []byte) error {
	stripeIndex, err := keys.DecodeStateID(key)
	if err != nil {
		return err
	}
	deletes, err := keys.DecodeRangeDeletes(value)
	p.Set(int(stripeIndex), deletes)
	return err
}

// GetVersion returns a number that differs once any range delete has been pending, and whether one is now.
func (p *PendingDeletes) GetVersion() (version int64, isPending bool) {
	version = p.version.Load()
	return version, version%2 == 1
}

// ListStripes returns the indexes of the stripes that have any, in order.
func (p *PendingDeletes) ListStripes() []int {
	if _, isPending := p.GetVersion(); !isPending {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Sorted(maps.Keys(p.byStripe))
}

// Get returns those of one stripe.
func (p *PendingDeletes) Get(stripeIndex int) []keys.RangeDelete {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.byStripe[stripeIndex]
}

// Set replaces those of one stripe.
func (p *PendingDeletes) Set(stripeIndex int, deletes []keys.RangeDelete) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byStripe == nil {
		p.byStripe = map[int][]keys.RangeDelete{}
	}
	p.byStripe[stripeIndex] = deletes
	if len(deletes) == 0 {
		delete(p.byStripe, stripeIndex)
	}
	if _, isPending := p.GetVersion(); isPending != (len(p.byStripe) > 0) {
		p.version.Add(1)
	}
}
