package parser

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/antlr4-go/antlr/v4"

	"github.com/ebbdb/ebb/internal/spelling"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/parser/internal/cql"
)

const (
	unclosedCommentMessage = "this comment is never closed: add */"
	// maxReparseSize bounds the text that is parsed again to test a correction.
	maxReparseSize = 64 << 10
	// maxExpectedTokens is the maximum number of alternatives that a message lists.
	maxExpectedTokens = 8
)

// diagnosis builds the message for a [mismatchError]. It suggests a correction only
// after parsing the corrected text and finding that the parser gets further.
type diagnosis struct {
	*mismatchError
	text string
	// foundText is text[start:end], the rejected token. It is empty at the end of the statement.
	foundText  string
	start, end int
}

// diagnoseMismatch returns the user-facing error for m, a mismatch in text.
func diagnoseMismatch(text string, m *mismatchError) *Error {
	d := diagnosis{mismatchError: m, text: text, start: m.found.GetStart(), end: m.found.GetStop() + 1}
	kind := m.found.GetTokenType()
	if kind == antlr.TokenEOF {
		d.start = 0
		if m.previous != nil {
			d.start = m.previous.GetStop() + 1
		}
		d.end = d.start
	}
	d.foundText = text[d.start:d.end]
	switch kind {
	case cql.CqlLexerINVALID_CHARACTER:
		return newError(text, d.start, describeInvalidCharacter(text[d.start:]))
	case cql.CqlLexerUNCLOSED_COMMENT:
		return newError(text, d.start, unclosedCommentMessage)
	}
	if startsStatement(kind) && m.previous != nil && d.start <= maxReparseSize && isValidStatement(text[:d.start]) {
		if m.previous.GetTokenType() == cql.CqlLexerSEMICOLON {
			return newError(text, d.start, "only one statement can be run at a time here")
		}
		return newError(text, d.start, "a ; is missing before "+strings.ToUpper(d.foundText)+", which starts another statement")
	}
	if offset, message := d.findSuggestion(); message != "" {
		return newError(text, offset, message)
	}
	return newError(text, d.start, "unexpected "+d.formatFoundToken()+d.describeExpected())
}

func isValidStatement(text string) bool {
	_, err := parseOnce(text)
	return err == nil
}

// formatFoundToken formats the rejected token for an error message.
func (d *diagnosis) formatFoundToken() string {
	if d.foundText == "" {
		return "end of the statement"
	}
	if hasClass(d.foundText[0], classWord) || len(d.foundText) > 2 {
		return truncateText(d.foundText, maxQuotedLength)
	}
	return "'" + d.foundText + "'"
}

// findSuggestion returns a message that suggests a correction, and the offset that it
// refers to. The message is empty if there is no suggestion.
func (d *diagnosis) findSuggestion() (offset int, message string) {
	if message := matchSuggestion(d.text, d.start); message != "" {
		return d.start, message
	}
	kind := d.found.GetTokenType()
	lower := strings.ToLower(d.foundText)
	switch {
	case ast.Reserved(lower) && d.acceptsReplacement(d.start, d.end, `"x"`, true):
		return d.start, fmt.Sprintf(`%s is a reserved word: to use it as a name, quote it as "%s"`, strings.ToUpper(lower), lower)
	case kind == cql.CqlLexerOR && d.acceptsReplacement(d.start, d.end, "AND", false):
		return d.start, "CQL has no OR: use IN, or a statement for each case"
	case kind == cql.CqlLexerNAME:
		if message := d.suggestKeyword(d.start, d.end, false); message != "" {
			return d.start, message
		}
	}
	previousKind := getTokenType(d.previous)
	if previousKind != cql.CqlLexerQUOTED_NAME && previousKind != cql.CqlLexerNAME {
		return 0, ""
	}
	// Where a term is expected a name may start a function call, so the parser fails one token later.
	start := d.previous.GetStart()
	end := d.previous.GetStop() + 1
	if d.acceptsReplacement(start, end, "'x'", false) && d.acceptsReplacement(start, end, "'x'", true) {
		name := truncateText(d.text[start:end], maxQuotedLength)
		return start, "expected a value, and " + name + " is a name: write text in single quotes"
	}
	// It also fails one token later if it has parsed a misspelled optional keyword as a name.
	return start, d.suggestKeyword(start, end, true)
}

