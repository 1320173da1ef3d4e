package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	_ "time/tzdata" // so that named zones work on machines without a zone database

	"github.com/spf13/cobra"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/internal/render"
	"github.com/ebbdb/ebb/internal/textfile"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/shell"
)

// shellFlags are the flags of ebb with no subcommand.
type shellFlags struct {
	store                           storeFlags
	host                            hostFlags
	keyspace                        string
	files, texts                    []string
	format, encoding                string
	continueOnError, noFormulaGuard bool
}

func (f *shellFlags) register(cmd *cobra.Command) {
	f.store.registerAll(cmd)
	f.host.register(cmd, "ONE")
	flags := cmd.Flags()
	flags.StringVarP(&f.keyspace, "keyspace", "k", "", "start in `KEYSPACE`")
	flags.StringArrayVarP(&f.files, "file", "f", nil, "run the statements in `FILE` (- is standard input); repeat to run several in order")
	flags.StringArrayVarP(&f.texts, "execute", "e", nil, "run the statements in `CQL`; repeat to run several in order")
	flags.BoolVar(&f.continueOnError, "continue", false, "continue after a failed statement")
	flags.StringVar(&f.format, "format", "table", "print results in this `FORMAT`: table, csv or json")
	flags.BoolVar(&f.noFormulaGuard, "no-formula-guard", false, "with --format csv, put no apostrophe before text that a spreadsheet would evaluate")
	flags.StringVar(&f.encoding, "encoding", "utf-8", "read scripts that have no byte-order mark as `NAME`")
	registerCompletions(cmd, "format", "table", "csv", "json")
	registerCompletions(cmd, "encoding", "utf-8", "utf-16le", "utf-16be", "windows-1252", "latin1", "shift_jis", "gbk")
}

// run validates the flags before it opens the store, so that an invalid command
// does not create an empty store.
func (f *shellFlags) run(cmd *cobra.Command) (err error) {
	ctx, isSet := cmd.Context(), cmd.Flags().Changed
	if isSet("file") && isSet("execute") {
		return errors.New("give either -f or -e, not both")
	}
	options, err := f.buildOptions()
	if err != nil {
		return err
	}
	inputs, err := openScripts(f.files)
	if err != nil {
		return err
	}
	defer closeScripts(inputs)
	inputs = append(inputs, newTextInputs(f.texts)...)
	if len(inputs) == 0 && !shell.IsTerminal(os.Stdin) {
		inputs = append(inputs, standardInput)
	}
	interactive := len(inputs) == 0
	c, err := f.connect(ctx, interactive)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := c.Close(); closeErr != nil {
			printError(closeErr)
			err = shell.ErrFailed
		}
	}()
	if err := useKeyspace(ctx, c, f.keyspace); err != nil {
		return err
	}
	sh := shell.New(c, options)
	if interactive {
		return markFailed(sh.RunPrompt(ctx))
	}
	err = sh.RunInputs(ctx, inputs...)
	if _, isCreateError := errors.AsType[conn.CreateError](err); isCreateError {
		return err
	}
	return markFailed(err)
}

// connect opens the server or the store. Unless interactive is set, a missing store
// is created only by the first statement that may write.
func (f *shellFlags) connect(ctx context.Context, interactive bool) (conn.Conn, error) {
	usesServer, err := f.host.selectsServer()
	if err != nil {
		return nil, err
	}
	if usesServer {
		return f.host.dial(ctx)
	}
	// A new store would have only the system's keyspaces.
	needsKeyspace := f.keyspace != "" && !protocol.IsSystemKeyspace(strings.ToLower(strings.Trim(f.keyspace, `"`)))
	f.store.mustExist = !f.store.memory && (needsKeyspace || !interactive)
	db, err := f.store.open()
	if errors.Is(err, syscall.EROFS) {
		f.store.readOnly = true
		db, err = f.store.open()
	}
	if errors.Is(err, engine.ErrNoStore) && !needsKeyspace {
		f.store.mustExist, f.store.readOnly = false, false
		return conn.NewDeferred(f.store.open, f.store.describeLocation())
	}
	if err != nil {
		return nil, err
	}
	return conn.NewEmbedded(db, f.store.describeLocation()), nil
}

// useKeyspace runs USE for the value of -k, which is parsed as in CQL: quotes preserve its case.
func useKeyspace(ctx context.Context, c conn.Conn, keyspace string) error {
	if keyspace == "" {
		return nil
	}
	cql := "USE " + keyspace
	if _, err := parser.Parse(cql); err != nil {
		cql = "USE " + ast.QuoteName(keyspace)
	}
	_, err := c.Run(ctx, cql)
	return err
}

func (f *shellFlags) buildOptions() (shell.Options, error) {
	format, err := render.ParseFormat(f.format)
	if err != nil {
		return shell.Options{}, err
	}
	if f.noFormulaGuard && format != render.CSV {
		return shell.Options{}, errors.New("--no-formula-guard needs --format csv; for COPY TO, add WITH FORMULAGUARD = false")
	}
	encoding, err := textfile.LookupEncoding(f.encoding)
	return shell.Options{
		Stdin:          os.Stdin,
		Stdout:         os.Stdout,
		Stderr:         os.Stderr,
		Format:         format,
		NoFormulaGuard: f.noFormulaGuard,
		Continue:       f.continueOnError,
		Encoding:       encoding,
		Location:       loadLocation(),
		NoColor:        os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb",
		Version:        readVersion(),
		HistoryFile:    findHistoryFile(),
	}, err
}

// loadLocation returns the time zone that TZ names, or UTC.
func loadLocation() *time.Location {
	name := strings.TrimPrefix(os.Getenv("TZ"), ":")
	if filepath.IsAbs(name) {
		return time.Local
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		printError(fmt.Errorf("TZ=%.60q is not a zone such as Europe/Paris, so timestamps print in UTC", name))
		return time.UTC
	}
	return zone
}

func findHistoryFile() string {
	if path, ok := os.LookupEnv("EBB_HISTORY"); ok {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".ebb_history")
}
