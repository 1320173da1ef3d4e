// Package complete finds the tab completions of an incomplete statement.
//
// The grammar cannot parse an incomplete statement, so the tokens before the cursor
// are normalized to an outline, such as `SELECT * FROM KS . T WHERE A = '`. The first
// rule in rules.go whose pattern matches the outline supplies the candidates.
package complete

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/shell/internal/lexer"
)

// Schema lists the names that can be completed.
type Schema interface {
	// Keyspace is the current keyspace, or empty.
	Keyspace() string
	// Names lists a keyspace's objects of the kind "table", "type" or "index". For the
	// kinds "keyspace" and "topic" it lists every keyspace, or every topic of HELP.
	Names(kind, keyspace string) []string
	// Columns lists the columns of a table, or of the whole keyspace if table is empty.
	Columns(keyspace, table string) []string
}

// Offer is the set of completions at the cursor.
type Offer struct {
	// Typed is the incomplete token before the cursor.
	Typed string
	// Suffixes holds, for each candidate, the text to insert.
	Suffixes []string
}

// maxInputSize bounds the bytes before the cursor. Past it, Tab inserts a tab.
const maxInputSize = 64 << 10

// At returns the completions at the cursor, which is between before and after. Inside a
// string or comment, and at the start of a continuation line, the only one is a tab.
func At(before, after string, schema Schema) Offer {
	preceding, prefix, inStringOrComment := splitCurrentStatement(before)
	line := before[strings.LastIndexByte(before, '\n')+1:]
	if len(before) > maxInputSize || len(preceding) > 0 && strings.TrimSpace(line) == "" {
		return Offer{Suffixes: []string{"\t"}}
	}
	c := completion{schema: schema, prefix: prefix, words: slices.Concat(preceding, lexer.Split(after))}
	n := len(preceding)
	if n >= 2 && preceding[n-1].Is(".") && preceding[n-2].IsName() {
		c.qualifier = preceding[n-2].Value()
		preceding = preceding[:n-2]
	}
	for _, choice := range matchChoices(buildOutline(preceding)) {
		c.addChoice(choice)
	}
	if inStringOrComment && len(c.suffixes) == 0 {
		return Offer{Suffixes: []string{"\t"}}
	}
	slices.Sort(c.suffixes)
	suffixes := slices.Compact(c.suffixes)
	if prefix == "" && len(preceding) > 0 && c.qualifier == "" && needsSpace(before) {
		for i, suffix := range suffixes {
			if !strings.ContainsAny(suffix[:1], ",);") {
				suffixes[i] = " " + suffix
			}
		}
	}
	return Offer{Typed: prefix, Suffixes: suffixes}
}

// splitCurrentStatement returns the complete tokens of the last statement in before, and
// the incomplete token at its end, if any.
func splitCurrentStatement(before string) (preceding []lexer.Token, prefix string, inStringOrComment bool) {
	for offset := 0; ; {
		w, ok := lexer.Next(before, offset)
		if !ok {
			return preceding, "", false
		}
		offset = w.End()
		switch {
		case w.IsUnclosed && w.Kind != lexer.QuotedName:
			return preceding, w.Text, true
		case w.IsName() && w.End() == len(before):
			return preceding, w.Text, false
		case w.Is(";") && !isInBatch(preceding):
			preceding = nil
		case w.Kind != lexer.Comment:
			preceding = append(preceding, w)
		}
	}
}

func isInBatch(statement []lexer.Token) bool {
	return len(statement) > 0 && statement[0].Is("BEGIN") && !statement[len(statement)-1].Is("BATCH")
}

func needsSpace(before string) bool { return strings.ContainsAny(before[len(before)-1:], ")}]'*") }

// buildOutline joins tokens with spaces. Bare words are in upper case, a quoted name is Q,
// and a string is a single quote. For a batch it includes only the last statement.
func buildOutline(statement []lexer.Token) string {
	var parts []string
	for _, w := range statement {
		switch {
		case w.Kind == lexer.QuotedName:
			parts = append(parts, "Q")
		case w.Kind == lexer.String:
			parts = append(parts, "'")
		case len(parts) > 0 && statement[0].Is("BEGIN") && w.Is(";"):
			parts = []string{"BEGIN", "BATCH"}
		case statement[0].Is("BEGIN") && (w.Is("INSERT") || w.Is("UPDATE") || w.Is("DELETE") || w.Is("APPLY")):
			parts = []string{strings.ToUpper(w.Text)}
		default:
			parts = append(parts, strings.ToUpper(w.Text))
		}
	}
	return strings.Join(parts, " ")
}

