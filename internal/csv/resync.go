package csv

import (
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/textfile"
)

// resynchronizer recovers from an unbalanced quote or a trailing escape character,
// either of which joins the following rows to a record. The reader truncates such a
// record to its first line and scans the other lines again, so that each row is
// either imported or rejected.
type resynchronizer struct {
	// fieldCount is the number of fields in a valid row, or 0 while that is unknown.
	fieldCount int
	// joinedEndLine is the greatest last line of the records that were truncated.
	joinedEndLine int
	// A record that starts before singleLineEnd cannot span lines. Two truncated
	// records have covered those lines, and further scans would take quadratic time.
	singleLineEnd int
}

// joinsRows reports whether rec, which spans lines, is several rows and not one.
func (s *resynchronizer) joinsRows(rec *Record, delimiter string) bool {
	wrongFieldCount := s.fieldCount > 0 && len(rec.Fields) != s.fieldCount
	malformed := rec.ParseError != ""
	if !malformed && !wrongFieldCount {
		return false
	}
	if rec.unclosedQuote || malformed && (wrongFieldCount || countMultilineFields(rec) > 1) {
		return true
	}
	lines := strings.FieldsFunc(rec.Raw, func(r rune) bool { return r == '\r' || r == '\n' })
	hasAllFields := func(line string) bool { return strings.Count(line, delimiter)+1 >= s.fieldCount }
	index := slices.IndexFunc(lines[1:], hasAllFields)
	if index < 0 {
		return false
	}
	// One full line does not outweigh balanced quotes: it may be a row with extra fields.
	return malformed || hasAllFields(lines[0]) || slices.ContainsFunc(lines[index+2:], hasAllFields)
}

func countMultilineFields(rec *Record) (count int) {
	for _, f := range rec.Fields {
		if strings.ContainsAny(f.Text, "\r\n") {
			count++
		}
	}
	return count
}

// recordTruncation notes that rec is about to be truncated to its first line.
func (s *resynchronizer) recordTruncation(rec *Record) {
	endLine := rec.Line + textfile.CountLineEndings(rec.Raw)
	s.singleLineEnd = min(s.joinedEndLine, endLine)
	s.joinedEndLine = max(s.joinedEndLine, endLine)
}
