package stores

import (
	"fmt"
	"math/rand/v2"
)

// CreateKeyspaceCQL returns the statement that creates a keyspace on one node.
func CreateKeyspaceCQL(name string) string {
	return `CREATE KEYSPACE ` + name + ` WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};`
}

// NewKeyspaceName returns a random name, to avoid a collision with a server's existing keyspaces.
func NewKeyspaceName() string { return fmt.Sprintf("ebb_bench_%08x", rand.Uint32()) }
