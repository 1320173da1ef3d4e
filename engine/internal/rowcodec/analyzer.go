package rowcodec

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/ebbdb/ebb/engine/internal/schema"
)

// HasAnalyzer reports whether the index's options make different texts match.
func HasAnalyzer(index *schema.Index) bool {
	return index.IgnoresCase() || index.Normalizes() || index.FoldsToASCII()
}

// AnalyzeText applies the index's options to text, and returns what the index stores and compares.
func AnalyzeText(index *schema.Index, text []byte) []byte {
	if index.IgnoresCase() {
		text = bytes.ToLower(text)
	}
	if index.Normalizes() {
		text = norm.NFC.Bytes(text)
	}
	if index.FoldsToASCII() {
		text = foldToASCII(text)
	}
	return ensureNonNil(text)
}

// ApplyAnalyzer is [AnalyzeText], except that it returns value unchanged if value or analyzer is nil.
func ApplyAnalyzer(analyzer *schema.Index, value []byte) []byte {
	if analyzer == nil || value == nil {
		return value
	}
	return AnalyzeText(analyzer, value)
}

// foldToASCII replaces each character that has an ASCII counterpart.
func foldToASCII(text []byte) []byte {
	folded := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if r < utf8.RuneSelf {
			folded = append(folded, byte(r))
			continue
		}
		start := len(folded)
		for _, component := range norm.NFKD.String(string(r)) {
			if !unicode.Is(unicode.Mn, component) {
				folded = append(folded, transliterateRune(component)...)
			}
		}
		if len(folded) == start || bytes.ContainsFunc(folded[start:], func(r rune) bool { return r >= utf8.RuneSelf }) {
			folded = utf8.AppendRune(folded[:start], r)
		}
	}
	return folded
}

// transliterateRune returns the ASCII for a letter or punctuation mark that Unicode
// does not decompose. It returns any other rune unchanged.
func transliterateRune(r rune) string {
	if ascii, ok := transliterations[r]; ok {
		return ascii
	}
	return string(r)
}

var transliterations = map[rune]string{
	'ß': "ss", 'ẞ': "SS", 'æ': "ae", 'Æ': "AE", 'œ': "oe", 'Œ': "OE", 'þ': "th", 'Þ': "TH",
	'ø': "o", 'Ø': "O", 'đ': "d", 'Đ': "D", 'ð': "d", 'Ð': "D", 'ł': "l", 'Ł': "L",
	'ħ': "h", 'Ħ': "H", 'ŧ': "t", 'Ŧ': "T", 'ŋ': "n", 'Ŋ': "N", 'ı': "i", 'ƒ': "f",
	'‘': "'", '’': "'", '“': `"`, '”': `"`, '«': `"`, '»': `"`, '‐': "-", '–': "-", '—': "-",
}
