package exec

import (
	"errors"
	"runtime/debug"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// ErrNotApplied is a conditional write that changed nothing.
var ErrNotApplied = errors.New("the conditional write was not applied")

// ClassifyError gives an error of the parser or of storage its [cqlerr.Kind].
func ClassifyError(err error) error {
	if err == nil {
		return nil
	}
	if _, isClassified := errors.AsType[*cqlerr.Error](err); isClassified {
		return err
	}
	var kind cqlerr.Kind
	parseError, isFromParser := errors.AsType[*parser.Error](err)
	switch {
	case isFromParser && !parseError.Limit:
		kind = cqlerr.Syntax
	case isFromParser, errors.Is(err, rowdata.ErrTooLarge), errors.Is(err, rowdata.ErrMaxTimestamp), errors.Is(err, rowdata.ErrPinned):
		kind = cqlerr.Invalid
	case errors.Is(err, rowdata.ErrTableDropped):
		return cqlerr.Invalidf("unconfigured table: %w", err) // drivers match these words
	case errors.Is(err, rowdata.ErrCorruption):
		kind = cqlerr.Damaged
	case errors.Is(err, rowdata.ErrIO):
		kind = cqlerr.IO
	case errors.Is(err, rowdata.ErrReadOnly):
		kind = cqlerr.Unauthorized
	case errors.Is(err, rowdata.ErrPanic):
		kind = cqlerr.Internal
	default:
		return err
	}
	return &cqlerr.Error{Kind: kind, Message: err.Error(), Cause: err}
}

// recoverPanic, when deferred, turns a panic into an error, so that a bug in ebb does not end the program that embeds it.
func (e *Executor) recoverPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = e.reportPanic(cause)
	}
}

// recoverPanic is [Executor.recoverPanic] that also logs what the plan does.
func (x *Execution) recoverPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = x.session.Executor.reportPanic(cause, "plan", x.plan.Explain())
	}
}

func (e *Executor) reportPanic(cause any, logAttributes ...any) error {
	if e.logger != nil {
		e.logger.Error("ebb: a statement panicked", append(logAttributes, "cause", cause, "stack", string(debug.Stack()))...)
	}
	return cqlerr.New(cqlerr.Internal, "a bug in ebb: %v", cause)
}
