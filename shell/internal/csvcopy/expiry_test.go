package csvcopy

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/remote"
	"github.com/ebbdb/ebb/server/ebbtest"
)

func openRemoteConn(t *testing.T) conn.Conn {
	t.Helper()
	c, err := remote.Dial(t.Context(), remote.Options{Address: ebbtest.Start(t).Addr})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	mustRun(t, c, "CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}", "USE ks")
	return c
}

// writeRandomExpiringCells writes to the table source of TestExpiryRoundTrip.
func writeRandomExpiringCells(t *testing.T, c conn.Conn, random *rand.Rand) {
	p, n := random.IntN(20), random.IntN(5)
	using := fmt.Sprint(" USING TTL ", random.IntN(4)*100)
	where := fmt.Sprintf(" WHERE p = %d AND c = %d", p, random.IntN(3))
	assignments := []string{"v = '%d'", "f = [%d]", "l = l + [%d]", "z = z + {%d}", "m[%d] = 'x'", "u.x = %d", `u."Y" = %d`}
	switch choice := random.IntN(len(assignments) + 3); choice {
	case 0:
		mustRun(t, c, fmt.Sprintf("INSERT INTO source (p, c) VALUES (%d, %d)%s", p, random.IntN(6), using))
	case 1:
		mustRun(t, c, fmt.Sprintf("UPDATE source%s SET s = %d WHERE p = %d", using, n, random.IntN(25)))
	case 2:
		mustRun(t, c, fmt.Sprintf("UPDATE source%s SET sl = sl + [%d] WHERE p = %d", using, n, random.IntN(25)))
	default:
		mustRun(t, c, "UPDATE source"+using+" SET "+fmt.Sprintf(assignments[choice-3], n)+where)
	}
}

func TestExpiryRoundTrip(t *testing.T) {
	const columns = `(p int, c int, s int STATIC, sl list<int> STATIC, v text, f frozen<list<int>>, l list<int>, z set<int>, m map<int, text>, u point,
		PRIMARY KEY (p, c))`
	query := "SELECT p, c, EXPIRY(*)"
	for name := range strings.FieldsSeq("s sl v f l z m u") {
		query += fmt.Sprintf(", %s, EXPIRY(%[1]s)", name)
	}
	for name, c := range map[string]conn.Conn{"embedded": openConn(t), "remote": openRemoteConn(t)} {
		t.Run(name, func(t *testing.T) {
			mustRun(t, c, `CREATE TYPE point (x int, "Y" int)`, "CREATE TABLE source "+columns, "CREATE TABLE target "+columns+" WITH default_time_to_live = 7")
			random := rand.New(rand.NewPCG(1, 2))
			for range 600 {
				writeRandomExpiringCells(t, c, random)
			}
			for _, options := range []string{"", " AND HEADER = true AND NULL = 'null' AND DELIMITER = ';'"} {
				text := exportText(t, c, "COPY source TO STDOUT WITH EXPIRY = true"+options)
				// The second import overwrites the first.
				if messages := importText(t, c, "COPY target FROM STDIN WITH EXPIRY = true"+options, text, true); messages != "" {
					t.Fatal(messages)
				}
				expected, actual := selectRows(t, c, query+" FROM source"), selectRows(t, c, query+" FROM target")
				if len(expected) < 60 || !slices.Equal(actual, expected) {
					t.Errorf("got\n%s\nexpected\n%s", strings.Join(actual, "\n"), strings.Join(expected, "\n"))
				}
			}
		})
	}
}

