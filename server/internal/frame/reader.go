package frame

import (
	"bufio"
	"encoding/binary"
	"io"
	"slices"

	"github.com/ebbdb/ebb/internal/protocol"
)

// readBufferSize is the maximum number of bytes that one system call reads ahead.
const readBufferSize = 32 << 10

// Reader reads a connection's requests. Call [Reader.ReadHeader], and then read exactly
// the body with [Reader.ReadBody]. It is not safe for concurrent use.
type Reader struct {
	src *bufio.Reader
	// version is that of the first frame, and zero before it.
	version Version

	segmented   bool
	compression Compression
	// payload is the unread part of the current segment. It aliases src's buffer, raw or decompressed.
	payload           []byte
	selfContained     bool
	raw, decompressed []byte
	// err is the error of a segment, after which nothing can be read.
	err error

	header [HeaderSize]byte
}

// NewReader returns a reader of uncompressed frames without segments.
func NewReader(src io.Reader) *Reader { return &Reader{src: bufio.NewReaderSize(src, readBufferSize)} }

// Configure switches to the version and compression that STARTUP neframeVersioniated.
func (r *Reader) Configure(v Version, c Compression) { r.segmented, r.compression = v == V5, c }

// HasBufferedFrame reports whether a whole frame of at most maxSize bytes can be read without blocking.
func (r *Reader) HasBufferedFrame(maxSize int64) bool {
	var b []byte
	if r.segmented {
		if len(r.payload) == 0 && r.err == nil && r.hasBufferedSegment() {
			r.err = r.readSegment()
		}
		b = r.payload
	} else {
		b, _ = r.src.Peek(r.src.Buffered())
	}
	return len(b) >= HeaderSize && Size(b) <= min(maxSize, int64(len(b)))
}

// ReadHeader reads the next header. With an [*Error] it returns the header to respond to,
// and the connection must then be closed.
func (r *Reader) ReadHeader() (Header, error) {
	b := r.header[:]
	if err := r.readHeaderBytes(b); err != nil {
		return Header{Version: r.version}, err
	}
	h := ParseHeader(b)
	frameVersion := h.Version
	if r.version == 0 {
		if frameVersion != V4 && frameVersion != V5 {
			h.Version = V5
			// Drivers match this exact text before they retry with a lower version.
			return h, protocolErrorf("Invalid or unsupported protocol version (%d); supported versions are (4/v4, 5/v5)", frameVersion)
		}
		r.version = frameVersion
	}
	h.Version = r.version
	switch {
	case frameVersion != r.version:
		return h, protocolErrorf("received a frame of protocol version %d on a connection of version %d", frameVersion, r.version)
	case b[0]&protocol.ResponseBit != 0:
		return h, protocolErrorf("a request has the response bit set in its version byte")
	case h.Stream < 0:
		err := protocolErrorf("a request has the negative stream id %d", h.Stream)
		h.Stream = 0
		return h, err
	}
	return h, nil
}

func (r *Reader) readHeaderBytes(b []byte) error {
	if r.version == 0 {
		// Versions 1 and 2 have a shorter header, with one byte for the stream.
		legacyHeader, _ := r.src.Peek(HeaderSize - 1)
		if len(legacyHeader) == HeaderSize-1 && legacyHeader[0] < 3 {
			b[0] = legacyHeader[0] // version
			b[3] = legacyHeader[2] // stream
			return nil
		}
	}
	for r.segmented && len(r.payload) == 0 && r.err == nil {
		r.err = r.readSegment()
	}
	return r.ReadBody(b)
}

// ReadBody fills b with the next bytes of the current frame.
func (r *Reader) ReadBody(b []byte) error {
	if !r.segmented {
		_, err := io.ReadFull(r.src, b)
		return err
	}
	for r.err == nil {
		n := copy(b, r.payload)
		b, r.payload = b[n:], r.payload[n:]
		if len(b) == 0 {
			return nil
		}
		if !r.selfContained {
			r.err = r.readSegment()
		}
		if r.selfContained {
			r.err = protocolErrorf("a self-contained segment holds part of a frame")
		}
	}
	return r.err
}

func (r *Reader) hasBufferedSegment() bool {
	b, _ := r.src.Peek(r.src.Buffered())
	size := getSegmentHeaderSize(r.compression)
	return len(b) >= size && len(b) >= size+int(binary.LittleEndian.Uint32(b)&maxPayloadSize)+crc32Size
}

func (r *Reader) readSegment() error {
	b, err := r.readN(getSegmentHeaderSize(r.compression))
	if err != nil {
		return err
	}
	h, err := parseSegmentHeader(b, r.compression)
	if err != nil {
		return err
	}
	if b, err = r.readN(h.length + crc32Size); err != nil {
		return err
	}
	payload := b[:h.length]
	if computePayloadCRC(payload) != binary.LittleEndian.Uint32(b[h.length:]) {
		return protocolErrorf("segment payload checksum mismatch (CRC32 of %d bytes)", h.length)
	}
	if h.decompressedLength > 0 {
		r.decompressed = slices.Grow(r.decompressed[:0], h.decompressedLength)[:h.decompressedLength]
		if err := decompressLZ4(r.decompressed, payload); err != nil {
			return err
		}
		payload = r.decompressed
	}
	r.payload, r.selfContained = payload, h.selfContained
	return nil
}

// readN returns the next n bytes, which are valid until its next call.
func (r *Reader) readN(n int) ([]byte, error) {
	if n > readBufferSize {
		r.raw = slices.Grow(r.raw[:0], n)[:n]
		_, err := io.ReadFull(r.src, r.raw)
		return r.raw, err
	}
	b, err := r.src.Peek(n)
	if err == nil {
		_, err = r.src.Discard(n)
	}
	return b, err
}
