package render

import (
	"fmt"
	"strconv"
	"strings"
)

// maxBarWidth is the width of a chart's longest bar, in terminal columns.
const maxBarWidth = 40

// BarGroup is a titled group of bars.
type BarGroup struct {
	Title string
	// Counts has one count for each label of the chart.
	Counts []int64
}

// PrintBarChart writes each group as its title and one bar for each of labels, which are ASCII.
// All bars have the same scale, and a count above zero always has a bar.
func (p *Printer) PrintBarChart(labels []string, groups []BarGroup) error {
	labelWidth, maxCount := 0, int64(1)
	for i, label := range labels {
		labelWidth = max(labelWidth, len(label))
		for _, group := range groups {
			maxCount = max(maxCount, group.Counts[i])
		}
	}
	countWidth := len(strconv.FormatInt(maxCount, 10))
	var titleColor, barColor Color
	if p.Color {
		titleColor, barColor = magenta, green
	}
	var text []byte
	for _, group := range groups {
		text = append(text, "\n "...)
		text = append(titleColor.Append(text, []byte(Escape(group.Title))), '\n')
		for i, count := range group.Counts {
			text = fmt.Appendf(text, "   %-*s %*d", labelWidth, labels[i], countWidth, count)
			if count > 0 {
				bar := strings.Repeat("█", int(max(count*maxBarWidth/maxCount, 1)))
				text = barColor.Append(append(text, ' '), []byte(bar))
			}
			text = append(text, '\n')
		}
	}
	return p.write(append(text, '\n'))
}