func TestExpiryImportKeepsLiveStaticsOfExpiredRow(t *testing.T) {
	c := openConn(t, "CREATE TABLE t (p int, c int, s int STATIC, r int STATIC, PRIMARY KEY (p, c))")
	if messages := importText(t, c, "COPY t (p, c, s, r) FROM STDIN WITH EXPIRY = true", "1,1,5,6,,2034-01-01,2020-01-01\n2,1,7,8,2034-01-01,,2035-01-01\n", true); messages != "" {
		t.Fatal(messages)
	}
	expected := []string{"1 null 5 6 null", "2 1 7 8 '2034-01-01 00:00:00.000+0000'"}
	if actual := selectRows(t, c, "SELECT p, c, s, r, EXPIRY(s) FROM t"); !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestExpiryImportErrors(t *testing.T) {
	c := openConn(t, "CREATE TABLE t (k int PRIMARY KEY, l list<int>, v int)", "CREATE TABLE counts (k int PRIMARY KEY, n counter)",
		`CREATE TABLE clash (k int PRIMARY KEY, v int, "expiry(v)" int)`)
	for _, test := range []struct{ statement, text, expected string }{
		{"t FROM STDIN WITH EXPIRY = true", "1,,2,,soon,", `1:7: column "expiry(v)": `},
		{"t FROM STDIN WITH EXPIRY = true", "1,,2,,2000000000,", "a number counts milliseconds"},
		{"t FROM STDIN WITH EXPIRY = true", "1,,2,,2100-01-01,", "20 years ahead"},
		{"t FROM STDIN WITH EXPIRY = true", "1,,2,,[null],", "only a non-frozen collection"},
		{"t FROM STDIN WITH EXPIRY = true", `1,[1],,"[null, 2034-01-01]",,`, "the list has 2 expiration times, but l has 1 element"},
		{"t FROM STDIN WITH EXPIRY = true", "1,,2", "the row has 3 fields and should have 6"},
		{"t FROM STDIN WITH EXPIRY = true AND HEADER = true", "k,v\n1,2", "needs the field expiry(v)"},
		{"t FROM STDIN WITH EXPIRY = true AND HEADER = true", "k,expiry(v)\n1,", "the field expiry(v) needs the column v"},
		{"t (v) FROM STDIN WITH EXPIRY = true", "1,,", "needs the primary key column k"},
		{"t FROM STDIN WITH HEADER = true", "k,v,expiry(v),expiry(*)\n1,2,,", "add EXPIRY = true"},
		{"t FROM STDIN WITH EXPIRY = true AND TTL = 5", "", "TTL cannot be combined with EXPIRY"},
		{"t FROM STDIN WITH TTL = 1mo", "", "no fixed length"},
		{"t FROM STDIN WITH TTL = -5m", "", "not negative"},
		{"t FROM STDIN WITH TTL = 9000d", "", "exceeds the maximum"},
		{"counts FROM STDIN WITH EXPIRY = true", "", "counter"},
		{"clash FROM STDIN WITH EXPIRY = true", "", "has a column of that name"},
	} {
		if messages := importText(t, c, "COPY "+test.statement, test.text, true); !strings.Contains(messages, test.expected) {
			t.Errorf("%s with %q: got %q, expected %q", test.statement, test.text, messages, test.expected)
		}
	}
	if rows := selectRows(t, c, "SELECT * FROM t"); len(rows) > 0 {
		t.Errorf("rejected rows were written: %q", rows)
	}
}

// cassandraConn hides system.expiry_log, and fails the test on a statement that only ebb accepts.
type cassandraConn struct {
	conn.Conn
	t *testing.T
}

func (c cassandraConn) Run(ctx context.Context, cql string) (conn.Result, error) {
	if strings.Contains(cql, "EXPIRY") || strings.Contains(cql, "TTL(*)") || strings.Contains(cql, "WHERE TTL") {
		c.t.Errorf("Cassandra would reject %s", cql)
	}
	return c.Conn.Run(ctx, strings.Replace(cql, "'expiry_log'", "'missing'", 1))
}

func TestExpiryIsRejectedOnCassandra(t *testing.T) {
	c := cassandraConn{openConn(t, "CREATE TABLE t (k int PRIMARY KEY)"), t}
	if messages := importText(t, c, "COPY t FROM STDIN WITH EXPIRY = true", "1,", true); !strings.Contains(messages, "needs ebb") {
		t.Errorf("got %q", messages)
	}
}

func TestDescribeOmittedTTLs(t *testing.T) {
	c := openConn(t, "CREATE TABLE t (k int PRIMARY KEY, a int, m map<int, int>)")
	expectNotice := func(c conn.Conn, statement, expected string) {
		t.Helper()
		cmd, err := Parse(statement)
		if err != nil {
			t.Fatal(err)
		}
		notice, err := cmd.DescribeOmittedTTLs(t.Context(), c)
		if err != nil || !strings.Contains(notice, expected) || (notice == "") != (expected == "") {
			t.Errorf("%s: got %q and error %v, expected %q", statement, notice, err, expected)
		}
	}
	for k := range 2 * ttlSampleRows {
		mustRun(t, c, fmt.Sprintf("INSERT INTO t (k, a, m) VALUES (%d, 0, {0: 0})", k))
	}
	expectNotice(c, "COPY t TO STDOUT", "")

	// This row is beyond the sample.
	lastKey := selectRows(t, c, "SELECT k FROM t WHERE token(k) > 9000000000000000000 LIMIT 1")[0]
	mustRun(t, c, "UPDATE t USING TTL 5 SET m[1] = 1 WHERE k = "+lastKey)
	expectNotice(c, "COPY t TO STDOUT", "WITH EXPIRY = true")
	expectNotice(c, "COPY t (k, a) TO STDOUT", "")
	expectNotice(c, "COPY t TO STDOUT WITH ENDTOKEN = 8000000000000000000", "")
	expectNotice(c, "COPY t TO STDOUT WITH EXPIRY = true", "")
	expectNotice(cassandraConn{c, t}, "COPY t TO STDOUT", "")

	mustRun(t, c, "UPDATE t USING TTL 5 SET a = 1 WHERE k = "+selectRows(t, c, "SELECT k FROM t LIMIT 1")[0])
	expectNotice(cassandraConn{c, t}, "COPY t TO STDOUT", "ebb dump")
}
