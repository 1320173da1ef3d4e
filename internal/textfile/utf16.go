package textfile

import "strings"

// UTF-16 with no byte-order mark decodes as UTF-8 with a NUL next to each ASCII
// character. These heuristics detect that, so that an error can suggest the encoding.

// StartsLikeUTF16 reports whether text has a NUL in its first two UTF-16 code units.
// It is for text that must start with an ASCII keyword, such as a statement.
func StartsLikeUTF16(text string) bool {
	return strings.Contains(text[:min(len(text), 4)], "\x00")
}

// LooksLikeUTF16 reports whether more than a quarter of the bytes of text are NUL.
// It is for data, which may start with any character and may contain a few NULs.
func LooksLikeUTF16(text string) bool {
	return 4*strings.Count(text, "\x00") > len(text)
}
