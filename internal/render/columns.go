package render

import "slices"

const (
	// maxListWidth is the maximum width of a line in a list of names.
	maxListWidth = 80
	columnGap    = "  "
)

// AppendColumns appends names in column-major order, in as few lines as fit maxListWidth.
func AppendColumns(dst []byte, names []string) []byte {
	lineCount, widths := layOutColumns(names)
	for line := range lineCount {
		for i := line; i < len(names); i += lineCount {
			if i > line {
				dst = append(dst, columnGap...)
			}
			dst = append(dst, names[i]...)
			dst = appendRepeated(dst, ' ', widths[i/lineCount]-measureWidth([]byte(names[i])))
		}
		dst = append(dst, '\n')
	}
	return dst
}

// layOutColumns returns the smallest number of lines in which names fit, and the width of each column.
func layOutColumns(names []string) (lineCount int, widths []int) {
	// A column is at least one character and a gap wide, which gives a lower bound.
	minLineCount := max(len(names)*(1+len(columnGap))/(maxListWidth+len(columnGap)), 1)
	for lineCount = minLineCount; lineCount < len(names); lineCount++ {
		if widths, fits := measureColumns(names, lineCount); fits {
			return lineCount, widths
		}
	}
	return lineCount, []int{0} // a single column is not padded
}

// measureColumns returns the width of each column of lineCount names, if they fit maxListWidth.
func measureColumns(names []string, lineCount int) (widths []int, fits bool) {
	totalWidth := -len(columnGap)
	for column := range slices.Chunk(names, lineCount) {
		width := 0
		for _, name := range column {
			width = max(width, measureWidth([]byte(name)))
		}
		totalWidth += width + len(columnGap)
		if totalWidth > maxListWidth {
			return nil, false
		}
		widths = append(widths, width)
	}
	return widths, true
}
