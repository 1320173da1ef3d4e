package types

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

type durationUnit struct {
	name string
	// isoDesignator is the unit's letter in ISO 8601, or empty.
	isoDesignator string
	component     int
	multiplier    uint64
}

// durationUnits lists the units in the order that a literal must use.
var durationUnits = []durationUnit{
	{"y", "Y", componentMonths, 12}, {"mo", "M", componentMonths, 1}, {"w", "W", componentDays, 7}, {"d", "D", componentDays, 1},
	{"h", "H", componentNanos, 3600e9}, {"m", "M", componentNanos, 60e9}, {"s", "S", componentNanos, 1e9},
	{"ms", "", componentNanos, 1e6}, {"us", "", componentNanos, 1e3}, {"ns", "", componentNanos, 1},
}

// Indexes into durationUnits.
const (
	unitYear = iota
	unitMonth
	unitWeek
	unitDay
	unitHour
	unitMinute
	unitSecond
)

// A durationParser sums the terms of a literal, and keeps the first error.
type durationParser struct {
	components   [3]uint64
	nextUnit     int // the index of the largest unit that may follow
	errorMessage string
}

const durationSyntaxMessage = "write it as 1d12h30m, or in ISO 8601 as P1DT12H30M"

func (s *durationParser) setError(message string) {
	if s.errorMessage == "" {
		s.errorMessage = message
	}
}

// addTerm adds a count of durationUnits[unitIndex]. It sets an error if unitIndex is -1.
func (s *durationParser) addTerm(digits string, unitIndex int) {
	if digits == "" || unitIndex < 0 {
		s.setError(durationSyntaxMessage)
		return
	}
	unit := durationUnits[unitIndex]
	limit := uint64(math.MaxInt32)
	if unit.component == componentNanos {
		limit = math.MaxInt64
	}
	count, err := strconv.ParseUint(digits, 10, 64)
	switch {
	case unitIndex < s.nextUnit:
		s.setError("units must be in descending order, each at most once")
	case err != nil || count > (limit-s.components[unit.component])/unit.multiplier:
		s.setError("months and days must each fit in 32 bits, and nanoseconds in 64 bits")
	default:
		s.components[unit.component] += count * unit.multiplier
		s.nextUnit = unitIndex + 1
	}
}

// parseTerms parses one or more terms, such as 1h30m.
func (s *durationParser) parseTerms(text string) {
	if text == "" {
		s.setError(durationSyntaxMessage)
	}
	for s.errorMessage == "" && text != "" {
		digits, rest := cutDigits(text)
		end := strings.IndexAny(rest, "0123456789")
		if end < 0 {
			end = len(rest)
		}
		name := strings.Replace(rest[:end], "µ", "u", 1)
		s.addTerm(digits, slices.IndexFunc(durationUnits, func(u durationUnit) bool { return strings.EqualFold(u.name, name) }))
		text = rest[end:]
	}
}

// parseISOTerms parses terms such as 1H30M, in the given units.
func (s *durationParser) parseISOTerms(text string, units ...int) {
	for s.errorMessage == "" && text != "" {
		digits, rest := cutDigits(text)
		i := slices.IndexFunc(units, func(u int) bool { return strings.HasPrefix(rest, durationUnits[u].isoDesignator) })
		if i < 0 {
			s.setError(durationSyntaxMessage)
			return
		}
		s.addTerm(digits, units[i])
		text = rest[1:]
	}
}

// parseISO parses the text after the P of an ISO 8601 duration.
func (s *durationParser) parseISO(text string) {
	switch {
	case strings.HasSuffix(text, "W"):
		s.parseISOTerms(text, unitWeek)
	case len(text) == len("0001-02-03T04:05:06") && text[4] == '-':
		s.parseISOTerms(text[:4]+"Y"+text[5:7]+"M"+text[8:10]+"D", unitYear, unitMonth, unitDay)
		s.parseISOTerms(text[11:13]+"H"+text[14:16]+"M"+text[17:]+"S", unitHour, unitMinute, unitSecond)
		if text[7] != '-' || text[10] != 'T' || text[13] != ':' || text[16] != ':' {
			s.setError(durationSyntaxMessage)
		}
	default:
		date, timeOfDay, _ := strings.Cut(text, "T")
		s.parseISOTerms(date, unitYear, unitMonth, unitDay)
		s.parseISOTerms(timeOfDay, unitHour, unitMinute, unitSecond)
	}
}

// ParseDuration parses any CQL duration syntax: 1h30m, P1DT2H, P2W or
// P0001-02-03T04:05:06, each with an optional minus sign.
func ParseDuration(text string) (Duration, error) {
	var parser durationParser
	unsigned, negative := strings.CutPrefix(text, "-")
	if iso, ok := strings.CutPrefix(unsigned, "P"); ok {
		parser.parseISO(iso)
	} else {
		parser.parseTerms(unsigned)
	}
	if parser.errorMessage != "" {
		return Duration{}, DurationType.newTextError(text, parser.errorMessage)
	}
	d := Duration{int32(parser.components[componentMonths]), int32(parser.components[componentDays]), int64(parser.components[componentNanos])}
	if negative {
		d = Duration{-d.Months, -d.Days, -d.Nanoseconds}
	}
	return d, nil
}

// String returns d as a CQL literal.
func (d Duration) String() string {
	if d == (Duration{}) {
		return "0s"
	}
	return string(d.appendTerms(nil))
}

func (d Duration) appendTerms(dst []byte) []byte {
	var remaining [3]uint64
	for i, n := range d.components() {
		remaining[i] = uint64(max(n, -n))
	}
	if d.Negative() {
		dst = append(dst, '-')
	}
	for unitIndex, unit := range durationUnits {
		if count := remaining[unit.component] / unit.multiplier; count > 0 && unitIndex != unitWeek {
			dst = append(strconv.AppendUint(dst, count, 10), unit.name...)
			remaining[unit.component] %= unit.multiplier
		}
	}
	return dst
}
