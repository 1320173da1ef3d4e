package terminal

import (
	"testing"
)

func TestPasteDecoder(t *testing.T) {
	const text = "\uFDD9" // a tab that is text
	for _, c := range []struct {
		chunks   []string
		expected string
	}{
		{[]string{"a", "\t", "b\t\t"}, "a\tb\t\t"},
		{[]string{"a\tb"}, "a" + text + "b"},
		{[]string{"a\r\n\t", "b\r", "\nc\n\n"}, "a\r" + text + "b\rc\r\r"},
		{[]string{pasteStart + "a\t", "\t", "\x03" + pasteEnd + "\t"}, "a" + text + text + "\uFDD3\t"},
		{[]string{"\x1b", "[20", "0~\t\x1b[2", "01~", "\t"}, text + "\t"},
		{[]string{"\x1b", "[A\x00"}, "\x1b[A"},
	} {
		var decoder pasteDecoder
		var actual []rune
		for _, chunk := range c.chunks {
			actual = append(actual, decoder.decode(chunk)...)
		}
		if string(actual) != c.expected {
			t.Errorf("%q gave %+q, expected %+q", c.chunks, string(actual), c.expected)
		}
	}
}
