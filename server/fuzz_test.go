package server

import (
	"bytes"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/golang/snappy"

	"github.com/ebbdb/ebb/server/internal/frame"
)

// replayConn is a connection that replays its input and records its output.
type replayConn struct {
	net.Conn
	in  io.Reader
	out bytes.Buffer
}

func (t *replayConn) Read(b []byte) (int, error)     { return t.in.Read(b) }
func (t *replayConn) Write(b []byte) (int, error)    { return t.out.Write(b) }
func (*replayConn) Close() error                     { return nil }
func (*replayConn) LocalAddr() net.Addr              { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }
func (t *replayConn) RemoteAddr() net.Addr           { return t.LocalAddr() }
func (*replayConn) SetReadDeadline(time.Time) error  { return nil }
func (*replayConn) SetWriteDeadline(time.Time) error { return nil }

// The ways in which FuzzFrames sends its input.
const (
	modeHandshake = iota
	modeV4
	modeV4Snappy
	modeV4LZ4
	modeV5
	modeV5LZ4
	// modeV5Payload gives the input valid checksums, so that it reaches the frame decoder.
	modeV5Payload
	modeCount
)

// FuzzFrames checks that no input panics, hangs, leaks a reservation or logs a server error.
func FuzzFrames(f *testing.F) {
	s := startServer(f)
	s.fillPartition(1, 5, 10)
	const selectRows, insertRow = "SELECT * FROM ks.t WHERE k = ?", "INSERT INTO ks.t (k, c, v) VALUES (2, ?, 'v')"
	one := encodeFields(uint16(1), int32(4), int32(1))
	for mode, v := range map[byte]frame.Version{modeV4: frame.V4, modeV5Payload: frame.V5} {
		c := s.connect(v)
		selectID := c.prepare(selectRows)
		insertID := c.prepare(insertRow)
		f.Add(byte(modeHandshake), encodeFields(encodeRequest(v, 0, 0, frame.OpOptions, nil), encodeRequest(v, 0, 1, frame.OpStartup, startupBody)))
		f.Add(mode, encodeRequest(v, 0, 1, frame.OpRegister, encodeFields(uint16(1), "SCHEMA_CHANGE")))
		f.Add(mode, encodeRequest(v, 4, 1, frame.OpPrepare, encodeFields(uint16(1), "a", longString("b"), longString(selectRows), uint32(1), "ks")))
		f.Add(mode, encodeRequest(v, 0, 1, frame.OpExecute, encodeFields(selectID, encodeOptions(v, 0x3F, one, int32(2), longString("\x01\x05\x01\x01a"), uint16(8), int64(1)))))
		f.Add(mode, encodeRequest(v, 2, 1, frame.OpExecute, encodeFields(selectID, encodeOptions(v, 0x1C5, uint16(1), "k", int32(4), int32(1), int32(2), "ks", int32(5)))))
		f.Add(mode, encodeRequest(v, 0, 1, frame.OpBatch, encodeFields(byte(0), uint16(2), byte(1), insertID[:18], one, byte(0), longString(insertRow), one, encodeOptions(v, 0))))
		f.Add(mode, encodeFields(encodeQuery(v, 1, "USE ks"), encodeQuery(v, 2, "SELECT v FROM t")))
	}
	text := encodeFields(longString("USE ks"), encodeOptions(frame.V4, 0))
	f.Add(byte(modeV4Snappy), encodeRequest(frame.V4, 1, 1, frame.OpQuery, snappy.Encode(nil, text)))
	f.Add(byte(modeV4LZ4), encodeRequest(frame.V4, 1, 1, frame.OpQuery, encodeFields(uint32(len(text)), byte(len(text)<<4), text)))
	f.Add(byte(modeV5), encodeSegments(encodeQuery(frame.V5, 1, "USE ks"), frame.None))
	f.Add(byte(modeV5LZ4), encodeSegments(encodeQuery(frame.V5, 1, "USE ks"+strings.Repeat(" ", 300)), frame.LZ4))

	var failures bytes.Buffer
	s.Logger = slog.New(slog.NewTextHandler(&failures, &slog.HandlerOptions{Level: slog.LevelError}))
	f.Fuzz(func(t *testing.T, mode byte, input []byte) {
		v, compression := frame.V4, frame.None
		mode %= modeCount
		if mode >= modeV5 {
			v = frame.V5
		}
		switch mode {
		case modeV4Snappy:
			compression = frame.Snappy
		case modeV4LZ4, modeV5LZ4:
			compression = frame.LZ4
		case modeV5Payload:
			input = encodeSegments(input[:min(len(input), 100_000)], frame.None)
		}
		if mode != modeHandshake {
			input = append(encodeRequest(v, 0, 0, frame.OpStartup, encodeFields(uint16(2), "CQL_VERSION", "3.0.0", "COMPRESSION", string(compression))), input...)
		}
		socket := &replayConn{in: bytes.NewReader(input)}
		newConn(s.Server, socket, false).serve()
		if failures.Len() > 0 || s.budget.Used() != 0 {
			t.Fatalf("%d bytes are still reserved, and the log has: %s", s.budget.Used(), failures.Next(failures.Len()))
		}
		if mode > modeHandshake && mode < modeV5 {
			frames := socket.out.Bytes()
			for len(frames) > 0 {
				requireEqual(t, frames[0], 0x84)
				frames = frames[frame.Size(frames):]
			}
		}
	})
}

func encodeSegments(frames []byte, c frame.Compression) []byte {
	var out bytes.Buffer
	w := frame.NewWriter(&out)
	w.Configure(frame.V5, c)
	_ = w.Write(frames) // a buffer does not fail
	return out.Bytes()
}
