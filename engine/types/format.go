package types

import "time"

// A textMode selects a text representation of values. Modes are bit flags, so a
// textMode can also be a set.
type textMode uint8

const (
	modePlain  textMode = 1 << iota // a CSV field
	modeCell                        // a cell of cqlsh's table
	modeNested                      // an element inside such a cell
	modeCQL
	modeJSON

	modeDisplay = modeCell | modeNested
)

type formatOptions struct {
	mode textMode
	// zone is the time zone of timestamps in modeDisplay. Nil is UTC.
	zone *time.Location
}

func (s formatOptions) hasMode(forms textMode) bool { return s.mode&forms != 0 }

// AppendDisplay appends v as cqlsh prints it, except that floats keep every digit.
// Timestamps are formatted in loc, or in UTC if loc is nil. Control characters are
// escaped, so the text is safe to write to a terminal.
func (t *Type) AppendDisplay(dst, v []byte, loc *time.Location) []byte {
	return t.format(dst, v, formatOptions{modeCell, loc})
}

// AppendCQL appends a CQL term that evaluates to v.
func (t *Type) AppendCQL(dst, v []byte) []byte { return t.format(dst, v, formatOptions{mode: modeCQL}) }

// AppendText appends a scalar as text without quotes or escapes, which
// [Type.ParseText] reads back, and any other value as [Type.AppendCQL] does.
// Null appends nothing.
func (t *Type) AppendText(dst, v []byte) []byte {
	if v == nil {
		return dst
	}
	return t.format(dst, v, formatOptions{mode: modePlain})
}

func (t *Type) format(dst, v []byte, s formatOptions) []byte {
	spec := t.spec()
	switch {
	case v == nil:
		return append(dst, "null"...)
	case t.isMeaninglessEmpty(v):
		return t.formatEmpty(dst, s)
	case !s.hasMode(spec.quotedModes):
		return spec.format(t, dst, v, s)
	}
	quote := byte('\'')
	if s.hasMode(modeJSON) {
		quote = '"'
	}
	return append(spec.format(t, append(dst, quote), v, s), quote)
}

func (t *Type) formatEmpty(dst []byte, s formatOptions) []byte {
	switch {
	case s.hasMode(modeCQL) && t.IsScalar():
		dst = append(dst, "blob_as_"...)
		dst = append(dst, t.Kind.String()...)
		return append(dst, "(0x)"...)
	case s.hasMode(modeCQL):
		return append(dst, "null"...)
	case s.hasMode(modeJSON):
		return append(dst, `""`...)
	}
	return dst
}

// appendPadded appends n, which is not negative, as at least width digits.
func appendPadded(dst []byte, n int64, width int) []byte {
	var buf [20]byte
	i := len(buf)
	for n > 0 || len(buf)-i < width {
		i--
		buf[i] = byte('0' + n%10)
		n /= 10
	}
	return append(dst, buf[i:]...)
}
