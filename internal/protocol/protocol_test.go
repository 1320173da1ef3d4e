package protocol

import (
	"testing"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

func TestScalarTypeIDsRoundTrip(t *testing.T) {
	for _, scalar := range types.Scalars {
		id := GetTypeID(scalar.Kind)
		if actual := GetScalarType(id); id == CustomType || actual != scalar {
			t.Errorf("%s has the id %#x, which decodes to %v", scalar, id, actual)
		}
	}
	if actual := GetScalarType(legacyTextType); actual != types.Text {
		t.Errorf("id %#x decodes to %v, expected text", legacyTextType, actual)
	}
}

func TestErrorCodesRoundTrip(t *testing.T) {
	for expected := range rejectionCodes {
		if actual, ok := GetRejectionKind(GetErrorCode(expected)); !ok || actual != expected {
			t.Errorf("got kind %v (%v), expected %v", actual, ok, expected)
		}
	}
	code := GetErrorCode(cqlerr.IO)
	if _, rejected := GetRejectionKind(code); rejected || code != ServerError {
		t.Errorf("an I/O error has code %#x and rejected = %v, expected ServerError and false", code, rejected)
	}
}