// acceptsReplacement reports whether the parser accepts replacement instead of
// text[start:end] and, if checkNextToken is set, also the token after it.
func (d *diagnosis) acceptsReplacement(start, end int, replacement string, checkNextToken bool) bool {
	if len(d.text) > maxReparseSize {
		return false
	}
	_, err := parseOnce(d.text[:start] + replacement + " " + d.text[end:])
	mismatch, isMismatch := errors.AsType[*mismatchError](err)
	if !isMismatch {
		return true
	}
	last := mismatch.found
	if checkNextToken {
		last = mismatch.previous
	}
	return last != nil && last.GetStart() >= start+len(replacement)
}

// suggestKeyword returns a message that suggests the keyword nearest to text[start:end],
// among those that the parser accepts there, or "" if there is none. checkNextToken is
// as in [diagnosis.acceptsReplacement].
func (d *diagnosis) suggestKeyword(start, end int, checkNextToken bool) string {
	word := d.text[start:end]
	if len(word) < 2 || len(word) > maxQuotedLength || word[0] == '"' {
		return ""
	}
	keyword := spelling.FindNearest(word, slices.Values(listKeywords()), spelling.Options{
		MaxDistance: 1 + min(len(word)/5, 1),
		Accept:      func(keyword string) bool { return d.acceptsReplacement(start, end, keyword, checkNextToken) },
	})
	if keyword == "" {
		return ""
	}
	return fmt.Sprintf("unexpected %s: did you mean %s?", word, keyword)
}

// listKeywords returns the grammar's keywords, reserved or not, in upper case and sorted.
func listKeywords() []string {
	return slices.Sorted(slices.Values(tokenNames()[cql.CqlLexerADD : cql.CqlLexerTOUCH+1]))
}

var tokenNames = sync.OnceValue(func() []string { return cql.NewCqlLexer(nil).SymbolicNames })

func startsStatement(kind int) bool {
	switch kind {
	case cql.CqlLexerSELECT, cql.CqlLexerINSERT, cql.CqlLexerUPDATE, cql.CqlLexerDELETE, cql.CqlLexerTOUCH,
		cql.CqlLexerBEGIN, cql.CqlLexerUSE, cql.CqlLexerTRUNCATE, cql.CqlLexerDESCRIBE, cql.CqlLexerDESC,
		cql.CqlLexerCOMPACT, cql.CqlLexerADVANCE, cql.CqlLexerCREATE, cql.CqlLexerALTER, cql.CqlLexerDROP,
		cql.CqlLexerGRANT, cql.CqlLexerREVOKE, cql.CqlLexerLIST:
		return true
	}
	return false
}

