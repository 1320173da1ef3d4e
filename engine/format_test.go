package engine

import (
	"errors"
	"flag"
	"os"
	"strings"
	"testing"
	"time"
)

var newStoreVersion = flag.String("add-store", "", "create the store of a new format `version`, such as v4, in testdata/format")

const formatDirectory = "../testdata/format/"

// createFormatStore runs v1/make.cql on a new store in directory.
func createFormatStore(t *testing.T, directory string) {
	t.Helper()
	script, err := os.ReadFile(formatDirectory + "v1/make.cql")
	requireNoError(t, err)
	clock := NewManualClock(testStart)
	db, err := Open(directory, Options{Keyspace: "ks", Clock: clock})
	requireNoError(t, err)
	// A store on disk rejects ADVANCE, so the test advances the clock itself.
	before, after, _ := strings.Cut(string(script), "ADVANCE 10s;")
	requireNoError(t, db.RunScript(background, strings.NewReader(before)))
	clock.Advance(10 * time.Second)
	requireNoError(t, errors.Join(db.RunScript(background, strings.NewReader(after)), db.Close()))
}

// The committed stores fail when the code can no longer read an earlier format. The
// newly created store shows whether the cause is the script or the format.
func TestFormat(t *testing.T) {
	if *newStoreVersion != "" {
		createFormatStore(t, formatDirectory+*newStoreVersion+"/store")
	}
	t.Run("new", func(t *testing.T) {
		directory := t.TempDir()
		createFormatStore(t, directory)
		verifyFormatStore(t, directory)
	})
	for _, version := range []string{"v1", "v2", "v3"} {
		t.Run(version, func(t *testing.T) {
			directory := t.TempDir()
			requireNoError(t, os.CopyFS(directory, os.DirFS(formatDirectory+version+"/store")))
			verifyFormatStore(t, directory)
		})
	}
}

func verifyFormatStore(t *testing.T, directory string) {
	t.Helper()
	_, err := Open(directory, Options{MustExist: true, Clock: NewManualClock(testStart.Add(-time.Hour))})
	expectErrorIs(t, err, ErrClockBehind)
	clock := NewManualClock(testStart.Add(20 * time.Second))
	db, err := Open(directory, Options{MustExist: true, Keyspace: "ks", Clock: clock})
	requireNoError(t, err)
	defer func() { requireNoError(t, errors.Join(db.Check(background), db.Close())) }()
	requireNoError(t, db.Check(background))

	// These are out-of-order writes, which the stored tombstones must shadow.
	requireNoError(t, db.RunScript(background, strings.NewReader(`
		UPDATE wide USING TIMESTAMP 99 SET v = 'late', m['gone'] = 3 WHERE p = 1 AND c IN (1, 3, 6);
		UPDATE wide USING TIMESTAMP 99 SET v = 'late' WHERE p IN (1, 2) AND c = 2;
		UPDATE wide USING TIMESTAMP 100 SET v = 'loses to the touched cell' WHERE p = 1 AND c = 1;`)))
	const key = `a = 'é' AND b = 2 AND c = 1.0 AND d = 'x' AND e = 50554d6e-29bb-11e5-b345-feff819cdc9f AND f = -0.5 AND g = -300 AND h = [1, 2]
		AND i = (1, null) AND j = {x: 1, y: 2} AND k = {'a': true} AND l = 5b6962dd-3f90-4c93-8f61-eabfa4a803e2 AND m = 0 AND n = '1969-12-31'
		AND o = '00:00:01' AND p = '10.0.0.1' AND q = 0x00ff AND r = 2.5 AND s = -2 AND u = {3}`
	for _, query := range []struct{ cql, expected string }{
		{`SELECT * FROM scalars WHERE k = 1`, `1 null -9000000000 0xcafe true '2024-02-29' 1.10 0.25 1mo2d3s -1.5 '::1' -300 'é' '13:45:10.500000000' ` +
			`'2024-02-29 13:45:10.123+0000' 50554d6e-29bb-11e5-b345-feff819cdc9f 8 5b6962dd-3f90-4c93-8f61-eabfa4a803e2 123456789012345678901234567890`},
		{`SELECT blob, text, float FROM scalars WHERE k = 2`, `0x '' null`},
		{`SELECT a, b, c, d, f, g, h, i, j, k, p, q, u FROM keyed WHERE ` + key, `'é' 2 1.00 'x' -0.5 -300 [1, 2] (1, null) {x: 1, y: 2, z: null} {'a': true} '10.0.0.1' 0x00ff {3}`},
		{`SELECT p, c, s, v, otp, old, z, l, m, at, f, e FROM wide`, `1 1 'static' 'kept' '4821' null {1.50, 2} [1, 2, 3] {'a': 1} {x: 1, y: 2, z: null} [7] [0.5, 1.5]`},
		{`SELECT TTL(v), TTL(otp), TTL(l), TTL(*), WRITETIME(l) FROM wide`, `980 280 [4980, 4980, 4990] 4990 [101, 100, 102]`},
		{`SELECT c FROM wide WHERE v = 'kept'`, `1`},
		{`SELECT c FROM wide WHERE s = 'static'`, `1`},
		{`SELECT p FROM wide WHERE c = 1`, `1`},
		{`SELECT c FROM wide WHERE m CONTAINS KEY 'a'`, `1`},
		{`SELECT c FROM wide WHERE m['a'] = 1`, `1`},
		{`SELECT c FROM wide WHERE f = [7]`, `1`},
		{`SELECT c FROM wide WHERE z CONTAINS 2`, `1`},
		{`SELECT n FROM counts`, `3`},
		{`SELECT table_name, comment, default_time_to_live FROM system_schema.tables WHERE keyspace_name = 'ks'`,
			`'counts' '' 0; 'keyed' '' 0; 'scalars' 'every scalar type' 0; 'wide' '' 5000`},
		{`SELECT durable_writes, replication['datacenter1'] FROM system_schema.keyspaces WHERE keyspace_name = 'other'`, `false '1'`},
		{`SELECT COUNT(*), MIN(value), MAX(element) FROM system.expiry_log`, `2 '"gone"' '"gone"'`},
		{`TOUCH v FROM wide USING TTL 0 WHERE p = 1 AND c = 1 RETURNING TTL(v)`, `9000`},
	} {
		expectRows(t, db, query.cql, query.expected)
	}
	// The garbage collector finds the next cell to expire through the stored expiry index.
	clock.Advance(280 * time.Second)
	expectRows(t, db, `SELECT seq, value FROM system.expiry_log WHERE keyspace_name = 'ks' AND table_name = 'wide' AND seq > 2`, `3 '"4821"'`)
}
