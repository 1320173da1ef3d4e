package main

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/internal/render"
	"github.com/ebbdb/ebb/shell"
)

// dumpFlags are the flags of ebb dump.
type dumpFlags struct {
	store     storeFlags
	host      hostFlags
	cassandra bool
}

func newDumpCommand() *cobra.Command {
	var f dumpFlags
	cmd := &cobra.Command{
		Use:   "dump [--data DIR | --host HOST[:PORT]] [--cassandra] [KEYSPACE[.TABLE]...]",
		Short: "Write keyspaces and tables as CQL that recreates them",
		Long: `Write keyspaces and tables to standard output, as CQL that recreates each cell
with its value, write time and expiration time. With no names it writes them all.

Anything that cannot be dumped is reported on standard error. A dump that failed
or was truncated fails to load.`,
		Example: `  ebb dump --data /var/lib/app > app.cql
  ebb dump --cassandra shop | ebb --host db1      move into a cluster
  ebb dump --host db1 shop.carts | ebb            copy out of one`,
		RunE: func(cmd *cobra.Command, names []string) error { return f.run(cmd.Context(), names) },
	}
	f.store.registerReadOnly(cmd)
	// A lower level could miss writes that a replica has yet to receive.
	f.host.register(cmd, "LOCAL_QUORUM")
	cmd.Flags().BoolVar(&f.cassandra, "cassandra", false, "write standard CQL only, for loading into Cassandra")
	return cmd
}

func (f *dumpFlags) run(ctx context.Context, names []string) error {
	options := engine.DumpOptions{Names: names, Cassandra: f.cassandra, Note: func(note string) {
		printError(errors.New("note: " + note))
	}}
	var out io.Writer = os.Stdout
	if shell.IsTerminal(out) {
		out = render.NewTerminalWriter(out) // CQL has no way to escape the control characters of names and comments
	}
	usesServer, err := f.host.selectsServer()
	if err != nil {
		return err
	}
	if usesServer {
		c, err := f.host.dial(ctx)
		if err != nil {
			return err
		}
		return markFailed(errors.Join(engine.DumpFrom(ctx, c, out, options), c.Close()))
	}
	db, err := f.store.open()
	if err != nil {
		return err
	}
	return markFailed(errors.Join(db.Dump(ctx, out, options), db.Close()))
}
