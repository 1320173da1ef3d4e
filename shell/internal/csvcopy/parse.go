package csvcopy

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/csv"
)

// valueParser converts the text of fields to values. Each method appends to dst,
// which must not be nil.
type valueParser struct {
	*options
	// elements is a stack of the elements of the composite values that are being parsed.
	elements [][]byte
	// rowMatchesCqlsh is set if cqlsh could have written the current row. hasNonCqlshText
	// is set once the file has had text that cqlsh would have escaped differently.
	rowMatchesCqlsh, hasNonCqlshText bool
}

// isValidScalar reports whether text is a scalar of the type.
func (p *valueParser) isValidScalar(t *types.Type, text string) bool {
	_, err := p.parseScalar([]byte{}, t, text)
	return err == nil && t.IsScalar()
}

func (p *valueParser) parseValue(dst []byte, t *types.Type, text string) ([]byte, error) {
	if t.IsScalar() {
		return p.parseScalar(dst, t, text)
	}
	p.elements = p.elements[:0]
	dst, rest, err := p.parseComposite(dst, t, text)
	rest = csv.TrimSpace(rest)
	if err == nil && rest != "" {
		return nil, newSyntaxError(t, "no more text", rest)
	}
	return dst, err
}

func (p *valueParser) parseScalar(dst []byte, t *types.Type, text string) ([]byte, error) {
	if t.IsText() {
		return p.parseText(dst, t, text)
	}
	text = csv.TrimSpace(text)
	switch {
	case t.Kind == types.KindBoolean && strings.EqualFold(text, p.trueText):
		return types.AppendBool(dst, true), nil
	case t.Kind == types.KindBoolean && strings.EqualFold(text, p.falseText):
		return types.AppendBool(dst, false), nil
	case strings.HasSuffix(text, "(0x)") && text == string(t.AppendCQL(nil, []byte{})):
		return t.ParseText(dst, "")
	case text == "":
		return nil, fmt.Errorf("a value of type %s is missing", t)
	case t.Kind == types.KindTimestamp:
		return p.parseTimestamp(dst, text)
	case t.Kind == types.KindDate:
		return p.parseDate(dst, text)
	case t.IsNumeric():
		return p.parseNumber(dst, t, text)
	case t.Kind == types.KindUUID || t.Kind == types.KindTimeUUID:
		text = normalizeUUID(text)
	}
	out, err := t.ParseText(dst, text)
	if err != nil && t.Kind == types.KindBoolean {
		err = fmt.Errorf("%w, or name the file's words with BOOLSTYLE, such as 'yes,no'", err)
	}
	return out, err
}

// normalizeUUID rewrites the other forms that cqlsh imports (no dashes, braces or
// urn:uuid:) in the canonical form. It returns any other text unchanged.
func normalizeUUID(text string) string {
	const canonicalLength = 36
	if len(text) == canonicalLength || uuid.Validate(text) != nil {
		return text
	}
	return uuid.MustParse(text).String()
}

// parseText handles the escapes that cqlsh's COPY TO writes into text, and that its
// COPY FROM does not undo. They are indistinguishable from literal backslashes, so
// where both readings are possible, UNESCAPE must be given.
func (p *valueParser) parseText(dst []byte, t *types.Type, text string) ([]byte, error) {
	if strings.IndexByte(text, '\\') < 0 {
		return t.ParseText(dst, text)
	}
	unescaped, ok := unescapeCqlshText(text)
	switch {
	case !ok:
		p.hasNonCqlshText = true
	case p.unescapeText:
		text = unescaped
	case p.rowMatchesCqlsh && !p.hasNonCqlshText && !p.unescapeGiven:
		return nil, fmt.Errorf("%.48q may have cqlsh's escapes; add UNESCAPE = true if cqlsh exported it, or UNESCAPE = false to keep its backslashes", text)
	}
	return t.ParseText(dst, text)
}

// unescapeCqlshText undoes \\, \n, \r, \t and \xNN. It fails for text that cqlsh did not write.
func unescapeCqlshText(text string) (string, bool) {
	if strings.ContainsAny(text, "\n\r\t") {
		return "", false
	}
	var plain []byte
	for {
		offset := strings.IndexByte(text, '\\')
		if offset < 0 {
			return string(plain) + text, true
		}
		r, _, tail, err := strconv.UnquoteChar(text[offset:], 0)
		if err != nil || !strings.ContainsAny(text[offset+1:offset+2], `\nrtx`) {
			return "", false
		}
		plain = append(plain, text[:offset]...)
		plain = utf8.AppendRune(plain, r)
		text = tail
	}
}

