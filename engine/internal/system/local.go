package system

import (
	"net/netip"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/internal/protocol"
)

// Drivers see the store as a single-node Cassandra 5.0 cluster, whose
// one token makes the node the owner of every partition.
const (
	ClusterName = "ebb"
	Partitioner = "Murmur3Partitioner"
	Token       = "0"

	// releaseVersion is the version that cqlsh was built for, which avoids its version mismatch warning.
	releaseVersion = "5.0.0"
)

// GetNodeAddress returns the address that the client connected to, or 127.0.0.1:9042 if env has none.
func GetNodeAddress(env *plan.Env) netip.AddrPort {
	if !env.LocalAddr.IsValid() {
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), 9042)
	}
	return netip.AddrPortFrom(env.LocalAddr.Addr().Unmap(), env.LocalAddr.Port())
}

// listLocalPartitions returns the one partition of system.local.
func listLocalPartitions(state *State) []partition {
	return []partition{{key: [][]byte{[]byte("local")}, scanRows: func(request scanRequest) rowSeq {
		address := GetNodeAddress(request.env)
		ip, port := address.Addr().AsSlice(), encodeInt(int(address.Port()))
		// Drivers identify a node by host_id, so it must be stable across restarts.
		hostID := uuid.NewMD5(uuid.Nil, []byte(ClusterName))
		return request.iterateRows([]rowValues{{
			"bootstrapped":            []byte("COMPLETED"),
			"broadcast_address":       ip,
			"broadcast_port":          port,
			"cluster_name":            []byte(ClusterName),
			"cql_version":             []byte(protocol.CQLVersion),
			"data_center":             []byte(schema.DataCenter),
			"gossip_generation":       encodeInt(int(state.OpenedAt.Unix())),
			"host_id":                 hostID[:],
			"listen_address":          ip,
			"listen_port":             port,
			"native_protocol_version": []byte("5"),
			"partitioner":             []byte("org.apache.cassandra.dht." + Partitioner),
			"rack":                    []byte("rack1"),
			"release_version":         []byte(releaseVersion),
			"rpc_address":             ip,
			"rpc_port":                port,
			"schema_version":          state.SchemaVersion[:],
			"tokens":                  packList([]string{Token}),
		}})
	}}}
}
