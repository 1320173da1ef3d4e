// Package types defines the CQL types and everything that depends on the type
// of a value: literals, validation, order, key encoding, text, JSON and Go
// conversion.
//
// A value is a []byte in Cassandra's wire format. Nil is null, and an empty non-nil slice is the
// zero-length value, which most types allow and which sorts first. Untrusted bytes must pass
// through [Type.Normalize] once; the other methods expect valid values.
//
// The methods of [Type] handle null and zero-length values, and delegate all others to the
// type's codec. Each family of types has its codec in one file. Methods that produce bytes
// append to a slice that the caller owns. Their errors are invalid requests unless
// Cassandra uses another error class.
package types
