package engine_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/ebbdb/ebb/engine"
)

const appSchema = `
	CREATE KEYSPACE app WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
	CREATE TABLE app.users (id int PRIMARY KEY, name text, otp text, tags set<text>) WITH expiry_log = 3600;
	CREATE TABLE app.leases (name text PRIMARY KEY, owner text);`

var ctx = context.Background()

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// openApp returns an in-memory store with the examples' tables, and its clock.
func openApp() (*engine.DB, *engine.ManualClock) {
	clock := engine.NewManualClock(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	db, err := engine.Open("", engine.Options{InMemory: true, Keyspace: "app", Clock: clock})
	check(err)
	check(db.RunScript(ctx, strings.NewReader(appSchema)))
	return db, clock
}

// One column expires, and the rest of the row remains.
func Example() {
	db, clock := openApp()
	defer db.Close()

	check(db.Exec(ctx, `INSERT INTO users (id, name) VALUES (?, ?)`, 1, "Ada"))
	check(db.Exec(ctx, `UPDATE users USING TTL ? SET otp = ? WHERE id = ?`, 5*time.Minute, "493027", 1))

	clock.Advance(time.Minute)
	var left time.Duration
	check(db.QueryRow(ctx, `SELECT TTL(otp) FROM users WHERE id = ?`, 1).Scan(&left))
	fmt.Println(left)

	clock.Advance(left)
	var name string
	var otp *string
	check(db.QueryRow(ctx, `SELECT name, otp FROM users WHERE id = ?`, 1).Scan(&name, &otp))
	fmt.Println(name, otp)
	// Output:
	// 4m0s
	// Ada <nil>
}

func ExampleDB_Query() {
	db, _ := openApp()
	defer db.Close()

	insert, err := db.Prepare(ctx, `INSERT INTO users (id, name, tags) VALUES (:id, :name, :tags)`)
	check(err)
	check(insert.Exec(ctx, 1, "Ada", []string{"admin"}))
	check(insert.Exec(ctx, sql.Named("id", 2), sql.Named("name", "Grace"), sql.Named("tags", engine.Unset)))

	rows, err := db.Query(ctx, `SELECT id, name, tags FROM users WHERE id IN ?`, []int{1, 2})
	check(err)
	defer rows.Close()
	for rows.Next() {
		var user struct {
			ID   int
			Name string
			Tags []string
		}
		check(rows.ScanStruct(&user))
		fmt.Println(user)
	}
	check(rows.Err())
	// Output:
	// {1 Ada [admin]}
	// {2 Grace []}
}

// A lease is a conditional insert with a TTL.
func ExampleRow_Applied() {
	db, clock := openApp()
	defer db.Close()

	const acquire = `INSERT INTO leases (name, owner) VALUES (?, ?) IF NOT EXISTS USING TTL ?`
	check(db.Exec(ctx, acquire, "leader", "a", 30*time.Second))
	if err := db.Exec(ctx, acquire, "leader", "b", 30*time.Second); errors.Is(err, engine.ErrNotApplied) {
		fmt.Println("taken")
	}

	row := db.QueryRow(ctx, acquire, "leader", "b", 30*time.Second)
	applied, err := row.Applied()
	check(err)
	if !applied {
		var lease struct{ Name, Owner string }
		check(row.ScanStruct(&lease))
		fmt.Println("held by", lease.Owner)
	}

	clock.Advance(30 * time.Second)
	fmt.Println(db.Exec(ctx, acquire, "leader", "b", 30*time.Second))
	// Output:
	// taken
	// held by a
	// <nil>
}

func ExampleBatch() {
	db, _ := openApp()
	defer db.Close()

	var batch engine.Batch
	batch.Add(`INSERT INTO users (id, name) VALUES (?, ?)`, 1, "Ada")
	batch.Add(`INSERT INTO leases (name, owner) VALUES (?, ?) USING TTL ?`, "welcome", "Ada", time.Hour)
	check(db.ExecBatch(ctx, &batch))

	var owner string
	check(db.QueryRow(ctx, `SELECT owner FROM leases WHERE name = 'welcome'`).Scan(&owner))
	fmt.Println(owner)
	// Output: Ada
}

func ExampleDB_Watch() {
	db, clock := openApp()
	defer db.Close()
	check(db.Exec(ctx, `UPDATE users USING TTL 60 SET otp = '493027' WHERE id = 1`))
	clock.Advance(time.Minute)

	var cursor int64 // save it, to resume after a restart
	for cell, err := range db.Watch(ctx, "app.users", cursor) {
		check(err)
		fmt.Println(cell.Column, cell.Value, cell.ExpiredAt.Format(time.TimeOnly))
		cursor = cell.Seq
		if cursor > 0 {
			break
		}
	}
	// Output: otp "493027" 00:01:00
}

func ExampleError() {
	db, _ := openApp()
	defer db.Close()

	err := db.Exec(ctx, `CREATE TABLE users (id int PRIMARY KEY)`)
	if e, ok := errors.AsType[*engine.Error](err); ok && e.Kind == engine.AlreadyExists {
		fmt.Println(e.Keyspace, e.Name)
	}
	// Output: app users
}
