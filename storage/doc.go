// Package storage keeps timestamped, expiring cells in Pebble. It knows no CQL.
//
// It is a facade: [Store], [Table], [Txn] and [Cursor] connect the packages below it, each of
// which owns one thing. docs/architecture.md lists them, and docs/format.md gives the bytes.
// The lock order is in package locks, and the commit protocol in package commit.
//
// Readers consult nothing outside the row. That rests on three invariants,
// all kept under the partition's lock:
//
//   - A range or partition delete removes what it covers before the table is read again.
//   - What is garbage collected leaves a tombstone: its key and timestamps, without its
//     value. A write that is no newer than the table's newest tombstone is checked against
//     the tombstones before it is stored. So every stored cell supersedes every tombstone.
//   - A row that holds anything that is dead, or will be, has an entry in the expiry index at
//     or before that time, unless a full scan of its table is pending, as after a crash.
//     The garbage collector visits no other rows.
package storage
