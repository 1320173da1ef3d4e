package server

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"testing"

	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/server/internal/frame"
)

func TestHandshakeRejectsUnsupportedVersions(t *testing.T) {
	s := startServer(t)
	for version, options := range map[int][]byte{
		2: {2, 0, 7, byte(frame.OpOptions), 0, 0, 0, 0}, 3: encodeRequest(3, 0, 7, frame.OpOptions, nil),
		6: encodeRequest(6, 0, 7, frame.OpOptions, nil), 0x42: encodeRequest(0x42, 0, 7, frame.OpStartup, startupBody),
	} {
		c := s.dial(frame.V5)
		c.sendRaw(options)
		r := c.receive()
		c.requireError(r, protocol.ProtocolError, fmt.Sprintf("Invalid or unsupported protocol version (%d); supported versions are (4/v4, 5/v5)", version))
		requireEqual(t, []int{int(r.Version), int(r.Stream)}, []int{5, 7})
		c.requireClosed()
	}
}

func TestHandshakeRejectsMalformedRequests(t *testing.T) {
	s := startServer(t)
	for substring, sent := range map[string][]byte{
		"before STARTUP":                        encodeQuery(frame.V5, 0, "SELECT * FROM ks.t"),
		"needs a CQL_VERSION":                   encodeRequest(frame.V5, 0, 0, frame.OpStartup, encodeFields(uint16(0))),
		`does not support compression "snappy"`: encodeRequest(frame.V5, 0, 0, frame.OpStartup, encodeFields(uint16(2), "CQL_VERSION", "3.0.0", "COMPRESSION", "snappy")),
		"body is truncated":                     encodeRequest(frame.V4, 0, 0, frame.OpStartup, startupBody[:9]),
		"before login":                          encodeFields(byte(4), byte(0), int16(0), byte(frame.OpStartup), uint32(maxHandshakeSize+1)),
		"no compression":                        encodeRequest(frame.V4, frame.FlagCompressed, 0, frame.OpStartup, startupBody),
		"protocol version":                      []byte("POST / HTTP/1.1\r\n\r\n"),
	} {
		c := s.dial(frame.V5)
		c.sendRaw(sent)
		c.requireError(c.receive(), protocol.ProtocolError, substring)
		c.requireClosed()
	}
}

func TestHandshakeRejectsRequestsBeforeLogin(t *testing.T) {
	forEachVersion(t, func(t *testing.T, v frame.Version) {
		s := startServer(t, func(s *Server) { s.Password = "secret" })
		for op, payload := range map[frame.Opcode][]byte{
			frame.OpQuery:    encodeFields(longString("DROP KEYSPACE ks"), encodeOptions(v, 0)),
			frame.OpPrepare:  encodeFields(longString("SELECT * FROM ks.t"), uint32(0)),
			frame.OpExecute:  encodeFields("0123456789abcdef", encodeOptions(v, 0)),
			frame.OpBatch:    encodeFields(byte(0), uint16(0), encodeOptions(v, 0)),
			frame.OpRegister: encodeFields(uint16(1), "SCHEMA_CHANGE"),
			frame.OpStartup:  startupBody,
		} {
			c := s.dial(v)
			requireEqual(t, c.sendStartup(startupBody).Op, frame.OpAuthenticate)
			requireEqual(t, c.roundTrip(frame.OpOptions, nil).Op, frame.OpSupported)
			c.requireError(c.roundTrip(op, payload), protocol.ProtocolError, "before login")
			c.requireClosed()
		}
		for _, token := range []longString{"", "secret", "\x00secret\x00", "\x00user\x00secret\x00"} {
			c := s.dial(v)
			c.sendStartup(startupBody)
			c.send(encodeRequest(v, 0, 0, frame.OpAuthResponse, encodeFields(token)), encodeQuery(v, 1, "DROP KEYSPACE ks"))
			c.requireError(c.receive(), protocol.BadCredentials, "password")
			c.requireClosed()
		}
		s.exec("SELECT * FROM ks.t")
	})
}

