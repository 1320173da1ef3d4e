package render

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/conn"
)

// A page ends when it exceeds either limit, regardless of Printer.PageSize.
const (
	maxPageBytes = 4 << 20
	maxPageCells = 200_000
)

var errPagingStopped = errors.New("the user stopped paging")

// cell locates a formatted value in table.text. The value is text[start:annotationStart],
// and its annotation is text[annotationStart:end].
type cell struct {
	start, annotationStart, end int
	width                       int
	color                       Color
}

// table prints one result. It buffers the header and the rows of the current page.
type table struct {
	*Printer
	columns          []conn.Column
	annotator        Annotator
	text             []byte
	cells            []cell // the header, then the page row by row
	bufferedRowCount int    // rows on this page
	printedRowCount  int    // rows on earlier pages
	line             []byte
	widths           []int
	// keepWidths makes each page's columns at least as wide as the previous page's.
	keepWidths bool
	// needsLeadingBlankLine defers the leading blank line, so that a read that fails on
	// its first page prints nothing.
	needsLeadingBlankLine bool
}

func (p *Printer) newTable(result conn.Result) *table {
	t := &table{Printer: p, columns: result.Columns, widths: make([]int, len(result.Columns))}
	t.annotator, _ = result.Rows.(Annotator)
	for _, column := range t.columns {
		t.addCell(types.Text, append([]byte{}, column.Name...), magenta, -1)
	}
	return t
}

// printTable follows cqlsh: in a script only the first page has a header, but
// each has its own column widths.
func (p *Printer) printTable(result conn.Result) error {
	t := p.newTable(result)
	t.needsLeadingBlankLine = true
	err := conn.ForEachRow(result.Rows, t.addRow)
	if err != nil && !errors.Is(err, errPagingStopped) {
		return err
	}
	if err == nil {
		_ = t.printPage()
	}
	if result.Kind == engine.ResultConditional {
		if p.Terminal {
			return t.writeLine()
		}
		return nil
	}
	if t.printedRowCount == 0 {
		_ = t.writeLine()
	}
	if err != nil {
		return p.write(fmt.Appendf(nil, "(stopped after %d rows)\n", t.printedRowCount))
	}
	return p.write(fmt.Appendf(nil, "\n(%d rows)\n", t.printedRowCount))
}

func (t *table) isPageFull() bool {
	if t.bufferedRowCount == 0 {
		return false
	}
	return t.bufferedRowCount == t.PageSize || len(t.text) > maxPageBytes || len(t.cells) > maxPageCells
}

func (t *table) addRow(row [][]byte) error {
	if t.isPageFull() {
		if err := t.printPage(); err != nil {
			return err
		}
		if t.ConfirmNextPage != nil {
			if err := errors.Join(t.writeLine(), t.Out.Flush()); err != nil {
				return err
			}
			if !t.ConfirmNextPage() {
				return errPagingStopped
			}
		}
	}
	for i, column := range t.columns {
		color := green
		switch {
		case row[i] == nil:
			color = Red
		case column.Type.Kind == types.KindText || column.Type.Kind == types.KindAscii:
			color = yellow
		}
		t.addCell(column.Type, row[i], color, i)
	}
	t.bufferedRowCount++
	return nil
}

// addCell formats a value of the column at index column, or a header if column is -1.
func (t *table) addCell(typ *types.Type, value []byte, color Color, column int) {
	c := cell{start: len(t.text), color: color}
	t.text = typ.AppendDisplay(t.text, value, t.Location)
	isASCII := isPrintableASCII(t.text[c.start:])
	if !isASCII { // a UDT's field name can contain any character
		t.line = appendEscaped(t.line[:0], t.text[c.start:], "")
		t.text = append(t.text[:c.start], t.line...)
		t.line = t.line[:0]
	}
	c.annotationStart = len(t.text)
	if t.annotator != nil && column >= 0 {
		t.text = t.annotator.AppendAnnotation(t.text, column)
	}
	c.end = len(t.text)
	c.width = c.end - c.start
	if !isASCII || c.end > c.annotationStart {
		c.width = measureWidth(t.text[c.start:])
	}
	// cqlsh counts the brackets of an empty collection as zero width. Output to a file
	// matches it byte for byte, but output to a terminal is aligned.
	if !t.Terminal && !typ.IsScalar() {
		formatted := t.text[c.start:c.annotationStart]
		if bytes.Contains(formatted, []byte("[]")) || bytes.Contains(formatted, []byte("{}")) {
			c.width -= 2 * countEmptyCollections(typ, value)
		}
	}
	t.cells = append(t.cells, c)
}

