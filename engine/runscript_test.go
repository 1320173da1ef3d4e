package engine

import (
	"strings"
	"testing"
	"time"
)

func TestRunScriptKeepsDumpExpirationTimes(t *testing.T) {
	source, clock := openInMemory(t)
	requireNoError(t, source.RunScript(t.Context(), strings.NewReader(`
		CREATE TABLE dumped (k int PRIMARY KEY, v text);
		INSERT INTO dumped (k, v) VALUES (1, 'expired') USING TTL 300;
		INSERT INTO dumped (k, v) VALUES (2, 'live') USING TTL 4000;
		INSERT INTO dumped (k) VALUES (3);
		UPDATE dumped USING TTL 300 SET v = 'expired' WHERE k = 3;`)))
	var dump strings.Builder
	requireNoError(t, source.Dump(t.Context(), &dump, DumpOptions{Cassandra: true}))
	clock.Advance(time.Hour)

	target, err := Open("", Options{InMemory: true, Clock: clock, Keyspace: source.Session().Keyspace()})
	requireNoError(t, err)
	defer func() { requireNoError(t, target.Close()) }()
	requireNoError(t, target.RunScript(t.Context(), strings.NewReader(dump.String())))
	expectRows(t, target, "SELECT k, v, TTL(v) FROM dumped WHERE k IN (1, 2, 3)", "2 'live' 400; 3 null null")
}

func TestRunScriptSkipsHashComments(t *testing.T) {
	db, _ := openInMemory(t)
	requireNoError(t, db.RunScript(t.Context(), strings.NewReader(
		"# it's a table\nCREATE TABLE commented (\n  # the key; an int\n  k int PRIMARY KEY);\n# a row\nINSERT INTO commented (k) VALUES (7);")))
	expectRows(t, db, "SELECT k FROM commented", "7")
}
