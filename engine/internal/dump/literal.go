package dump

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/ebbdb/ebb/engine/types"
)

// needsEscaping reports whether r could end a line, control a terminal, reorder
// displayed text, or be dropped by an editor.
func needsEscaping(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == unicode.MaxASCII
	}
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) || r == '\ufeff'
}

// appendTerm appends a value as CQL. Text that needs escaping is written in hexadecimal,
// so that each statement is one line and line-based tools do not corrupt it, unless the
// term would then be too large for a statement.
func (w *rowWriter) appendTerm(dst []byte, t *types.Type, value []byte) []byte {
	if filled := fillEmptyTuples(t, value); filled != nil {
		value = filled
		w.emptyTupleCount++
	}
	start := len(dst)
	dst = t.AppendCQL(dst, value)
	if t.IsScalar() && !t.IsText() || !bytes.ContainsFunc(dst[start:], needsEscaping) {
		return dst
	}
	unencoded := slices.Clone(dst[start:])
	dst = appendHexEncoded(dst[:start], unencoded)
	if len(dst)-start > maxTermSize/2 {
		return append(dst[:start], unencoded...)
	}
	return dst
}

// fillEmptyTuples replaces each zero-length tuple or UDT, which has no CQL literal, with one
// whose fields are null. It returns nil if value contains none.
func fillEmptyTuples(t *types.Type, value []byte) []byte {
	if value == nil || t.IsScalar() || !t.Contains(types.KindTuple) && !t.Contains(types.KindUDT) {
		return nil
	}
	if len(value) == 0 {
		return t.Pack(nil, make([][]byte, len(t.Elems)))
	}
	elems, err := t.Unpack(nil, value)
	changed := false
	for i, elem := range elems {
		if filled := fillEmptyTuples(t.Elems[i%len(t.Elems)], elem); filled != nil {
			elems[i], changed = filled, true
		}
	}
	if err != nil || !changed {
		return nil
	}
	return t.Pack(nil, elems)
}

// appendHexEncoded appends a term, with each string literal that needs escaping in hexadecimal.
func appendHexEncoded(dst, term []byte) []byte {
	for {
		start := bytes.IndexAny(term, `'"`)
		if start < 0 {
			return append(dst, term...)
		}
		quote, end := term[start], start
		for end < len(term) && term[end] == quote { // a doubled quote is an escaped quote
			end += bytes.IndexByte(term[end+1:], quote) + 2
		}
		if quote == '"' || !bytes.ContainsFunc(term[start:end], needsEscaping) {
			dst = append(dst, term[:end]...)
			term = term[end:]
			continue
		}
		text := bytes.ReplaceAll(term[start+1:end-1], []byte("''"), []byte("'"))
		function := "blob_as_ascii(" // ascii is also assignable to a text column
		if bytes.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
			function = "blob_as_text("
		}
		dst = append(append(dst, term[:start]...), function...)
		dst = append(types.Blob.AppendCQL(dst, text), ')')
		term = term[end:]
	}
}
