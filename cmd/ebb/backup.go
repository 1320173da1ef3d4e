package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ebbdb/ebb/internal/render"
)

func newBackupCommand() *cobra.Command {
	var store storeFlags
	cmd := &cobra.Command{
		Use:   "backup [--data DIR] TARGET_DIR",
		Short: "Copy a store into a new directory, which opens as a store",
		Long: `Copy a store into a new directory, which opens as a store. Cells keep their
expiration times in the copy. To restore it, name it with --data.

It changes no file of the store, which no other process may have open for
writing. A program that has it open can call DB.Backup while writes continue.`,
		Example: "  ebb backup --data /var/lib/app /backups/app-monday",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("backup needs one argument, the directory to create")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			db, err := store.open()
			if err != nil {
				return err
			}
			if err := errors.Join(db.Backup(cmd.Context(), args[0]), db.Close()); err != nil {
				return markFailed(err)
			}
			_, err = fmt.Println(render.Escape("Copied " + store.describeLocation() + " to " + args[0] + "."))
			return markFailed(err)
		},
	}
	store.registerReadOnly(cmd)
	return cmd
}
