package textfile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeError reports bytes that are invalid in the file's encoding.
type DecodeError struct {
	// Line and Column locate the first invalid byte. They count characters, from 1.
	Line, Column int
	// Encoding is the encoding that was used, and Option is the flag or option that selects another.
	Encoding, Option string
}

func (e *DecodeError) Error() string {
	return fmt.Sprintf("line %d is not valid %s; name the file's encoding with %s, such as windows-1252",
		e.Line, e.Encoding, e.Option)
}

// Reader yields valid UTF-8 with no byte-order mark. It returns all the text
// that precedes undecodable bytes, and then a [*DecodeError].
type Reader struct {
	source   *bufio.Reader
	decoded  io.Reader // nil until the first Read
	encoding Encoding
	option   string
	err      error

	line, column    int  // the position of the next character, from 0
	crCount         int  // the number of CRs, which count as line endings until the first LF
	afterCR         bool // the last byte returned was a CR
	firstBareLFLine int  // the first line, from 1, that ends in LF alone; 0 if there is none
}

// NewReader decodes r. Its errors tell the user to name the encoding with
// option, such as "--encoding".
func NewReader(r io.Reader, enc Encoding, option string) *Reader {
	return &Reader{source: bufio.NewReaderSize(r, 64<<10), encoding: enc, option: option}
}

// SavedWithCRLF reports whether every line up to and including line ended in CRLF.
// Only then is a CRLF inside a quoted value known to be a line ending, and not data.
func (r *Reader) SavedWithCRLF(line int) bool {
	return r.firstBareLFLine == 0 || r.firstBareLFLine > line
}

func (r *Reader) Read(p []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	if r.decoded == nil {
		if err := r.initDecoder(); err != nil {
			r.err = err
			return 0, r.err
		}
	}
	n, err := r.decoded.Read(p)
	r.advancePosition(p[:n])
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		err = &DecodeError{Line: cmp.Or(r.line, r.crCount) + 1, Column: r.column + 1, Encoding: r.encoding.name, Option: r.option}
	}
	r.err = err
	return n, err
}

func (r *Reader) initDecoder() error {
	first, err := r.source.Peek(1)
	if err != nil {
		return err
	}
	var fallback, check transform.Transformer = transform.Nop, replacementRejecter{}
	switch {
	case r.encoding.codec != nil:
		fallback = r.encoding.codec.NewDecoder()
	case first[0] >= 0xfe: // starts a UTF-16 byte-order mark, and is invalid in UTF-8
		r.encoding.name = "UTF-8 or UTF-16"
	default:
		r.encoding.name = "UTF-8"
		check = transform.Nop
	}
	r.decoded = transform.NewReader(r.source, transform.Chain(unicode.BOMOverride(fallback), check, encoding.UTF8Validator))
	return nil
}

// advancePosition moves line and column past text.
func (r *Reader) advancePosition(text []byte) {
	if len(text) == 0 {
		return
	}
	if r.firstBareLFLine == 0 {
		r.firstBareLFLine = r.findBareLFLine(text)
	}
	r.afterCR = text[len(text)-1] == '\r'
	if lastLF := bytes.LastIndexByte(text, '\n'); lastLF >= 0 {
		r.line += bytes.Count(text, []byte{'\n'})
		r.column = 0
		text = text[lastLF+1:]
	} else if lastCR := bytes.LastIndexByte(text, '\r'); lastCR >= 0 && r.line == 0 {
		r.crCount += bytes.Count(text, []byte{'\r'})
		r.column = 0
		text = text[lastCR+1:]
	}
	for _, b := range text {
		if utf8.RuneStart(b) {
			r.column++
		}
	}
}

// findBareLFLine returns the number of the first line of text that ends in LF alone,
// or 0. text starts at the current position.
func (r *Reader) findBareLFLine(text []byte) int {
	afterCR := r.afterCR
	for line := r.line + 1; ; line++ {
		content, rest, found := bytes.Cut(text, []byte{'\n'})
		if !found {
			return 0
		}
		if len(content) > 0 {
			afterCR = content[len(content)-1] == '\r'
		}
		if !afterCR {
			return line
		}
		text = rest
		afterCR = false
	}
}

// replacementRejecter fails at U+FFFD, which x/text's decoders substitute for
// undecodable bytes. Its input consists of complete characters.
type replacementRejecter struct{ transform.NopResetter }

func (replacementRejecter) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	valid, _, found := bytes.Cut(src, []byte("\uFFFD"))
	nDst, nSrc, err = encoding.UTF8Validator.Transform(dst, valid, atEOF)
	if err == nil && found {
		err = encoding.ErrInvalidUTF8
	}
	return nDst, nSrc, err
}
