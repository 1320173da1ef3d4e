package types

import (
	"cmp"
	"strconv"
	"strings"
)

var booleanSpec = spec{codec: booleanCodec{}, literals: booleanLiteral, fixedSize: 1}

// Bool decodes a boolean. Null and the zero-length value decode as false.
func Bool(v []byte) bool { return len(v) > 0 && v[0] != 0 }

// AppendBool appends b as a boolean.
func AppendBool(dst []byte, b bool) []byte {
	if b {
		return append(dst, 1)
	}
	return append(dst, 0)
}

type booleanCodec struct{}

func (booleanCodec) normalize(t *Type, v []byte) ([]byte, error) { return t.checkSize(v, 1) }

func (booleanCodec) compare(_ *Type, a, b []byte) int { return cmp.Compare(min(a[0], 1), min(b[0], 1)) }

func (booleanCodec) appendKey(_ *Type, dst, v []byte) []byte { return append(dst, min(v[0], 1)+1) }

func (booleanCodec) decodeKey(_ *Type, dst, key []byte, mask byte) (out, rest []byte, ok bool) {
	b := (key[0] ^ mask) - 1
	return append(dst, b), key[1:], b <= 1
}

func (booleanCodec) format(_ *Type, dst, v []byte, s formatOptions) []byte {
	switch {
	case s.hasMode(modeCQL | modeJSON):
		return strconv.AppendBool(dst, Bool(v))
	case Bool(v):
		return append(dst, "True"...)
	}
	return append(dst, "False"...)
}

func (booleanCodec) parse(t *Type, dst []byte, text string) ([]byte, error) {
	b := strings.EqualFold(text, "true")
	if !b && !strings.EqualFold(text, "false") {
		return nil, t.newTextError(text, "use true or false")
	}
	return AppendBool(dst, b), nil
}

// fromJSON accepts the empty string as false, as Cassandra does.
func (booleanCodec) fromJSON(_ *Type, dst []byte, j JSON) ([]byte, error) {
	if j.Kind == JSONBool || j.Kind == JSONString && j.Text == "" {
		return AppendBool(dst, j.Text == "true"), nil
	}
	return nil, errMismatch
}

func (booleanCodec) fromGo(_ *Type, dst []byte, x any) ([]byte, error) {
	if b, ok := x.(bool); ok {
		return AppendBool(dst, b), nil
	}
	return nil, errMismatch
}

func (booleanCodec) scan(_ *Type, v []byte, dest any) error { return assignDest(dest, Bool(v)) }

func (booleanCodec) toGo(_ *Type, v []byte) any { return Bool(v) }
