package main

import (
	"crypto/tls"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/server"
	"github.com/ebbdb/ebb/server/ebbtest"
)

const hostPassword = "open sesame"

// startSecureServer starts a server that requires hostPassword and TLS. Its certificate,
// which is for 127.0.0.1 and example.com, is ca.pem in dir.
func startSecureServer(t *testing.T, dir string) (address string) {
	t.Helper()
	sample := httptest.NewTLSServer(nil)
	sample.Close()
	db, err := engine.Open("", engine.Options{InMemory: true})
	if err != nil {
		t.Fatal(err)
	}
	listener, err := server.Listen("127.0.0.1:0", true)
	if err != nil {
		t.Fatal(err)
	}
	srv := server.New(db)
	srv.Password, srv.TLS = hostPassword, &tls.Config{Certificates: sample.TLS.Certificates}
	go func() { _ = srv.Serve(listener) }() // it returns after Close
	t.Cleanup(func() { _, _ = srv.Close(), db.Close() })
	for name, text := range map[string][]byte{
		"ca.pem": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: sample.Certificate().Raw}),
		"right":  []byte(hostPassword + "\r\n"), "wrong": []byte("guess"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return listener.Addr().String()
}

func TestHostLogin(t *testing.T) {
	dir := t.TempDir()
	secure, plain := "--host "+startSecureServer(t, dir), "--host "+ebbtest.Start(t).Addr
	const login = " -u ann --password-file right"
	for args, expected := range map[string]string{
		plain:                               "",
		secure + " --ssl-ca ca.pem" + login: "",
		secure + " --ssl-ca ca.pem -u ann":  "", // from the environment
		secure + " --ssl-no-verify" + login: "",
		secure + " --ssl" + login:           "--ssl-ca",
		secure + login:                      "give --ssl",
		secure + " --ssl-ca ca.pem":         "give the user with -u",
		secure + " --ssl-ca right":          "no PEM certificate",
		plain + " --memory":                 "either --host or --memory",
		plain + " --consistency most":       "LOCAL_QUORUM",
		plain + " --password-file right":    "needs a user",
		plain + " -k nope":                  "nope",
		"--ssl":                             "--ssl needs --host",
		"--host=":                           "not a server's address",

		secure + " --ssl-ca ca.pem -u ann --password-file wrong":          "password",
		secure + " --ssl-ca ca.pem --ssl-server-name example.com" + login: "",
		secure + " --ssl-ca ca.pem --ssl-server-name other.test" + login:  "--ssl-server-name",
	} {
		cmd := newCommand(t, dir, append(strings.Fields(args), "-e", "SELECT cluster_name FROM system.local")...)
		cmd.Env = append(cmd.Env, "EBB_PASSWORD="+hostPassword)
		actual := runProcess(t, cmd)
		isConnected := actual.code == 0 && strings.Contains(actual.stdout, "(1 rows)")
		hasExpectedError := actual.code == exitCannotStart && strings.Contains(actual.stderr, expected)
		if expected == "" && !isConnected || expected != "" && !hasExpectedError {
			t.Errorf("%s: actual %+v, expected %q", args, actual, expected)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, defaultDataDir)); err == nil {
		t.Error("a store was created")
	}
}

func TestExampleThroughHost(t *testing.T) {
	const script = createTable + `INSERT INTO t (k, v) VALUES (1, 'a') USING TTL 10; CONSISTENCY QUORUM;
		UPDATE t SET v = 'b' WHERE k = 1 IF v = 'x'; SELECT k, v, TTL(v) FROM t; DESCRIBE TABLES; ADVANCE 10s; SELECT * FROM t; SELECT * FORM t;`
	dir := t.TempDir()
	expected := runProcess(t, newCommand(t, dir, append(manualClockFlags, "-e", script)...))
	if actual := runProcess(t, newCommand(t, dir, "--host", ebbtest.Start(t).Addr, "-e", script)); actual != expected || actual.code != exitFailed {
		t.Errorf("actual %+v\nexpected %+v", actual, expected)
	}
}

func TestExpiryScriptsThroughHost(t *testing.T) {
	for _, name := range []string{"where_expiry", "show_expiry", "copy_expiry"} {
		path, err := filepath.Abs("../../testdata/expiry/" + name + ".cql")
		if err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		host := ebbtest.Start(t)
		expected := runProcess(t, newCommand(t, dir, "--memory", "--now", host.Now().UTC().Format(time.RFC3339), "--continue", "-f", path))
		if actual := runProcess(t, newCommand(t, dir, "--host", host.Addr, "--continue", "-f", path)); actual != expected {
			t.Errorf("%s: actual %+v\nexpected %+v", name, actual, expected)
		}
	}
}
