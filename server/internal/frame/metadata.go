package frame

import (
	"crypto/sha256"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/protocol"
)

// ID identifies a prepared statement, or a list of result columns.
type ID [16]byte

// NewID returns the id of b, a hash. It is the same in every process.
func NewID(b []byte) ID {
	sum := sha256.Sum256(b)
	return ID(sum[:len(ID{})])
}

// Metadata is a prepared statement's result columns, encoded once. It is immutable.
type Metadata struct {
	ID      ID
	columns []engine.Column
	v4, v5  []byte
}

// NewMetadata encodes columns, which must not change afterwards.
func NewMetadata(columns []engine.Column) *Metadata {
	m := &Metadata{columns: columns, v4: appendColumns(nil, V4, columns), v5: appendColumns(nil, V5, columns)}
	m.ID = NewID(m.v5)
	return m
}

// Describes reports whether m was created from the same slice as columns, by identity.
func (m *Metadata) Describes(columns []engine.Column) bool {
	return len(columns) == len(m.columns) && (len(columns) == 0 || &columns[0] == &m.columns[0])
}

// Size returns the total size of the encodings in bytes.
func (m *Metadata) Size() int { return len(m.v4) + len(m.v5) }

func (m *Metadata) getEncoded(v Version) []byte {
	if v == V5 {
		return m.v5
	}
	return m.v4
}

// getTableSpecFlag returns metadataFlagGlobalTableSpec if all columns belong to one table,
// whose name is then encoded only once, and otherwise 0.
func getTableSpecFlag(columns []engine.Column) int {
	if len(columns) == 0 {
		return 0
	}
	for i := 1; i < len(columns); i++ {
		if columns[i].Table != columns[0].Table || columns[i].Keyspace != columns[0].Keyspace {
			return 0
		}
	}
	return metadataFlagGlobalTableSpec
}

func appendColumns(dst []byte, v Version, columns []engine.Column) []byte {
	isGlobal := getTableSpecFlag(columns) != 0
	for i := range columns {
		c := &columns[i]
		if i == 0 || !isGlobal {
			dst = appendString(appendString(dst, c.Keyspace), c.Table)
		}
		dst = appendType(appendString(dst, c.Name), v, c.Type)
	}
	return dst
}

func appendType(dst []byte, v Version, t *types.Type) []byte {
	id := protocol.GetTypeID(t.Kind)
	if id == protocol.CustomType || t.Kind == types.KindDuration && v == V4 {
		dst = appendShort(dst, int(protocol.CustomType))
		return appendString(dst, protocol.FormatClass(t))
	}
	dst = appendShort(dst, int(id))
	if t.Kind == types.KindUDT {
		dst = appendString(appendString(dst, t.Keyspace), t.Name)
	}
	if t.Kind == types.KindUDT || t.Kind == types.KindTuple {
		dst = appendShort(dst, len(t.Elems))
	}
	for i, elem := range t.Elems {
		if t.Kind == types.KindUDT {
			dst = appendString(dst, t.FieldNames[i])
		}
		dst = appendType(dst, v, elem)
	}
	return dst
}
