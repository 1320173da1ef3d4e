package catalog

import (
	"slices"

	"github.com/ebbdb/ebb/engine/internal/schema"
)

// Subscribe calls notify for each object that changes from now on, in order, once
// the change is visible and durable. notify must not block or change the schema.
func (c *Catalog) Subscribe(notify func(schema.Change)) (cancel func()) {
	c.subscribersMu.Lock()
	defer c.subscribersMu.Unlock()
	c.subscribers = append(c.subscribers, &notify)
	return func() {
		c.subscribersMu.Lock()
		defer c.subscribersMu.Unlock()
		c.subscribers = slices.DeleteFunc(c.subscribers, func(other *func(schema.Change)) bool { return other == &notify })
	}
}

func (c *Catalog) notifySubscribers(changes []schema.Change) {
	c.subscribersMu.Lock()
	subscribers := slices.Clone(c.subscribers)
	c.subscribersMu.Unlock()
	for _, change := range changes {
		for _, notify := range subscribers {
			(*notify)(change)
		}
	}
}
