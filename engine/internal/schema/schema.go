// Package schema is the model of keyspaces, tables, types and indexes.
//
// Everything reachable from a [Schema] is immutable, so a snapshot is read without locks. A
// change creates a new Schema that shares all unchanged objects, so its cost is proportional
// to the change. A *Table stays the same pointer until that table changes, which is how a
// compiled plan detects that it is stale.
package schema

import (
	"iter"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/protocol"
)

// Schema is one version of all keyspaces.
type Schema struct {
	// Version increases with every change. It is reset when a store is opened.
	Version uint64

	keyspaces          nameMap[*Keyspace]
	getSystemKeyspaces func() []*Keyspace
}

// New returns a schema that has only the system keyspaces. getSystemKeyspaces may be
// nil, and is not called until a system keyspace is needed.
func New(getSystemKeyspaces func() []*Keyspace) *Schema {
	if getSystemKeyspaces == nil {
		getSystemKeyspaces = func() []*Keyspace { return nil }
	}
	return &Schema{getSystemKeyspaces: getSystemKeyspaces}
}

// FindKeyspace returns the keyspace with the given name, or nil.
func (s *Schema) FindKeyspace(name string) *Keyspace {
	if !protocol.IsSystemKeyspace(name) {
		return s.keyspaces.get(name)
	}
	for _, keyspace := range s.getSystemKeyspaces() {
		if keyspace.Name == name {
			return keyspace
		}
	}
	return nil
}

// Keyspace returns the keyspace with the given name. An empty name is the error of an
// unqualified statement in a session without a current keyspace.
func (s *Schema) Keyspace(name string) (*Keyspace, error) {
	if name == "" {
		return nil, cqlerr.Invalidf("no keyspace has been specified: USE one, or write keyspace.name")
	}
	if keyspace := s.FindKeyspace(name); keyspace != nil {
		return keyspace, nil
	}
	return nil, cqlerr.Invalidf("keyspace %s does not exist%s", Quote(name), Suggest(name, s.keyspaces.keys()))
}

// FindTable returns the table with the given name, or nil.
func (s *Schema) FindTable(keyspace, name string) *Table {
	if ks := s.FindKeyspace(keyspace); ks != nil {
		return ks.FindTable(name)
	}
	return nil
}

// Table returns the table with the given name.
func (s *Schema) Table(keyspace, name string) (*Table, error) {
	ks, err := s.Keyspace(keyspace)
	if err != nil {
		return nil, err
	}
	return ks.Table(name)
}

// UserKeyspaces yields the keyspaces that users created, in name order.
func (s *Schema) UserKeyspaces() iter.Seq[*Keyspace] { return s.keyspaces.values() }

// UserTables yields the tables that users created, by keyspace and name.
func (s *Schema) UserTables() iter.Seq[*Table] {
	return func(yield func(*Table) bool) {
		for keyspace := range s.UserKeyspaces() {
			for table := range keyspace.Tables() {
				if !yield(table) {
					return
				}
			}
		}
	}
}

// Keyspaces returns the user and system keyspaces, in name order.
func (s *Schema) Keyspaces() []*Keyspace {
	all := append(slices.Collect(s.UserKeyspaces()), s.getSystemKeyspaces()...)
	slices.SortFunc(all, func(a, b *Keyspace) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// With returns the next version of s, in which keyspace is added or replaced.
func (s *Schema) With(keyspace *Keyspace) *Schema {
	return &Schema{Version: s.Version + 1, keyspaces: s.keyspaces.with(keyspace.Name, keyspace), getSystemKeyspaces: s.getSystemKeyspaces}
}

// Without returns the next version of s, which lacks the named keyspace.
func (s *Schema) Without(keyspace string) *Schema {
	return &Schema{Version: s.Version + 1, keyspaces: s.keyspaces.without(keyspace), getSystemKeyspaces: s.getSystemKeyspaces}
}
