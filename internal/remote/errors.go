package remote

import (
	"context"
	"errors"
	"fmt"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/protocol"
)

// reconnectError is a failure to reconnect, so the statement was not sent.
type reconnectError struct{ error }

func (e reconnectError) Unwrap() error { return e.error }

// convertError converts an error of the driver. Only a rejection, after which the statement
// is known to have had no effect, becomes a [*cqlerr.Error]. mayWrite is set if the
// statement can modify data or the schema.
func convertError(err error, mayWrite bool) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if e, ok := errors.AsType[reconnectError](err); ok {
		return e.error
	}
	response, isResponse := errors.AsType[gocql.RequestError](err)
	switch {
	case errors.Is(err, gocql.ErrNoConnections), errors.Is(err, gocql.ErrSessionClosed):
		return errors.New("the connection to the server was lost before this request could be sent")
	case errors.Is(err, gocql.ErrTimeoutNoResponse):
		err = errors.New("timed out waiting for the server's response")
	case !isResponse:
		err = fmt.Errorf("received no valid response from the server: %s", trimDriverPrefixes(err))
	case protocol.ErrorCode(response.Code()) == protocol.Unavailable:
		return newUnavailableError(response)
	default:
		if kind, rejected := protocol.GetRejectionKind(protocol.ErrorCode(response.Code())); rejected {
			return newRejectionError(kind, response)
		}
		err = fmt.Errorf("the server failed: %s", response.Message())
	}
	if mayWrite {
		return fmt.Errorf("%w; the statement may or may not have taken effect, and was not sent again", err)
	}
	return err
}

func newRejectionError(kind cqlerr.Kind, response gocql.RequestError) error {
	e := &cqlerr.Error{Kind: kind, Message: response.Message()}
	if exists, ok := errors.AsType[*gocql.RequestErrAlreadyExists](response); ok {
		e.Keyspace, e.Name = exists.Keyspace, exists.Table
	}
	if functionErr, ok := errors.AsType[*gocql.RequestErrFunctionFailure](response); ok {
		e.Keyspace = functionErr.Keyspace
		e.Name = functionErr.Function
		e.ArgTypes = functionErr.ArgTypes
	}
	return e
}

func newUnavailableError(response gocql.RequestError) error {
	if e, ok := errors.AsType[*gocql.RequestErrUnavailable](response); ok {
		return fmt.Errorf("too few replicas are up for consistency %s: it needs %d and has %d", e.Consistency, e.Required, e.Alive)
	}
	return response
}

// isRejection reports whether err is a [*cqlerr.Error] of the given kind.
func isRejection(err error, kind cqlerr.Kind) bool {
	e, ok := errors.AsType[*cqlerr.Error](err)
	return ok && e.Kind == kind
}
