// Package cqlerr defines the error that a failed statement returns. Its kinds match Cassandra's
// error classes, and each calls for different handling by the caller.
package cqlerr

import (
	"errors"
	"fmt"
)

// Kind is the class of an [Error].
type Kind uint8

const (
	// Internal is a bug in ebb.
	Internal Kind = iota
	// Syntax is text that does not parse as CQL, or an unknown or malformed option.
	Syntax
	// Invalid is well-formed CQL that cannot run against this schema or with these values.
	Invalid
	// Config is a keyspace or table option with an invalid value.
	Config
	// AlreadyExists is a CREATE of a keyspace or table that already exists.
	AlreadyExists
	// Unauthorized is a change to a system keyspace.
	Unauthorized
	// FunctionFailure is a function or operator that failed on its arguments.
	FunctionFailure
	// Damaged is data corruption: stored data that fails its checksum or cannot be decoded.
	Damaged
	// IO is a failed read or write of the store's files, such as on a full disk.
	IO
)

var kindNames = [...]string{
	Internal: "internal error", Syntax: "syntax error", Invalid: "invalid request",
	Config: "configuration error", AlreadyExists: "already exists", Unauthorized: "unauthorized",
	FunctionFailure: "function failure", Damaged: "damaged data", IO: "I/O error",
}

func (k Kind) String() string { return kindNames[k] }

// Error is the error of a failed statement.
type Error struct {
	Kind    Kind
	Message string
	// Keyspace and Name identify the object of an AlreadyExists error (Name is
	// empty for a keyspace), or the function of a FunctionFailure.
	Keyspace, Name string
	// ArgTypes are the CQL argument types of a FunctionFailure.
	ArgTypes []string
	// Cause is the wrapped error, or nil.
	Cause error
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Cause }

// New returns an error of the given kind. The format may wrap a cause with %w.
func New(kind Kind, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Kind: kind, Message: err.Error(), Cause: errors.Unwrap(err)}
}

// Invalidf returns an error of kind [Invalid].
func Invalidf(format string, args ...any) error { return New(Invalid, format, args...) }

// Syntaxf returns an error of kind [Syntax].
func Syntaxf(format string, args ...any) error { return New(Syntax, format, args...) }

// Configf returns an error of kind [Config].
func Configf(format string, args ...any) error { return New(Config, format, args...) }
