package prepared

import (
	"sync"

	"github.com/ebbdb/ebb/server/internal/frame"
)

// Revisions records which revision of each statement one connection has prepared.
// Revision 0 needs no entry. The zero value is ready to use, and safe for concurrent use.
type Revisions struct {
	mu   sync.Mutex
	byID map[frame.ID]int
}

// Add records that the connection has prepared statement.
func (r *Revisions) Add(statement *Statement) {
	if statement.revision == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byID == nil || len(r.byID) == MaxCount {
		r.byID = map[frame.ID]int{}
	}
	r.byID[statement.ID] = statement.revision
}

func (r *Revisions) contains(statement *Statement) bool {
	if statement.revision == 0 {
		return true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byID[statement.ID] == statement.revision
}
