package csvcopy

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/csv"
	"github.com/ebbdb/ebb/internal/textfile"
	"github.com/ebbdb/ebb/shell/internal/lexer"
)

// unlimited is a count that was not set. cqlsh writes it as -1.
const unlimited = math.MaxInt64

// valueFormat holds the options that determine the text of a value.
type valueFormat struct {
	decimalSep, thousandsSep string
	trueText, falseText      string
	timestamps               *timeFormat // nil for CQL's format
	// unescapeText undoes the escapes that cqlsh's COPY TO puts into text.
	unescapeText, unescapeGiven bool
}

type options struct {
	dialect csv.Dialect
	valueFormat
	header, headerGiven bool
	encoding            textfile.Encoding
	// expiry adds the expiry fields to each row.
	expiry bool

	ttl, skipRows, maxRows, ingestRate int64
	maxParseErrors, maxInsertErrors    int64
	skipColumns                        []string
	// formulaGuard escapes exported text that a spreadsheet would evaluate.
	formulaGuard, formulaGuardGiven bool
	// tokenBounds holds the comparisons of BEGINTOKEN and ENDTOKEN.
	tokenBounds []string
}

var defaultOptions = options{
	dialect:     csv.DefaultDialect,
	valueFormat: valueFormat{decimalSep: ".", trueText: "True", falseText: "False"},
	ttl:         unlimited, maxRows: unlimited, ingestRate: unlimited, maxParseErrors: unlimited, maxInsertErrors: unlimited,

	formulaGuard: true,
}

var (
	sharedOptions = []string{"HEADER", "DELIMITER", "QUOTE", "ESCAPE", "NULL", "ENCODING", "DATETIMEFORMAT", "DECIMALSEP", "THOUSANDSSEP", "BOOLSTYLE", "EXPIRY"}
	fromOptions   = []string{"TTL", "SKIPROWS", "MAXROWS", "SKIPCOLS", "ERRFILE", "MAXPARSEERRORS", "MAXINSERTERRORS", "INGESTRATE", "UNESCAPE"}
	toOptions     = []string{"BEGINTOKEN", "ENDTOKEN", "FORMULAGUARD"}
	// ignoredOptions configure cqlsh's worker processes, or its rounding of floats.
	ignoredOptions = []string{
		"NUMPROCESSES", "CHUNKSIZE", "MAXBATCHSIZE", "MINBATCHSIZE", "MAXATTEMPTS", "MAXREQUESTS", "PAGESIZE", "PAGETIMEOUT",
		"REPORTFREQUENCY", "PREPAREDSTATEMENTS", "REQUESTTIMEOUT", "CHILDTIMEOUT", "MAXINFLIGHTMESSAGES", "MAXBACKOFFATTEMPTS",
		"MAXPENDINGCHUNKS", "FLOATPRECISION", "DOUBLEPRECISION",
	}
	unsupportedOptions = map[string]string{
		"CONFIGFILE":    "give the options after WITH",
		"RATEFILE":      "TIMING ON shows how long a COPY takes",
		"MAXOUTPUTSIZE": "export parts of the table with BEGINTOKEN and ENDTOKEN",
	}
)

// ListOptions lists the options of COPY FROM or of COPY TO.
func ListOptions(from bool) []string {
	if from {
		return slices.Concat(sharedOptions, fromOptions)
	}
	return slices.Concat(sharedOptions, toOptions)
}

func (c *Command) setOption(name, value string) error {
	switch {
	case slices.Contains(ListOptions(c.From), name):
		if err := c.assignOption(name, value); err != nil {
			return cqlerr.Syntaxf("%s cannot be %.40q: %w", name, value, err)
		}
		return nil
	case slices.Contains(ignoredOptions, name), c.From && name == "MAXOUTPUTSIZE": // it limits only an export
		c.IgnoredOptions = append(c.IgnoredOptions, name)
		return nil
	case unsupportedOptions[name] != "":
		return cqlerr.Invalidf("%s is not supported; %s", name, unsupportedOptions[name])
	case slices.Contains(fromOptions, name):
		return cqlerr.Syntaxf("%s is an option of COPY FROM only", name)
	case slices.Contains(toOptions, name):
		return cqlerr.Syntaxf("%s is an option of COPY TO only", name)
	default:
		return cqlerr.Syntaxf("COPY has no option %.40s%s", name, lexer.FormatSuggestion(name, ListOptions(c.From)))
	}
}

