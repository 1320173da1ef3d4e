package frame

import (
	"encoding/binary"
	"math"
	"strings"
	"unicode/utf8"
)

// decoder reads the notations of the protocol specification, such as [short] and [bytes],
// from a body. After its first error it returns zero values, so a caller checks err once, at the end.
type decoder struct {
	rest []byte
	err  error
}

// newDecoder returns a decoder of body that has skipped the custom payload, which ebb ignores.
func newDecoder(h Header, body []byte) decoder {
	d := decoder{rest: body}
	if h.Flags&flagCustomPayload != 0 {
		entryCount := d.readShort()
		for i := 0; i < entryCount && d.err == nil; i++ {
			d.readShortBytes()
			d.readBytes()
		}
	}
	return d
}

func (d *decoder) failf(format string, args ...any) {
	if d.err == nil {
		d.rest = nil
		d.err = protocolErrorf(format, args...)
	}
}

func (d *decoder) readN(n int) []byte {
	if uint(n) > uint(len(d.rest)) {
		d.failf("the request body is truncated: a field has length %d, and %d bytes remain", n, len(d.rest))
		return nil
	}
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}

func (d *decoder) readByte() byte {
	if b := d.readN(1); b != nil {
		return b[0]
	}
	return 0
}

func (d *decoder) readShort() int {
	if b := d.readN(2); b != nil {
		return int(binary.BigEndian.Uint16(b))
	}
	return 0
}

func (d *decoder) readInt() int32 {
	if b := d.readN(4); b != nil {
		return int32(binary.BigEndian.Uint32(b))
	}
	return 0
}

func (d *decoder) readLong() int64 { return int64(d.readInt())<<32 | int64(uint32(d.readInt())) }

func (d *decoder) readShortBytes() []byte { return d.readN(d.readShort()) }

// readBytes returns nil for null.
func (d *decoder) readBytes() []byte {
	if n := d.readInt(); n >= 0 {
		return d.readN(int(n))
	}
	return nil
}

// readValue reads a bound value, whose length is -1 for null and -2 for unset.
func (d *decoder) readValue() (value []byte, unset bool) {
	n := d.readInt()
	if n >= 0 {
		return d.readN(int(n)), false
	}
	if n < -2 {
		d.failf("a bound value has the invalid length %d", n)
	}
	return nil, n == -2
}

// readString reads a [string]. If it equals cached, it returns cached and does not allocate.
func (d *decoder) readString(cached string) string {
	b := d.readShortBytes()
	if string(b) == cached {
		return cached
	}
	return d.decodeUTF8(b)
}

func (d *decoder) readLongString() string { return d.decodeUTF8(d.readN(int(d.readInt()))) }

func (d *decoder) decodeUTF8(b []byte) string {
	if !utf8.Valid(b) {
		d.failf("a string in the request is not valid UTF-8")
		return ""
	}
	return string(b)
}

func appendShort(dst []byte, n int) []byte { return binary.BigEndian.AppendUint16(dst, uint16(n)) }

func appendInt(dst []byte, n int) []byte { return binary.BigEndian.AppendUint32(dst, uint32(n)) }

func appendShortBytes(dst, b []byte) []byte { return append(appendShort(dst, len(b)), b...) }

// appendString appends a [string]. It truncates s to 65,535 bytes, at a rune boundary.
func appendString(dst []byte, s string) []byte {
	if len(s) > math.MaxUint16 {
		s = strings.ToValidUTF8(s[:math.MaxUint16], "")
	}
	return append(appendShort(dst, len(s)), s...)
}

func appendStringList[S ~string](dst []byte, list ...S) []byte {
	dst = appendShort(dst, len(list))
	for _, s := range list {
		dst = appendString(dst, string(s))
	}
	return dst
}
