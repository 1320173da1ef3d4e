package types

import (
	"bytes"
	"encoding/hex"
	"unicode/utf8"
)

var textSpec = spec{codec: textCodec{}, literals: stringLiteral, empty: emptyIsValue, quotedModes: modeNested | modeCQL | modeJSON}

// textCodec is the codec of text and ascii.
type textCodec struct {
	byteOrder
	textOnlyJSON
}

func (textCodec) normalize(t *Type, v []byte) ([]byte, error) {
	switch {
	case !utf8.Valid(v):
		return nil, t.newTextError(string(v), "it is not UTF-8; use a blob for other bytes")
	case t.Kind == KindAscii && utf8.RuneCount(v) != len(v):
		return nil, t.newTextError(string(v), "it has non-ASCII characters; use type text for those")
	}
	return v, nil
}

func (textCodec) format(_ *Type, dst, v []byte, s formatOptions) []byte {
	switch s.mode {
	case modeJSON:
		return appendJSONEscaped(dst, v)
	case modeCell, modeNested:
		return appendPrintable(dst, v, s.hasMode(modeNested))
	case modeCQL:
		for {
			i := bytes.IndexByte(v, '\'')
			if i < 0 {
				break
			}
			dst = append(append(dst, v[:i+1]...), '\'')
			v = v[i+1:]
		}
	}
	return append(dst, v...)
}

// appendPrintable escapes the same characters as cqlsh: backslashes, U+0000 to U+001F, and
// U+007F to U+00A0. If quoted is set, it doubles single quotes.
func appendPrintable(dst, v []byte, quoted bool) []byte {
	for i := 0; i < len(v); i++ {
		b := v[i]
		switch {
		case b == '\\' || b == '\'' && quoted:
			dst = append(dst, b, b)
		case b == '\n':
			dst = append(dst, `\n`...)
		case b == '\r':
			dst = append(dst, `\r`...)
		case b == '\t':
			dst = append(dst, `\t`...)
		case b < ' ' || b == 0x7f:
			dst = hex.AppendEncode(append(dst, `\x`...), v[i:i+1])
		case b == 0xc2 && i+1 < len(v) && v[i+1] <= 0xa0:
			i++
			dst = hex.AppendEncode(append(dst, `\x`...), v[i:i+1])
		default:
			dst = append(dst, b)
		}
	}
	return dst
}

func (c textCodec) parse(t *Type, dst []byte, text string) ([]byte, error) {
	out := append(dst, text...) //nolint:gocritic // dst marks where the value starts
	_, err := c.normalize(t, out[len(dst):])
	return out, err
}

func (c textCodec) fromGo(t *Type, dst []byte, x any) ([]byte, error) {
	out, err := blobCodec{}.fromGo(t, dst, x)
	if err == nil {
		_, err = c.normalize(t, out[len(dst):])
	}
	return out, err
}

func (textCodec) scan(t *Type, v []byte, dest any) error { return blobCodec{}.scan(t, v, dest) }

func (textCodec) toGo(_ *Type, v []byte) any { return string(v) }
