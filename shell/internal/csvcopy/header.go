package csvcopy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/csv"
	"github.com/ebbdb/ebb/internal/textfile"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/shell/internal/lexer"
)

// fieldMapping maps the fields of a file to columns.
type fieldMapping struct {
	// columns has the column of each field, or nil for a field that is skipped.
	columns []*column
	// unnamedIndexes lists the fields that have an empty header field, and so must be empty.
	unnamedIndexes []int
	// labelLine is the line of a header of labels, whose fields are matched with the
	// columns by position. It is 0 for any other mapping.
	labelLine int
}

// readHeader consumes the records before the data. As in cqlsh, HEADER skips one row
// and SKIPROWS skips n more. Any of those may be the header, so SKIPROWS can also
// skip a title above it.
func (im *importer) readHeader(r *csv.Reader) (fieldMapping, error) {
	if !im.header {
		return fieldMapping{columns: im.targetColumns}, nil
	}
	var firstErr error
	positional := fieldMapping{columns: im.targetColumns}
	for first := true; first || im.rowsToSkip > 0; first = false {
		rec, err := r.Next(true)
		if err != nil {
			return fieldMapping{}, err
		}
		if rec == nil {
			break
		}
		if !first && rec.PrecedingBlankRows >= im.rowsToSkip {
			r.Unread() // it follows the rows to skip
			break
		}
		im.rowsToSkip = max(im.rowsToSkip-rec.PrecedingBlankRows, 0)
		if !first {
			im.rowsToSkip--
		}
		if err := rejectUTF16(rec); err != nil {
			return fieldMapping{}, err
		}
		mapping, err := im.matchHeader(rec)
		if first && err != nil {
			firstErr = fmt.Errorf("the header in line %d %w", rec.Line, err)
		}
		// Labels may be a title, so they count only if no later row matches by name.
		if err == nil && (positional.labelLine == 0 || mapping.labelLine == 0) {
			r.SetSkipPadding(rec.IsPadded())
			im.errFile.header = rec.Raw
			if mapping.labelLine == 0 {
				return mapping, nil
			}
			positional = mapping
		}
	}
	if positional.labelLine > 0 {
		firstErr = nil
	}
	return positional, firstErr
}

// matchHeader matches header fields with columns by name, or else by position if there is
// one for each column and none names another column. Its error completes "the header ...".
func (im *importer) matchHeader(rec *csv.Record) (fieldMapping, error) {
	mapping := fieldMapping{columns: make([]*column, len(rec.Fields))}
	columnNames := listNames(im.table.columns)
	var unknown, normalizedNames []string
	for _, name := range columnNames {
		normalizedNames = append(normalizedNames, normalizeLabel(name))
	}
	matchesByPosition := len(rec.Fields) == len(im.targetColumns)
	for i, f := range rec.Fields {
		name := getHeaderName(columnNames, f)
		columnIndex := findName(columnNames, name)
		switch {
		case findName(im.skippedFields, name) >= 0:
			matchesByPosition = matchesByPosition && im.targetColumns[i] == nil
		case name == "":
			mapping.unnamedIndexes = append(mapping.unnamedIndexes, i)
		case columnIndex < 0:
			unknown = append(unknown, name)
			// Last Name does not match last_name, but must not be loaded into first_name.
			if matchesByPosition && !im.hasColumnList {
				index := findName(normalizedNames, normalizeLabel(name))
				matchesByPosition = index < 0 || index == i
			}
		case slices.Contains(mapping.columns, im.table.columns[columnIndex]):
			return mapping, fmt.Errorf("names the column %s twice", ast.QuoteName(columnNames[columnIndex]))
		case !slices.Contains(im.targetColumns, im.table.columns[columnIndex]):
			return mapping, fmt.Errorf("names %s, which this COPY does not list; list it, or skip it with SKIPCOLS", ast.QuoteName(columnNames[columnIndex]))
		default:
			mapping.columns[i] = im.table.columns[columnIndex]
			matchesByPosition = matchesByPosition && im.targetColumns[i] == mapping.columns[i]
		}
	}
	missing := slices.IndexFunc(im.targetColumns, func(c *column) bool {
		return c != nil && !c.isExpiry && (im.hasColumnList || c.kind == conn.PartitionKey) && !slices.Contains(mapping.columns, c)
	})
	if matchesByPosition && (len(unknown) > 0 || missing >= 0) {
		return fieldMapping{columns: im.targetColumns, labelLine: rec.Line}, nil
	}
	if len(unknown) > 0 {
		suggestion := lexer.FormatSuggestion(unknown[0], columnNames)
		switch {
		case !im.expiry && slices.Contains(unknown, rowExpiryName):
			suggestion = "; add EXPIRY = true to import expiration times"
		case im.suggestDelimiter(rec) != "":
			suggestion = im.suggestDelimiter(rec)
		case len(listNames(mapping.columns)) == 0:
			suggestion = "; skip a title with SKIPROWS, or list the columns in the file's order"
		case suggestion == "":
			suggestion = "; skip it with SKIPCOLS, or list the columns in the file's order"
		}
		return mapping, fmt.Errorf("has %.48q, which is not a column of %s%s", unknown[0], im.table.name, suggestion)
	}
	if missing >= 0 {
		return mapping, fmt.Errorf("lacks the column %s", ast.QuoteName(im.targetColumns[missing].name))
	}
	return mapping, nil
}

