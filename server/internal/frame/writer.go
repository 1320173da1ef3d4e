package frame

import (
	"io"
	"sync"
)

// Writer writes a connection's responses. It is not safe for concurrent use.
type Writer struct {
	dst         io.Writer
	segmented   bool
	compression Compression
}

// NewWriter returns a writer of uncompressed frames without segments.
func NewWriter(dst io.Writer) *Writer { return &Writer{dst: dst} }

// Configure switches to the version and compression that STARTUP negotiated.
func (w *Writer) Configure(v Version, c Compression) { w.segmented, w.compression = v == V5, c }

var writeBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Write sends whole frames, in as few system calls as a bounded buffer allows.
func (w *Writer) Write(frames []byte) (err error) {
	if !w.segmented && w.compression == None {
		_, err := w.dst.Write(frames)
		return err
	}
	pooled := writeBuffers.Get().(*[]byte)
	buf := (*pooled)[:0]
	// splitRemaining is the number of unwritten bytes of a frame that is too large for one segment.
	splitRemaining := 0
	for len(frames) > 0 && err == nil {
		var n int
		if !w.segmented {
			n = int(Size(frames))
			buf = w.compression.appendFrame(buf, frames[:n])
		} else {
			if splitRemaining == 0 {
				n = measureWholeFrames(frames)
				if n == 0 {
					splitRemaining = int(Size(frames))
				}
			}
			selfContained := splitRemaining == 0
			if !selfContained {
				n = min(splitRemaining, maxPayloadSize)
				splitRemaining -= n
			}
			buf = appendSegment(buf, frames[:n], selfContained, w.compression)
		}
		frames = frames[n:]
		if len(frames) == 0 || len(buf) >= maxPayloadSize {
			_, err = w.dst.Write(buf)
			buf = buf[:0]
		}
	}
	if cap(buf) <= 4*maxPayloadSize {
		*pooled = buf
		writeBuffers.Put(pooled)
	}
	return err
}

// measureWholeFrames returns the length of the leading frames that fit in one segment.
func measureWholeFrames(frames []byte) int {
	if len(frames) <= maxPayloadSize {
		return len(frames)
	}
	n := 0
	for {
		next := n + int(Size(frames[n:]))
		if next > maxPayloadSize {
			return n
		}
		n = next
	}
}
