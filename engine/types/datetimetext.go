package types

import (
	"strings"
	"time"
)

// A dateTimeReader consumes the fields of a date or time from the start of a text. After
// the first mismatch, failed is set and all results are undefined.
type dateTimeReader struct {
	rest   string
	failed bool
}

// maxFieldDigits is the maximum number of digits in a variable-width field.
const maxFieldDigits = 9

func (r *dateTimeReader) require(ok bool) { r.failed = r.failed || !ok }

// isDone reports whether the whole text was read without a mismatch.
func (r *dateTimeReader) isDone() bool { return !r.failed && r.rest == "" }

func (r *dateTimeReader) accept(b byte) bool {
	if r.rest == "" || r.rest[0] != b {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

func (r *dateTimeReader) expect(b byte) { r.require(r.accept(b)) }

// readNumber reads an integer of minDigits to maxDigits digits.
func (r *dateTimeReader) readNumber(minDigits, maxDigits int) (n int) {
	digitCount := 0
	for digitCount < min(maxDigits, len(r.rest)) && r.rest[digitCount]-'0' <= 9 {
		n = n*10 + int(r.rest[digitCount]-'0')
		digitCount++
	}
	r.require(digitCount >= minDigits)
	r.rest = r.rest[digitCount:]
	return n
}

// readFraction reads the digits after a decimal point, and returns nanoseconds.
func (r *dateTimeReader) readFraction(minDigits int) int {
	before := len(r.rest)
	nanos := r.readNumber(minDigits, 9)
	for range 9 - (before - len(r.rest)) {
		nanos *= 10
	}
	return nanos
}

// readDate reads year-month-day with fields of any width. isISO reports whether the text was
// yyyy-mm-dd, with a sign before a year that is negative or has more than four digits.
func (r *dateTimeReader) readDate() (year int, month time.Month, day int, isISO bool) {
	plus := r.accept('+')
	minus := !plus && r.accept('-')
	before := len(r.rest)
	year = r.readNumber(1, maxFieldDigits)
	yearWidth := before - len(r.rest)
	if minus {
		year = -year
	}
	r.expect('-')
	before = len(r.rest)
	month = time.Month(r.readNumber(1, maxFieldDigits))
	monthWidth := before - len(r.rest)
	r.expect('-')
	day = r.readNumber(1, maxFieldDigits)
	r.require(month >= 1 && month <= 12 && day >= 1 && day <= 31)
	isoYear := yearWidth == 4 && !plus || yearWidth > 4 && (plus || minus)
	return year, month, day, isoYear && monthWidth == 2 && before-len(r.rest) == len("mm-dd")
}

// readOffset reads Z, +hh, +hhmm or +hh:mm if one is next, and returns seconds east of UTC.
func (r *dateTimeReader) readOffset() (seconds int, ok bool) {
	if r.accept('Z') {
		return 0, true
	}
	isNegative := r.accept('-')
	if !isNegative && !r.accept('+') {
		return 0, false
	}
	hours, minutes := r.readNumber(2, 2), 0
	if r.accept(':') || r.rest != "" {
		minutes = r.readNumber(2, 2)
	}
	seconds = hours*3600 + minutes*60
	r.require(minutes < 60 && seconds <= 18*3600)
	if isNegative {
		seconds = -seconds
	}
	return seconds, true
}

// readZone reads the rest of the text as a time zone: nothing, a UTC offset, or a space followed
// by an offset or a name. The zone is loc plus offset seconds east.
func (r *dateTimeReader) readZone() (loc *time.Location, offset int) {
	if r.rest == "" || r.failed {
		return time.UTC, 0
	}
	hasSpace := r.accept(' ')
	if hasSpace {
		for _, utc := range [...]string{"UTC", "GMT", "UT"} {
			if after, ok := strings.CutPrefix(r.rest, utc); ok {
				r.rest = after
				offset, _ = r.readOffset()
				return time.UTC, offset
			}
		}
	}
	if offset, ok := r.readOffset(); ok {
		return time.UTC, offset
	}
	if hasSpace {
		if loc := loadZone(r.rest); loc != nil {
			r.rest = ""
			return loc, 0
		}
	}
	r.failed = true
	return time.UTC, 0
}

func countDaysInMonth(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// isInPythonRange reports whether the year of t fits Python's datetime, which
// cqlsh needs to print t as a date.
func isInPythonRange(t time.Time) bool {
	year := t.Year()
	return year >= 1 && year <= 9999
}

// appendDate appends year-month-day, with a sign before a year that is negative
// or has more than four digits.
func appendDate(dst []byte, year int, month time.Month, day, yearWidth int) []byte {
	if year < 0 {
		dst = append(dst, '-')
		year = -year
	} else if year > 9999 {
		dst = append(dst, '+')
	}
	dst = append(appendPadded(dst, int64(year), yearWidth), '-')
	dst = append(appendPadded(dst, int64(month), 2), '-')
	return appendPadded(dst, int64(day), 2)
}

// appendTimeOfDay appends hh:mm:ss and a decimal point.
func appendTimeOfDay(dst []byte, hour, minute, second int) []byte {
	dst = append(appendPadded(dst, int64(hour), 2), ':')
	dst = append(appendPadded(dst, int64(minute), 2), ':')
	return append(appendPadded(dst, int64(second), 2), '.')
}
