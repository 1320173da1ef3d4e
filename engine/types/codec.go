package types

import (
	"bytes"
	"cmp"

	"github.com/ebbdb/ebb/parser/ast"
)

// A codec implements a family of types. The values passed to it are never null, and are zero-length
// only if its spec has emptyIsValue. When a method fails, the bytes that it returns are undefined.
type codec interface {
	// normalize validates v, and returns it or a canonical copy.
	normalize(t *Type, v []byte) ([]byte, error)
	compare(t *Type, a, b []byte) int
	// appendKey appends the ascending byte-comparable key, whose first byte is not keyEmpty.
	appendKey(t *Type, dst, v []byte) []byte
	// decodeKey is the inverse of appendKey, for a non-empty key whose bytes were XORed with mask.
	decodeKey(t *Type, dst, key []byte, mask byte) (out, rest []byte, ok bool)
	// format appends v as text, without the quotes of spec.quotedModes.
	format(t *Type, dst, v []byte, s formatOptions) []byte
	// parse reads non-empty plain text.
	parse(t *Type, dst []byte, text string) ([]byte, error)
	// fromJSON converts any JSON value except null. It returns errMismatch for an unsupported
	// JSON kind, and the caller then parses a string as plain text.
	fromJSON(t *Type, dst []byte, j JSON) ([]byte, error)
	// fromGo and scan convert the type's common Go types without reflection, and
	// return errMismatch for others.
	fromGo(t *Type, dst []byte, x any) ([]byte, error)
	scan(t *Type, v []byte, dest any) error
	// toGo returns v as the type's default Go type.
	toGo(t *Type, v []byte) any
}

// A spec is the complete definition of a [Kind].
type spec struct {
	codec
	// literals is the set of literal kinds that are assignable to the type.
	literals literalSet
	// fixedSize is the size in bytes that Cassandra declares for every value, or 0. It declares
	// none for tinyint, smallint, date and time, which affects the wire format of vectors.
	fixedSize int
	empty     emptyRule
	// quotedModes is the set of text modes that quote the value.
	quotedModes textMode
}

// An emptyRule says what a zero-length value means.
type emptyRule uint8

const (
	emptyMeaningless emptyRule = iota // valid, but denotes no number, address or the like
	emptyIsValue                      // an ordinary value, such as the empty string
	emptyRejected
)

type literalSet uint8

const (
	stringLiteral   literalSet = 1 << ast.String
	integerLiteral  literalSet = 1 << ast.Integer
	floatLiteral    literalSet = 1 << ast.Float
	booleanLiteral  literalSet = 1 << ast.Boolean
	durationLiteral literalSet = 1 << ast.Duration
	uuidLiteral     literalSet = 1 << ast.UUID
	hexLiteral      literalSet = 1 << ast.Hex
)

var specs = [...]*spec{
	KindAscii: &textSpec, KindText: &textSpec, KindBlob: &blobSpec, KindBoolean: &booleanSpec,
	KindTinyint: &tinyintSpec, KindSmallint: &smallintSpec, KindInt: &intSpec,
	KindBigint: &bigintSpec, KindCounter: &counterSpec, KindVarint: &varintSpec,
	KindFloat: &floatSpec, KindDouble: &doubleSpec, KindDecimal: &decimalSpec,
	KindDate: &dateSpec, KindTime: &timeSpec, KindTimestamp: &timestampSpec, KindDuration: &durationSpec,
	KindInet: &inetSpec, KindUUID: &uuidSpec, KindTimeUUID: &uuidSpec,
	KindList: &collectionSpec, KindSet: &collectionSpec, KindMap: &collectionSpec, KindVector: &collectionSpec,
	KindTuple: &tupleSpec, KindUDT: &tupleSpec,
}

func (t *Type) spec() *spec { return specs[t.Kind] }

// Normalize validates untrusted bytes. It returns v itself, or a copy if a set
// or map in it had to be sorted or deduplicated.
func (t *Type) Normalize(v []byte) ([]byte, error) {
	if len(v) > 0 {
		return normalizeResult(t.spec().normalize(t, v))
	}
	if v != nil && t.spec().empty == emptyRejected {
		return nil, t.newEmptyValueError()
	}
	return v, nil
}

// Compare orders two values as Cassandra orders clustering keys. Null comes
// first, then the zero-length value.
func (t *Type) Compare(a, b []byte) int {
	if len(a) == 0 || len(b) == 0 {
		return cmp.Compare(getWireLength(a), getWireLength(b))
	}
	return t.spec().compare(t, a, b)
}

// getWireLength returns the length that the wire format gives v, which is -1 for null.
func getWireLength(v []byte) int {
	if v == nil {
		return -1
	}
	return len(v)
}

// FixedSize returns the size that Cassandra declares for every value of the
// type, or 0 if it treats the size as variable.
func (t *Type) FixedSize() int {
	if t.Kind == KindVector {
		return t.Dimension * t.Elems[0].FixedSize()
	}
	return t.spec().fixedSize
}

// isMeaninglessEmpty reports whether v is zero-length in a type, such as int,
// for which that denotes no value.
func (t *Type) isMeaninglessEmpty(v []byte) bool {
	return len(v) == 0 && t.spec().empty != emptyIsValue
}

// normalizeResult makes a codec's result nil on error, and non-nil on success.
func normalizeResult(v []byte, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return ensureNonNil(v), nil
}

func ensureNonNil(v []byte) []byte {
	if v == nil {
		return []byte{}
	}
	return v
}

// textOnlyJSON is embedded by codecs whose only JSON representation is a string.
type textOnlyJSON struct{}

func (textOnlyJSON) fromJSON(*Type, []byte, JSON) ([]byte, error) { return nil, errMismatch }

// byteOrder is embedded by codecs whose values sort as unsigned bytes.
type byteOrder struct{}

func (byteOrder) compare(_ *Type, a, b []byte) int { return bytes.Compare(a, b) }

func (byteOrder) appendKey(_ *Type, dst, v []byte) []byte { return appendBytesKey(dst, v) }

func (byteOrder) decodeKey(_ *Type, dst, key []byte, mask byte) (out, rest []byte, ok bool) {
	return decodeBytesKey(dst, key, mask)
}
