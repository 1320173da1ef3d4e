package frame

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/protocol"
)

// Each Encode function overwrites buf with a whole frame, the response to the request
// with the header h, and returns it.

const schemaChangeEvent = "SCHEMA_CHANGE"

// The kinds of RESULT.
const (
	resultVoid = iota + 1
	resultRows
	resultSetKeyspace
	resultPrepared
	resultSchemaChange
)

// The flags of metadata.
const (
	metadataFlagGlobalTableSpec = 1 << iota
	metadataFlagHasMorePages
	metadataFlagNoMetadata
	metadataFlagChanged
)

// EncodeReady encodes the response to STARTUP or REGISTER.
func EncodeReady(buf []byte, h Header) []byte { return finishFrame(beginResponse(buf, h, OpReady)) }

// EncodeAuthenticate encodes the response to STARTUP that requests a password. Drivers check the class name.
func EncodeAuthenticate(buf []byte, h Header) []byte {
	return finishFrame(appendString(beginResponse(buf, h, OpAuthenticate), "org.apache.cassandra.auth.PasswordAuthenticator"))
}

// EncodeAuthSuccess encodes the response to a correct password.
func EncodeAuthSuccess(buf []byte, h Header) []byte {
	return finishFrame(types.AppendElement(beginResponse(buf, h, OpAuthSuccess), nil))
}

// EncodeSupported encodes the response to OPTIONS.
func EncodeSupported(buf []byte, h Header) []byte {
	buf = appendShort(beginResponse(buf, h, OpSupported), 3)
	buf = appendStringList(appendString(buf, "CQL_VERSION"), protocol.CQLVersion)
	buf = appendStringList(appendString(buf, "COMPRESSION"), h.Version.Compressions()...)
	return finishFrame(appendStringList(appendString(buf, "PROTOCOL_VERSIONS"), "4/v4", "5/v5"))
}

// GetErrorCode returns the code of an [*Error] or a [*cqlerr.Error], and ServerError for any other.
func GetErrorCode(err error) protocol.ErrorCode {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	if e, ok := errors.AsType[*cqlerr.Error](err); ok {
		return protocol.GetErrorCode(e.Kind)
	}
	return protocol.ServerError
}

// EncodeError encodes err as an ERROR response.
func EncodeError(buf []byte, h Header, err error) []byte {
	code := GetErrorCode(err)
	// Drivers fail to decode a message that is not valid UTF-8.
	buf = appendString(appendInt(beginResponse(buf, h, OpError), int(code)), strings.ToValidUTF8(err.Error(), "\uFFFD"))
	if e, ok := errors.AsType[*Error](err); ok && code == protocol.Unprepared {
		buf = appendShortBytes(buf, e.ID)
	}
	if e, ok := errors.AsType[*cqlerr.Error](err); ok && (code == protocol.AlreadyExists || code == protocol.FunctionFailure) {
		buf = appendString(appendString(buf, e.Keyspace), e.Name)
		if code == protocol.FunctionFailure {
			buf = appendStringList(buf, e.ArgTypes...)
		}
	}
	return finishFrame(buf)
}

// EncodeResult encodes a result without rows: Void, SetKeyspace or SchemaChange.
func EncodeResult(buf []byte, h Header, result *engine.Result) []byte {
	buf = beginResponse(buf, h, OpResult)
	switch result.Kind {
	case engine.ResultKeyspace:
		return finishFrame(appendString(appendInt(buf, resultSetKeyspace), result.Keyspace))
	case engine.ResultSchemaChange:
		return finishFrame(appendSchemaChange(appendInt(buf, resultSchemaChange), result.Change))
	}
	return finishFrame(appendInt(buf, resultVoid))
}

// EncodeEvent returns a new SCHEMA_CHANGE event frame.
func EncodeEvent(v Version, change *engine.SchemaChange) []byte {
	buf := beginResponse(nil, Header{Version: v, Stream: EventStream}, OpEvent)
	return finishFrame(appendSchemaChange(appendString(buf, schemaChangeEvent), change))
}

