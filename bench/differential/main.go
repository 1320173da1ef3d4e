// Command differential sends the same random schemas, writes and reads to ebb and
// to Apache Cassandra 5.0, and compares the responses: rows, column names and
// types, TTLs, write times and error classes. For each mismatch it prints a
// minimized script that reproduces it. It exits with status 1 if there was a mismatch.
//
//	go run ./differential -cassandra 127.0.0.2:9042 -seed 1 -tables 100
//
// ebb runs in this process. Both servers are reached through gocql on protocol
// v5, whose now_in_seconds field advances the clock. Table n of a run depends only on
// seed+n. The run creates its own keyspace, and drops it at the end.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/server"
)

var (
	cassandraAddr      = flag.String("cassandra", "127.0.0.2:9042", "address of Cassandra")
	firstSeed          = flag.Uint64("seed", 1, "seed of the first table")
	tableCount         = flag.Int("tables", 20, "number of random tables")
	statementsPerTable = flag.Int("statements", 2000, "number of statements per table")
	parallelism        = flag.Int("parallel", 8, "number of tables tested concurrently")
	maxReplays         = flag.Int("replays", 100, "maximum number of replays to minimize each script")
	maxReports         = flag.Int("reports", 3, "maximum number of mismatches reported per table")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "differential:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	db, err := engine.Open("", engine.Options{InMemory: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	srv := server.New(db)
	defer func() { err = errors.Join(err, srv.Close()) }()
	go srv.Serve(listener) //nolint:errcheck // If Serve fails, so does the next statement.

	p, err := newSessionPair(ctx, listener.Addr().String(), *cassandraAddr, fmt.Sprintf("differential_%d", time.Now().UnixMilli()))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.close()) }()

	var stats runStats
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(*parallelism)
	for n := range uint64(*tableCount) {
		group.Go(func() error { return newTrial(p, *firstSeed+n, &stats).run(ctx) })
	}
	err = group.Wait()
	fmt.Printf("%d statements: %d rejected by both, %d reads with rows, %d not compared because Cassandra failed, %d mismatches\n",
		stats.statements, stats.rejected, stats.withRows, stats.cassandraErrors, stats.mismatches)
	if err == nil && stats.mismatches > 0 {
		err = fmt.Errorf("%d responses differ between ebb and Cassandra at %s", stats.mismatches, *cassandraAddr)
	}
	return err
}
