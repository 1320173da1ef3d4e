package protocol

import "slices"

const (
	// ResponseBit is set in the version byte of every frame that a server sends.
	ResponseBit = 0x80
	// CQLVersion is the newest version of CQL that ebb accepts.
	CQLVersion = "3.4.7"
	// MaxTTLSeconds is the maximum TTL: 20 years of 365 days.
	MaxTTLSeconds = 20 * 365 * 24 * 60 * 60
)

var systemKeyspaces = []string{
	"system", "system_auth", "system_distributed", "system_schema",
	"system_traces", "system_views", "system_virtual_schema",
}

// IsSystemKeyspace reports whether a keyspace name is reserved for the database's own use.
func IsSystemKeyspace(keyspace string) bool { return slices.Contains(systemKeyspaces, keyspace) }
