// Package csv reads and writes the records and fields of CSV, for COPY and for the
// shell's CSV output. It treats every field as text, and does not depend on CQL types.
//
// It replaces encoding/csv, which has no escape character, as cqlsh's dialect does,
// and cannot distinguish a quoted empty field (empty text) from an unquoted one (null).
package csv

import "strings"

// Lines that terminate the rows of COPY FROM STDIN. A [Writer] quotes a value that equals one.
const (
	// EndOfData terminates any rows.
	EndOfData = `\.`
	// EndOfInlineData is cqlsh's terminator. It ends only rows that are in a script or
	// typed, because in piped data such a line is a value.
	EndOfInlineData = "."
)

// Dialect holds the special characters of a file.
type Dialect struct {
	// Delimiter is one character, which may be several bytes.
	Delimiter string
	// If Escape equals Quote, there is no escape character, and a quote is doubled.
	Quote, Escape byte
	// Null is the null marker.
	Null string
}

// DefaultDialect is cqlsh's.
var DefaultDialect = Dialect{Delimiter: ",", Quote: '"', Escape: '\\'}

// HasEscape reports whether the dialect has an escape character.
func (d *Dialect) HasEscape() bool { return d.Escape != d.Quote }

// IsNull reports whether unquoted text is the null marker. It also accepts the marker
// with doubled backslashes, which is how cqlsh's COPY TO writes one such as \N.
func (d *Dialect) IsNull(text string) bool {
	if text == d.Null {
		return true
	}
	return len(text) > len(d.Null) && strings.Contains(d.Null, `\`) && text == strings.ReplaceAll(d.Null, `\`, `\\`)
}

// byteSet is a set of bytes.
type byteSet [256]bool

// findSpecialBytes returns the bytes that can end a field or change how it is parsed.
func (d *Dialect) findSpecialBytes() (special byteSet) {
	for _, b := range []byte{d.Delimiter[0], d.Quote, d.Escape, '\r', '\n'} {
		special[b] = true
	}
	return special
}
