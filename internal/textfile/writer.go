package textfile

import (
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewWriter returns a writer that converts UTF-8 to enc, and fails at a character that
// enc cannot represent. UTF-16 output starts with a byte-order mark. Close does not close w.
func NewWriter(w io.Writer, enc Encoding) io.WriteCloser {
	if enc.codec == nil {
		return nopWriteCloser{w}
	}
	codec := enc.codec
	name, _ := htmlindex.Name(codec) // LookupEncoding found codec in the same index
	switch strings.ToLower(name) {
	case "utf-16le":
		codec = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case "utf-16be":
		codec = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return encoder{transform.NewWriter(w, codec.NewEncoder()), enc.name}
}

type nopWriteCloser struct{ io.Writer }

func (nopWriteCloser) Close() error { return nil }

type encoder struct {
	*transform.Writer
	name string
}

func (e encoder) Write(text []byte) (int, error) {
	n, err := e.Writer.Write(text)
	if _, unsupported := err.(interface{ Replacement() byte }); unsupported {
		err = fmt.Errorf("%s cannot write %.1q", e.name, text[n:])
	}
	return n, err
}
