// Package protocol holds the facts about Cassandra that ebb's engine, server and client must
// agree on: error codes, type ids, Java class names, reserved keyspaces and limits. It does no I/O.
package protocol
