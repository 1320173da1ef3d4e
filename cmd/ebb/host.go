package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/remote"
)

// hostFlags select a server instead of an embedded store.
type hostFlags struct {
	cmd                                   *cobra.Command
	host, user, passwordFile, consistency string
	ssl, insecure                         bool
	caFile, certFile, keyFile, serverName string
	timeout                               time.Duration
}

var (
	// storeOnlyFlags are invalid with --host, and hostOnlyFlags are invalid without it.
	storeOnlyFlags = []string{"data", "memory", "sync", "now", "cache-size"}
	hostOnlyFlags  = []string{
		"user", "password-file", "consistency", "request-timeout",
		"ssl", "ssl-ca", "ssl-cert", "ssl-key", "ssl-server-name", "ssl-no-verify",
	}
)

func (f *hostFlags) register(cmd *cobra.Command, defaultLevel string) {
	f.cmd = cmd
	flags := cmd.Flags()
	flags.StringVar(&f.host, "host", "", "use Cassandra or an ebb server at `HOST[:PORT]`")
	flags.StringVarP(&f.user, "user", "u", "", "log in as `USER`, with the password from --password-file, $"+passwordEnvVar+" or a prompt")
	flags.StringVar(&f.passwordFile, "password-file", "", "read the password from `FILE`")
	flags.StringVar(&f.consistency, "consistency", defaultLevel, "the consistency `LEVEL`")
	flags.DurationVar(&f.timeout, "request-timeout", 2*time.Minute, "fail a request after this `DURATION`; 0 means no timeout")
	flags.BoolVar(&f.ssl, "ssl", false, "connect with TLS, and verify the server's certificate")
	flags.StringVar(&f.caFile, "ssl-ca", "", "trust the certificates in this PEM `FILE` instead of the system's")
	flags.StringVar(&f.certFile, "ssl-cert", "", "present the client certificate in this PEM `FILE`")
	flags.StringVar(&f.keyFile, "ssl-key", "", "the PEM `FILE` with the key of --ssl-cert")
	flags.StringVar(&f.serverName, "ssl-server-name", "", "expect a certificate for `NAME`, as through a forwarded port")
	flags.BoolVar(&f.insecure, "ssl-no-verify", false, "accept any certificate, which lets a man in the middle impersonate the server")
	registerCompletions(cmd, "consistency", conn.ConsistencyNames...)
}

// selectsServer reports whether --host was given, and rejects flags that would have no effect.
func (f *hostFlags) selectsServer() (bool, error) {
	isSet := f.cmd.Flags().Changed
	if isSet("host") {
		if index := slices.IndexFunc(storeOnlyFlags, isSet); index >= 0 {
			return true, fmt.Errorf("give either --host or --%s, not both", storeOnlyFlags[index])
		}
		return true, nil
	}
	if index := slices.IndexFunc(hostOnlyFlags, isSet); index >= 0 {
		return false, fmt.Errorf("--%s needs --host", hostOnlyFlags[index])
	}
	return false, nil
}

func (f *hostFlags) dial(ctx context.Context) (*remote.Conn, error) {
	level, err := conn.ParseConsistency(f.consistency)
	if err != nil {
		return nil, err
	}
	if f.timeout < 0 {
		return nil, fmt.Errorf("--request-timeout cannot be negative, but is %s", f.timeout)
	}
	options := remote.Options{Address: f.host, User: f.user, Timeout: f.timeout, Warn: func(warning string) {
		printError(errors.New("the server warns: " + warning))
	}}
	options.TLS, err = f.loadTLSConfig()
	if err != nil {
		return nil, err
	}
	options.Password, err = f.resolvePassword(ctx)
	if err != nil {
		return nil, err
	}
	c, err := remote.Dial(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, suggestDialFlag(err))
	}
	return c, c.SetConsistency(level)
}

// suggestDialFlag returns a suffix for the connection error err that names the flag to change, or "".
func suggestDialFlag(err error) string {
	_, isUntrusted := errors.AsType[x509.UnknownAuthorityError](err)
	_, isWrongHost := errors.AsType[x509.HostnameError](err)
	_, isNotTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case isUntrusted:
		return "; give the certificate to trust with --ssl-ca"
	case isWrongHost:
		return "; give the name in the certificate with --ssl-server-name"
	case isNotTLS:
		return "; if the server does not use TLS, omit --ssl"
	case errors.Is(err, remote.ErrLoginNeeded):
		return "; give the user with -u"
	case errors.Is(err, remote.ErrNoHandshake):
		return "; if it uses TLS, give --ssl"
	}
	return ""
}

// loadTLSConfig returns nil if TLS is off. Any --ssl flag turns it on.
func (f *hostFlags) loadTLSConfig() (*tls.Config, error) {
	isSet := f.cmd.Flags().Changed
	switch {
	case !f.ssl && !f.insecure && !slices.ContainsFunc([]string{"ssl-ca", "ssl-cert", "ssl-key", "ssl-server-name"}, isSet):
		return nil, nil
	case f.insecure && isSet("ssl-ca"):
		return nil, errors.New("give either --ssl-ca or --ssl-no-verify, not both")
	case isSet("ssl-cert") != isSet("ssl-key"):
		return nil, errors.New("--ssl-cert and --ssl-key must be given together")
	}
	config := &tls.Config{ServerName: f.serverName, InsecureSkipVerify: f.insecure}
	if isSet("ssl-ca") {
		pem, err := os.ReadFile(f.caFile)
		if err != nil {
			return nil, fmt.Errorf("--ssl-ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--ssl-ca: %s contains no PEM certificate", f.caFile)
		}
	}
	if isSet("ssl-cert") {
		certificate, err := tls.LoadX509KeyPair(f.certFile, f.keyFile)
		if err != nil {
			return nil, fmt.Errorf("--ssl-cert and --ssl-key: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

// resolvePassword returns the user's password. Without --user it reads none, so that a
// password set in the environment for ebb serve is not sent to another server.
func (f *hostFlags) resolvePassword(ctx context.Context) (string, error) {
	fromFile := f.cmd.Flags().Changed("password-file")
	if f.user == "" {
		if fromFile {
			return "", errors.New("--password-file needs a user; give one with -u")
		}
		return "", nil
	}
	password, err := readPassword(f.passwordFile, fromFile)
	if password != "" || err != nil {
		return password, err
	}
	return promptPassword(ctx, fmt.Sprintf("Password for %s at %s: ", f.user, f.host))
}