func TestMalformedBodyFailsOnlyItsRequest(t *testing.T) {
	forEachVersion(t, func(t *testing.T, v frame.Version) {
		c := startServer(t).connect(v)
		text := longString("SELECT * FROM ks.t WHERE k = ?")
		for _, testCase := range []struct {
			op        frame.Opcode
			payload   []byte
			substring string
		}{
			{frame.OpQuery, nil, "body is truncated"},
			{frame.OpQuery, encodeFields(int32(-1)), "body is truncated"},
			{frame.OpQuery, encodeFields(longString("SELECT '\xff'"), encodeOptions(v, 0)), "UTF-8"},
			{frame.OpQuery, encodeFields(text, uint16(99), uint32(0)), "consistency level 99"},
			{frame.OpQuery, encodeFields(text, encodeOptions(v, 1, uint16(65535))), "body is truncated"},
			{frame.OpQuery, encodeFields(text, encodeOptions(v, 1, uint16(1), int32(1<<31-1))), "body is truncated"},
			{frame.OpQuery, encodeFields(text, encodeOptions(v, 1, uint16(1), int32(-3))), "length -3"},
			{frame.OpQuery, encodeFields(text, encodeOptions(v, 0x20, int64(-1<<63))), "timestamp"},
			{frame.OpBatch, encodeFields(byte(3), uint16(0), encodeOptions(v, 0)), "batch type 3"},
			{frame.OpBatch, encodeFields(byte(0), uint16(1), byte(2)), "kind 2"},
			{frame.OpBatch, encodeFields(byte(0), uint16(0), encodeOptions(v, 0x40)), "no names"},
			{frame.OpRegister, encodeFields(uint16(1), "WEATHER"), "unknown event"},
			{frame.OpStartup, startupBody, "opcode"},
			{0x7F, nil, "opcode"},
		} {
			c.requireError(c.roundTrip(testCase.op, testCase.payload), protocol.ProtocolError, testCase.substring)
		}
		c.requireError(c.roundTrip(frame.OpQuery, encodeFields(text, encodeOptions(v, 1, uint16(1), longString("abc")))), protocol.Invalid, "int")
		c.requireError(c.roundTrip(frame.OpBatch, encodeFields(byte(0), uint16(1), byte(1), "", uint16(0), encodeOptions(v, 0))), protocol.Unprepared, "")
		c.requireUsable()
	})
}

func TestFramingErrorClosesOnlyItsConnection(t *testing.T) {
	s := startServer(t)
	otherClient := s.connect(frame.V5)
	segment, _ := hex.DecodeString("090002a4c8c10500000005000000001086284d") // OPTIONS
	flipBit := func(i int) []byte {
		b := bytes.Clone(segment)
		b[i] ^= 1
		return b
	}
	for _, testCase := range []struct {
		version   frame.Version
		sent      []byte
		substring string
	}{
		{frame.V4, encodeRequest(frame.V5, 0, 0, frame.OpOptions, nil), "connection of version 4"},
		{frame.V4, encodeRequest(0x84, 0, 0, frame.OpOptions, nil), "response bit"},
		{frame.V4, encodeRequest(frame.V4, 0, -1, frame.OpOptions, nil), "negative stream"},
		{frame.V5, flipBit(3), "segment header checksum mismatch"},
		{frame.V5, flipBit(8), "segment payload checksum mismatch"},
		{frame.V5, encodeSegments(encodeQuery(frame.V5, 0, "SELECT * FROM ks.t")[:20], frame.None), "part of a frame"},
	} {
		c := s.connect(testCase.version)
		c.sendRaw(testCase.sent)
		r := c.receive()
		c.requireError(r, protocol.ProtocolError, testCase.substring)
		requireEqual(t, r.Stream, 0)
		c.requireClosed()
	}
	for _, b := range segment {
		otherClient.sendRaw([]byte{b})
	}
	requireEqual(t, otherClient.receive().Op, frame.OpSupported)
}

func TestSchemaChangeEvents(t *testing.T) {
	forEachVersion(t, func(t *testing.T, v frame.Version) {
		s := startServer(t)
		listener, other := s.connect(v), s.connect(v)
		for range 2 {
			requireEqual(t, listener.roundTrip(frame.OpRegister, encodeFields(uint16(2), "STATUS_CHANGE", "SCHEMA_CHANGE")).Op, frame.OpReady)
		}
		requireEqual(t, other.roundTrip(frame.OpRegister, encodeFields(uint16(1), "TOPOLOGY_CHANGE")).Op, frame.OpReady)
		requireEvent := func(change []byte) {
			r := listener.receive()
			requireEqual(t, []int{int(r.Op), int(r.Stream)}, []int{int(frame.OpEvent), -1})
			requireEqual(t, r.body, encodeFields("SCHEMA_CHANGE", change))
		}
		for _, step := range []struct {
			cql    string
			change []byte
		}{
			{"CREATE TYPE ks.u (a int)", encodeFields("CREATED", "TYPE", "ks", "u")},
			{"CREATE INDEX ON ks.t (v)", encodeFields("UPDATED", "TABLE", "ks", "t")},
		} {
			requireEqual(t, other.query(step.cql).body, encodeFields(int32(5), step.change))
			requireEvent(step.change)
		}
		requireEqual(t, other.query("CREATE TYPE IF NOT EXISTS ks.u (a int)").body, encodeFields(int32(1)))
		s.exec("DROP KEYSPACE ks") // through the Go API
		requireEvent(encodeFields("DROPPED", "KEYSPACE", "ks"))
		other.requireUsable()
	})
}

