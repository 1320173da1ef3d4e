package server

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/server/internal/frame"
)

// rawClient sends raw frames, to test requests that no driver would send and
// response fields that no driver exposes.
type rawClient struct {
	tb      testing.TB
	socket  net.Conn
	version frame.Version
	reader  *bufio.Reader
	writer  *frame.Writer
	// segmented is set after a v5 handshake, and payloads then holds what has been received.
	segmented bool
	payloads  bytes.Buffer
}

type testResponse struct {
	frame.Header
	body []byte
}

// encodeFields encodes strings as [string], longString as [long string], and other values in big-endian binary.
func encodeFields(fields ...any) (b []byte) {
	for _, field := range fields {
		switch f := field.(type) {
		case string:
			b = append(binary.BigEndian.AppendUint16(b, uint16(len(f))), f...)
		case longString:
			b = append(binary.BigEndian.AppendUint32(b, uint32(len(f))), f...)
		default:
			b, _ = binary.Append(b, binary.BigEndian, f)
		}
	}
	return b
}

type longString string

const consistencyOne = uint16(1)

var startupBody = encodeFields(uint16(1), "CQL_VERSION", "3.0.0")

func encodeRequest(v frame.Version, flags byte, stream int, op frame.Opcode, payload []byte) []byte {
	return encodeFields(byte(v), flags, int16(stream), byte(op), longString(payload))
}

// encodeOptions encodes the consistency, the flags and the optional fields that the flags select.
func encodeOptions(v frame.Version, flags uint32, fields ...any) []byte {
	if v == frame.V4 {
		return encodeFields(consistencyOne, byte(flags), encodeFields(fields...))
	}
	return encodeFields(consistencyOne, flags, encodeFields(fields...))
}

func encodeQuery(v frame.Version, stream int, cql string) []byte {
	return encodeRequest(v, 0, stream, frame.OpQuery, encodeFields(longString(cql), encodeOptions(v, 0)))
}

// dial connects, with no handshake.
func (s *testServer) dial(v frame.Version) *rawClient {
	s.tb.Helper()
	socket, err := net.Dial("tcp", s.address)
	requireNoError(s.tb, err)
	s.tb.Cleanup(func() { _ = socket.Close() })
	requireNoError(s.tb, socket.SetDeadline(time.Now().Add(testTimeout)))
	return &rawClient{tb: s.tb, socket: socket, version: v, reader: bufio.NewReaderSize(socket, 64<<10), writer: frame.NewWriter(socket)}
}

func (s *testServer) connect(v frame.Version) *rawClient {
	s.tb.Helper()
	c := s.dial(v)
	requireEqual(s.tb, c.sendStartup(startupBody).Op, frame.OpReady)
	return c
}

func (c *rawClient) sendStartup(payload []byte) testResponse {
	c.tb.Helper()
	r := c.roundTrip(frame.OpStartup, payload)
	c.segmented = c.version == frame.V5
	c.writer.Configure(c.version, frame.None)
	return r
}

func (c *rawClient) send(frames ...[]byte) {
	c.tb.Helper()
	requireNoError(c.tb, c.writer.Write(bytes.Join(frames, nil)))
}

func (c *rawClient) sendRaw(b []byte) {
	c.tb.Helper()
	_, err := c.socket.Write(b)
	requireNoError(c.tb, err)
}

func (c *rawClient) roundTrip(op frame.Opcode, payload []byte) testResponse {
	c.tb.Helper()
	c.send(encodeRequest(c.version, 0, 1, op, payload))
	return c.receive()
}

func (c *rawClient) query(cql string) testResponse {
	c.tb.Helper()
	c.send(encodeQuery(c.version, 1, cql))
	return c.receive()
}

// prepare returns the start of an EXECUTE body: the statement id and, in v5, the result metadata id.
func (c *rawClient) prepare(cql string) []byte {
	c.tb.Helper()
	payload, size := encodeFields(longString(cql)), 18
	if c.version == frame.V5 {
		payload, size = encodeFields(payload, uint32(0)), 36
	}
	return c.requireResult(c.roundTrip(frame.OpPrepare, payload))[4 : 4+size]
}

// Read returns the bytes of frames, with any segment framing removed.
func (c *rawClient) Read(b []byte) (int, error) {
	if !c.segmented {
		return c.reader.Read(b)
	}
	for c.payloads.Len() == 0 {
		header, err := c.reader.Peek(6)
		if err != nil {
			return 0, err
		}
		size := int(binary.LittleEndian.Uint32(header) & 0x1FFFF)
		if _, err := io.CopyN(&c.payloads, c.reader, int64(6+size+4)); err != nil {
			return 0, err
		}
		c.payloads.Next(6)
		c.payloads.Truncate(size)
	}
	return c.payloads.Read(b)
}

func (c *rawClient) receive() testResponse {
	c.tb.Helper()
	var header [frame.HeaderSize]byte
	_, err := io.ReadFull(c, header[:])
	requireNoError(c.tb, err)
	r := testResponse{Header: frame.ParseHeader(header[:])}
	r.body = make([]byte, r.Length)
	_, err = io.ReadFull(c, r.body)
	requireNoError(c.tb, err)
	return r
}

func (c *rawClient) requireResult(r testResponse) []byte {
	c.tb.Helper()
	if r.Op != frame.OpResult {
		c.tb.Fatalf("got opcode %#x with %.300q, expected a result", r.Op, r.body)
	}
	return r.body
}

func (c *rawClient) requireError(r testResponse, code protocol.ErrorCode, substring string) {
	c.tb.Helper()
	if r.Op != frame.OpError || protocol.ErrorCode(binary.BigEndian.Uint32(r.body)) != code || !strings.Contains(string(r.body), substring) {
		c.tb.Fatalf("got opcode %#x with %.300q, expected error %#x with %q", r.Op, r.body, code, substring)
	}
}

// requireUsable checks that a query succeeds, and that its response is the next one.
func (c *rawClient) requireUsable() {
	c.tb.Helper()
	if actual := c.requireResult(c.query("SELECT key FROM system.local")); !bytes.HasSuffix(actual, []byte("local")) {
		c.tb.Fatalf("got %q", actual)
	}
}

// requireClosed checks that the server has closed the connection without sending more data.
func (c *rawClient) requireClosed() {
	c.tb.Helper()
	if rest, err := io.ReadAll(c); len(rest) > 0 || errors.Is(err, os.ErrDeadlineExceeded) {
		c.tb.Fatalf("got %.100q and %v, expected the connection closed", rest, err)
	}
}

func forEachVersion(t *testing.T, test func(*testing.T, frame.Version)) {
	t.Run("v4", func(t *testing.T) { test(t, frame.V4) })
	t.Run("v5", func(t *testing.T) { test(t, frame.V5) })
}
