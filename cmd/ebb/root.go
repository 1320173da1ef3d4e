package main

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

func newRootCommand() *cobra.Command {
	var f shellFlags
	cmd := &cobra.Command{
		Use:   "ebb",
		Short: "A CQL database in one binary, where every cell has its own expiry",
		Long: `ebb is a CQL database in one binary, where every cell has its own expiry.

On a terminal it opens a prompt; type HELP there. Otherwise it runs the script
given by -f, by -e or on standard input. It exits with 2 if a statement failed,
and with 1 if it could not start.`,
		Example: `  ebb                                    open a prompt on ./ebb-data
  ebb --data /var/lib/app -f schema.cql  run a script
  ebb -k shop -e 'SELECT * FROM clicks' --format json
  ebb --host db1 -u app --ssl            open a prompt on Cassandra or an ebb server
  ebb --memory --now 2030-01-01T00:00:00Z
                                         test expiration: ADVANCE 10s; moves the clock`,
		Version: readVersion(),
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			if suggestions := cmd.SuggestionsFor(args[0]); len(suggestions) > 0 {
				return fmt.Errorf("unknown command %.60q; did you mean %s?", args[0], suggestions[0])
			}
			return fmt.Errorf("unknown command %.60q; give a script with -f, statements with -e, or a store with --data", args[0])
		},
		RunE:                       func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
		SuggestionsMinimumDistance: 2,
		SilenceErrors:              true,
		SilenceUsage:               true,
	}
	cmd.SetVersionTemplate("ebb {{.Version}}\n")
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	f.register(cmd)
	cmd.AddCommand(newServeCommand(), newDumpCommand(), newBackupCommand(), newCheckCommand())
	rejectRepeatedTargets(cmd)
	return cmd
}

// readVersion returns the module version that the Go tool recorded in the binary.
func readVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "devel"
}
