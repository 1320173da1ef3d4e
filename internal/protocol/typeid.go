package protocol

import "github.com/ebbdb/ebb/engine/types"

// TypeID identifies a type in result metadata.
type TypeID int

const (
	// CustomType is followed by a Java class name: see [FormatClass].
	CustomType TypeID = 0x00
	// legacyTextType is the id of text in protocol v1 and v2. It is decoded, but never sent.
	legacyTextType TypeID = 0x0A
)

var typeIDs = [...]TypeID{
	types.KindAscii:     0x01,
	types.KindBigint:    0x02,
	types.KindBlob:      0x03,
	types.KindBoolean:   0x04,
	types.KindCounter:   0x05,
	types.KindDecimal:   0x06,
	types.KindDouble:    0x07,
	types.KindFloat:     0x08,
	types.KindInt:       0x09,
	types.KindTimestamp: 0x0B,
	types.KindUUID:      0x0C,
	types.KindText:      0x0D,
	types.KindVarint:    0x0E,
	types.KindTimeUUID:  0x0F,
	types.KindInet:      0x10,
	types.KindDate:      0x11,
	types.KindTime:      0x12,
	types.KindSmallint:  0x13,
	types.KindTinyint:   0x14,
	types.KindDuration:  0x15,
	types.KindList:      0x20,
	types.KindMap:       0x21,
	types.KindSet:       0x22,
	types.KindUDT:       0x30,
	types.KindTuple:     0x31,
	types.KindVector:    CustomType,
}

// GetTypeID returns the id of a kind of type in protocol v5. In v4 the caller must
// send duration as a [CustomType].
func GetTypeID(kind types.Kind) TypeID { return typeIDs[kind] }

// GetScalarType returns the scalar type with the given id, or nil if there is none.
func GetScalarType(id TypeID) *types.Type {
	if id == legacyTextType {
		return types.Text
	}
	for _, scalar := range types.Scalars {
		if typeIDs[scalar.Kind] == id {
			return scalar
		}
	}
	return nil
}
