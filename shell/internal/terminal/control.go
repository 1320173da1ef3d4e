package terminal

import "strings"

// encodedControlBase is the first of Unicode's 32 contiguous noncharacters. readline
// interprets control characters as editing commands, so one that is text is encoded as
// encodedControlBase plus its code. The history file uses the same encoding, which
// keeps each entry on one line.
const encodedControlBase = '\uFDD0'

func encodeControl(r rune) rune {
	if r < ' ' {
		return encodedControlBase + r
	}
	return r
}

func decodeControl(r rune) rune {
	if encodedControlBase <= r && r < encodedControlBase+' ' {
		return r - encodedControlBase
	}
	return r
}

func encodeControls(text string) string { return strings.Map(encodeControl, text) }

func decodeControls(text string) string { return strings.Map(decodeControl, text) }
