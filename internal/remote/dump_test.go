package remote

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/server/ebbtest"
)

// startV4Proxy returns the address of a proxy to target that rejects protocol v5.
func startV4Proxy(t *testing.T, target string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, listener.Close()) })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relayV4(client, target)
		}
	}()
	return listener.Addr().String()
}

// relayV4 serves one connection. An I/O error closes it, which the client reports.
func relayV4(client net.Conn, target string) {
	defer func() { _ = client.Close() }()
	header := make([]byte, 9)
	if _, err := io.ReadFull(client, header); err != nil {
		return
	}
	if header[0] != 4 {
		const message = "Invalid or unsupported protocol version (5); supported versions are (4/v4)"
		const protocolErrorCode = 0x0a
		body := append([]byte{0, 0, 0, protocolErrorCode, 0, byte(len(message))}, message...)
		errorHeader := binary.BigEndian.AppendUint32([]byte{0x84, 0, 0, 0, 0}, uint32(len(body)))
		_, _ = client.Write(append(errorHeader, body...))
		return
	}
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	go func() { _, _ = io.Copy(client, server) }()
	_, _ = io.Copy(server, io.MultiReader(bytes.NewReader(header), client))
}

func TestDumpKeepsExpirationOfKeyOnlyRows(t *testing.T) {
	for _, test := range []struct {
		name          string
		useV4, isEbb  bool
		expectedError string
	}{
		{"ebb over v5", false, true, ""},
		{"ebb over v4", true, true, ""},
		{"Cassandra over v5", false, false, ""},
		{"Cassandra over v4", true, false, "it lacks 2 rows with only a key"},
	} {
		t.Run(test.name, func(t *testing.T) {
			server := ebbtest.Start(t, testSchema+`
				INSERT INTO ks.t (k, c) VALUES (1, 1) USING TTL 300;
				INSERT INTO ks.t (k, c) VALUES (1, 2);
				INSERT INTO ks.t (k, c, v) VALUES (1, 3, 'a') USING TTL 600;`)
			address, now := server.Addr, server.Now()
			if test.useV4 {
				address = startV4Proxy(t, address)
			}
			c := dial(t, address)
			c.isEbb = test.isEbb // if false, the dump uses only standard CQL
			var dump strings.Builder
			err := engine.DumpFrom(t.Context(), c, &dump, engine.DumpOptions{Names: []string{"ks.t"}})
			formatExpiry := func(ttl time.Duration) string {
				return " USING EXPIRY '" + now.Add(ttl*time.Second).UTC().Format(time.RFC3339) + "'"
			}
			if expected := "(1, 3, 'a')" + formatExpiry(600); !strings.Contains(dump.String(), expected) {
				t.Errorf("the dump does not contain %q:\n%s", expected, &dump)
			}
			if test.expectedError != "" {
				if err == nil || !strings.Contains(err.Error(), test.expectedError) || strings.Count(dump.String(), "INSERT") != 1 {
					t.Errorf("error %v, expected %q and no row with only a key:\n%s", err, test.expectedError, &dump)
				}
				return
			}
			requireNoError(t, err)
			for _, expected := range []string{"(1, 1)" + formatExpiry(300), "(1, 2) USING TTL 0"} {
				if !strings.Contains(dump.String(), expected) {
					t.Errorf("the dump does not contain %q:\n%s", expected, &dump)
				}
			}
		})
	}
}
