package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/render"
)

func newCheckCommand() *cobra.Command {
	var store storeFlags
	var resetClock bool
	cmd := &cobra.Command{
		Use:   "check [--data DIR] [--reset-clock]",
		Short: "Verify a store's checksums, encodings and indexes",
		Long: `Verify a store's checksums, encodings and indexes. It exits with 2 if the
store is corrupt. Without --reset-clock it changes no file.

A store's time is monotonic, so it fails to open when the wall clock is far
behind it. If the store's time is the wrong one, --reset-clock deletes what has
expired by that time, and then sets it to the wall clock. Cells written under
the wrong clock keep their remaining TTL, and later writes supersede them.`,
		Example: "  ebb check --data /var/lib/app",
		Args:    rejectArguments("give the store with --data"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			message := "No corruption found in " + store.describeLocation() + "."
			if resetClock {
				if err := resetStoreClock(&store); err != nil {
					return markCorruptionAsFailed(err)
				}
				message += " Its time now follows the wall clock."
			}
			db, err := store.open()
			if err != nil {
				return markCorruptionAsFailed(err)
			}
			if err := errors.Join(db.Check(cmd.Context()), db.Close()); err != nil {
				return markFailed(err)
			}
			_, err = fmt.Println(render.Escape(message))
			return markFailed(err)
		},
	}
	store.registerReadOnly(cmd)
	cmd.Flags().BoolVar(&resetClock, "reset-clock", false, "delete what has expired, then set the store's time back to the wall clock")
	return cmd
}

func resetStoreClock(store *storeFlags) error {
	options, err := store.buildOptions()
	if err != nil {
		return err
	}
	options.ReadOnly = false
	return engine.ResetClock(store.dataDir, options)
}

// markCorruptionAsFailed makes corruption that prevents a store from opening exit with
// [exitFailed], as a failed check, and not with [exitCannotStart].
func markCorruptionAsFailed(err error) error {
	if cause, ok := errors.AsType[*cqlerr.Error](err); ok && cause.Kind == cqlerr.Damaged {
		return markFailed(err)
	}
	return err
}
