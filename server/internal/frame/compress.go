package frame

import (
	"encoding/binary"
	"slices"

	"github.com/golang/snappy"
	"github.com/pierrec/lz4/v4"
)

// Compression is a connection's algorithm, by its name in STARTUP.
type Compression string

// The algorithms.
const (
	None   Compression = ""
	LZ4    Compression = "lz4"
	Snappy Compression = "snappy"
)

// Compressions lists the algorithms that the version supports.
func (v Version) Compressions() []Compression {
	if v == V5 {
		return []Compression{LZ4}
	}
	return []Compression{Snappy, LZ4}
}

const (
	// minCompressSize is the size in bytes below which data is sent uncompressed.
	minCompressSize = 256
	// maxCompressionRatio is an upper bound on the ratio that either algorithm can achieve.
	maxCompressionRatio = 256
)

// appendBlock appends src, compressed, to dst. If that would save no space it reports
// false, and the caller must ignore the returned slice.
func (c Compression) appendBlock(dst, src []byte) (_ []byte, ok bool) {
	if c == None || len(src) < minCompressSize {
		return dst, false
	}
	var n int
	if c == Snappy {
		dst = slices.Grow(dst, snappy.MaxEncodedLen(len(src)))
		n = len(snappy.Encode(dst[len(dst):cap(dst)], src))
	} else {
		dst = slices.Grow(dst, lz4.CompressBlockBound(len(src)))
		n, _ = lz4.CompressBlock(src, dst[len(dst):cap(dst)], nil) // it fails only if the destination is too small
	}
	return dst[:len(dst)+n], n > 0 && n < len(src)
}

// appendFrame appends a v4 frame, with its body compressed if that makes it smaller.
func (c Compression) appendFrame(dst, frame []byte) []byte {
	body := frame[HeaderSize:]
	compressed := append(dst, frame[:HeaderSize]...) //nolint:gocritic // dst is the fallback
	if c == LZ4 {
		compressed = binary.BigEndian.AppendUint32(compressed, uint32(len(body)))
	}
	compressed, ok := c.appendBlock(compressed, body)
	if !ok {
		return append(dst, frame...)
	}
	compressedFrame := finishFrame(compressed[len(dst):])
	compressedFrame[1] |= FlagCompressed
	return compressed
}

// DecompressedSize returns the size that the compressed body of a v4 frame declares.
func (c Compression) DecompressedSize(body []byte) (int64, error) {
	size := int64(-1)
	switch c {
	case None:
		return 0, protocolErrorf("a frame is compressed, but STARTUP chose no compression")
	case Snappy:
		if n, err := snappy.DecodedLen(body); err == nil {
			size = int64(n)
		}
	case LZ4:
		if len(body) >= 4 {
			size = int64(binary.BigEndian.Uint32(body))
		}
	}
	if size < 0 || size > maxCompressionRatio*int64(len(body)) {
		return 0, c.newCorruptionError()
	}
	return size, nil
}

// Decompress decompresses the body of a v4 frame into dst, whose length must be [Compression.DecompressedSize].
func (c Compression) Decompress(dst, body []byte) error {
	if c == LZ4 {
		return decompressLZ4(dst, body[4:])
	}
	if _, err := snappy.Decode(dst, body); err != nil {
		return c.newCorruptionError()
	}
	return nil
}

func decompressLZ4(dst, block []byte) error {
	if len(dst) == 0 {
		return nil
	}
	if n, err := lz4.UncompressBlock(block, dst); err != nil || n != len(dst) {
		return LZ4.newCorruptionError()
	}
	return nil
}

func (c Compression) newCorruptionError() error {
	return protocolErrorf("the compressed data is not valid %s", c)
}