// countEmptyCollections counts the collections with no elements in a value, at any depth.
func countEmptyCollections(typ *types.Type, value []byte) (n int) {
	if typ.IsScalar() || len(value) == 0 {
		return 0
	}
	elements, _ := typ.Unpack(nil, value)
	if len(elements) == 0 {
		return 1
	}
	for i, element := range elements {
		n += countEmptyCollections(typ.Elems[i%len(typ.Elems)], element)
	}
	return n
}

// printPage prints the buffered rows, and clears the buffer.
func (t *table) printPage() error {
	if t.needsLeadingBlankLine {
		t.needsLeadingBlankLine = false
		_ = t.writeLine() // Out keeps the error
	}
	header, body := t.cells[:len(t.columns)], t.cells[len(t.columns):]
	var err error
	if t.Expand && len(body) > 0 {
		err = t.printExpanded(header, body)
	} else {
		err = t.printGrid(header, body)
	}
	t.printedRowCount += t.bufferedRowCount
	t.bufferedRowCount = 0
	t.cells = header
	t.text = t.text[:header[len(header)-1].end]
	return err
}

func (t *table) printGrid(header, body []cell) (err error) {
	columnCount, widths := len(header), t.widths
	if !t.keepWidths {
		clear(widths)
	}
	for row := range slices.Chunk(t.cells, columnCount) {
		for i := range row {
			widths[i] = max(widths[i], row[i].width)
		}
	}
	if t.printedRowCount == 0 || t.ConfirmNextPage != nil {
		for i, c := range header {
			t.appendSeparator(i)
			t.appendCell(c)
			if i < columnCount-1 {
				t.appendPadding(widths[i] - c.width)
			}
		}
		_ = t.writeLine()
		err = t.printHorizontalRule(widths...)
	}
	for row := range slices.Chunk(body, columnCount) {
		for i, c := range row {
			t.appendSeparator(i)
			t.appendPadding(widths[i] - c.width)
			t.appendCell(c)
		}
		err = t.writeLine()
	}
	return err
}

func (t *table) printExpanded(header, body []cell) (err error) {
	nameWidth, valueWidth := findMaxWidth(header), findMaxWidth(body)
	rowNumber := t.printedRowCount
	for row := range slices.Chunk(body, len(header)) {
		rowNumber++
		t.line = fmt.Appendf(t.line, "@ Row %d\n", rowNumber)
		_ = t.printHorizontalRule(nameWidth, valueWidth)
		for i, name := range header {
			t.appendSeparator(0)
			t.appendCell(name)
			t.appendPadding(nameWidth - name.width)
			t.appendSeparator(1)
			t.appendCell(row[i])
			_ = t.writeLine()
		}
		err = t.writeLine()
	}
	return err
}

func findMaxWidth(cells []cell) (w int) {
	for _, c := range cells {
		w = max(w, c.width)
	}
	return w
}

func (t *table) printHorizontalRule(widths ...int) error {
	for i, w := range widths {
		if i > 0 {
			t.line = append(t.line, '+')
		}
		t.line = appendRepeated(t.line, '-', w+2)
	}
	return t.writeLine()
}

// appendSeparator appends the separator that precedes the column at index column.
func (t *table) appendSeparator(column int) {
	if column > 0 {
		t.line = append(t.line, " |"...)
	}
	t.line = append(t.line, ' ')
}

func (t *table) appendPadding(n int) { t.line = appendRepeated(t.line, ' ', n) }

func (t *table) appendCell(c cell) {
	if !t.Color {
		t.line = append(t.line, t.text[c.start:c.end]...)
		return
	}
	t.line = c.color.Append(t.line, t.text[c.start:c.annotationStart])
	t.line = dim.Append(t.line, t.text[c.annotationStart:c.end])
}

// writeLine writes and clears t.line. Out repeats its first error, so only the last of
// consecutive calls needs checking.
func (t *table) writeLine() error {
	t.line = append(t.line, '\n')
	err := t.write(t.line)
	t.line = t.line[:0]
	return err
}
