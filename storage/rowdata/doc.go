// Package rowdata declares the values that pass between storage and its callers:
// keys, cells, rows, table schemas and errors. It does no I/O and imports no other
// package of ebb, so a planner can use it without depending on the store.
package rowdata
