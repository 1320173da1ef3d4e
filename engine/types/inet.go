package types

import (
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

var inetSpec = spec{codec: inetCodec{}, literals: stringLiteral, quotedModes: modeNested | modeCQL | modeJSON}

// inetCodec encodes an address in 4 or 16 bytes. Like Java, it stores an
// IPv4-mapped IPv6 address as IPv4.
type inetCodec struct {
	byteOrder
	textOnlyJSON
}

func decodeAddress(v []byte) netip.Addr {
	addr, _ := netip.AddrFromSlice(v)
	return addr
}

func appendAddress(dst []byte, addr netip.Addr) []byte {
	b := addr.As16()
	if addr.Unmap().Is4() {
		return append(dst, b[12:]...)
	}
	return append(dst, b[:]...)
}

func (inetCodec) normalize(_ *Type, v []byte) ([]byte, error) {
	if !decodeAddress(v).IsValid() {
		return nil, cqlerr.Invalidf("a value of type inet must have 4 or 16 bytes, not %d", len(v))
	}
	return v, nil
}

func (inetCodec) format(_ *Type, dst, v []byte, s formatOptions) []byte {
	addr := decodeAddress(v)
	switch {
	case s.hasMode(modeDisplay) && len(v) == 16 && [12]byte(v) == [12]byte{} && v[12]|v[13] != 0:
		// C's inet_ntop, which cqlsh uses, prints an IPv4-compatible address in dotted notation.
		return decodeAddress(v[12:]).AppendTo(append(dst, "::"...))
	case !s.hasMode(modeJSON):
		return addr.AppendTo(dst)
	case addr.Unmap().Is4():
		return addr.Unmap().AppendTo(dst)
	}
	for i := 0; i < len(v); i += 2 { // Java writes all eight groups
		dst = append(strconv.AppendUint(dst, uint64(v[i])<<8|uint64(v[i+1]), 16), ':')
	}
	return dst[:len(dst)-1]
}

// parse never resolves a host name, unlike Cassandra.
func (inetCodec) parse(t *Type, dst []byte, text string) ([]byte, error) {
	if !strings.Contains(text, ":") {
		if word, ok := parseIPv4(text); ok {
			return appendLowBytes(dst, word, 4), nil
		}
	} else {
		unbracketed := text
		if text[0] == '[' && text[len(text)-1] == ']' {
			unbracketed = text[1 : len(text)-1]
		}
		if addr, err := netip.ParseAddr(unbracketed); err == nil {
			return appendAddress(dst, addr), nil
		}
	}
	return nil, t.newTextError(text, "use an IPv4 or IPv6 address")
}

// parseIPv4 follows Java: parts are decimal even with leading zeros, and the
// last of fewer than four fills the remaining bytes.
func parseIPv4(text string) (word uint64, ok bool) {
	for bits := 32; bits > 0; bits -= 8 {
		part, rest, hasMore := strings.Cut(text, ".")
		width := 8
		if !hasMore {
			width = bits
		}
		n, err := strconv.ParseUint(part, 10, width)
		word = word<<width | n
		if err != nil || !hasMore {
			return word, err == nil
		}
		text = rest
	}
	return 0, false
}

func (c inetCodec) fromGo(t *Type, dst []byte, x any) ([]byte, error) {
	switch x := x.(type) {
	case netip.Addr:
		if !x.IsValid() {
			return nil, cqlerr.Invalidf("the zero netip.Addr is not an address; bind nil for null")
		}
		return appendAddress(dst, x), nil
	case net.IP:
		if x != nil {
			_, err := c.normalize(t, x)
			return appendAddress(dst, decodeAddress(x)), err
		}
	}
	return t.fromGoString(dst, x)
}

func (inetCodec) scan(_ *Type, v []byte, dest any) error {
	if d, ok := dest.(*net.IP); ok {
		*d = decodeAddress(v).AsSlice()
		return nil
	}
	return assignDest(dest, decodeAddress(v))
}

func (inetCodec) toGo(_ *Type, v []byte) any { return decodeAddress(v) }
