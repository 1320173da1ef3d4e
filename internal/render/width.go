package render

import (
	"encoding/binary"

	"github.com/rivo/uniseg"
)

// isPrintableASCII reports whether text is all printable ASCII.
func isPrintableASCII(text []byte) bool {
	const ones = 0x0101010101010101
	for ; len(text) >= 8; text = text[8:] {
		// A byte's top bit is set in word-' ' if it is a control character, and in word+1 or word if it is above '~'.
		word := binary.LittleEndian.Uint64(text)
		if ((word-' '*ones)|(word+ones)|word)&(0x80*ones) != 0 {
			return false
		}
	}
	for _, b := range text {
		if b < ' ' || b > '~' {
			return false
		}
	}
	return true
}

// measureWidth returns the number of terminal columns that text occupies.
func measureWidth(text []byte) int {
	if isPrintableASCII(text) {
		return len(text)
	}
	return uniseg.StringWidth(string(text))
}

func appendRepeated(dst []byte, b byte, n int) []byte {
	for range n {
		dst = append(dst, b)
	}
	return dst
}
