package dump_test

import (
	"strings"
	"testing"
	"time"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/internal/remote"
	"github.com/ebbdb/ebb/server/ebbtest"
)

// retentionScript has cells from before their column's cap, and a count from before its DEFAULT TTL.
const retentionScript = createKeyspace + `
	CREATE TABLE ks.users (k int PRIMARY KEY, email text, tags set<int>);
	INSERT INTO ks.users (k, email) VALUES (1, 'permanent');
	INSERT INTO ks.users (k, email, tags) VALUES (2, 'long', {1}) USING TTL 1d;
	ALTER TABLE ks.users ALTER email SET MAX TTL 1m;
	ALTER TABLE ks.users ALTER tags SET MAX TTL 2m;
	CREATE TABLE ks.limits (k int PRIMARY KEY, hits counter, total counter);
	UPDATE ks.limits SET hits = hits + 3, total = total + 4 WHERE k = 1;
	ALTER TABLE ks.limits ALTER hits SET DEFAULT TTL 1h;
	UPDATE ks.limits SET hits = hits + 5, total = total + 6 WHERE k = 2;
	ALTER TABLE ks.limits ALTER hits SET MAX TTL 30;`

var retentionQueries = []string{
	"DESCRIBE KEYSPACE ks",
	"SELECT k, email, EXPIRY(email), tags, EXPIRY(tags) FROM ks.users",
	"SELECT k, hits, EXPIRY(hits), total FROM ks.limits",
}

func TestDumpKeepsCellsOverCapsAndExpiringCounts(t *testing.T) {
	s := openStore(t, startTime, retentionScript)
	cql, _ := s.dump(engine.DumpOptions{})
	loaded := openStore(t, startTime.Add(time.Minute), cql)
	for _, query := range retentionQueries {
		requireSameLines(t, query, loaded.query(query), s.query(query))
	}
	loadedTooLate := openStore(t, startTime.Add(time.Hour), cql)
	requireSameLines(t, "counts", loadedTooLate.query("SELECT k, hits, total FROM ks.limits"), "1 3 4\n2 null 6\n")
}

func TestServerDumpKeepsCellsOverCapsAndExpiringCounts(t *testing.T) {
	source := ebbtest.Start(t)
	requireNoError(t, source.DB.RunScript(t.Context(), strings.NewReader(retentionScript)))
	c, err := remote.Dial(t.Context(), remote.Options{Address: source.Addr})
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, c.Close()) })
	var cql strings.Builder
	requireNoError(t, engine.DumpFrom(t.Context(), c, &cql, engine.DumpOptions{}))
	loaded := openStore(t, source.Now().Add(time.Minute), cql.String())
	for _, query := range retentionQueries {
		requireSameLines(t, query, loaded.query(query), queryRows(t, c, query))
	}
}

func TestCassandraDumpDropsCapsAndExpiringCounts(t *testing.T) {
	cql, notes := openStore(t, startTime, retentionScript).dump(engine.DumpOptions{Cassandra: true})
	assertContains(t, notes, "email of table ks.users loses MAX TTL 60", "hits of table ks.limits loses DEFAULT TTL 3600 and each count that has a TTL")
	if strings.Contains(filterLines(cql, "    ", "ALTER", "UPDATE ks.limits"), " TTL") {
		t.Errorf("the dump has a TTL clause that Cassandra rejects:\n%s", cql)
	}
	requireSameLines(t, "counts", openStore(t, startTime, cql).query("SELECT k, hits, TTL(hits), total FROM ks.limits"), "1 3 null 4\n2 null null 6\n")
}
