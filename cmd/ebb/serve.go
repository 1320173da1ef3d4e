package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/render"
	"github.com/ebbdb/ebb/server"
	"github.com/ebbdb/ebb/shell"
)

// shutdownTimeout is how long requests in flight may run after a signal.
const shutdownTimeout = 20 * time.Second

// serveFlags are the flags of ebb serve.
type serveFlags struct {
	store                         storeFlags
	files                         []string
	listen                        string
	passwordFile, tlsCert, tlsKey string
	maxConnections                int
}

func newServeCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve [--data DIR | --memory] [--listen HOST:PORT] [-f INIT.cql]...",
		Short: "Serve a store to Cassandra's drivers and cqlsh",
		Long: `Serve a store over Cassandra's native protocol, v4 and v5. Once it is ready, it
prints the address that it listens on.

Any address but loopback needs a password, from --password-file or else from
` + passwordEnvVar + `. Clients log in with it under any user name.

SIGTERM or Ctrl-C finishes the requests in flight and closes the store.`,
		Example: `  ebb serve --memory -f schema.cql   for tests: ADVANCE 10s; moves the clock
  ebb serve --data /var/lib/app --listen 0.0.0.0:9042 --password-file secret \
            --tls-cert cert.pem --tls-key key.pem`,
		Args: rejectArguments("give a store with --data, or an address with --listen"),
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.store.registerAll(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", server.DefaultAddress, "listen on `HOST:PORT`; port 0 picks a free one")
	flags.StringArrayVarP(&f.files, "file", "f", nil, "run the statements in `FILE` before serving (- is standard input); repeat to run several in order")
	flags.StringVar(&f.passwordFile, "password-file", "", "require the password that is in `FILE`")
	flags.StringVar(&f.tlsCert, "tls-cert", "", "require TLS, with the PEM certificate chain in `FILE`")
	flags.StringVar(&f.tlsKey, "tls-key", "", "the certificate's PEM private key is in `FILE`")
	flags.IntVar(&f.maxConnections, "max-connections", server.DefaultMaxConnections, "reject connections while `N` are open")
	return cmd
}

// run validates the flags before it opens the store, so that an invalid command
// does not create an empty store.
func (f *serveFlags) run(cmd *cobra.Command) (err error) {
	if f.maxConnections < 1 {
		return fmt.Errorf("--max-connections must be at least 1, not %d", f.maxConnections)
	}
	isSet := cmd.Flags().Changed
	password, err := readPassword(f.passwordFile, isSet("password-file"))
	if err != nil {
		return err
	}
	config, err := f.loadTLSConfig(isSet("tls-cert"), isSet("tls-key"))
	if err != nil {
		return err
	}
	initScripts, err := openScripts(f.files)
	if err != nil {
		return err
	}
	defer closeScripts(initScripts)
	listener, err := f.openListener(password != "")
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }() // the server may have closed it
	logger := slog.New(slog.NewTextHandler(os.Stderr, nil))
	f.store.logger = logger
	db, err := f.store.open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, markFailed(db.Close())) }()
	if err := f.runInitScripts(cmd.Context(), db, initScripts); err != nil {
		return err
	}
	srv := server.New(db)
	srv.Password = password
	srv.TLS = config
	srv.MaxConnections = f.maxConnections
	srv.Logger = logger
	if config == nil && !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		printError(errors.New("without --tls-cert and --tls-key, the password and the data cross the network unencrypted"))
	}
	// The server runs even if standard output is closed.
	_, _ = fmt.Println(render.Escape(fmt.Sprintf("Listening on %s with %s.", listener.Addr(), f.store.describeLocation())))
	return markFailed(serveUntilCanceled(cmd.Context(), srv, listener))
}

func (f *serveFlags) openListener(hasPassword bool) (net.Listener, error) {
	_, port, err := net.SplitHostPort(f.listen)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return nil, fmt.Errorf("--listen needs a host and a port, such as %s, not %.60q", server.DefaultAddress, f.listen)
	}
	listener, err := server.Listen(f.listen, hasPassword)
	if errors.Is(err, server.ErrNeedsPassword) {
		return nil, fmt.Errorf("%w; give --password-file, or set %s", err, passwordEnvVar)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}

// loadTLSConfig returns nil if TLS is off.
func (f *serveFlags) loadTLSConfig(hasCert, hasKey bool) (*tls.Config, error) {
	if hasCert != hasKey {
		return nil, errors.New("give both --tls-cert and --tls-key")
	}
	if !hasCert {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(f.tlsCert, f.tlsKey)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert %s, --tls-key %s: %w", f.tlsCert, f.tlsKey, err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, nil
}

// runInitScripts runs the scripts of -f as the shell would. Their output goes to standard
// error, so that the first line of standard output is always the address.
func (f *serveFlags) runInitScripts(ctx context.Context, db *engine.DB, initScripts []shell.Input) error {
	options := shell.Options{Stdin: os.Stdin, Stdout: os.Stderr, Stderr: os.Stderr, Location: loadLocation(), Version: readVersion()}
	return markFailed(shell.New(conn.NewEmbedded(db, f.store.describeLocation()), options).RunInputs(ctx, initScripts...))
}

func serveUntilCanceled(ctx context.Context, srv *server.Server, listener net.Listener) (err error) {
	serveErr := make(chan error, 1)
	go func() { serveErr <- srv.Serve(listener) }()
	select {
	case err = <-serveErr:
	case <-ctx.Done():
	}
	shutdownCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if srv.Shutdown(shutdownCtx) != nil {
		printError(fmt.Errorf("cancelled the requests that were still in flight after %s", shutdownTimeout))
	}
	return err
}
