package complete

import (
	"slices"
	"strings"
	"testing"
)

type testSchema struct{}

func (testSchema) Keyspace() string { return "shop" }

func (testSchema) Names(kind, keyspace string) []string {
	return map[string][]string{
		"keyspace ": {"shop", "stats"}, "topic ": {"SELECT", "SHOW"},
		"table shop": {"clicks", "Carts"}, "table stats": {"daily"}, "type shop": {"address"}, "index shop": {"by_url"},
	}[kind+" "+keyspace]
}

func (testSchema) Columns(keyspace, table string) []string {
	return map[string][]string{
		"shop.clicks": {"url", "userid"}, "shop.Carts": {"Item"}, "shop.": {"url", "userid", "Item"}, "stats.daily": {"day"},
	}[keyspace+"."+table]
}

// In each test case, ^ is the cursor, which is otherwise at the end, and | separates the completed words.
func TestAtReturnsCandidates(t *testing.T) {
	for text, expected := range map[string]string{
		"sel":                             "select ",
		"USE shop; INS":                   "INSERT INTO ",
		"COPY clicks TO STDOUT WITH FORM": "FORMULAGUARD = ",
		"COPY clicks TO STDOUT WITH FORMULAGUARD = f": "false ",
		"USE s":                                                   "shop|stats",
		"SELECT * ":                                               "FROM ",
		"SELECT *":                                                " FROM ",
		"SELECT * FROM ":                                          `"Carts" |clicks |shop.|stats.`,
		"select * from CL":                                        "CLicks ",
		`SELECT * FROM "C`:                                        `"Carts" `,
		"SELECT * FROM stats.":                                    "daily ",
		"SELECT d^ FROM stats.daily":                              "day|distinct ",
		"SELECT TTL(us":                                           "userid",
		"SELECT *\n-- note\nFROM clicks WHERE u":                  "url|userid",
		"SELECT * FROM clicks WHERE url = 'a' A":                  "ALLOW FILTERING |AND ",
		"SELECT * FROM clicks ORDER BY u":                         "url|userid",
		`INSERT INTO "Carts" (`:                                   `"Item"`,
		"INSERT INTO clicks (url) ":                               "VALUES (",
		"INSERT INTO clicks (url) VALUES ('a') USING ":            "EXPIRY |TIMESTAMP |TTL ",
		"UPDATE clicks USING K":                                   "KEEP TTL ",
		"UPDATE clicks USING TTL 5 ":                              "AND |SET ",
		"UPDATE stats.daily SET ":                                 "day",
		"UPDATE clicks SET url = 'a' ":                            "WHERE ",
		"DELETE FROM c":                                           "clicks ",
		"TOUCH FROM clicks USING ":                                "EXPIRY |MAX TTL |MIN TTL |TTL ",
		"TOUCH FROM clicks USING TTL 5 WHERE url = 'a' R":         "RETURNING ",
		"BEGIN BATCH DELETE FROM clicks WHERE url = 'a'; A":       "APPLY BATCH ",
		"BEGIN BATCH DELETE FROM clicks; UPDATE stats.daily SET ": "day",
		"CREATE KEYSPACE k ":                                      "WITH replication = {'class': '",
		"CREATE KEYSPACE k WITH replication = {'class': 'N":       "'NetworkTopologyStrategy'",
		"CREATE TABLE t (a in":                                    "inet|int",
		"CREATE TABLE t (a int, b frozen<ad":                      "address ",
		"CREATE TABLE t (a int, b map<int, te":                    "text",
		"CREATE TABLE t (a int P":                                 "PRIMARY KEY ",
		"CREATE TABLE t (a int PRIMARY KEY) WITH def":             "default_time_to_live = ",
		"CREATE TABLE t (a int, PRIMARY KEY (a)) ":                "WITH ",
		"CREATE INDEX ON clicks (u":                               "url|userid",
		"ALTER TABLE clicks WITH comment = 'a' AND ex":            "expiry_log = |expiry_log_values = ",
		"ALTER TABLE clicks DROP ":                                "url|userid",
		"DROP INDEX b":                                            "by_url ",
		"DROP TABLE IF EXISTS c":                                  "clicks ",
		"COMPACT stats.":                                          "daily",
		"help s":                                                  "select|show",
		"SHOW TTL ":                                               "OFF |ON ",
		"INSERT INTO clicks (url) VALUES ('a":                     "\t",
		"SELECT url,\n":                                           "\t",
		"nonsense ":                                               "",

		"pur":                                                          "purge from ",
		"PURGE FROM c":                                                 "clicks ",
		"PURGE FROM clicks ":                                           "WHERE ",
		"PURGE FROM clicks WHERE us":                                   "userid",
		"PURGE FROM clicks WHERE url ":                                 "= |IN (",
		"PURGE FROM clicks WHERE url = 'a' ":                           "AND ",
		"SHOW EXPIRY c":                                                "clicks ",
		"COPY clicks TO STDOUT WITH EX":                                "EXPIRY = ",
		"COPY clicks FROM STDIN WITH EXPIRY = ":                        "false |true ",
		"SELECT * FROM clicks WHERE T":                                 "TOKEN(|TTL(",
		"SELECT * FROM clicks WHERE TTL(":                              "* |url|userid",
		"SELECT * FROM clicks WHERE EXPIRY(*) I":                       "IS NOT NULL ",
		"SELECT * FROM clicks WHERE TTL(url) < 1m A":                   "ALLOW FILTERING |AND ",
		"TOUCH FROM clicks USING MAX ":                                 "TTL ",
		"TOUCH FROM clicks USING MIN TTL ":                             "",
		"TOUCH FROM clicks USING MAX TTL 30d ":                         "ALLOW FILTERING |WHERE ",
		"TOUCH FROM clicks USING EXPIRY us":                            "userid",
		"TOUCH FROM clicks USING TTL 5 WHERE E":                        "EXPIRY(",
		"TOUCH FROM clicks USING TTL 5 WHERE url = 'a' ":               "ALLOW FILTERING |AND |IF |RETURNING ",
		"TOUCH FROM clicks USING TTL 5 WHERE url = 'a' IF us":          "userid",
		"TOUCH FROM clicks USING TTL 5 WHERE url = 'a' IF userid = 1 ": "AND |RETURNING ",
		"UPDATE clicks SET url = 'a' WHERE userid = 1 R":               "RETURNING ",
		"DELETE FROM clicks WHERE url = 'a' IF EXISTS ":                "RETURNING ",
		"DELETE FROM clicks WHERE url = 'a' RETURNING us":              "userid",
		"CREATE TABLE t (a int PRIMARY KEY, b counter ":                "DEFAULT TTL |MAX TTL |PRIMARY KEY |STATIC ",
		"CREATE TABLE t (a int, b text DEFAULT TTL 5m ":                "MAX TTL ",
		"CREATE TABLE t (a int, b text MAX ":                           "TTL ",
		"CREATE TABLE t (a int, max in":                                "inet|int",
		"CREATE TABLE t (a int PRIMARY KEY) WITH pu":                   "purge_within_seconds = ",
		"ALTER TABLE clicks ADD b text M":                              "MAX TTL ",
		"ALTER TABLE clicks ALTER url DROP ":                           "DEFAULT TTL |MAX TTL ",
		"ALTER TABLE clicks ALTER url SET MAX ":                        "TTL ",
		"ALTER TABLE clicks ALTER url SET MAX TTL 5 ":                  "",
		"ALTER TABLE clicks WITH expiry_log_values = ":                 "false |true ",
	} {
		before, after, _ := strings.Cut(text, "^")
		offer := At(before, after, testSchema{})
		var actual []string
		for _, suffix := range offer.Suffixes {
			actual = append(actual, offer.Typed+suffix)
		}
		slices.Sort(actual)
		if strings.Join(actual, "|") != expected {
			t.Errorf("%q completes to %q, expected %q", text, strings.Join(actual, "|"), expected)
		}
	}
}

func TestTypedIsSuffixOfInput(t *testing.T) {
	text := `BEGIN BATCH INSERT INTO shop."Ca""rts" (a) VALUES ('é''', $$x$$) /* c */; APPLY BATCH; . COMPACT a.b.; -- d`
	for i := range text {
		for _, before := range []string{text[:i], text[i:]} {
			if offer := At(before, text[i:], testSchema{}); !strings.HasSuffix(before, offer.Typed) {
				t.Errorf("input %q does not end with Typed %q", before, offer.Typed)
			}
		}
	}
}
