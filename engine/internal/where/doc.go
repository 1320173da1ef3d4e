// Package where compiles WHERE clauses, and evaluates them into keys, spans and row filters.
//
// [CompileSelect] and [CompileWrite] return a [Clause]. They merge the relations into one
// restriction for each column, validate those against Cassandra's rules, and divide them into
// those that locate rows (partition keys, a token range, clustering spans, an index lookup)
// and those that filter rows. Relations on TTL() and EXPIRY() become expiry filters, each of which
// is a range of expiration times.
//
// A [Bound] is a clause with the values of one execution. It gives each partition and span
// that the clause selects an index, in result order, and builds each from its index on demand.
// So the product of several IN lists takes no memory, and can be searched or iterated in either direction.
package where
