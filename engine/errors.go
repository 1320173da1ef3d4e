package engine

import (
	"database/sql"
	"errors"
	"fmt"

	"github.com/ebbdb/ebb/engine/internal/exec"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/logcursor"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/storage/rowdata"
)

var (
	// ErrNotApplied is a conditional write, a TOUCH of one row or a USING KEEP TTL that did not apply.
	ErrNotApplied = exec.ErrNotApplied
	// ErrNoRows is a [Row] that does not exist. It is [sql.ErrNoRows].
	ErrNoRows = sql.ErrNoRows
	// ErrNull is a null, such as an expired cell, scanned into a type that cannot hold one.
	ErrNull = types.ErrNull
	// ErrCursorLost is a [DB.Watch] that would miss records, because they have left the log or the cursor is from another log.
	ErrCursorLost = logcursor.ErrLost
	// ErrClosed is any use of a store after Close.
	ErrClosed = rowdata.ErrClosed
	// ErrLocked is an Open of a directory that is already open.
	ErrLocked = rowdata.ErrLocked
	// ErrNoStore is an Open, with [Options.MustExist], of a directory that holds no store.
	ErrNoStore = rowdata.ErrNoStore
	// ErrReadOnly is a write to a store that was opened with [Options.ReadOnly].
	ErrReadOnly = rowdata.ErrReadOnly
	// ErrClockBehind is an Open while the wall clock is far behind the store's time or timestamps. See [ResetClock].
	ErrClockBehind = rowdata.ErrClockBehind
	// ErrPinned is a COMPACT or PURGE that could not erase data because open rows hold it.
	ErrPinned = rowdata.ErrPinned
)

// Error is a failed statement. Find it with [errors.As], and switch on its Kind.
type Error struct {
	Kind    ErrorKind
	Message string
	// Keyspace and Name identify the object of an [AlreadyExists] error (Name is
	// empty for a keyspace), or the function of a [FunctionFailure].
	Keyspace, Name string
	// ArgTypes are the CQL argument types of a [FunctionFailure].
	ArgTypes []string
	// Cause is the underlying error.
	Cause error
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Cause }

// ErrorKind is the class of an [Error]. The kinds follow Cassandra's error classes.
type ErrorKind uint8

const (
	// Internal is a bug in ebb.
	Internal = ErrorKind(cqlerr.Internal)
	// Syntax is text that is not CQL, or an unknown or malformed option.
	Syntax = ErrorKind(cqlerr.Syntax)
	// Invalid is well-formed CQL that cannot run against this schema or with these values.
	Invalid = ErrorKind(cqlerr.Invalid)
	// Config is a keyspace or table option with an unusable value.
	Config = ErrorKind(cqlerr.Config)
	// AlreadyExists is a CREATE of a keyspace or table whose name is in use.
	AlreadyExists = ErrorKind(cqlerr.AlreadyExists)
	// Unauthorized is a change to a system keyspace, or to a read-only store.
	Unauthorized = ErrorKind(cqlerr.Unauthorized)
	// FunctionFailure is a function or operator that failed on its arguments.
	FunctionFailure = ErrorKind(cqlerr.FunctionFailure)
	// Damaged is stored data that fails its checksum or does not decode.
	Damaged = ErrorKind(cqlerr.Damaged)
	// IO is a failed read or write of the store's files, such as on a full disk.
	IO = ErrorKind(cqlerr.IO)
)

func (k ErrorKind) String() string { return cqlerr.Kind(k).String() }

// publicError returns err as an [*Error] if it has a kind. Every error that leaves the package passes through it.
func publicError(err error) error {
	if err == nil {
		return nil
	}
	if _, isPublic := errors.AsType[*Error](err); isPublic {
		return err
	}
	err = exec.ClassifyError(err)
	cause, hasKind := errors.AsType[*cqlerr.Error](err)
	if !hasKind {
		return err
	}
	return &Error{Kind: ErrorKind(cause.Kind), Message: err.Error(), Keyspace: cause.Keyspace, Name: cause.Name, ArgTypes: cause.ArgTypes, Cause: err}
}

// ScriptError is the statement at which a script stopped.
type ScriptError struct {
	// Line and Column locate the syntax error, or else the statement. They start at 1.
	Line, Column int
	Err          error
}

func newScriptError(statement parser.Statement, err error) *ScriptError {
	e := &ScriptError{Line: max(statement.Line, 1), Column: max(statement.Column, 1), Err: publicError(err)}
	if syntax, ok := errors.AsType[*parser.Error](err); ok {
		e.Line, e.Column = syntax.Position(e.Line, e.Column)
	}
	return e
}

func (e *ScriptError) Error() string {
	message := e.Err.Error()
	if syntax, ok := errors.AsType[*parser.Error](e.Err); ok {
		message = syntax.Message
	}
	return fmt.Sprintf("line %d:%d: %s", e.Line, e.Column, message)
}

func (e *ScriptError) Unwrap() error { return e.Err }
