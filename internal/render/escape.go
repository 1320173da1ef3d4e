package render

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape replaces the control characters and invalid UTF-8 bytes of text with backslash
// escapes, so that the result is one line and safe for a terminal.
func Escape(text string) string { return string(appendEscaped(nil, []byte(text), "")) }

// NewTerminalWriter returns a writer that escapes text as [Escape] does, except for
// LF and tab, and writes it to w.
func NewTerminalWriter(w io.Writer) io.Writer { return &terminalWriter{out: w} }

type terminalWriter struct {
	out io.Writer
	// partial is the incomplete UTF-8 sequence at the end of the previous write.
	partial []byte
}

func (w *terminalWriter) Write(p []byte) (int, error) {
	text := slices.Concat(w.partial, p)
	completeLength := len(text)
	for i := max(completeLength-utf8.UTFMax+1, 0); i < completeLength; i++ {
		if !utf8.FullRune(text[i:]) {
			completeLength = i
		}
	}
	w.partial = text[completeLength:]
	if _, err := w.out.Write(appendEscaped(nil, text[:completeLength], "\n\t")); err != nil {
		return 0, err
	}
	return len(p), nil
}

// appendEscaped is [Escape], except that it does not escape the characters in keep.
func appendEscaped(dst, text []byte, keep string) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r == utf8.RuneError && size == 1:
			dst = fmt.Appendf(dst, `\x%02x`, text[0])
		case !unicode.IsControl(r) || strings.ContainsRune(keep, r):
			dst = append(dst, text[:size]...)
		case r == '\n':
			dst = append(dst, `\n`...)
		case r == '\r':
			dst = append(dst, `\r`...)
		case r == '\t':
			dst = append(dst, `\t`...)
		default:
			dst = fmt.Appendf(dst, `\x%02x`, r)
		}
		text = text[size:]
	}
	return dst
}
