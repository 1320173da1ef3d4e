// Package textfile owns the character encodings and line endings of text files, for
// scripts and CSV. A byte-order mark selects UTF-8 or UTF-16; otherwise the caller
// names the encoding. Undecodable bytes are an error, and never become U+FFFD.
// A line ends in LF, CRLF or CR.
package textfile

import (
	"fmt"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
)

// Encoding is a character encoding. The zero value is UTF-8.
type Encoding struct {
	name  string
	codec encoding.Encoding // nil for UTF-8
}

// LookupEncoding finds an encoding by its WHATWG label, such as "latin1",
// "windows-1252", "utf-16le" or "shift_jis". The empty name is UTF-8.
func LookupEncoding(name string) (Encoding, error) {
	if name == "" {
		return Encoding{}, nil
	}
	codec, err := htmlindex.Get(name)
	if err != nil || codec == encoding.Replacement {
		return Encoding{}, fmt.Errorf("unknown encoding %.40q; try utf-8, utf-16le, windows-1252, latin1 or shift_jis", name)
	}
	if codec == unicode.UTF8 {
		return Encoding{}, nil
	}
	return Encoding{name, codec}, nil
}
