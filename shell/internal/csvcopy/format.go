package csvcopy

import (
	"bytes"
	"strings"
	"time"

	"github.com/ebbdb/ebb/engine/types"
)

// appendValue appends the text of a value that is not null.
func (f *valueFormat) appendValue(dst []byte, t *types.Type, v []byte) ([]byte, error) {
	if t.IsScalar() {
		return f.appendScalar(dst, t, v), nil
	}
	var scratch [8][]byte
	elements, err := t.Unpack(scratch[:0], v)
	if err != nil {
		return nil, err
	}
	// cqlsh imports a null field only if it is omitted.
	for t.Kind == types.KindTuple && len(elements) > 0 && elements[len(elements)-1] == nil {
		elements = elements[:len(elements)-1]
	}
	opening, closing := getBrackets(t)
	dst = append(dst, opening)
	start := len(dst)
	for i, element := range elements {
		switch {
		case t.Kind == types.KindUDT && element == nil:
			continue
		case t.Kind == types.KindMap && i%2 == 1:
			dst = append(dst, ": "...)
		case len(dst) > start:
			dst = append(dst, ", "...)
		}
		if t.Kind == types.KindUDT {
			nameStart := len(dst)
			dst = append(dst, t.FieldNames[i]...)
			dst = quoteSuffix(dst, nameStart, false)
			dst = append(dst, ": "...)
		}
		dst, err = f.appendElement(dst, t.Elems[i%len(t.Elems)], element)
		if err != nil {
			return nil, err
		}
	}
	return append(dst, closing), nil
}

func getBrackets(t *types.Type) (opening, closing byte) {
	switch t.Kind {
	case types.KindList, types.KindVector:
		return '[', ']'
	case types.KindTuple:
		return '(', ')'
	default:
		return '{', '}'
	}
}

func (f *valueFormat) appendElement(dst []byte, t *types.Type, v []byte) ([]byte, error) {
	switch {
	case v == nil:
		return append(dst, "null"...), nil
	case t.IsScalar():
		start := len(dst)
		dst = f.appendScalar(dst, t, v)
		return quoteSuffix(dst, start, t.IsText() || t.Kind == types.KindInet), nil
	default:
		return f.appendValue(dst, t, v)
	}
}

// quoteSuffix puts dst[start:] in single quotes if always is set, or if it contains
// punctuation or white space.
func quoteSuffix(dst []byte, start int, always bool) []byte {
	if !always && !bytes.ContainsAny(dst[start:], ",:'\"[](){} \t\r\n") {
		return dst
	}
	var scratch [64]byte
	return types.Text.AppendCQL(dst[:start], append(scratch[:0], dst[start:]...))
}

func (f *valueFormat) appendScalar(dst []byte, t *types.Type, v []byte) []byte {
	switch {
	case t.IsText():
		return append(dst, v...)
	case len(v) == 0: // 0x, or a call such as blob_as_int(0x)
		return t.AppendCQL(dst, v)
	case t.Kind == types.KindBoolean && types.Bool(v):
		return append(dst, f.trueText...)
	case t.Kind == types.KindBoolean:
		return append(dst, f.falseText...)
	case t.Kind == types.KindTimestamp && f.timestamps != nil && hasFourDigitYear(types.Int64(v)):
		return f.timestamps.appendTime(dst, time.UnixMilli(types.Int64(v)).UTC())
	case f.hasSeparators() && t.IsNumeric():
		return f.appendWithSeparators(dst, string(t.AppendText(nil, v)))
	default:
		return t.AppendText(dst, v)
	}
}

// hasFourDigitYear reports whether milliseconds since 1970 fall in the years 1 to 9999.
func hasFourDigitYear(ms int64) bool { return -62135596800000 <= ms && ms < 253402300800000 }

func (f *valueFormat) hasSeparators() bool { return f.decimalSep != "." || f.thousandsSep != "" }

func (f *valueFormat) appendWithSeparators(dst []byte, number string) []byte {
	if unsigned, ok := strings.CutPrefix(number, "-"); ok {
		dst = append(dst, '-')
		number = unsigned
	}
	integerDigits := countDigits(number)
	for i := range integerDigits {
		if i > 0 && (integerDigits-i)%3 == 0 {
			dst = append(dst, f.thousandsSep...)
		}
		dst = append(dst, number[i])
	}
	return append(dst, strings.Replace(number[integerDigits:], ".", f.decimalSep, 1)...)
}

// countDigits returns the number of ASCII digits at the start of text.
func countDigits(text string) (n int) {
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return n
}
