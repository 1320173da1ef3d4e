package frame

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// A segment is a little-endian header with a CRC24, a payload and its CRC32. The
// header has 17 bits for the payload's length, on a compressed connection 17 for
// its decompressed length (0 if it is not compressed), and the self-contained bit.
const (
	lengthBits     = 17
	maxPayloadSize = 1<<lengthBits - 1
	crc24Size      = 3
	crc32Size      = 4
)

// segmentHeader describes a segment. A self-contained one holds whole frames,
// and any other a part of one frame.
type segmentHeader struct {
	length, decompressedLength int
	selfContained              bool
}

// getSegmentLayout returns the size of a header without its CRC, and the index of its self-contained bit.
func getSegmentLayout(c Compression) (size, bit int) {
	if c == None {
		return 3, lengthBits
	}
	return 5, 2 * lengthBits
}

func getSegmentHeaderSize(c Compression) int {
	size, _ := getSegmentLayout(c)
	return size + crc24Size
}

func parseSegmentHeader(b []byte, c Compression) (h segmentHeader, err error) {
	size, bit := getSegmentLayout(c)
	var word [8]byte
	copy(word[:], b[:size+crc24Size])
	bits := binary.LittleEndian.Uint64(word[:])
	if computeCRC24(b[:size]) != uint32(bits>>(8*size)) {
		return h, protocolErrorf("segment header checksum mismatch (CRC24)")
	}
	h.length = int(bits & maxPayloadSize)
	h.selfContained = bits>>bit&1 != 0
	if c != None {
		h.decompressedLength = int(bits >> lengthBits & maxPayloadSize)
	}
	return h, nil
}

func (h segmentHeader) encode(b []byte, c Compression) {
	size, bit := getSegmentLayout(c)
	bits := uint64(h.length) | uint64(h.decompressedLength)<<lengthBits
	if h.selfContained {
		bits |= 1 << bit
	}
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], bits)
	binary.LittleEndian.PutUint64(word[:], bits|uint64(computeCRC24(word[:size]))<<(8*size))
	copy(b, word[:size+crc24Size])
}

func appendSegment(dst, payload []byte, selfContained bool, c Compression) []byte {
	start, size := len(dst), getSegmentHeaderSize(c)
	dst = slices.Grow(dst, size+len(payload)+crc32Size)[:start+size]
	h := segmentHeader{selfContained: selfContained}
	if compressed, ok := c.appendBlock(dst, payload); ok {
		dst, h.decompressedLength = compressed, len(payload)
	} else {
		dst = append(dst, payload...)
	}
	h.length = len(dst) - start - size
	h.encode(dst[start:], c)
	return binary.LittleEndian.AppendUint32(dst, computePayloadCRC(dst[start+size:]))
}

var payloadSeed = crc32.ChecksumIEEE([]byte{0xFA, 0x2D, 0x55, 0xCA})

func computePayloadCRC(payload []byte) uint32 {
	return crc32.Update(payloadSeed, crc32.IEEETable, payload)
}

var crc24Table = func() (table [256]uint32) {
	for i := range table {
		crc := uint32(i) << 16
		for range 8 {
			crc <<= 1
			if crc&(1<<24) != 0 {
				crc ^= 0x1974F0B
			}
		}
		table[i] = crc
	}
	return table
}()

func computeCRC24(b []byte) uint32 {
	crc := uint32(0x875060)
	for _, c := range b {
		crc = crc<<8&0xFFFFFF ^ crc24Table[byte(crc>>16)^c]
	}
	return crc
}
