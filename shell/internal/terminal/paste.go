package terminal

import (
	"strings"
	"unicode/utf8"
)

// A terminal in bracketed-paste mode puts these around pasted text.
const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// pasteDecoder detects pasted text, encodes its control characters, and converts
// each line ending to one Enter key.
type pasteDecoder struct {
	inPaste, afterCR bool
	// pending is the end of the previous chunk, if it may be a prefix of pasteStart or pasteEnd.
	pending string
}

func (d *pasteDecoder) decode(chunk string) (keys []rune) {
	text := d.pending + chunk
	d.pending = ""
	// Without bracketed paste, a tab counts as the Tab key only at the end of a chunk
	// that has no line break. Typing is too slow to put other keys after it in one chunk.
	tabKeyOffset := len(strings.TrimRight(text, "\t"))
	if strings.ContainsAny(text, "\r\n") {
		tabKeyOffset = len(text)
	}
	for offset := 0; offset < len(text); {
		rest := text[offset:]
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case strings.HasPrefix(rest, pasteStart), strings.HasPrefix(rest, pasteEnd):
			d.inPaste, size = strings.HasPrefix(rest, pasteStart), len(pasteStart)
		case strings.HasPrefix(pasteStart, rest), strings.HasPrefix(pasteEnd, rest):
			d.pending, size = rest, len(rest)
		case r == '\n' && d.afterCR, r == 0 && !d.inPaste: // readline would treat NUL as the end of input
		case r == '\r', r == '\n':
			keys = append(keys, '\r')
		case d.inPaste, r == '\t' && offset < tabKeyOffset:
			keys = append(keys, encodeControl(r))
		default:
			keys = append(keys, r)
		}
		d.afterCR = r == '\r'
		offset += size
	}
	return keys
}