// completion collects the candidates for one call of [At].
type completion struct {
	schema Schema
	// words is the statement without prefix, the incomplete token.
	words []lexer.Token
	// qualifier is the keyspace written before prefix, if any.
	qualifier, prefix string
	suffixes          []string
}

// addChoice adds the candidates for a rule's choice, which is literal text or a <kind> of name.
func (c *completion) addChoice(choice string) {
	keyspace := cmp.Or(c.qualifier, c.schema.Keyspace())
	switch choice {
	case "<table>", "<type>", "<index>":
		kind := strings.Trim(choice, "<>")
		c.addNames(c.schema.Names(kind, keyspace), " ")
		if c.qualifier == "" && (choice != "<type>" || keyspace == "") {
			c.addNames(c.schema.Names("keyspace", ""), ".")
		}
	default:
		if c.qualifier == "" {
			c.addUnqualifiedChoice(choice)
		} else if choice == "<keyspace>" && c.words[0].Is("COMPACT") {
			c.addNames(c.schema.Names("table", keyspace), "")
		}
	}
}

func (c *completion) addUnqualifiedChoice(choice string) {
	switch choice {
	case "<keyspace>":
		c.addNames(c.schema.Names("keyspace", ""), "")
	case "<keyspace.>":
		c.addNames(c.schema.Names("keyspace", ""), ".")
	case "<column>":
		c.addNames(c.schema.Columns(c.findTable()), "")
	case "<topic>":
		for _, topic := range c.schema.Names("topic", "") {
			c.addKeyword(topic)
		}
	default:
		// Add no space after a type, which a comma often follows, or after a bracket, quote or semicolon.
		if !slices.Contains(strings.Split(typeChoices, "|"), choice) && !strings.ContainsAny(choice[len(choice)-1:], "({';)") {
			choice += " "
		}
		c.addKeyword(choice)
	}
}

// addKeyword adds text if it starts with the prefix. A keyword is completed in lower
// case if the prefix is in lower case.
func (c *completion) addKeyword(text string) {
	if len(text) < len(c.prefix) || !strings.EqualFold(text[:len(c.prefix)], c.prefix) {
		return
	}
	suffix := text[len(c.prefix):]
	if text[0] == '\'' && (suffix == "" || !strings.HasPrefix(text, c.prefix)) {
		return // in a string, letter case and spaces matter
	}
	if c.prefix != "" && c.prefix == strings.ToLower(c.prefix) && text == strings.ToUpper(text) {
		suffix = strings.ToLower(suffix)
	}
	c.addSuffix(suffix)
}

// addSuffix records a candidate. If it is already typed in full, its suffix is a space.
func (c *completion) addSuffix(suffix string) { c.suffixes = append(c.suffixes, cmp.Or(suffix, " ")) }

// addNames adds each of names that starts with the prefix, quoted if necessary and followed by trailer.
func (c *completion) addNames(names []string, trailer string) {
	for _, name := range names {
		text, prefix := ast.QuoteName(name), c.prefix
		if strings.HasPrefix(prefix, `"`) {
			text = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		} else {
			prefix = strings.ToLower(prefix)
		}
		if suffix, ok := strings.CutPrefix(text+trailer, prefix); ok {
			c.addSuffix(suffix)
		}
	}
}

// findTable returns the statement's table, which may be named after the cursor. If it
// is not named yet, table is empty.
func (c *completion) findTable() (keyspace, table string) {
	keyspace = c.schema.Keyspace()
	tableKeywords := []string{"FROM", "INTO", "UPDATE", "TABLE", "ON"}
	if c.words[0].Is("COPY") {
		tableKeywords = []string{"COPY"}
	}
	for i, w := range c.words {
		rest := c.words[i+1:]
		if len(rest) == 0 || !rest[0].IsName() || !slices.ContainsFunc(tableKeywords, w.Is) {
			continue
		}
		keyspace, table = c.schema.Keyspace(), rest[0].Value()
		if len(rest) >= 3 && rest[1].Is(".") {
			keyspace, table = table, rest[2].Value()
		}
	}
	return keyspace, table
}