func appendSchemaChange(dst []byte, change *engine.SchemaChange) []byte {
	dst = appendString(appendString(appendString(dst, change.Action), change.Target), change.Keyspace)
	if change.Name != "" {
		dst = appendString(dst, change.Name)
	}
	return dst
}

// EncodePrepared encodes the response to PREPARE. result is the metadata of p.Columns.
func EncodePrepared(buf []byte, h Header, id []byte, p *engine.Prepared, result *Metadata) []byte {
	buf = appendShortBytes(appendInt(beginResponse(buf, h, OpResult), resultPrepared), id)
	if h.Version == V5 {
		buf = appendShortBytes(buf, result.ID[:])
	}
	buf = appendInt(appendInt(appendInt(buf, getTableSpecFlag(p.Markers)), len(p.Markers)), len(p.PartitionKey))
	for _, marker := range p.PartitionKey {
		buf = appendShort(buf, marker)
	}
	buf = appendColumns(buf, h.Version, p.Markers)
	if len(p.Columns) == 0 {
		return finishFrame(appendInt(appendInt(buf, metadataFlagNoMetadata), 0))
	}
	buf = appendInt(appendInt(buf, getTableSpecFlag(p.Columns)), len(p.Columns))
	return finishFrame(append(buf, result.getEncoded(h.Version)...))
}

// RowsEncoder encodes a Rows result. Call [RowsEncoder.Begin], [AppendRow] for each row, and [RowsEncoder.End].
type RowsEncoder struct {
	// flagsOffset and rowCountOffset locate the fields that End sets.
	flagsOffset, rowCountOffset int
}

// Begin overwrites buf with the start of the frame. cached, if not nil, is the encoded
// metadata of columns, which is then omitted if the request r allows that.
func (e *RowsEncoder) Begin(buf []byte, h Header, r *Request, columns []engine.Column, cached *Metadata) []byte {
	buf = appendInt(beginResponse(buf, h, OpResult), resultRows)
	e.flagsOffset = len(buf)
	switch {
	case cached == nil:
		buf = appendColumns(appendInt(appendInt(buf, getTableSpecFlag(columns)), len(columns)), h.Version, columns)
	case h.Version == V5 && string(r.MetadataID) != string(cached.ID[:]):
		buf = appendInt(appendInt(buf, getTableSpecFlag(columns)|metadataFlagChanged), len(columns))
		buf = append(appendShortBytes(buf, cached.ID[:]), cached.getEncoded(V5)...)
	case h.Version == V5 && r.SkipMetadata:
		buf = appendInt(appendInt(buf, metadataFlagNoMetadata), len(columns))
	default:
		// In v4 SkipMetadata is ignored: there is no metadata id to show whether the client's
		// copy is current, and with a stale one it would decode the rows incorrectly.
		buf = append(appendInt(appendInt(buf, getTableSpecFlag(columns)), len(columns)), cached.getEncoded(h.Version)...)
	}
	e.rowCountOffset = len(buf)
	return appendInt(buf, 0)
}

// RowSize returns the number of bytes that [AppendRow] adds.
func RowSize(row [][]byte) int {
	size := 4 * len(row)
	for _, value := range row {
		size += len(value)
	}
	return size
}

// AppendRow appends a row.
func AppendRow(buf []byte, row [][]byte) []byte {
	for _, value := range row {
		buf = types.AppendElement(buf, value)
	}
	return buf
}

// End completes the frame. It inserts pagingState, if not nil, before the rows, which
// adds as many bytes as a row with that one value.
func (e *RowsEncoder) End(buf []byte, rowCount int, pagingState []byte) []byte {
	binary.BigEndian.PutUint32(buf[e.rowCountOffset:], uint32(rowCount))
	if pagingState != nil {
		buf[e.flagsOffset+3] |= metadataFlagHasMorePages
		// The paging state follows the flags and the column count. Extend buf by its size,
		// shift the rest of the body, and write it into the gap.
		stateOffset := e.flagsOffset + 8
		oldLength := len(buf)
		buf = types.AppendElement(buf, pagingState)
		stateSize := len(buf) - oldLength
		copy(buf[stateOffset+stateSize:], buf[stateOffset:oldLength])
		types.AppendElement(buf[:stateOffset], pagingState)
	}
	return finishFrame(buf)
}
