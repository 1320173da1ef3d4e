package measure

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// Table is a Markdown table. Its first column is left-aligned, and the others are right-aligned.
type Table struct {
	title string
	rows  [][]string
}

// NewTable returns a table that is printed below title.
func NewTable(title string, header ...string) *Table {
	return &Table{title, [][]string{header}}
}

// AddRow appends a row with a cell for each column.
func (t *Table) AddRow(cells ...string) { t.rows = append(t.rows, cells) }

// Print writes the table, with padded columns so that it is also readable as plain text.
func (t *Table) Print(w io.Writer) {
	widths := make([]int, len(t.rows[0]))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell), 2)
		}
	}
	fmt.Fprintf(w, "%s\n\n", t.title)
	for n, row := range t.rows {
		fmt.Fprintf(w, "| %-*s |", widths[0], row[0])
		for i, cell := range row[1:] {
			fmt.Fprintf(w, " %*s |", widths[i+1], cell)
		}
		if n == 0 {
			fmt.Fprintf(w, "\n| %s |", strings.Repeat("-", widths[0]))
			for _, width := range widths[1:] {
				fmt.Fprintf(w, " %s: |", strings.Repeat("-", width-1))
			}
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w)
}
