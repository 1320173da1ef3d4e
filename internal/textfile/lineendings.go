package textfile

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"
)

// CountLineEndings returns the number of LF, CRLF and CR line endings in text.
func CountLineEndings(text string) int {
	return strings.Count(text, "\n") + strings.Count(text, "\r") - strings.Count(text, "\r\n")
}

// FindColumn returns the column of the character that follows text, counting from 1.
func FindColumn(text string) int {
	lineStart := strings.LastIndexAny(text, "\r\n") + 1
	return 1 + utf8.RuneCountInString(text[lineStart:])
}

// CutLineEnding removes the line ending that text must start with.
func CutLineEnding(text string) (rest string, isCRLF bool) {
	if strings.HasPrefix(text, "\r\n") {
		return text[2:], true
	}
	return text[1:], false
}

// HasBareLF reports whether text has an LF that does not follow a CR.
func HasBareLF(text string) bool {
	return strings.Count(text, "\n") != strings.Count(text, "\r\n")
}

// ReplaceCRLF converts each CRLF in text to LF. Inside a quoted value that is correct
// only if the surrounding lines all end in CRLF; otherwise the CRLF is data. See
// [Reader.SavedWithCRLF] and [HasBareLF].
func ReplaceCRLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// maxFirstLineSize bounds the text that a crConverter searches for the first line ending.
const maxFirstLineSize = 256 << 10

// NewCRConverter returns a reader that converts CR to LF if the lines of source end in
// CR alone. Conversion starts when hasUnquotedCR returns true for the text read so far,
// and stops permanently at the first LF.
func NewCRConverter(source io.Reader, hasUnquotedCR func(text string) bool) io.Reader {
	return &crConverter{source: source, hasUnquotedCR: hasUnquotedCR}
}

type crConverter struct {
	source        io.Reader
	hasUnquotedCR func(text string) bool
	// firstLine is the text read so far, until a line ending is found.
	firstLine    []byte
	isConverting bool
	// isDone is set when all later text passes through unchanged.
	isDone bool
	// afterCR is set if the previous read ended in a CR that was converted.
	afterCR bool
}

func (r *crConverter) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	if r.isDone || n == 0 {
		return n, err
	}
	text := p[:n]
	if lfIndex := bytes.IndexByte(text, '\n'); lfIndex >= 0 {
		r.isDone = true
		r.firstLine = nil
		if lfIndex == 0 && r.afterCR { // a CRLF split across two reads
			return copy(p, text[1:]), err
		}
		text = bytes.TrimSuffix(text[:lfIndex], []byte("\r"))
	} else if !r.isConverting {
		r.firstLine = append(r.firstLine, text...)
		r.isConverting = bytes.IndexByte(text, '\r') >= 0 && r.hasUnquotedCR(string(r.firstLine))
		r.isDone = !r.isConverting && len(r.firstLine) > maxFirstLineSize
	}
	if r.isConverting {
		r.afterCR = p[n-1] == '\r'
		copy(text, bytes.ReplaceAll(text, []byte("\r"), []byte("\n")))
	}
	return n, err
}
