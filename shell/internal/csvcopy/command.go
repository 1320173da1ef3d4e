// Package csvcopy is COPY TO and COPY FROM: it moves rows between a table and
// CSV in cqlsh's dialect, over any [conn.Conn].
//
// Export and import each have three layers. Package csv writes and parses records.
// format.go writes the text of one value, and parse.go and composite.go parse it.
// export.go and import.go process whole tables. Importing an export with the same
// options restores the same bytes. With EXPIRY = true it also restores the
// expiration times, from the fields that expiryfield.go defines.
package csvcopy

import (
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/shell/internal/lexer"
)

// Command is a parsed COPY statement.
type Command struct {
	// From is true for COPY FROM, and false for COPY TO.
	From bool
	// Path is the file as written, or empty for STDIN and STDOUT.
	Path string
	// ErrFile is the file to which COPY FROM appends rejected rows, or empty.
	ErrFile string
	// IgnoredOptions lists the given options that configure parts of cqlsh which ebb does not have.
	IgnoredOptions []string

	table   string   // as CQL
	columns []string // nil if none were listed
	options options
}

// DetectDirection reports whether a COPY statement, which need not be valid, exports
// rows, and whether it reads them from STDIN.
func DetectDirection(statement string) (exports, readsStdin bool) {
	tokens := lexer.Split(statement)
	for i, w := range tokens {
		if w.Is("TO") || w.Is("FROM") {
			return w.Is("TO"), w.Is("FROM") && i+1 < len(tokens) && tokens[i+1].Is("STDIN")
		}
	}
	return false, false
}

// Parse parses a statement that starts with COPY.
func Parse(statement string) (*Command, error) {
	tokens := lexer.List(lexer.Split(statement)[1:])
	table, ok := tokens.TakeQualifiedName()
	if !ok {
		return nil, newExpectedError("a table", tokens)
	}
	c := &Command{table: table, options: defaultOptions}
	if tokens.Take("(") {
		if err := c.parseColumnList(&tokens); err != nil {
			return nil, err
		}
	}
	if err := c.parseDirectionAndPath(&tokens); err != nil {
		return nil, err
	}
	if tokens.Take("WITH") {
		if err := c.parseOptions(&tokens); err != nil {
			return nil, err
		}
	}
	if len(tokens) > 0 {
		return nil, newExpectedError("WITH before its first option, AND before each other, and then a ';'", tokens)
	}
	return c, c.options.validate()
}

// parseColumnList parses the column names and the closing parenthesis.
func (c *Command) parseColumnList(tokens *lexer.List) error {
	for {
		name, ok := tokens.TakeName()
		if !ok {
			return newExpectedError("a column", *tokens)
		}
		c.columns = append(c.columns, name.Value())
		if tokens.Take(")") {
			return nil
		}
		if !tokens.Take(",") {
			return newExpectedError("a comma or )", *tokens)
		}
	}
}

func (c *Command) parseDirectionAndPath(tokens *lexer.List) error {
	var stream string
	switch {
	case tokens.Take("FROM"):
		c.From = true
		stream = "STDIN"
	case tokens.Take("TO"):
		stream = "STDOUT"
	default:
		return newExpectedError("TO or FROM", *tokens)
	}
	if tokens.Take(stream) {
		return nil
	}
	path, ok := tokens.TakeString()
	if !ok || path == "" {
		return newExpectedError("a file name in single quotes, or "+stream, *tokens)
	}
	c.Path = path
	return nil
}

// parseOptions parses the options that follow WITH.
func (c *Command) parseOptions(tokens *lexer.List) error {
	for {
		name, ok := tokens.TakeName()
		if !ok || !tokens.Take("=") {
			return newExpectedError("an option and its value, such as HEADER = true", *tokens)
		}
		value, ok := takeOptionValue(tokens)
		if !ok {
			return newExpectedError("a number, a word, or text in single quotes", *tokens)
		}
		if err := c.setOption(strings.ToUpper(name.Value()), value); err != nil {
			return err
		}
		if !tokens.Take("AND") {
			return nil
		}
	}
}

// takeOptionValue consumes a string, a word or a number. A number such as -1 or 0.25
// is several adjacent tokens.
func takeOptionValue(tokens *lexer.List) (value string, ok bool) {
	if text, ok := tokens.TakeString(); ok {
		return text, true
	}
	previousEnd := 0
	for len(*tokens) > 0 {
		token := (*tokens)[0]
		isValuePart := token.Kind == lexer.Bare || token.Is("-") || token.Is(".")
		if !isValuePart || value != "" && token.Start != previousEnd {
			break
		}
		value += token.Text
		previousEnd = token.End()
		*tokens = (*tokens)[1:]
	}
	return value, value != ""
}

func newExpectedError(expected string, rest lexer.List) error {
	if len(rest) == 0 {
		return cqlerr.Syntaxf("COPY needs %s at its end; see HELP COPY", expected)
	}
	return cqlerr.Syntaxf("COPY needs %s, but found %.40q; see HELP COPY", expected, rest[0].Text)
}
