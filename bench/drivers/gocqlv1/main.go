// Command gocqlv1 tests gocql 1.7 against the server on the port in its first argument.
package main

import (
	"errors"
	"log"
	"os"
	"strings"

	"github.com/gocql/gocql"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
)

func main() {
	log.SetFlags(log.Lshortfile)
	cluster := gocql.NewCluster("127.0.0.1:" + os.Args[1])
	cluster.Keyspace = "shop"
	if password := os.Getenv("EBB_PASSWORD"); password != "" {
		cluster.Authenticator = gocql.PasswordAuthenticator{Username: "tester", Password: password}
		cluster.Compressor = gocql.SnappyCompressor{}
	}
	session, err := cluster.CreateSession()
	assertNoError(err)
	defer session.Close()

	checkSchema(session)
	checkUsers(session)
	checkEvents(session)
	checkExpiryAndAlter(session)
	for cql, code := range map[string]int{
		"SELEC 1":               gocql.ErrCodeSyntax,
		"SELECT * FROM nowhere": gocql.ErrCodeInvalid,
		"CREATE TABLE users (id int PRIMARY KEY)": gocql.ErrCodeAlreadyExists,
	} {
		var requestErr gocql.RequestError
		assertEqual(errors.As(session.Query(cql).Exec(), &requestErr) && requestErr.Code() == code, true)
	}
}

func checkSchema(session *gocql.Session) {
	shop, err := session.KeyspaceMetadata("shop")
	assertNoError(err)
	events := shop.Tables["events"]
	assertEqual([]string{events.PartitionKey[0].Name, events.ClusteringColumns[0].Name}, []string{"user", "seq"})
	assertEqual(events.ClusteringColumns[0].Order, gocql.DESC)
	assertEqual(shop.UserTypes["address"].FieldNames, []string{"street", "zip"})
}

func checkUsers(session *gocql.Session) {
	type address struct {
		Street string `cql:"street"`
		Zip    int    `cql:"zip"`
	}
	type user struct {
		Home   address
		Tags   []string
		Scores map[string]int
		Pause  gocql.Duration
	}
	const insert = "INSERT INTO users (id, name, home, tags, scores, pause) VALUES (1, 'Ada', ?, ?, ?, ?)"
	expected := user{address{"Elm", 7}, []string{"a", "b"}, map[string]int{"go": 3}, gocql.Duration{Months: 1, Days: 2, Nanoseconds: 3}}
	assertNoError(session.Query(insert, expected.Home, expected.Tags, gocql.UnsetValue, expected.Pause).Exec())
	assertNoError(session.Query("UPDATE users SET scores = :scores WHERE id = 1", gocql.NamedValue("scores", expected.Scores)).Exec())
	var actual user
	assertNoError(session.Query("SELECT home, tags, scores, pause FROM users WHERE name = ?", "Ada").Scan(&actual.Home, &actual.Tags, &actual.Scores, &actual.Pause))
	assertEqual(actual, expected)

	for i, body := range []string{"won", "lost"} {
		applied, err := session.Query("INSERT INTO events (user, seq, body) VALUES (3, 0, ?) IF NOT EXISTS", body).MapScanCAS(map[string]any{})
		assertNoError(err)
		assertEqual(applied, i == 0)
	}
}

func checkEvents(session *gocql.Session) {
	const insertEvent = "INSERT INTO events (user, seq, body) VALUES (?, ?, ?)"
	var callers errgroup.Group
	callers.SetLimit(64)
	for seq := range 6000 {
		callers.Go(session.Query(insertEvent, 1, seq, "event").Exec)
	}
	assertNoError(callers.Wait())
	iter := session.Query("SELECT seq FROM events WHERE user = 1").Iter()
	expectedSeq := 5999
	var seq int
	for iter.Scan(&seq) {
		assertEqual(seq, expectedSeq)
		expectedSeq--
	}
	assertNoError(iter.Close())
	assertEqual(expectedSeq, -1)

	large := strings.Repeat("a long event ", 50_000)
	batch := session.NewBatch(gocql.LoggedBatch)
	batch.Query(insertEvent, 2, 1, large)
	batch.Query("INSERT INTO events (user, seq) VALUES (2, 0)")
	assertNoError(session.ExecuteBatch(batch))
	var body string
	assertNoError(session.Query("SELECT body FROM events WHERE user = 2").Scan(&body))
	assertEqual(body == large, true)

	var visits int
	assertNoError(session.Query("UPDATE visits SET n = n + 2 WHERE page = 'home'").Exec())
	assertNoError(session.Query("SELECT n FROM visits").Scan(&visits))
	assertEqual(visits, 2)
}

func checkExpiryAndAlter(session *gocql.Session) {
	readRow := func() map[string]any {
		row := map[string]any{}
		assertNoError(session.Query("SELECT * FROM events WHERE user = ?", 4).MapScan(row))
		return row
	}
	assertNoError(session.Query("INSERT INTO events (user, seq) VALUES (4, 0)").Exec())
	assertNoError(session.Query("UPDATE events USING TTL 60 SET body = 'brief' WHERE user = 4 AND seq = 0").Exec())
	assertEqual(readRow(), map[string]any{"user": 4, "seq": 0, "body": "brief"})
	assertNoError(session.Query("ADVANCE 60s").Exec())
	assertNoError(session.Query("ALTER TABLE events ADD age int").Exec())
	assertNoError(session.Query("UPDATE events SET age = 36 WHERE user = 4 AND seq = 0").Exec())
	assertEqual(readRow(), map[string]any{"user": 4, "seq": 0, "age": 36, "body": ""})
}

func assertNoError(err error) {
	if err != nil {
		fail(err.Error())
	}
}

func assertEqual[T any](actual, expected T) {
	if diff := cmp.Diff(expected, actual); diff != "" {
		fail("-expected +actual:\n" + diff)
	}
}

// fail logs message with the line that called assertNoError or assertEqual, and exits.
func fail(message string) {
	_ = log.Output(3, message)
	os.Exit(1)
}
