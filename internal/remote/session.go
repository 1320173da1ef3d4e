package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/parser/ast"
)

const (
	defaultPort    = "9042"
	connectTimeout = 10 * time.Second
	// schemaAgreementTimeout bounds how long a schema change waits for schema agreement.
	schemaAgreementTimeout = 10 * time.Second
	pageSize               = 1000
)

// normalizeAddress returns HOST[:PORT] as an address to dial.
func normalizeAddress(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.TrimSuffix(strings.TrimPrefix(address, "["), "]")
		port = defaultPort
	}
	_, parseErr := netip.ParseAddr(host)
	isValidHost := host != "" && (parseErr == nil || !strings.ContainsAny(host, ":/@, "))
	portNumber, err := strconv.ParseUint(port, 10, 16)
	if err != nil || portNumber == 0 || !isValidHost {
		return "", fmt.Errorf("%.80q is not a server's address, such as db1, 10.0.0.5:9042 or [::1]:9042", address)
	}
	return net.JoinHostPort(host, port), nil
}

// dialer makes every connection to the one address that the user gave, whatever
// addresses the node advertises.
type dialer struct {
	address string
	tls     *tls.Config
	// lastError is the last dial's error, which the driver reports only as text.
	lastError atomic.Pointer[error]
}

func (d *dialer) DialHost(ctx context.Context, _ *gocql.HostInfo) (*gocql.DialedHost, error) {
	dial := (&net.Dialer{Timeout: connectTimeout}).DialContext
	if d.tls != nil {
		dial = (&tls.Dialer{NetDialer: &net.Dialer{Timeout: connectTimeout}, Config: d.tls}).DialContext
	}
	c, err := dial(ctx, "tcp", d.address)
	if err != nil {
		d.lastError.Store(&err)
		return nil, err
	}
	// Write coalescing would delay each statement of a script until a timer fires.
	return &gocql.DialedHost{Conn: c, DisableCoalesce: true}, nil
}

// authenticator responds to a password challenge, and records that there was one.
type authenticator struct {
	gocql.PasswordAuthenticator
	challenged atomic.Bool
}

// ErrLoginNeeded is the error if the server requires authentication and [Options] has no user.
var ErrLoginNeeded = errors.New("the server asks for a user and a password")

func (a *authenticator) Challenge(request []byte) ([]byte, gocql.Authenticator, error) {
	a.challenged.Store(true)
	if a.Username == "" {
		return nil, nil, ErrLoginNeeded
	}
	return a.PasswordAuthenticator.Challenge(request)
}

// versionObserver records the protocol version that the driver negotiated, which it
// exposes only in frame headers.
type versionObserver struct{ version atomic.Int32 }

func (o *versionObserver) ObserveFrameHeader(_ context.Context, header gocql.ObservedFrameHeader) {
	o.version.Store(int32(header.Version &^ protocol.ResponseBit))
}

// connect opens a driver session. keyspace may be empty.
func connect(ctx context.Context, o *Options, keyspace string, observer *versionObserver) (*gocql.Session, error) {
	registry, err := newTypeRegistry()
	if err != nil {
		return nil, err
	}
	dialer := &dialer{address: o.Address, tls: o.TLS}
	auth := &authenticator{PasswordAuthenticator: gocql.PasswordAuthenticator{Username: o.User, Password: o.Password}}

	config := gocql.NewCluster("127.0.0.1") // a placeholder: the dialer has the address
	config.HostDialer = dialer
	config.Authenticator = auth
	config.RegisteredTypes = registry
	config.FrameHeaderObserver = observer
	config.Keyspace = keyspace
	config.NumConns = 1
	config.PageSize = pageSize
	config.ConnectTimeout = connectTimeout
	config.Timeout = o.Timeout
	config.MaxWaitSchemaAgreement = schemaAgreementTimeout
	config.DisableInitialHostLookup = true
	config.Metadata.CacheMode = gocql.Disabled
	config.Events.DisableNodeStatusEvents = true
	config.Events.DisableTopologyEvents = true
	config.Events.DisableSchemaEvents = true
	config.ReconnectInterval = 0
	config.ReconnectionPolicy = &gocql.ConstantReconnectionPolicy{MaxRetries: 1}

	// The driver takes no context here, so the goroutine closes a session that it creates after ctx is done.
	var session *gocql.Session
	done := make(chan error)
	go func() {
		var err error
		session, err = config.CreateSession()
		select {
		case done <- err:
		case <-ctx.Done():
			if err == nil {
				session.Close()
			}
		}
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err = <-done:
	}
	switch {
	case err == nil:
		return session, nil
	case dialer.lastError.Load() != nil:
		err = *dialer.lastError.Load()
	case auth.challenged.Load() && o.User == "":
		err = ErrLoginNeeded
	case auth.challenged.Load() || o.TLS != nil:
		err = errors.New(trimDriverPrefixes(err))
	default:
		err = fmt.Errorf("%w: %s", ErrNoHandshake, trimDriverPrefixes(err))
	}
	return nil, fmt.Errorf("cannot connect to %s: %w", o.Address, err)
}

// ErrNoHandshake is the error if the server accepts a connection without TLS and then fails the CQL handshake.
var ErrNoHandshake = errors.New("the server did not complete the CQL handshake")

// trimDriverPrefixes returns the message of err without the context that the driver has prefixed.
func trimDriverPrefixes(err error) string {
	text := err.Error()
	for _, prefix := range []string{"gocql: unable to create session: ", "unable to discover protocol version: ", "gocql: "} {
		text = strings.TrimPrefix(text, prefix)
	}
	return text
}

// withSession calls send. If the session had no connection left, nothing was sent, so it
// reconnects and calls send once more.
func (c *Conn) withSession(ctx context.Context, send func() error) error {
	err := send()
	if errors.Is(err, gocql.ErrNoConnections) || errors.Is(err, gocql.ErrSessionClosed) {
		if err := c.reconnect(ctx, c.keyspace); err != nil {
			return reconnectError{err}
		}
		err = send()
	}
	// After a transport error, the driver could send the next statement on a connection that is still closing.
	_, isResponse := errors.AsType[gocql.RequestError](err)
	if err != nil && !isResponse && ctx.Err() == nil {
		c.session.Close()
	}
	return err
}

// reconnect replaces the session. It closes the old one even if it fails.
func (c *Conn) reconnect(ctx context.Context, keyspace string) error {
	c.session.Close()
	session, err := connect(ctx, &c.options, keyspace, &c.protocol)
	if err == nil {
		c.session, c.keyspace = session, keyspace
	}
	return err
}

// useKeyspace runs a USE statement. That needs a new session, because the driver would
// replace a broken connection with one in the session's original keyspace.
func (c *Conn) useKeyspace(ctx context.Context, cql string) error {
	parsed, err := parser.Parse(cql)
	if err != nil {
		return wrapSyntaxError(err)
	}
	keyspace := parsed.Statement.(*ast.Use).Keyspace
	// The server gives the best error for an invalid keyspace. reconnect reports any other failure.
	_, err = c.query(ctx, cql, "USE", nil)
	if isRejection(err, cqlerr.Invalid) || isRejection(err, cqlerr.Unauthorized) {
		return err
	}
	return c.reconnect(ctx, keyspace)
}
