package csvcopy

import "fmt"

// maxReportedErrors bounds the length of [Report.RowErrors].
const maxReportedErrors = 20

// Report is the result of an import, including one that stopped early.
type Report struct {
	// Table is the table's full name, or empty if the import did not start.
	Table string
	// Imported counts the durable rows, and Rejected the invalid ones. RowErrors describes
	// the first maxReportedErrors of those.
	Imported, Rejected int64
	RowErrors          []*RowError
	// Notices describes how each ambiguous source was interpreted.
	Notices []string
}

// FormatCount returns count and noun, such as "1 row" or "2 rows".
func FormatCount(count int64, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// RowError describes a rejected row.
type RowError struct {
	// Source, Line and Column locate the error.
	Source       string
	Line, Column int
	// ColumnName is the table column that has the error, or empty if that is unknown.
	ColumnName string
	Cause      error
}

func (b *RowError) Error() string {
	if b.ColumnName == "" {
		return b.Cause.Error()
	}
	return fmt.Sprintf("column %s: %v", b.ColumnName, b.Cause)
}
