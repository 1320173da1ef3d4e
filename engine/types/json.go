package types

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// JSONKind is the kind of a [JSON] value.
type JSONKind uint8

// The kinds of JSON value.
const (
	JSONNull JSONKind = iota
	JSONBool
	JSONNumber
	JSONString
	JSONArray
	JSONObject
)

func (k JSONKind) String() string {
	return [...]string{"null", "boolean", "number", "string", "array", "object"}[k]
}

// JSON is a parsed JSON value.
type JSON struct {
	Kind JSONKind
	// Text is a number or boolean as written, or the contents of a string.
	Text string
	// Keys are an object's keys in source order, including duplicates.
	Keys []string
	// Elems are an array's elements, or the values of an object's Keys.
	Elems []JSON
}

// maxJSONDepth is the maximum nesting depth of a CQL type, plus one for the row's object.
const maxJSONDepth = 101

// ParseJSON parses one JSON value, within [MaxComputedSize].
func ParseJSON(text string) (JSON, error) {
	decoder := JSONDecoder{Limiter: fixedLimiter{}}
	return decoder.Parse(text)
}

// Parse is [ParseJSON] under the decoder's limiter.
func (d *JSONDecoder) Parse(text string) (JSON, error) {
	dec := json.NewDecoder(strings.NewReader(text))
	dec.UseNumber()
	j, err := d.readJSON(dec, maxJSONDepth)
	if d.limitErr != nil {
		return JSON{}, d.limitErr
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("unexpected end of input")
	} else if err == nil && strings.Trim(text[dec.InputOffset():], " \t\r\n") != "" {
		err = errors.New("unexpected text after the value")
	}
	if err != nil {
		return JSON{}, cqlerr.Invalidf("%s is not valid JSON: %w", quoteExcerpt(text), err)
	}
	return j, nil
}

func (d *JSONDecoder) readJSON(dec *json.Decoder, depth int) (JSON, error) {
	if err := d.charge(jsonNodeSize); err != nil {
		return JSON{}, err
	}
	token, err := dec.Token()
	switch token := token.(type) {
	case bool:
		return JSON{Kind: JSONBool, Text: strconv.FormatBool(token)}, nil
	case json.Number:
		return JSON{Kind: JSONNumber, Text: string(token)}, nil
	case string:
		return JSON{Kind: JSONString, Text: token}, nil
	case nil:
		return JSON{}, err
	}
	if depth == 0 {
		return JSON{}, fmt.Errorf("the nesting depth exceeds %d", maxJSONDepth)
	}
	j := JSON{Kind: JSONArray}
	if token == json.Delim('{') {
		j.Kind = JSONObject
	}
	for dec.More() {
		if j.Kind == JSONObject {
			key, err := d.readJSON(dec, 0)
			if err != nil {
				return JSON{}, err
			}
			j.Keys = append(j.Keys, key.Text)
		}
		elem, err := d.readJSON(dec, depth-1)
		if err != nil {
			return JSON{}, err
		}
		j.Elems = append(j.Elems, elem)
	}
	_, err = dec.Token()
	return j, err
}

func (t *Type) newJSONKindError(j JSON) error {
	return cqlerr.Invalidf("a JSON %s is not a value of type %s", j.Kind, t)
}

// JSONName returns the column or field name for an object key: the text between its double
// quotes if it has them, and otherwise the key in lower case.
func JSONName(key string) string {
	if len(key) >= 2 && key[0] == '"' && key[len(key)-1] == '"' {
		return key[1 : len(key)-1]
	}
	return strings.ToLower(key)
}

// AppendJSONName appends the object key, with its quotes, that names a column or field.
func AppendJSONName(dst []byte, name string) []byte {
	if name != strings.ToLower(name) {
		name = `"` + name + `"`
	}
	return AppendJSONString(dst, name)
}

// AppendJSONString appends s as a JSON string, with Cassandra's choice of escapes.
func AppendJSONString(dst []byte, s string) []byte {
	return append(appendJSONEscaped(append(dst, '"'), s), '"')
}

func appendJSONEscaped[S string | []byte](dst []byte, s S) []byte {
	const (
		special   = "\"\\\b\t\n\f\r"
		letters   = `"\btnfr` // the escape letter of each byte of special
		hexDigits = "0123456789ABCDEF"
	)
	start := 0
	for i := range len(s) {
		b := s[i]
		if b >= ' ' && b != '"' && b != '\\' {
			continue
		}
		dst = append(dst, s[start:i]...)
		start = i + 1
		if k := strings.IndexByte(special, b); k >= 0 {
			dst = append(dst, '\\', letters[k])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hexDigits[b>>4], hexDigits[b&0xf])
		}
	}
	return append(dst, s[start:]...)
}