var wordSeparatorRemover = strings.NewReplacer(" ", "", "_", "", "-", "")

// normalizeLabel removes the separators between the words of a header field or a column name.
func normalizeLabel(label string) string { return wordSeparatorRemover.Replace(label) }

// getHeaderName returns the name in a header field, without spaces or quotes around it unless it is in names with them.
func getHeaderName(names []string, f csv.Field) string {
	if slices.Contains(names, f.Text) {
		return f.Text
	}
	return strings.Trim(csv.TrimSpace(f.Text), `"`)
}

// checkFirstRow returns an error if rec, the first data row, appears to be UTF-16 or a
// header. labelLine is as in [fieldMapping].
func (im *importer) checkFirstRow(rec *csv.Record, labelLine int) error {
	if err := rejectUTF16(rec); err != nil {
		return err
	}
	if im.headerGiven && labelLine == 0 {
		return nil
	}
	columnNames := listNames(im.table.columns)
	matchCount := 0
	for _, f := range rec.Fields {
		name := getHeaderName(columnNames, f)
		if findName(columnNames, name) >= 0 || findName(im.skippedFields, name) >= 0 {
			matchCount++
		} else if name != "" {
			return nil
		}
	}
	if matchCount < min(2, len(im.targetColumns)) {
		return nil
	}
	if labelLine > 0 {
		return fmt.Errorf("line %d has the names of the columns, so line %d is a title and not the header; skip it with SKIPROWS", rec.Line, labelLine)
	}
	return fmt.Errorf("line %d has the names of the columns; add WITH HEADER = true, or HEADER = false if it is data", rec.Line)
}

// rejectUTF16 returns an error if rec appears to be UTF-16 that was decoded as UTF-8.
// NULs inside well-formed quotes are data.
func rejectUTF16(rec *csv.Record) error {
	hasUnquotedNUL := func(f csv.Field) bool {
		return (!f.IsQuoted || rec.ParseError != "") && strings.Contains(f.Text, "\x00")
	}
	if textfile.LooksLikeUTF16(rec.Raw) && slices.ContainsFunc(rec.Fields, hasUnquotedNUL) {
		return fmt.Errorf("line %d has NUL bytes; if it is UTF-16 with no byte-order mark, add ENCODING = 'utf-16le' or 'utf-16be'", rec.Line)
	}
	return nil
}

// suggestDelimiter returns a suffix for an error message if rec appears to use another
// delimiter, and otherwise "".
func (im *importer) suggestDelimiter(rec *csv.Record) string {
	for _, other := range []string{";", "\t", "|", ","} {
		if other != im.dialect.Delimiter && strings.Count(rec.Raw, other) >= len(rec.Fields) && !strings.HasPrefix(rec.Raw, "sep=") {
			return fmt.Sprintf("; if its fields are separated by %q, add DELIMITER = '%s'", other, strings.Replace(other, "\t", `\t`, 1))
		}
	}
	return ""
}
