package protocol

import "github.com/ebbdb/ebb/internal/cqlerr"

// ErrorCode is the code of an ERROR response.
type ErrorCode int32

// The error codes that ebb sends or handles.
const (
	ServerError     ErrorCode = 0x0000
	ProtocolError   ErrorCode = 0x000A
	BadCredentials  ErrorCode = 0x0100
	Unavailable     ErrorCode = 0x1000
	Overloaded      ErrorCode = 0x1001
	FunctionFailure ErrorCode = 0x1400
	SyntaxError     ErrorCode = 0x2000
	Unauthorized    ErrorCode = 0x2100
	Invalid         ErrorCode = 0x2200
	ConfigError     ErrorCode = 0x2300
	AlreadyExists   ErrorCode = 0x2400
	Unprepared      ErrorCode = 0x2500
)

// rejectionCodes has the error kinds that reject a statement, which then has had no effect.
var rejectionCodes = map[cqlerr.Kind]ErrorCode{
	cqlerr.Syntax:          SyntaxError,
	cqlerr.Invalid:         Invalid,
	cqlerr.Config:          ConfigError,
	cqlerr.AlreadyExists:   AlreadyExists,
	cqlerr.Unauthorized:    Unauthorized,
	cqlerr.FunctionFailure: FunctionFailure,
}

// GetErrorCode returns the code for an error of the given kind. A kind that has no
// code of its own, such as an I/O error, is a [ServerError].
func GetErrorCode(kind cqlerr.Kind) ErrorCode {
	if code, ok := rejectionCodes[kind]; ok {
		return code
	}
	return ServerError
}

// GetRejectionKind is the inverse of [GetErrorCode]. It reports false unless code
// rejects a statement, which is then known to have had no effect.
func GetRejectionKind(code ErrorCode) (cqlerr.Kind, bool) {
	for kind, rejectionCode := range rejectionCodes {
		if rejectionCode == code {
			return kind, true
		}
	}
	return cqlerr.Internal, false
}
