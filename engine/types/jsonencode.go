package types

import (
	"math"
	"slices"
)

const (
	// maxEscapeLength is the length of the longest JSON escape of one byte, \u0000.
	maxEscapeLength = 6
	// maxShortLength is the length in bytes up to which a scalar's JSON size is not worth computing.
	maxShortLength = 64
)

// AppendJSON appends v as Cassandra's toJson writes it.
func (t *Type) AppendJSON(dst, v []byte) []byte {
	dst, _ = jsonEncoder{}.appendValue(t, dst, v) // only a limiter fails
	return dst
}

// AppendLosslessJSON is [Type.AppendJSON], except that NaN and the infinities become strings instead of null.
func (t *Type) AppendLosslessJSON(dst, v []byte) []byte {
	dst, _ = jsonEncoder{quotesNonFinite: true}.appendValue(t, dst, v) // only a limiter fails
	return dst
}

// AppendLimitedJSON is [Type.AppendJSON] under a limiter, which a short scalar skips. JSON can
// be far larger than v: it repeats field names, and escapes a map's key again at each level.
func (t *Type) AppendLimitedJSON(dst, v []byte, limiter Limiter) ([]byte, error) {
	if t.IsScalar() && len(v) <= maxShortLength {
		return t.format(dst, v, formatOptions{mode: modeJSON}), nil
	}
	return jsonEncoder{limiter: limiter, start: len(dst)}.appendValue(t, dst, v)
}

// jsonEncoder writes one value. The codecs format its scalars.
type jsonEncoder struct {
	limiter Limiter // nil for none
	start   int     // the offset of the value in the buffer
	// quotesNonFinite writes NaN and the infinities as strings instead of null.
	quotesNonFinite bool
}

// grow checks with the limiter that the output may grow by size bytes, and allocates them.
func (e jsonEncoder) grow(dst []byte, size int) ([]byte, error) {
	if e.limiter != nil {
		if err := e.limiter.CheckSize(len(dst) - e.start + size); err != nil {
			return nil, err
		}
	}
	// Append grows a large slice by a quarter, which would leave four times the output as garbage.
	const margin = 64 // for punctuation and numbers
	if cap(dst)-len(dst) < size+margin {
		dst = slices.Grow(dst, max(size+margin, len(dst)))
	}
	return dst, nil
}

func (e jsonEncoder) appendValue(t *Type, dst, v []byte) (_ []byte, err error) {
	size := 0
	switch {
	case len(v) == 0:
	case !t.IsScalar():
		return e.appendComposite(t, dst, v)
	case t.IsText():
		size = getMaxEscapedLength(v)
	case t.Kind == KindBlob:
		size = len(`"0x"`) + 2*len(v)
	case e.quotesNonFinite && (t.Kind == KindFloat || t.Kind == KindDouble):
		if f := Float64(v); math.IsNaN(f) || math.IsInf(f, 0) {
			return AppendJSONString(dst, string(t.AppendText(nil, v))), nil
		}
	}
	if dst, err = e.grow(dst, size); err != nil {
		return nil, err
	}
	return t.format(dst, v, formatOptions{mode: modeJSON}), nil
}

func (e jsonEncoder) appendComposite(t *Type, dst, v []byte) (_ []byte, err error) {
	brackets := "[]"
	if t.Kind == KindMap || t.Kind == KindUDT {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for r := t.newElementReader(v); r.next(); {
		dst = r.appendSeparator(dst)
		if t.Kind == KindUDT {
			dst = append(AppendJSONName(dst, t.FieldNames[r.index]), ": "...)
		}
		start := len(dst)
		if dst, err = e.appendValue(r.elemType(), dst, r.value); err != nil {
			return nil, err
		}
		if isKey := t.Kind == KindMap && r.index%2 == 0; isKey && dst[start] != '"' {
			key := string(dst[start:])
			if dst, err = e.grow(dst[:start], getMaxEscapedLength(key)); err != nil {
				return nil, err
			}
			dst = AppendJSONString(dst, key)
		}
	}
	return append(dst, brackets[1]), nil
}

// getMaxEscapedLength returns an upper bound on the length of text as a JSON string. It
// is exact for a long text, and does not scan a short one.
func getMaxEscapedLength[S string | []byte](text S) int {
	const quotes = 2
	if len(text) <= maxShortLength {
		return quotes + maxEscapeLength*len(text)
	}
	length := quotes + len(text)
	for i := range len(text) {
		length += int(escapeOverhead[text[i]])
	}
	return length
}

// escapeOverhead holds, for each byte, how many bytes its escape adds.
var escapeOverhead = func() (overhead [256]uint8) {
	for b := range overhead {
		overhead[b] = uint8(len(appendJSONEscaped(nil, []byte{byte(b)})) - 1)
	}
	return overhead
}()
