// Command bench compares the performance of ebb with that of other stores. README.md describes the method.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/ebbdb/ebb/bench/internal/embedded"
	"github.com/ebbdb/ebb/bench/internal/expiry"
	"github.com/ebbdb/ebb/bench/internal/retention"
	"github.com/ebbdb/ebb/bench/internal/tools"
	"github.com/ebbdb/ebb/bench/internal/wire"
)

var commands = []struct {
	name, summary string
	run           func(ctx context.Context, args []string, out io.Writer) error
}{
	{"embedded", "the Go API, compared with Badger, SQLite and raw Pebble", embedded.Run},
	{"growth", "the cost of an operation at 1x and 10x the data size", embedded.RunGrowth},
	{"expiry", "disk space and latency as data expires, compared with Badger", expiry.Run},
	{"retention", "rate limits, sliding sessions and bulk TOUCH, compared with Redis", retention.Run},
	{"wire", "ebb serve compared with Cassandra, through gocql", wire.Run},
	{"tools", "the ebb command compared with sqlite3 and cqlsh", tools.Run},
}

func main() {
	embedded.RunIfWorker()
	for _, command := range commands {
		if len(os.Args) < 2 || os.Args[1] != command.name {
			continue
		}
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		context.AfterFunc(ctx, stop) // A second signal terminates the process without cleanup.
		if err := command.run(ctx, os.Args[2:], os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, "bench:", err)
			os.Exit(1)
		}
		return
	}
	fmt.Fprint(os.Stderr, "usage: bench COMMAND [flags]; -h lists a command's flags\n\n")
	for _, command := range commands {
		fmt.Fprintf(os.Stderr, "  %-9s %s\n", command.name, command.summary)
	}
	os.Exit(2)
}
