package dump_test

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/remote"
	"github.com/ebbdb/ebb/server/ebbtest"
	"github.com/ebbdb/ebb/shell"
)

func runWithSeeds(t *testing.T, seeds uint64, test func(t *testing.T, seed uint64)) {
	for seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { test(t, seed) })
	}
}

// loadDump runs a dump in the shell, as a pipe to ebb would.
func loadDump(t testing.TB, c conn.Conn, cql string) {
	t.Helper()
	var out bytes.Buffer
	if err := shell.New(c, shell.Options{Stdout: &out, Stderr: &out}).RunScript(t.Context(), "dump", strings.NewReader(cql)); err != nil || out.Len() > 0 {
		t.Fatalf("%v: %s", err, &out)
	}
}

func requireSameCells(t *testing.T, actual, expected *engine.DB, tables []table) {
	t.Helper()
	for _, tb := range tables {
		requireSameLines(t, tb.name.String(), readCells(t, conn.NewEmbedded(actual, ""), tb.name, "EXPIRY"), readCells(t, conn.NewEmbedded(expected, ""), tb.name, "EXPIRY"))
	}
}

// requireSameRowMarkers deletes every cell, and then compares the rows that only their row markers
// keep live: their expiration times, and which of them survive a delete at each timestamp.
func requireSameRowMarkers(t *testing.T, actual, expected testStore, tb table) {
	t.Helper()
	var names, where []string
	for _, k := range tb.key {
		names = append(names, k.name)
		where = append(where, k.name+" = ?")
	}
	selectKeys := "SELECT " + strings.Join(names, ", ") + ", EXPIRY(*) FROM " + tb.name.String()
	deleteInBoth := func(target, using string) {
		cql := fmt.Sprintf("DELETE %s FROM %s %s WHERE %s", target, tb.name, using, strings.Join(where, " AND "))
		requireNoError(t, conn.QueryEachRow(t.Context(), conn.NewEmbedded(expected.DB, ""), selectKeys, func(row [][]byte) {
			for _, s := range []testStore{actual, expected} {
				if key := row[:len(tb.key)]; key[len(key)-1] != nil {
					(&generator{t: t, db: s.DB}).exec(cql, key...)
				}
			}
		}))
		requireSameLines(t, "markers", actual.query(selectKeys), expected.query(selectKeys))
	}
	for _, c := range tb.nonKeyColumns {
		if !c.static {
			deleteInBoth(c.name, "")
		}
	}
	for _, timestamp := range []int{-5, 1, 2, 3, 4} {
		deleteInBoth("", fmt.Sprint("USING TIMESTAMP ", timestamp))
	}
}

func TestRoundTrip(t *testing.T) {
	runWithSeeds(t, 30, func(t *testing.T, seed uint64) {
		source := openStore(t, startTime, "")
		tables := populateKeyspace(t, seed, source.DB, source.clock.Advance)
		cql, _ := source.dump(engine.DumpOptions{Cassandra: seed%3 == 2})
		source.clock.Advance([]time.Duration{0, 20 * time.Second, 90 * time.Second, 24 * time.Hour}[seed%4])
		loaded := openStore(t, source.Now(), "")
		loadDump(t, conn.NewEmbedded(loaded.DB, ""), cql)

		requireSameCells(t, loaded.DB, source.DB, tables)
		if seed%3 != 2 {
			loadedSchema := regexp.MustCompile(`\n +AND expiry_log_after = \d+`).ReplaceAllString(loaded.query("DESCRIBE SCHEMA"), "")
			requireSameLines(t, "schema", loadedSchema, source.query("DESCRIBE SCHEMA"))
		} else if extension := regexp.MustCompile(`(?m)^[^-].*(EXPIRY|DEFAULT TTL|max_time_to_live|expiry_log)`).FindString(cql); extension != "" {
			t.Errorf("not standard CQL: %s", extension)
		}
		for _, tb := range tables[:3] {
			requireSameRowMarkers(t, loaded, source, tb)
		}
	})
}

func TestRoundTripThroughServers(t *testing.T) {
	runWithSeeds(t, 8, func(t *testing.T, seed uint64) {
		source, target := ebbtest.Start(t), ebbtest.Start(t)
		tables := populateKeyspace(t, seed, source.DB, source.Advance)
		target.Advance(source.Now().Sub(target.Now()))
		dial := func(s *ebbtest.Server) *remote.Conn {
			c, err := remote.Dial(t.Context(), remote.Options{Address: s.Addr})
			requireNoError(t, err)
			t.Cleanup(func() { requireNoError(t, c.Close()) })
			return c
		}
		var cql strings.Builder
		requireNoError(t, engine.DumpFrom(t.Context(), dial(source), &cql, engine.DumpOptions{}))
		loadDump(t, dial(target), cql.String())
		// Inferred row markers must keep each row live for exactly as long as the original ones.
		for _, step := range []time.Duration{0, 25 * time.Second, 60 * time.Second, 24 * time.Hour} {
			source.Advance(step)
			target.Advance(step)
			requireSameCells(t, target.DB, source.DB, tables)
		}
	})
}

// ALTER TYPE can leave a column with a type that CREATE TABLE rejects.
func TestDumpFreezesCollectionAddedToType(t *testing.T) {
	source := ebbtest.Start(t)
	requireNoError(t, source.DB.RunScript(t.Context(), strings.NewReader(createKeyspace+`
		CREATE TYPE ks.person (name text);
		CREATE TABLE ks.t (k int PRIMARY KEY, unfrozen ks.person, packed frozen<ks.person>);
		ALTER TYPE ks.person ADD tags set<int>;
		INSERT INTO ks.t (k, unfrozen, packed) VALUES (1, {name: 'Ada', tags: {1, 2}}, {tags: {3}});`)))
	c, err := remote.Dial(t.Context(), remote.Options{Address: source.Addr})
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, c.Close()) })
	var localDump, remoteDump strings.Builder
	requireNoError(t, source.DB.Dump(t.Context(), &localDump, engine.DumpOptions{}))
	requireNoError(t, engine.DumpFrom(t.Context(), c, &remoteDump, engine.DumpOptions{}))
	for _, cql := range []string{localDump.String(), remoteDump.String()} {
		assertContains(t, filterLines(cql, "-- Note"), "collections in type ks.person become frozen")
		requireSameLines(t, "rows", openStore(t, startTime, cql).query("SELECT * FROM ks.t"), queryRows(t, c, "SELECT * FROM ks.t"))
	}
}
