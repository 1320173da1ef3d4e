package measure

import (
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"
)

// NoValue is the text of a table cell whose value was not measured.
const NoValue = "-"

// FormatNumber formats x to three significant digits.
func FormatNumber(x float64) string {
	if x == 0 {
		return "0"
	}
	digits := int(math.Floor(math.Log10(math.Abs(x)))) + 1
	if digits < 3 {
		return fmt.Sprintf("%.*f", 3-digits, x)
	}
	unit := math.Pow10(digits - 3)
	return FormatCount(int(math.Round(x/unit) * unit))
}

// FormatCount formats n with thousands separators.
func FormatCount(n int) string { return humanize.Comma(int64(n)) }

// FormatRatio formats a/b. It returns NoValue if either is 0, which means not measured.
func FormatRatio(a, b float64) string {
	if a == 0 || b == 0 {
		return NoValue
	}
	return fmt.Sprintf("%.2fx", a/b)
}

// FormatPercent formats part as a percentage of whole.
func FormatPercent(part, whole float64) string { return fmt.Sprintf("%.1f%%", 100*part/whole) }

// FormatMegabytes formats n bytes in units of 1,000,000.
func FormatMegabytes(n int64) string { return FormatNumber(float64(n) / 1e6) }

// FormatDuration formats d as a multiple of unit.
func FormatDuration(unit, d time.Duration) string { return FormatNumber(float64(d) / float64(unit)) }

// FormatOnOff formats a boolean setting as "on" or "off".
func FormatOnOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
