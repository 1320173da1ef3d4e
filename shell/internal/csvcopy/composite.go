package csvcopy

import (
	"fmt"
	"strings"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/csv"
)

// parseComposite parses a collection, tuple, UDT or vector at the start of text.
//
// cqlsh's form is not CQL, so parsing is directed by the type: dates, times and field
// names have no quotes, and a null field is the NULL marker.
func (p *valueParser) parseComposite(dst []byte, t *types.Type, text string) (out []byte, rest string, err error) {
	opening, closing := getBrackets(t)
	rest = trimLeft(text)
	if t.Kind == types.KindSet && strings.HasPrefix(rest, "[") {
		opening, closing = '[', ']'
	}
	if rest == "" || rest[0] != opening {
		return nil, "", newSyntaxError(t, string(opening), rest)
	}
	base, start := len(p.elements), len(dst)
	if t.Kind == types.KindUDT || t.Kind == types.KindTuple {
		p.elements = append(p.elements, make([][]byte, len(t.Elems))...)
	}
	rest = trimLeft(rest[1:])
	for i := 0; rest == "" || rest[0] != closing; i++ {
		if i > 0 {
			if !strings.HasPrefix(rest, ",") {
				return nil, "", newSyntaxError(t, "a comma or "+string(closing), rest)
			}
			rest = rest[1:]
		}
		dst, rest, err = p.parseEntry(dst, t, base, i, rest)
		if err != nil {
			return nil, "", err
		}
	}
	// The elements are slices of dst, so the value is built after them and then moved to start.
	end := len(dst)
	dst, err = t.Build(dst, p.elements[base:])
	if err != nil {
		return nil, "", err
	}
	p.elements = p.elements[:base]
	return append(dst[:start], dst[end:]...), rest[1:], nil
}

// parseEntry parses element, pair or field i of the value whose elements start at p.elements[base].
func (p *valueParser) parseEntry(dst []byte, t *types.Type, base, i int, text string) (out []byte, rest string, err error) {
	var value []byte
	switch t.Kind {
	case types.KindMap:
		dst, value, rest, err = p.parseElement(dst, t.Elems[0], text, true)
		if err != nil {
			return nil, "", err
		}
		p.elements = append(p.elements, value)
		var ok bool
		text, ok = strings.CutPrefix(rest, ":")
		if !ok {
			return nil, "", newSyntaxError(t, "a colon", rest)
		}
	case types.KindUDT:
		i, text, err = parseFieldName(t, text)
		if err != nil {
			return nil, "", err
		}
		if p.elements[base+i] != nil {
			return nil, "", fmt.Errorf("the field %s is given twice", t.FieldNames[i])
		}
	case types.KindTuple:
		if i == len(t.Elems) {
			return nil, "", fmt.Errorf("a value of type %s has only %d elements", t, i)
		}
	default:
	}
	if t.Kind == types.KindUDT || t.Kind == types.KindTuple {
		dst, value, rest, err = p.parseElement(dst, t.Elems[i], text, false)
		p.elements[base+i] = value
	} else {
		dst, value, rest, err = p.parseElement(dst, t.Elems[len(t.Elems)-1], text, false)
		p.elements = append(p.elements, value)
	}
	return dst, rest, err
}

// parseFieldName parses a UDT field's name and its colon, and returns the field's index in t.
func parseFieldName(t *types.Type, text string) (index int, rest string, err error) {
	name, rest, quoted := cutQuoted(trimLeft(text))
	if quoted {
		rest, quoted = strings.CutPrefix(trimLeft(rest), ":")
	}
	if !quoted {
		var ok bool
		name, rest, ok = strings.Cut(text, ":")
		if !ok {
			return 0, "", newSyntaxError(t, "a field's name and a colon", text)
		}
		name = csv.TrimSpace(name)
	}
	index = findName(t.FieldNames, name)
	if index < 0 {
		return 0, "", fmt.Errorf("type %s has no field %.48q", t.Name, name)
	}
	return index, rest, nil
}

// parseElement parses one value, which is nil for null, and skips the spaces after it.
func (p *valueParser) parseElement(dst []byte, t *types.Type, text string, isKey bool) (out, value []byte, rest string, err error) {
	text = trimLeft(text)
	token, rest, quoted := cutQuoted(text)
	if !quoted {
		if text != "" && (text[0] == '\'' || text[0] == '"') {
			return nil, nil, "", fmt.Errorf("the quote that opens %.48q is never closed", text)
		}
		token, rest = p.cutUnquoted(t, text, isKey)
		isNullLiteral := token == "" || token == "None" || strings.EqualFold(token, "null")
		if isNullLiteral || p.dialect.IsNull(token) && (t.IsText() || !p.isValidScalar(t, token)) {
			return dst, nil, rest, nil
		}
	}
	switch {
	case !t.IsScalar():
		out, rest, err = p.parseComposite(dst, t, text)
	case quoted && text[0] == '"' && strings.Contains(token, `\`):
		err = fmt.Errorf("%.48q may have JSON's escapes; write text inside a collection in single quotes", token)
	default:
		out, err = p.parseScalar(dst, t, token)
	}
	if err != nil {
		return nil, nil, "", err
	}
	return out, out[len(dst):], trimLeft(rest), nil
}

// cutQuoted splits off a prefix of text in single or double quotes, inside which a
// quote is doubled. ok is false if text does not start with a complete one.
func cutQuoted(text string) (content, rest string, ok bool) {
	if text == "" || text[0] != '\'' && text[0] != '"' {
		return "", text, false
	}
	quote := text[:1]
	hasDoubledQuote := false
	offset := 1
	for {
		length := strings.Index(text[offset:], quote)
		if length < 0 {
			return "", text, false
		}
		offset += length + 1
		if !strings.HasPrefix(text[offset:], quote) {
			break
		}
		hasDoubledQuote = true
		offset++
	}
	content = text[1 : offset-1]
	if hasDoubledQuote {
		content = strings.ReplaceAll(content, quote+quote, quote)
	}
	return content, text[offset:], true
}

// cutUnquoted splits off an element that has no quotes. If a value of type t can contain
// a comma or a colon, that ends the element only before a space, as cqlsh writes separators.
func (p *valueParser) cutUnquoted(t *types.Type, text string, isKey bool) (token, rest string) {
	hasCommas := t.IsNumeric() && (p.decimalSep == "," || p.thousandsSep == ",")
	hasColons := t.Kind == types.KindTime || t.Kind == types.KindTimestamp || t.Kind == types.KindInet
	for offset := range len(text) {
		b := text[offset]
		precedesSpace := offset+1 < len(text) && text[offset+1] == ' '
		isSeparator := b == ',' && (precedesSpace || !hasCommas) || b == ':' && isKey && (precedesSpace || !hasColons)
		if b == ']' || b == '}' || b == ')' || isSeparator {
			if offset == 0 || t.IsScalar() || !strings.ContainsAny(text[:1], "[{(") {
				return csv.TrimSpace(text[:offset]), text[offset:]
			}
			break
		}
	}
	return text, ""
}

func trimLeft(text string) string {
	for text != "" && (text[0] == ' ' || '\t' <= text[0] && text[0] <= '\r') {
		text = text[1:]
	}
	return text
}

func newSyntaxError(t *types.Type, expected, found string) error {
	if found == "" {
		return fmt.Errorf("a value of type %s needs %s at its end", t, expected)
	}
	return fmt.Errorf("a value of type %s needs %s where it has %.24q", t, expected, found)
}
