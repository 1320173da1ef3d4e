package expr

import (
	"strings"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

const (
	// maxExpansionSize bounds what the schema adds to a statement's text: the names and
	// types of its selectors and bind markers, and the fields that its literals omit.
	maxExpansionSize = 16 << 20
	// typeNodeSize is the size charged for each type and nested type, in addition to its names.
	typeNodeSize = 4

	// MaxNameLength bounds the name of a result column, as the native protocol does.
	MaxNameLength = 65535
	// MaxReceiverLength bounds a receiver's name, which is repeated in the name of each nested receiver.
	MaxReceiverLength = 256
)

// TruncateName returns at most maxLength bytes of name, cut at a character boundary.
func TruncateName(name string, maxLength int) string {
	if len(name) <= maxLength {
		return name
	}
	return strings.Clone(strings.ToValidUTF8(name[:maxLength], ""))
}

// chargeExpansion counts size bytes against maxExpansionSize.
func (s *Scope) chargeExpansion(size int) error {
	s.expansionSize += size
	return s.checkExpansion()
}

func (s *Scope) checkExpansion() error {
	if s.expansionSize > maxExpansionSize {
		return cqlerr.Invalidf("the types of the statement's selectors, bind markers and user-defined values are over the limit of %d MiB "+
			"when expanded: use fewer of them", maxExpansionSize>>20)
	}
	return nil
}

// getTypeSize estimates the size in bytes of t in a result's metadata.
func getTypeSize(t *types.Type) int {
	size := typeNodeSize + len(t.Keyspace) + len(t.Name)
	for _, name := range t.FieldNames {
		size += len(name)
	}
	for _, elem := range t.Elems {
		size += getTypeSize(elem)
	}
	return size
}
