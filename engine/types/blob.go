package types

import (
	"bytes"
	"encoding/hex"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

var blobSpec = spec{codec: blobCodec{}, literals: hexLiteral, empty: emptyIsValue, quotedModes: modeJSON}

type blobCodec struct{ byteOrder }

func (blobCodec) normalize(_ *Type, v []byte) ([]byte, error) { return v, nil }

func (blobCodec) format(_ *Type, dst, v []byte, _ formatOptions) []byte {
	return hex.AppendEncode(append(dst, "0x"...), v)
}

func (blobCodec) parse(t *Type, dst []byte, text string) ([]byte, error) {
	if strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X") {
		if out, err := hex.AppendDecode(dst, []byte(text[2:])); err == nil {
			return out, nil
		}
	}
	return nil, t.newTextError(text, "write 0x and an even number of hex digits")
}

func (blobCodec) fromJSON(_ *Type, _ []byte, j JSON) ([]byte, error) {
	if j.Kind == JSONString && !strings.HasPrefix(j.Text, "0x") {
		return nil, cqlerr.Invalidf("a blob in JSON must start with 0x, but %s does not", quoteExcerpt(j.Text))
	}
	return nil, errMismatch
}

func (blobCodec) fromGo(_ *Type, dst []byte, x any) ([]byte, error) {
	switch x := x.(type) {
	case string:
		return append(dst, x...), nil
	case []byte:
		if x != nil {
			return append(dst, x...), nil
		}
	}
	return nil, errMismatch
}

func (blobCodec) scan(_ *Type, v []byte, dest any) error {
	switch d := dest.(type) {
	case *string:
		*d = string(v)
	case *[]byte:
		*d = bytes.Clone(v)
	default:
		return errMismatch
	}
	return nil
}

func (blobCodec) toGo(_ *Type, v []byte) any { return bytes.Clone(v) }
