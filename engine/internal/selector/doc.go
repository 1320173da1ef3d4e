// Package selector compiles the selectors of a SELECT or RETURNING clause into a [Selection].
// A [Projector] then converts stored rows to result rows, and aggregates groups of them.
//
// An input is a value that a selection reads from each row, such as a column, one element or a
// cell's TTL. Each input and each aggregate has a slot, which is an index after the bind markers
// in the projector's copy of Env.Values. So the selectors are ordinary terms of package expr.
// A selection of only plain columns bypasses the slots and terms.
package selector
