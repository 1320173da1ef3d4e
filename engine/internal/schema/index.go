package schema

import (
	"strings"

	"github.com/ebbdb/ebb/parser/ast"
)

// Index is a secondary index on one column.
type Index struct {
	Name string
	// ID identifies the index's entries in storage. It is never reused.
	ID     uint32
	Column *Column
	Target Target
	// Class is the class in the USING clause of an SAI index, as written.
	Class string
	// SAI marks a storage-attached index, which also supports range queries.
	SAI bool
	// Options are those of WITH OPTIONS, as written.
	Options map[string]string
}

// Target is the part of a column's value that an index holds.
type Target uint8

const (
	// Simple is the value of a column that is not a collection.
	Simple Target = iota
	// Values are the elements of a list or set, or the values of a map.
	Values
	// Keys are the keys of a map.
	Keys
	// Entries are the key and value pairs of a map.
	Entries
	// Full is the whole value of a frozen collection.
	Full
)

// String returns the target's name in CQL, in lower case.
func (t Target) String() string {
	return [...]string{"simple", "values", "keys", "entries", "full"}[t]
}

// TargetCQL returns the text between the parentheses of CREATE INDEX.
func (i *Index) TargetCQL() string {
	name := ast.QuoteName(i.Column.Name)
	if i.Target == Simple {
		return name
	}
	return i.Target.String() + "(" + name + ")"
}

// IgnoresCase reports whether text matching is case-insensitive.
func (i *Index) IgnoresCase() bool { return strings.EqualFold(i.Options["case_sensitive"], "false") }

// Normalizes reports whether text matches in Unicode normalization form C.
func (i *Index) Normalizes() bool { return strings.EqualFold(i.Options["normalize"], "true") }

// FoldsToASCII reports whether accented letters match their ASCII counterparts.
func (i *Index) FoldsToASCII() bool { return strings.EqualFold(i.Options["ascii"], "true") }
