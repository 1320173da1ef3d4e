package parser

import (
	"regexp"
	"slices"
	"strings"
)

// suggestion is the message for a common error, such as SQL syntax that CQL lacks.
// Its patterns ignore case, and an empty one matches anything.
type suggestion struct {
	// statementKeywords lists, separated by |, the first words of the statements that it applies to.
	statementKeywords string
	// before is a regular expression for the end of the text before the rejected token.
	before string
	// at is a regular expression for the text that starts with that token.
	at      string
	message string
}

// suggestionContextSize is the number of bytes on each side of the token's start that the patterns see.
const suggestionContextSize = 80

var suggestions = []suggestion{
	{"", `<`, `>`, "CQL writes <> as !="},
	{"", `=`, `=`, "CQL compares with a single ="},
	{"", ``, `between\b`, "CQL has no BETWEEN: write a >= low AND a <= high"},
	{"", ``, `not\s+in\b`, "CQL has no NOT IN: list the values to match with IN"},
	{"", `\bis`, `null\b`, "CQL has no IS NULL: select the column and test it in the application"},
	{"", `\(`, `select\b`, "CQL has no subqueries: run the inner SELECT first, and pass on its values"},
	{"", `[\s(\[{,=]`, `\.\d`, "write a 0 before the decimal point"},
	{"", `\bttl`, `\d+\.\d|'`, "a TTL is an integer number of seconds, or a duration such as 1h30m"},
	{"", ``, `consistency\b`, "a statement carries no consistency level: set it in the driver or the shell"},
	{"select", ``, `((inner|outer|left|right|cross)\s+)*join\b`, "CQL has no joins: run a SELECT for each table"},
	{"select", ``, `offset\b`, "CQL has no OFFSET: restrict a clustering column to start after the last row seen"},
	{"select", ``, `having\b`, "CQL has no HAVING: filter the groups in the application"},
	{"select", `\bcount\s*\(\s*distinct`, ``, "CQL has no COUNT(DISTINCT ...): count the rows of a SELECT DISTINCT"},
	{"insert|begin", `\binto\s+\S+`, `values\b`, "name the columns: INSERT INTO t (a, b) VALUES (...)"},
	{"insert|begin", `\)`, `,\s*\(`, "an INSERT writes one row: repeat it for each, in a batch if they must apply together"},
	{"insert|begin", `\b(ttl|timestamp)\s+\S+`, `if\s+not\b`, "IF NOT EXISTS goes before USING"},
	{"insert", `\)`, `using\b`, "in an INSERT, USING goes at the end"},
	{"update", ``, `using\b`, "in an UPDATE, USING goes between the table's name and SET"},
	{"delete", `\bdelete`, `\*`, "to delete whole rows, write DELETE FROM"},
	{"delete", `\bfrom\s+\S+`, `;|$`, "a DELETE needs a WHERE: to empty a table, use TRUNCATE"},
	{"create|alter|drop", `^\s*\w+`, `(database|schema)\b`, "CQL calls that a KEYSPACE"},
	{"create|alter", `\b(varchar|text|decimal|int|bigint|float|timestamp)`, `\(\s*\d`, "CQL types take no size: write the type's name alone"},
	{"create|alter", ``, `not\s+null\b|(unique|references|auto_increment)\b`, "CQL has no constraints on columns but PRIMARY KEY"},
	{"create", `\btype\s+(if\s+not\s+exists\s+)?\w+`, `\(`, "that type name is reserved: choose another, or put it in double quotes"},
	{"create", `\bindex\s+(if\s+not\s+exists\s+)?\w+`, `\.`, "an index is in its table's keyspace: name the keyspace after ON instead"},
	{"alter", `\b(add\s+column\s+\S+|(drop|rename|alter)\s+column)`, ``, "omit the keyword COLUMN"},
	{"alter", `\btable\s+\S+\s+(add|drop)\s[^(]+`, `,`, "put several columns in parentheses, as in ADD (a int, b text) or DROP (a, b)"},
	{"alter", `\brename`, `to\b`, "a table or type cannot be renamed: create another and copy the rows"},
	{"alter", `\bclustering`, `order\b`, "the clustering order is fixed when a table is created"},
	{"create|alter", `[{,:]`, `"[^"]*"\s*[:,}]`, "write the names and values of an option's map in single quotes"},
	{"", `,`, `[\]}]`, "delete the comma after the last element"},
	{"", `[\w)]`, `-\d`, "to subtract, put a space after the minus sign"},
	{"create|alter", `[\w>]`, `ttl\s+\d`, "a column's own TTL is written DEFAULT TTL n, and a table's WITH default_time_to_live = n"},
	{"alter", `\balter\s+\S+`, `default\s+ttl\b`, "write SET DEFAULT TTL n, or DROP DEFAULT TTL"},
	{"alter", `\balter\s+\S+`, `max\s+ttl\b`, "write SET MAX TTL n, or DROP MAX TTL"},
	{"", `\b(where|and)\s+writetime`, `\(`, "a cell's write time can be selected, but not tested in WHERE"},
	{"insert", ``, `returning\b`, "an INSERT has no RETURNING: use UPDATE ... RETURNING"},
	{"touch", `^\s*touch\s+[\w\s,]*\w`, `\[`, "TOUCH renews a column with all its elements: to renew one, write it again with UPDATE"},
	{"touch", `^\s*touch\s+[\w"]+`, `using\b|\.\S+\s+using\b`, "write TOUCH FROM before the table's name"},
}

// matchSuggestion returns the message of the first suggestion that matches the token
// at offset, or "". It runs only after an error, so it compiles the patterns on demand.
func matchSuggestion(text string, offset int) string {
	keyword := strings.ToLower(FirstWord(text))
	before := text[max(0, offset-suggestionContextSize):offset]
	at := text[offset:min(len(text), offset+suggestionContextSize)]
	for _, s := range suggestions {
		if s.statementKeywords != "" && !slices.Contains(strings.Split(s.statementKeywords, "|"), keyword) {
			continue
		}
		if regexp.MustCompile(`(?i)^(`+s.at+`)`).MatchString(at) && regexp.MustCompile(`(?i)(`+s.before+`)\s*$`).MatchString(before) {
			return s.message
		}
	}
	return ""
}
