// Package sqldriver registers ebb with database/sql under the name "ebb":
//
//	import _ "github.com/ebbdb/ebb/engine/sqldriver"
//
//	db, err := sql.Open("ebb", "./data?keyspace=app")
//
// The data source name is a directory or ":memory:", and may be followed by "?" and options:
//
//	keyspace=NAME          the keyspace of unqualified names
//	sync=always|periodic   see engine.SyncMode
//	cache_size=BYTES       see engine.Options
//	must_exist=true        fail rather than create a store
//
// All connections of a pool share one store and have no session state, so USE is rejected. So
// are transactions, which CQL does not have. Arguments are converted as in package engine,
// and a lightweight transaction that is not applied returns [engine.ErrNotApplied]. Scan
// TTL() into a [TTL], not a time.Duration.
package sqldriver
