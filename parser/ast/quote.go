package ast

import "strings"

// QuoteString returns text as a CQL string literal.
func QuoteString(text string) string {
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// QuoteName returns a name as CQL, in double quotes only if it needs them.
func QuoteName(name string) string {
	if isUnquotedIdentifier(name) && !Reserved(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// QuoteTypeName is [QuoteName] for a user-defined type, for which more names need
// quotes: without them, text would be the native type.
func QuoteTypeName(name string) string {
	switch name {
	case "ascii", "bigint", "blob", "boolean", "counter", "date", "decimal", "double", "duration", "float", "inet",
		"int", "smallint", "text", "time", "timestamp", "timeuuid", "tinyint", "uuid", "varchar", "varint",
		"cast", "count", "distinct", "json", "maxwritetime", "ttl", "writetime",
		"bitstring", "byte", "complex", "enum", "interval", "macaddr":
		return `"` + name + `"`
	}
	return QuoteName(name)
}

func isUnquotedIdentifier(name string) bool {
	for i := range len(name) {
		c := name[i]
		isLetter := 'a' <= c && c <= 'z'
		isDigitOrUnderscore := '0' <= c && c <= '9' || c == '_'
		if !isLetter && (i == 0 || !isDigitOrUnderscore) {
			return false
		}
	}
	return name != "" && name != "true" && name != "false"
}

// Reserved reports whether a lower-case word is a name only when it is quoted.
func Reserved(word string) bool {
	switch word {
	case "add", "allow", "alter", "and", "apply", "asc", "authorize", "batch", "begin", "by",
		"columnfamily", "create", "delete", "desc", "describe", "drop", "entries", "execute",
		"from", "full", "grant", "if", "in", "index", "infinity", "insert", "into", "is",
		"keyspace", "limit", "materialized", "modify", "nan", "norecursive", "not", "null",
		"of", "on", "or", "order", "primary", "rename", "revoke", "schema", "select", "set",
		"table", "to", "token", "truncate", "unlogged", "update", "use", "using", "view",
		"where", "with":
		return true
	}
	return false
}