// describeExpected returns a message suffix that lists the expected tokens. If they are
// unknown or too many, it names the previous token instead.
func (d *diagnosis) describeExpected() string {
	expects := func(kind int) bool { return slices.Contains(d.expected, kind) }
	switch {
	case expects(cql.CqlLexerSELECT) && expects(cql.CqlLexerTRUNCATE):
		return ": expected a statement, such as SELECT, INSERT or CREATE TABLE"
	case expects(cql.CqlLexerAPPLY) && expects(cql.CqlLexerINSERT):
		return ": a batch holds INSERT, UPDATE, DELETE and TOUCH statements, and ends with APPLY BATCH"
	case expects(cql.CqlLexerUUID_LITERAL) && expects(cql.CqlLexerSTAR):
		return ": expected a column, a value or *"
	case expects(cql.CqlLexerUUID_LITERAL) && d.rule == cql.CqlParserRULE_selectorOperand:
		return ": expected a column or a value"
	case expects(cql.CqlLexerUUID_LITERAL):
		return ": expected a value"
	case expects(cql.CqlLexerNAME) && expects(cql.CqlLexerSET):
		return ": expected a type"
	case expects(cql.CqlLexerNAME):
		return ": expected a name"
	}
	var options []string
	for _, kind := range d.expected {
		option := describeToken(kind, expects(cql.CqlLexerPERCENT))
		if option != "" && !slices.Contains(options, option) {
			options = append(options, option)
		}
	}
	last := len(options) - 1
	switch {
	case last == 0:
		return ": expected " + options[0]
	case last > 0 && last < maxExpectedTokens:
		return ": expected " + strings.Join(options[:last], ", ") + " or " + options[last]
	case d.previous != nil:
		return " after " + truncateText(d.text[d.previous.GetStart():d.previous.GetStop()+1], maxQuotedLength)
	}
	return ""
}

// describeToken names a token type for a message, or returns "" for one that should not be
// listed. If afterValue is set that includes the arithmetic operators, which may follow
// any value but are rarely what the user intended.
func describeToken(kind int, afterValue bool) string {
	switch {
	case kind == cql.CqlLexerSEMICOLON, afterValue && cql.CqlLexerPLUS <= kind && kind <= cql.CqlLexerPERCENT:
		return ""
	case kind == antlr.TokenEOF:
		return "the end of the statement"
	case kind == cql.CqlLexerINTEGER:
		return "an integer"
	case kind == cql.CqlLexerSTRING:
		return "a string"
	case kind == cql.CqlLexerDURATION_LITERAL:
		return "a duration, such as 30s"
	case kind == cql.CqlLexerBOOLEAN_LITERAL:
		return "true or false"
	case kind == cql.CqlLexerQUESTION, kind == cql.CqlLexerCOLON && !afterValue:
		return "a bind marker"
	case kind >= cql.CqlLexerLPAREN:
		return cql.CqlLexerLexerStaticData.LiteralNames[kind]
	}
	return tokenNames()[kind]
}

// describeInvalidCharacter returns the message for text whose first character starts no token.
func describeInvalidCharacter(text string) string {
	r, _ := utf8.DecodeRuneInString(text)
	switch {
	case r == '\'':
		return "this string is never closed: add ', and write a ' inside it twice"
	case r == '"':
		return `this quoted name is never closed: add "`
	case strings.HasPrefix(text, "$$"):
		return "this string is never closed: add $$"
	case r == '‘' || r == '’':
		return fmt.Sprintf("%c is a curly quote: write a straight one, '", r)
	case r == '“' || r == '”':
		return fmt.Sprintf(`%c is a curly quote: write a straight ' around text, or " around a name`, r)
	case r == '_':
		return `a name starts with a letter, unless it is in double quotes`
	case r == '#':
		return "unexpected character #: a comment starts with -- or //"
	case r == '`':
		return "CQL has no backticks: quote a name with \""
	case r == '\u00A0':
		return "this is a non-breaking space (U+00A0): write an ordinary space"
	case unicode.IsSpace(r) || !unicode.IsGraphic(r):
		return fmt.Sprintf("unexpected invisible character %U: delete it, or write an ordinary space", r)
	case unicode.IsLetter(r):
		return fmt.Sprintf(`unexpected character %c: put text in ', and a name with such letters in "`, r)
	default:
		return fmt.Sprintf("unexpected character %c (%[1]U)", r)
	}
}

func newInvalidUTF8Error(text string) *Error {
	offset := 0
	for {
		r, size := utf8.DecodeRuneInString(text[offset:])
		if r == utf8.RuneError && size <= 1 {
			return newError(text, offset, fmt.Sprintf("byte 0x%02X is not valid UTF-8: convert the text to UTF-8", text[offset]))
		}
		offset += size
	}
}
