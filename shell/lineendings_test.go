package shell

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/ebbdb/ebb/internal/textfile"
)

func TestLineEndingsByteByByte(t *testing.T) {
	for input, expected := range map[string]string{
		"a\r'b\r'\r":       "a\n'b\n'\n",
		"a\r\n'b\r'\r\n":   "a\n'b\r'\r\n",
		"'a\rb';\n'c\r'\r": "'a\rb';\n'c\r'\r",
	} {
		actual, err := io.ReadAll(textfile.NewCRConverter(iotest.OneByteReader(strings.NewReader(input)), hasUnquotedCR))
		if string(actual) != expected || err != nil {
			t.Errorf("%q became %q, %v; expected %q", input, actual, err, expected)
		}
	}
}
