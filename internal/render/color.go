package render

// Color is the ANSI escape sequence that starts colored text. The zero value is no color.
type Color string

// The colors.
const (
	Red     Color = "\x1b[31m"
	green   Color = "\x1b[32m"
	yellow  Color = "\x1b[33m"
	magenta Color = "\x1b[1;35m"
	dim     Color = "\x1b[2m"
	reset         = "\x1b[0m"
)

// Append appends text in this color.
func (c Color) Append(dst, text []byte) []byte {
	if c == "" || len(text) == 0 {
		return append(dst, text...)
	}
	dst = append(dst, c...)
	dst = append(dst, text...)
	return append(dst, reset...)
}