func (p *valueParser) parseNumber(dst []byte, t *types.Type, text string) ([]byte, error) {
	plain := text
	if p.hasSeparators() {
		var ok bool
		plain, ok = p.removeSeparators(text)
		if !ok {
			return nil, fmt.Errorf("%.48q is not a number with DECIMALSEP = '%s' and THOUSANDSSEP = '%s'", text, p.decimalSep, p.thousandsSep)
		}
	}
	out, err := t.ParseText(dst, plain)
	isFloat := t.Kind == types.KindFloat || t.Kind == types.KindDouble
	if err != nil && isFloat { // inf and nan, as Python and C write them
		if f, err := strconv.ParseFloat(plain, 64); err == nil && (math.IsInf(f, 0) || math.IsNaN(f)) {
			return t.AppendFloat(dst, f), nil
		}
	}
	switch {
	case err != nil && strings.Contains(plain, ","):
		return nil, fmt.Errorf("%w; specify the meaning of its comma with DECIMALSEP or THOUSANDSSEP", err)
	case err == nil && isFloat && math.IsInf(types.Float64(out[len(dst):]), 0) && !strings.HasSuffix(plain, "Infinity"):
		return nil, fmt.Errorf("%.48q is too large for type %s", text, t)
	}
	return out, err
}

// removeSeparators converts a number from DECIMALSEP and THOUSANDSSEP to CQL's form. It
// rejects a misplaced separator, so that 1.5 is never imported as 15.
func (p *valueParser) removeSeparators(text string) (number string, ok bool) {
	integerPart, fraction, hasFraction := strings.Cut(text, p.decimalSep)
	if p.thousandsSep != "" && strings.Contains(integerPart, p.thousandsSep) {
		groups := strings.Split(integerPart, p.thousandsSep)
		leadingDigits := strings.TrimLeft(groups[0], "+-")
		if leadingDigits == "" || len(leadingDigits) > 3 || leadingDigits[0] == '0' {
			return "", false
		}
		for _, group := range groups[1:] {
			if len(group) != 3 || countDigits(group) != 3 {
				return "", false
			}
		}
		integerPart = strings.Join(groups, "")
	}
	if strings.Contains(integerPart, ".") {
		return "", false
	}
	if hasFraction {
		return integerPart + "." + fraction, true
	}
	return integerPart, true
}

// parseTimestamp reads DATETIMEFORMAT or, as cqlsh does, any of CQL's own forms.
func (p *valueParser) parseTimestamp(dst []byte, text string) ([]byte, error) {
	if p.timestamps == nil {
		out, err := types.Timestamp.ParseText(dst, text)
		if err != nil {
			err = fmt.Errorf("%w; for another form, give DATETIMEFORMAT", err)
		}
		return out, err
	}
	if instant, ok := p.timestamps.parse(text); ok {
		return types.Timestamp.AppendInt(dst, instant.UnixMilli()), nil
	}
	// An integer is more likely an invalid date in DATETIMEFORMAT than milliseconds,
	// unless its year is outside the range that the format can write.
	if ms, err := strconv.ParseInt(text, 10, 64); err != nil || !hasFourDigitYear(ms) {
		if out, err := types.Timestamp.ParseText(dst, text); err == nil {
			return out, nil
		}
	}
	return nil, fmt.Errorf("%.48q is not a time in the DATETIMEFORMAT '%s'", text, p.timestamps.pattern)
}

// parseDate parses a date as CQL and cqlsh write it, or else in DATETIMEFORMAT.
func (p *valueParser) parseDate(dst []byte, text string) ([]byte, error) {
	out, err := parseDefaultDate(dst, text)
	if err == nil {
		return out, nil
	}
	if p.timestamps != nil {
		if instant, ok := p.timestamps.parse(text); ok && instant.Hour()+instant.Minute()+instant.Second()+instant.Nanosecond() == 0 {
			return types.Date.AppendGo(dst, instant)
		}
	}
	if day, err := time.Parse("2006-1-2", text); err == nil { // cqlsh needs no leading zeros
		return types.Date.AppendGo(dst, day)
	}
	if p.timestamps == nil {
		return nil, fmt.Errorf("%w; for another form, give DATETIMEFORMAT", err)
	}
	return nil, fmt.Errorf("%w, or in the DATETIMEFORMAT '%s'", err, p.timestamps.pattern)
}

// parseDefaultDate accepts an integer only where cqlsh writes one: as days since 1970,
// for a year outside 1 to 9999. Any other is a spreadsheet's serial date, or yyyymmdd.
func parseDefaultDate(dst []byte, text string) ([]byte, error) {
	if unsigned := strings.TrimPrefix(text, "-"); countDigits(unsigned) < len(unsigned) {
		return types.Date.ParseText(dst, text)
	}
	days, err := strconv.ParseInt(text, 10, 32)
	_, compactErr := time.Parse("20060102", text)
	if err != nil || compactErr == nil || hasFourDigitYear(days*24*60*60*1000) {
		return nil, fmt.Errorf("%.48q is not a valid date: write a calendar date as yyyy-mm-dd", text)
	}
	return types.Date.ParseText(dst, strconv.FormatInt(days-math.MinInt32, 10))
}
