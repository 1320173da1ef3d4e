package shell

import (
	"strings"

	"github.com/ebbdb/ebb/shell/internal/lexer"
)

// hasUnquotedCR reports whether CQL text has a CR outside strings and quoted names.
func hasUnquotedCR(text string) bool {
	crCount := strings.Count(text, "\r")
	for _, w := range lexer.Split(text) {
		crCount -= strings.Count(w.Text, "\r")
	}
	return crCount > 0
}
