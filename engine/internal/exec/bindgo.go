package exec

import (
	"context"
	"database/sql"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

var errMixedArguments = cqlerr.Invalidf("arguments must be all named or all positional")

// StartWithArgs returns an execution of a statement with Go arguments, which are all positional or all [sql.NamedArg].
func (s *Session) StartWithArgs(ctx context.Context, source Source, options *Options, args []any) (*Execution, error) {
	x, err := s.start(ctx, source, options)
	if err != nil {
		return nil, err
	}
	if err := x.bindArgs(args); err != nil {
		x.release()
		return nil, err
	}
	return x, nil
}

func (x *Execution) bindArgs(args []any) error {
	if len(args) > 0 {
		if _, isNamed := args[0].(sql.NamedArg); isNamed {
			return x.bindNamedArgs(args)
		}
	}
	if len(args) != len(x.compiled.Markers) {
		return newValueCountError(len(x.compiled.Markers), len(args))
	}
	for _, arg := range args {
		if err := x.bindNextArg(arg); err != nil {
			return err
		}
	}
	return nil
}

func (x *Execution) bindNamedArgs(args []any) error {
	names := make([]string, len(args))
	for i, arg := range args {
		named, ok := arg.(sql.NamedArg)
		if !ok {
			return errMixedArguments
		}
		names[i] = named.Name
	}
	argIndexes, err := matchNames(x.compiled.Markers, names)
	if err != nil {
		return err
	}
	isUsed := make([]bool, len(args))
	for markerIndex, argIndex := range argIndexes {
		if err := x.bindNextArg(args[argIndex].(sql.NamedArg).Value); err != nil {
			return err
		}
		if err := x.chargeRepeatedValue(&isUsed[argIndex], x.env.Values[markerIndex]); err != nil {
			return err
		}
	}
	return nil
}

// bindNextArg gives the next bind marker its value.
func (x *Execution) bindNextArg(arg any) error {
	if arg == x.session.Executor.unset {
		x.bindNextUnset()
		return nil
	}
	if _, isNamed := arg.(sql.NamedArg); isNamed {
		return errMixedArguments
	}
	index := len(x.env.Values)
	marker := &x.compiled.Markers[index]
	arg, err := x.compiled.units[index].Convert(arg)
	if err != nil {
		return newMarkerError(marker, index, err)
	}
	if len(x.boundBytes) > maxPooledBytes {
		// Growing would copy the earlier values, which also keep the old array alive.
		x.boundBytes = make([]byte, 0, maxPooledBytes)
	}
	start := len(x.boundBytes)
	extended, err := marker.Type.AppendGo(x.boundBytes, arg)
	if err != nil {
		return newMarkerError(marker, index, err)
	}
	var value []byte
	if extended != nil {
		x.boundBytes, value = extended, extended[start:len(extended):len(extended)]
	}
	x.env.Values = append(x.env.Values, value)
	return nil
}
