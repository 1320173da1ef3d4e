package server

import "github.com/ebbdb/ebb/internal/cqltext"

// estimateTokenCount returns the approximate number of tokens in CQL text, without
// allocating. Each word, string, comment and punctuation mark counts as one.
func estimateTokenCount(text string) (count int) {
	for len(text) > 0 {
		if text[0] <= ' ' {
			text = text[1:]
			continue
		}
		text = text[measureToken(text):]
		count++
	}
	return count
}

// measureToken returns the length of the word, string, quoted name, comment or
// punctuation mark that text starts with. An escaped quote starts a new token.
func measureToken(text string) int {
	if cqltext.IsWordByte(text[0]) {
		length := 1
		for length < len(text) && cqltext.IsWordByte(text[length]) {
			length++
		}
		return length
	}
	kind, openerLength := cqltext.MatchOpener(text)
	if kind == cqltext.NoSpan {
		return 1
	}
	end := cqltext.FindEnd(text[openerLength:], kind)
	if end < 0 {
		return len(text)
	}
	return openerLength + end
}
