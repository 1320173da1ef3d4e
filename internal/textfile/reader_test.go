package textfile

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func decodeAll(t *testing.T, input, name string, wrap func(io.Reader) io.Reader) (*Reader, string, error) {
	t.Helper()
	enc, err := LookupEncoding(name)
	if err != nil {
		t.Fatal(err)
	}
	r := NewReader(wrap(strings.NewReader(input)), enc, "--encoding")
	text, err := io.ReadAll(r)
	return r, string(text), err
}

var readerWrappers = []func(io.Reader) io.Reader{iotest.DataErrReader, iotest.OneByteReader}

func TestReaderDecodes(t *testing.T) {
	for _, c := range []struct{ input, encoding, expected string }{
		{"", "", ""},
		{"é\n", "", "é\n"},
		{"\uFFFD", "", "\uFFFD"},
		{"\xef\xbb\xbfé", "", "é"},
		{"\xef\xbb\xbfé", "latin1", "é"},
		{"\xff\xfe\xe9\x00\n\x00", "", "é\n"},
		{"\xfe\xff\x00\xe9\x00\n", "", "é\n"},
		{"\xe9\x00", "utf-16le", "é"},
		{"caf\xe9 \x80", "windows-1252", "café €"},
		{"\x93\xfa", "shift_jis", "日"},
	} {
		for _, wrap := range readerWrappers {
			if _, actual, err := decodeAll(t, c.input, c.encoding, wrap); actual != c.expected || err != nil {
				t.Errorf("%q as %q: actual %q, %v; expected %q", c.input, c.encoding, actual, err, c.expected)
			}
		}
	}
}

func TestDecodeErrorHasPosition(t *testing.T) {
	long := strings.Repeat("日本語\n", 5000)
	for _, c := range []struct {
		input, encoding, before string
		line, column            int
	}{
		{"a\né\xe9b", "", "a\né", 2, 2},
		{"\xef\xbb\xbfa\xff", "", "a", 1, 2},
		{"a\n\xe6\x97", "", "a\n", 2, 1},
		{long + "x\xff", "", long + "x", 5001, 2},
		{"\xff\xfea\x00\n\x00\x00\xd8b\x00", "", "a\n", 2, 1},
		{"a\rb\rc\xff", "", "a\rb\rc", 3, 2},
		{"\xffabc", "", "", 1, 1},
		{"a\n\x81\x20", "shift_jis", "a\n", 2, 1},
	} {
		for _, wrap := range readerWrappers {
			_, actual, err := decodeAll(t, c.input, c.encoding, wrap)
			var decodeErr *DecodeError
			if !errors.As(err, &decodeErr) || actual != c.before || decodeErr.Line != c.line || decodeErr.Column != c.column ||
				!strings.Contains(err.Error(), "--encoding") {
				t.Errorf("%.20q: actual %.20q, %#v; expected an error at %d:%d", c.input, actual, err, c.line, c.column)
			}
		}
	}
}

func TestSavedWithCRLF(t *testing.T) {
	for _, wrap := range readerWrappers {
		r, _, _ := decodeAll(t, "a\r\nb\r\nc\nd\r\n", "", wrap)
		if !r.SavedWithCRLF(2) || r.SavedWithCRLF(3) || r.SavedWithCRLF(4) {
			t.Errorf("the first bare LF was seen on line %d, expected 3", r.firstBareLFLine)
		}
	}
}

func TestLookupEncodingRejectsUnknownName(t *testing.T) {
	if _, err := LookupEncoding("klingon"); err == nil {
		t.Error("an unknown encoding was accepted")
	}
}
