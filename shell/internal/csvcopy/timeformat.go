package csvcopy

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
)

// timeFormat is a DATETIMEFORMAT: a strftime pattern, in UTC.
type timeFormat struct {
	pattern string
	// parts is the pattern split at each %f, which is written as milliseconds.
	parts []string
	// dayAsCentury is the pattern with the day of the month parsed as a century. That
	// recovers the day as written, whereas the pattern normalizes 30 February into March.
	dayAsCentury string
}

func newTimeFormat(pattern string) (*timeFormat, error) {
	f := &timeFormat{
		pattern: pattern, parts: strings.Split(pattern, "%f"),
		dayAsCentury: strings.NewReplacer("%%", "%%", "%d", "%C", "%e", "%C", "%F", "%Y-%m-%C", "%D", "%m/%C/%y", "%x", "%m/%C/%y").Replace(pattern),
	}
	sample := time.Date(2024, time.February, 29, 0, 0, 0, 0, time.UTC)
	parsed, ok := f.parse(string(f.appendTime(nil, sample)))
	if !ok || parsed.Year() != sample.Year() {
		return nil, errors.New("give a strftime pattern that has a year, such as '%d/%m/%Y %H:%M:%S'")
	}
	return f, nil
}

func (f *timeFormat) appendTime(dst []byte, instant time.Time) []byte {
	for i, part := range f.parts {
		if i > 0 {
			dst = fmt.Appendf(dst, "%03d", instant.Nanosecond()/1e6)
		}
		dst = timefmt.AppendFormat(dst, instant, part)
	}
	return dst
}

func (f *timeFormat) parse(text string) (time.Time, bool) {
	instant, err := timefmt.ParseInLocation(text, f.pattern, time.UTC)
	if err == nil && instant.Day() <= 3 && f.dayAsCentury != f.pattern {
		if written, err := timefmt.ParseInLocation(text, f.dayAsCentury, time.UTC); err == nil && written.Year()/100 > 28 {
			return instant, false
		}
	}
	return instant, err == nil
}
