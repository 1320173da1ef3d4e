package table

import (
	"maps"
	"slices"
	"sync"
)

// Registry is the tables of a store that are defined and not dropped. The zero value is empty.
type Registry struct {
	mu     sync.RWMutex
	tables map[uint32]*Table
}

// Get returns the table with the given id, or nil.
func (r *Registry) Get(id uint32) *Table {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.tables[id]
}

// List returns the tables in random order.
func (r *Registry) List() []*Table {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Collect(maps.Values(r.tables))
}

// Add registers a table.
func (r *Registry) Add(t *Table) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tables == nil {
		r.tables = map[uint32]*Table{}
	}
	r.tables[t.ID] = t
}

// Remove unregisters a table.
func (r *Registry) Remove(id uint32) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.tables, id)
}
