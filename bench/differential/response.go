package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/engine/types"
)

// response is an error, or all the pages of a result.
type response struct {
	// errorClass is empty unless the statement failed. errorMessage is not compared.
	errorClass, errorMessage string
	header                   []string
	// types and rows have an entry for each field of a tuple, as gocql scans them.
	types []*types.Type
	rows  [][]wireValue
}

// wireValue is a value in the native protocol's serialization. Nil is null.
type wireValue []byte

func (r wireValue) MarshalCQL(gocql.TypeInfo) ([]byte, error) { return r, nil }

func (r *wireValue) UnmarshalCQL(_ gocql.TypeInfo, data []byte) error {
	*r = bytes.Clone(data)
	return nil
}

func (r wireValue) equal(other wireValue) bool {
	return bytes.Equal(r, other) && (r == nil) == (other == nil)
}

// executeQuery runs query and fetches every page. An error from the server is part of the
// response. err is set only if the outcome is unknown: a timeout, an overload or a transport error.
func executeQuery(ctx context.Context, query *gocql.Query) (result response, err error) {
	iter := query.IterContext(ctx)
	for _, column := range iter.Columns() {
		t := convertType(column.TypeInfo)
		result.header = append(result.header, column.Name+" "+t.String())
		if t.Kind == types.KindTuple {
			result.types = append(result.types, t.Elems...)
		} else {
			result.types = append(result.types, t)
		}
	}
	for len(result.types) > 0 {
		row := make([]wireValue, len(result.types))
		targets := make([]any, len(result.types))
		for i := range row {
			targets[i] = &row[i]
		}
		if !iter.Scan(targets...) {
			break
		}
		for i, t := range result.types {
			// Canonicalize NaN: the sign of a computed NaN depends on the CPU instruction's operand order.
			isFloat := t.Kind == types.KindFloat || t.Kind == types.KindDouble
			if isFloat && len(row[i]) > 0 && math.IsNaN(types.Float64(row[i])) {
				row[i] = t.AppendFloat(nil, math.NaN())
			}
		}
		result.rows = append(result.rows, row)
	}
	err = iter.Close()
	requestErr, ok := errors.AsType[gocql.RequestError](err)
	if !ok {
		return result, err
	}
	switch requestErr.Code() {
	case gocql.ErrCodeReadTimeout, gocql.ErrCodeWriteTimeout, gocql.ErrCodeCASWriteUnknown, gocql.ErrCodeOverloaded:
		return result, errTimeout
	}
	return response{errorClass: formatErrorClass(requestErr.Code()), errorMessage: requestErr.Message()}, nil
}

// isServerError reports whether the server threw an exception, or could not decode its own paging state.
func (r response) isServerError() bool {
	return r.errorClass == formatErrorClass(gocql.ErrCodeServer) || r.errorClass == formatErrorClass(gocql.ErrCodeProtocol) ||
		r.errorClass == formatErrorClass(gocql.ErrCodeReadFailure) || r.errorClass == formatErrorClass(gocql.ErrCodeWriteFailure)
}

func formatErrorClass(code int) string { return fmt.Sprintf("error %#04x", code) }

func (r response) equal(other response) bool {
	return r.errorClass == other.errorClass && slices.Equal(r.header, other.header) &&
		slices.EqualFunc(r.rows, other.rows, func(x, y []wireValue) bool { return slices.EqualFunc(x, y, wireValue.equal) })
}

func (r response) String() string {
	switch {
	case r.errorClass != "":
		return r.errorClass + ": " + r.errorMessage
	case r.header == nil:
		return "void result"
	}
	out := fmt.Appendf(nil, "%s (%d rows)", strings.Join(r.header, " | "), len(r.rows))
	for _, row := range r.rows {
		separator := "\n  "
		for i, v := range row {
			out = append(out, separator...)
			out = r.types[i].AppendCQL(out, v)
			separator = " | "
		}
	}
	return string(out)
}

// responsePair holds both servers' responses to one statement.
type responsePair struct{ ebb, cassandra response }

// hasMismatch reports whether ebb's response is wrong. A server error from ebb always is.
// If Cassandra returns a server error, any other response from ebb is accepted.
func (p responsePair) hasMismatch() bool {
	return p.ebb.isServerError() || (!p.cassandra.isServerError() && !p.ebb.equal(p.cassandra))
}
