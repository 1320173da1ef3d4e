// Package functions holds CQL's native functions, operators, casts and
// aggregates, and chooses among overloads as Cassandra does.
//
// An operator is a function with a name such as _add, and CAST(x AS int) is cast_as_int(x). Most
// names have a fixed list of overloads, which is built on first use. The others are generic: a
// [Function] is instantiated for the argument types of each call.
package functions
