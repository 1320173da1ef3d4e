package parser

import "github.com/ebbdb/ebb/internal/cqltext"

// Byte classes, for the splitter and for literal extraction. Each is a bit in byteClasses.
const (
	classDigit = 1 << iota
	classHex
	classWord
	classSpace
	// classBoundary bytes may open a string or a comment, or end a statement.
	classBoundary
	// classBeforeLiteral bytes never form one token with a literal that follows them.
	classBeforeLiteral
	// classAfterLiteral bytes never form one token with a literal that precedes them.
	classAfterLiteral
)

var byteClasses = func() (table [256]uint8) {
	addClass := func(class uint8, members string) {
		for i := range len(members) {
			table[members[i]] |= class
		}
	}
	addClass(classDigit|classHex, "0123456789")
	addClass(classHex, "abcdefABCDEF")
	addClass(classSpace, " \t\r\n")
	addClass(classBoundary, "#;\n")
	addClass(classBeforeLiteral, " \t\r\n,:([{=<>")
	addClass(classAfterLiteral, " \t\r\n,:)]};")
	for i := range table {
		c := byte(i)
		if cqltext.IsWordByte(c) {
			table[c] |= classWord
		}
		span, _ := cqltext.MatchOpener([]byte{c})
		if span != cqltext.NoSpan || cqltext.IsOpenerPrefix(c) {
			table[c] |= classBoundary
		}
	}
	return table
}()

func hasClass(c byte, class uint8) bool { return byteClasses[c]&class != 0 }

// skipClass returns the index of the first byte at or after i that is not in class.
func skipClass[T string | []byte](text T, i int, class uint8) int {
	for i < len(text) && hasClass(text[i], class) {
		i++
	}
	return i
}

// isKeyword reports whether word equals keyword, ignoring case. keyword must be in lower case.
func isKeyword[T string | []byte](word T, keyword string) bool {
	if len(word) != len(keyword) {
		return false
	}
	for i := range len(keyword) {
		if word[i]|0x20 != keyword[i] {
			return false
		}
	}
	return true
}

// FirstWord returns the letters, digits and underscores that a statement starts with.
func FirstWord(statement string) string {
	start := skipClass(statement, 0, classSpace)
	return statement[start:skipClass(statement, start, classWord)]
}
