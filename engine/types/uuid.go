package types

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

var uuidSpec = spec{codec: uuidCodec{}, literals: uuidLiteral, fixedSize: 16, quotedModes: modeJSON}

const (
	// A version 1 UUID counts ticks of 100 ns from 15 October 1582, in 60 bits.
	ticksPerMilli = 10_000
	unixEpochTick = 0x01b21dd213814000
	tickMask      = 1<<60 - 1
	// XOR with signBits converts signed byte order to unsigned byte order.
	signBits = 0x8080808080808080
)

// TimeUUIDGenerator generates version 1 UUIDs. The zero value is ready to use, and is safe for concurrent use.
type TimeUUIDGenerator struct {
	mu       sync.Mutex
	lastTick uint64
	node     uint64
}

// Next returns a timeuuid for the time now that is greater than every earlier
// result, even if the clock stops or moves backwards.
func (g *TimeUUIDGenerator) Next(now time.Time) [16]byte {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.node == 0 {
		// RFC 4122's variant, and the multicast bit that marks a random node.
		g.node = rand.Uint64()>>2 | 1<<63 | 1<<40
	}
	g.lastTick = max(g.lastTick+1, millisToTicks(now.UnixMilli()))
	return newTimeUUID(g.lastTick, g.node)
}

// MinTimeUUID returns the smallest timeuuid of the Unix millisecond ms.
func MinTimeUUID(ms int64) [16]byte { return newTimeUUID(millisToTicks(ms), signBits) }

// MaxTimeUUID returns the largest timeuuid of the Unix millisecond ms.
func MaxTimeUUID(ms int64) [16]byte { return newTimeUUID(millisToTicks(ms+1)-1, ^uint64(signBits)) }

// UUIDMillis returns the time of a timeuuid, which has 16 bytes, in milliseconds since 1970.
func UUIDMillis(v []byte) int64 {
	return int64(getUUIDTicks(v)/ticksPerMilli) - unixEpochTick/ticksPerMilli
}

func millisToTicks(ms int64) uint64 { return uint64(ms*ticksPerMilli + unixEpochTick) }

func getUUIDTicks(v []byte) uint64 {
	high := binary.BigEndian.Uint64(v)
	return high>>32 | high&0xffff0000<<16 | high&0xfff<<48
}

func newTimeUUID(tick, low uint64) [16]byte {
	return newUUID(tick<<32|tick>>16&0xffff0000|0x1000|tick>>48&0xfff, low)
}

func newUUID(high, low uint64) (u [16]byte) {
	binary.BigEndian.PutUint64(u[:], high)
	binary.BigEndian.PutUint64(u[8:], low)
	return u
}

// uuidCodec is the codec of uuid and timeuuid.
type uuidCodec struct{ textOnlyJSON }

func (uuidCodec) normalize(t *Type, v []byte) ([]byte, error) {
	if len(v) == 16 && t.Kind == KindTimeUUID && v[6]>>4 != 1 {
		return nil, cqlerr.Invalidf("a timeuuid must be a version 1 UUID, but %s is version %d", uuid.UUID(v), v[6]>>4)
	}
	return t.checkSize(v, 16)
}

// toSortableWords maps a UUID to two unsigned words that sort in Cassandra's order: by version,
// then by the time for version 1 or the other 60 high bits otherwise, then by the low 64 bits.
func toSortableWords(t *Type, v []byte) (high, low uint64) {
	high = binary.BigEndian.Uint64(v)
	low = binary.BigEndian.Uint64(v[8:])
	if t.Kind == KindTimeUUID {
		low ^= signBits
	}
	version := uint64(v[6] >> 4)
	if version == 1 {
		return version<<60 | getUUIDTicks(v), low
	}
	return version<<60 | high>>16<<12 | high&0xfff, low
}

func (uuidCodec) compare(t *Type, a, b []byte) int {
	highA, lowA := toSortableWords(t, a)
	highB, lowB := toSortableWords(t, b)
	return cmp.Or(cmp.Compare(highA, highB), cmp.Compare(lowA, lowB))
}

func (uuidCodec) appendKey(t *Type, dst, v []byte) []byte {
	high, low := toSortableWords(t, v)
	return binary.BigEndian.AppendUint64(appendWordKey(dst, high, 8), low)
}

func (uuidCodec) decodeKey(t *Type, dst, key []byte, mask byte) (out, rest []byte, ok bool) {
	high, rest, _ := decodeWordKey(key, mask, 8)
	low, rest, ok := readWord(rest, mask, 8)
	if t.Kind == KindTimeUUID {
		low ^= signBits
	}
	version, remainingBits := high>>60, high&tickMask
	u := newUUID(remainingBits>>12<<16|version<<12|remainingBits&0xfff, low)
	if version == 1 {
		u = newTimeUUID(remainingBits, low)
	}
	return append(dst, u[:]...), rest, ok
}

func (uuidCodec) format(_ *Type, dst, v []byte, _ formatOptions) []byte {
	for _, group := range [...][]byte{v[:4], v[4:6], v[6:8], v[8:10]} {
		dst = append(hex.AppendEncode(dst, group), '-')
	}
	return hex.AppendEncode(dst, v[10:])
}

func (c uuidCodec) parse(t *Type, dst []byte, text string) ([]byte, error) {
	u, err := uuid.Parse(text)
	if err != nil || len(text) != 36 {
		return nil, t.newTextError(text, "write hex digits in groups of 8-4-4-4-12")
	}
	return c.appendChecked(t, dst, u[:])
}

func (c uuidCodec) appendChecked(t *Type, dst, v []byte) ([]byte, error) {
	start := len(dst)
	dst = append(dst, v...)
	_, err := c.normalize(t, dst[start:])
	return dst, err
}

func (c uuidCodec) fromGo(t *Type, dst []byte, x any) ([]byte, error) {
	switch x := x.(type) {
	case uuid.UUID:
		return c.appendChecked(t, dst, x[:])
	case [16]byte:
		return c.appendChecked(t, dst, x[:])
	case []byte:
		if x != nil {
			return c.appendChecked(t, dst, x)
		}
	}
	return t.fromGoString(dst, x)
}

func (uuidCodec) scan(_ *Type, v []byte, dest any) error {
	switch d := dest.(type) {
	case *uuid.UUID:
		*d = uuid.UUID(v)
	case *[16]byte:
		*d = [16]byte(v)
	case *[]byte:
		*d = bytes.Clone(v)
	default:
		return errMismatch
	}
	return nil
}

func (uuidCodec) toGo(_ *Type, v []byte) any { return uuid.UUID(v) }