func (c *Command) assignOption(name, value string) (err error) {
	o := &c.options
	switch name {
	case "HEADER":
		o.header, err = parseBool(value)
		o.headerGiven = true
	case "EXPIRY":
		o.expiry, err = parseBool(value)
	case "UNESCAPE":
		o.unescapeText, err = parseBool(value)
		o.unescapeGiven = true
	case "FORMULAGUARD":
		o.formulaGuard, err = parseBool(value)
		o.formulaGuardGiven = true
	case "DELIMITER":
		o.dialect.Delimiter = strings.Replace(value, `\t`, "\t", 1)
		if utf8.RuneCountInString(o.dialect.Delimiter) != 1 {
			return errors.New(`give one character, or '\t' for a tab`)
		}
	case "QUOTE":
		o.dialect.Quote, err = parseSpecialChar(value)
	case "ESCAPE":
		o.dialect.Escape = 0 // validate replaces it with the quote
		if value != "" {
			o.dialect.Escape, err = parseSpecialChar(value)
		}
	case "NULL":
		o.dialect.Null = value
	case "ENCODING":
		o.encoding, err = textfile.LookupEncoding(value)
	case "DATETIMEFORMAT":
		o.timestamps, err = newTimeFormat(value)
	case "DECIMALSEP":
		o.decimalSep = value
		return checkSeparator(value)
	case "THOUSANDSSEP":
		o.thousandsSep = value
		if value != "" {
			return checkSeparator(value)
		}
	case "BOOLSTYLE":
		styles := splitList(value)
		if len(styles) != 2 || strings.EqualFold(styles[0], styles[1]) {
			return errors.New("give two different words, such as 'yes,no'")
		}
		o.trueText, o.falseText = styles[0], styles[1]
	case "SKIPCOLS":
		o.skipColumns = splitList(value)
	case "ERRFILE":
		c.ErrFile = value
	case "TTL":
		o.ttl, err = parseTTL(value)
	case "SKIPROWS":
		o.skipRows, err = parseCount(value, 0)
		if o.skipRows == unlimited {
			o.skipRows = 0
		}
	case "MAXROWS":
		o.maxRows, err = parseCount(value, 0)
	case "MAXPARSEERRORS":
		o.maxParseErrors, err = parseCount(value, 0)
	case "MAXINSERTERRORS":
		o.maxInsertErrors, err = parseCount(value, 0)
	case "INGESTRATE":
		o.ingestRate, err = parseCount(value, 1)
	case "BEGINTOKEN":
		return o.addTokenBound(">", value)
	case "ENDTOKEN":
		return o.addTokenBound("<=", value)
	}
	return err
}

func (o *options) addTokenBound(operator, value string) error {
	token, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		return errors.New("give a 64-bit integer")
	}
	o.tokenBounds = append(o.tokenBounds, fmt.Sprint(operator, " ", token))
	return nil
}

// validate rejects options that would make a file ambiguous.
func (o *options) validate() error {
	if o.dialect.Escape == 0 {
		o.dialect.Escape = o.dialect.Quote
	}
	reserved := string(o.dialect.Quote) + "\r\n"
	switch {
	case strings.ContainsAny(o.dialect.Delimiter, reserved+string(o.dialect.Escape)):
		return cqlerr.Syntaxf("DELIMITER = %q must differ from QUOTE, ESCAPE and the line break", o.dialect.Delimiter)
	case strings.ContainsAny(o.dialect.Null, reserved+o.dialect.Delimiter):
		return cqlerr.Syntaxf("NULL = %.40q cannot contain the DELIMITER, the QUOTE or a line break", o.dialect.Null)
	case o.expiry && o.ttl != unlimited:
		return cqlerr.Syntaxf("TTL cannot be combined with EXPIRY = true, which takes each cell's expiration time from the file")
	case o.decimalSep == o.thousandsSep:
		return cqlerr.Syntaxf("DECIMALSEP and THOUSANDSSEP must differ, but both are %q", o.decimalSep)
	case o.formulaGuardGiven && o.formulaGuard && !o.dialect.HasEscape():
		return cqlerr.Syntaxf("FORMULAGUARD = true needs an ESCAPE character that differs from QUOTE")
	}
	return nil
}

func parseBool(value string) (bool, error) {
	on, err := strconv.ParseBool(strings.ToLower(value))
	if err != nil {
		return false, errors.New("give true or false")
	}
	return on, nil
}

func parseSpecialChar(value string) (byte, error) {
	if len(value) != 1 || value[0] == 0 || strings.ContainsAny(value, "\r\n"+csv.FormulaPrefixes) {
		return 0, errors.New("give one ASCII character that is not a line break or a formula prefix")
	}
	return value[0], nil
}

func checkSeparator(value string) error {
	if utf8.RuneCountInString(value) != 1 || strings.ContainsAny(value, "0123456789+-eE") {
		return errors.New("give one character that is not part of a number")
	}
	return nil
}

func parseCount(value string, minimum int64) (int64, error) {
	n, err := strconv.ParseInt(value, 10, 64)
	switch {
	case n == -1:
		return unlimited, nil
	case err != nil || n < minimum:
		return 0, fmt.Errorf("give an integer of at least %d", minimum)
	default:
		return n, nil
	}
}

// parseTTL returns the seconds of an integer or a CQL duration.
func parseTTL(value string) (int64, error) {
	if seconds, err := parseCount(value, 0); err == nil {
		return seconds, nil
	}
	duration, err := types.ParseDuration(value)
	if err != nil || duration.Negative() {
		return 0, errors.New("give a number of seconds or a duration such as 30d, which is not negative")
	}
	return duration.ToTTLSeconds()
}

// listSkippedFields returns the names in SKIPCOLS, and those of their expiry fields.
func (o *options) listSkippedFields() []string {
	names := slices.Clone(o.skipColumns)
	if o.expiry {
		for _, name := range o.skipColumns {
			names = append(names, formatExpiryName(name))
		}
	}
	return names
}

func splitList(value string) (items []string) {
	for item := range strings.SplitSeq(value, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (o *options) newWriter() *csv.Writer { return csv.NewWriter(o.dialect, o.formulaGuard) }