func TestUseIsPerConnection(t *testing.T) {
	s := startServer(t)
	a, b := s.connect(frame.V4), s.connect(frame.V4)
	requireEqual(t, a.query(`USE "ks"`).body, encodeFields(int32(3), "ks"))
	a.requireResult(a.query("SELECT * FROM t"))
	b.requireError(b.query("SELECT * FROM t"), protocol.Invalid, "keyspace")
	requireEqual(t, a.prepare("SELECT * FROM ks.t"), b.prepare("SELECT * FROM ks.t"))
	b.requireResult(b.roundTrip(frame.OpExecute, encodeFields(a.prepare("SELECT * FROM t"), encodeOptions(frame.V4, 0))))
}

func TestPreparedMetadata(t *testing.T) {
	s := startServer(t)
	c := s.connect(frame.V5)
	const cql = "SELECT v FROM ks.t WHERE c = :row AND k = ?"
	ids := c.prepare(cql)
	requireEqual(t, startServer(t).connect(frame.V5).prepare(cql), ids)
	columns := encodeFields("ks", "t", "v", uint16(0x0D))
	requireEqual(t, c.roundTrip(frame.OpPrepare, encodeFields(longString(cql), uint32(0))).body, encodeFields(int32(4), ids,
		int32(1), int32(2), int32(1), uint16(1), "ks", "t", "row", uint16(9), "k", uint16(9), int32(1), int32(1), columns))

	const skip = 0x02
	values := encodeFields(uint16(2), int32(4), int32(0), int32(4), int32(0))
	execute := func(c *rawClient, ids []byte, flags uint32) testResponse {
		return c.roundTrip(frame.OpExecute, encodeFields(ids, encodeOptions(c.version, 1|flags, values)))
	}
	full := encodeFields(int32(2), int32(1), int32(1), columns, int32(0))
	requireEqual(t, execute(c, ids, 0).body, full)
	requireEqual(t, execute(c, ids, skip).body, encodeFields(int32(2), int32(4), int32(1), int32(0)))
	requireEqual(t, execute(c, encodeFields(ids[:18], "stale"), skip).body, encodeFields(int32(2), int32(9), int32(1), ids[18:], columns, int32(0)))
	requireEqual(t, execute(s.connect(frame.V4), ids[:18], skip).body, full)

	s.exec("ALTER TABLE ks.t ADD unselected int")
	requireEqual(t, execute(c, ids, skip).body, encodeFields(int32(2), int32(4), int32(1), int32(0)))
	s.exec("ALTER TABLE ks.t DROP v")
	c.requireError(execute(c, ids, skip), protocol.Unprepared, string(ids[:18]))
}

func TestStaleStatementIsUnpreparedOnEachConnection(t *testing.T) {
	s := startServer(t)
	first := s.connect(frame.V4)
	second := s.connect(frame.V4)
	const cql = "SELECT * FROM ks.t"
	id := first.prepare(cql)
	execute := encodeFields(id, encodeOptions(frame.V4, 0))
	for _, change := range []string{"ADD a int", "ADD b int"} {
		s.exec("ALTER TABLE ks.t " + change)
		for _, c := range []*rawClient{first, second} {
			c.requireError(c.roundTrip(frame.OpExecute, execute), protocol.Unprepared, string(id))
			requireEqual(t, c.prepare(cql), id)
			c.requireResult(c.roundTrip(frame.OpExecute, execute))
		}
		first.requireResult(first.roundTrip(frame.OpExecute, execute))
	}
}

func TestNamedValuesInAnyOrder(t *testing.T) {
	c := startServer(t).connect(frame.V4)
	number := func(n int32) longString { return longString(binary.BigEndian.AppendUint32(nil, uint32(n))) }
	c.requireResult(c.roundTrip(frame.OpQuery, encodeFields(longString("INSERT INTO ks.t (k, c, v) VALUES (:k, :c, :v)"),
		encodeOptions(frame.V4, 0x41, uint16(3), "v", longString("named"), "c", number(2), "k", number(1)))))
	requireEqual(t, bytes.HasSuffix(c.requireResult(c.query("SELECT * FROM ks.t")), encodeFields(number(1), number(2), longString("named"))), true)
}

func TestTracingAndCustomPayloads(t *testing.T) {
	c := startServer(t).connect(frame.V4)
	const customPayload, warning = 0x04, 0x08
	c.send(encodeRequest(frame.V4, frame.FlagTracing|customPayload, 1, frame.OpQuery,
		encodeFields(uint16(1), "key", longString("value"), longString("USE ks"), encodeOptions(frame.V4, 0))))
	r := c.receive()
	requireEqual(t, r.Flags, warning)
	requireEqual(t, r.body, encodeFields(uint16(1), "ebb does not trace requests", int32(3), "ks"))
}
