// Package frame is the server's codec for Cassandra's native protocol, versions 4
// and 5: it decodes requests and encodes responses.
//
// A frame is a 9-byte header and a body. In v4 frames follow each other on the
// connection, and each body may be compressed. In v5 they are sent, after the
// handshake, inside checksummed segments, and each segment may be compressed.
// [Reader] and [Writer] hide the difference.
//
// A decoded request aliases the body that it came from, and responses are appended to
// the caller's buffer. No allocation is sized by an unchecked length from the client.
package frame

import (
	"encoding/binary"
	"fmt"

	"github.com/ebbdb/ebb/internal/protocol"
)

// Version is a protocol version.
type Version byte

// The versions that are served.
const (
	V4 Version = 4
	V5 Version = 5
)

// Opcode is the kind of a frame.
type Opcode byte

// The opcodes.
const (
	OpError        Opcode = 0x00
	OpStartup      Opcode = 0x01
	OpReady        Opcode = 0x02
	OpAuthenticate Opcode = 0x03
	OpOptions      Opcode = 0x05
	OpSupported    Opcode = 0x06
	OpQuery        Opcode = 0x07
	OpResult       Opcode = 0x08
	OpPrepare      Opcode = 0x09
	OpExecute      Opcode = 0x0A
	OpRegister     Opcode = 0x0B
	OpEvent        Opcode = 0x0C
	OpBatch        Opcode = 0x0D
	OpAuthResponse Opcode = 0x0F
	OpAuthSuccess  Opcode = 0x10
)

// The flags of a header.
const (
	FlagCompressed    = 0x01
	FlagTracing       = 0x02
	flagCustomPayload = 0x04
	flagWarning       = 0x08
)

const (
	// HeaderSize is the length of a header.
	HeaderSize = 9
	// EventStream is the stream of events, which respond to no request.
	EventStream = -1
)

// Header is the header of a frame.
type Header struct {
	Version Version
	Flags   byte
	Stream  int16
	Op      Opcode
	// Length is the size of the body in bytes.
	Length int64
}

// ParseHeader reads the header that b starts with.
func ParseHeader(b []byte) Header {
	return Header{
		Version: Version(b[0] &^ protocol.ResponseBit),
		Flags:   b[1],
		Stream:  int16(binary.BigEndian.Uint16(b[2:])),
		Op:      Opcode(b[4]),
		Length:  int64(binary.BigEndian.Uint32(b[5:])),
	}
}

// Size returns the length of the frame that b starts with, header included.
func Size(b []byte) int64 { return HeaderSize + int64(binary.BigEndian.Uint32(b[5:])) }

// beginResponse overwrites buf with the header of the response to request. The caller
// appends the body, and then calls finishFrame.
func beginResponse(buf []byte, request Header, op Opcode) []byte {
	buf = append(buf[:0], byte(request.Version)|protocol.ResponseBit, 0, byte(request.Stream>>8), byte(request.Stream), byte(op), 0, 0, 0, 0)
	if op == OpResult && request.Flags&FlagTracing != 0 {
		buf[1] = flagWarning
		buf = appendStringList(buf, "ebb does not trace requests")
	}
	return buf
}

// finishFrame sets the body length in the header of frame, and returns frame.
func finishFrame(frame []byte) []byte {
	binary.BigEndian.PutUint32(frame[5:], uint32(len(frame)-HeaderSize))
	return frame
}

// Error is a protocol-level error, as opposed to a statement's [engine.Error].
type Error struct {
	Code    protocol.ErrorCode
	Message string
	// ID is the statement id of an Unprepared error.
	ID []byte
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an [Error].
func Errorf(code protocol.ErrorCode, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func protocolErrorf(format string, args ...any) error {
	return Errorf(protocol.ProtocolError, format, args...)
}
