package frame

import (
	"bytes"
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/protocol"
)

func TestSegmentMatchesKnownEncoding(t *testing.T) {
	options := []byte{5, 0, 0, 0, byte(OpOptions), 0, 0, 0, 0}
	if actual := hex.EncodeToString(appendSegment(nil, options, true, None)); actual != "090002a4c8c10500000005000000001086284d" {
		t.Error(actual)
	}
}

// The frame sizes are at and around every buffer and segment boundary.
func TestFramesRoundTrip(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	var bodies [][]byte
	for _, size := range []int{0, 1, minCompressSize, readBufferSize, maxPayloadSize - HeaderSize, maxPayloadSize - HeaderSize + 1, 5, 2*maxPayloadSize - HeaderSize, 70_000, 70_000} {
		randomBytes := make([]byte, size)
		_, _ = random.Read(randomBytes)
		bodies = append(bodies, randomBytes, make([]byte, size))
	}
	for _, v := range []Version{V4, V5} {
		var frames []byte
		for i, body := range bodies {
			frames = append(frames, finishFrame(append([]byte{byte(v), 0, 0, byte(i), byte(OpQuery), 0, 0, 0, 0}, body...))...)
		}
		for _, c := range append(v.Compressions(), None) {
			var wire bytes.Buffer
			w := NewWriter(&wire)
			r := NewReader(iotest.HalfReader(&wire))
			w.Configure(v, c)
			r.Configure(v, c)
			r.version = v
			if err := w.Write(frames); err != nil || c != None && wire.Len() > len(frames)*6/10 {
				t.Fatalf("v%d %q: wrote %d bytes as %d: %v", v, c, len(frames), wire.Len(), err)
			}
			for i, expected := range bodies {
				r.HasBufferedFrame(readBufferSize)
				if h, actual, err := readFrame(r); err != nil || int(h.Stream) != i || !bytes.Equal(actual, expected) {
					t.Fatalf("v%d %q: frame %d was read as %+v: %v", v, c, i, h, err)
				}
			}
			if r.HasBufferedFrame(readBufferSize) {
				t.Errorf("v%d %q: HasBufferedFrame is true after the last frame", v, c)
			}
		}
	}
}

func readFrame(r *Reader) (h Header, body []byte, err error) {
	if h, err = r.ReadHeader(); err != nil {
		return h, nil, err
	}
	body = make([]byte, h.Length)
	if err := r.ReadBody(body); err != nil || h.Flags&FlagCompressed == 0 {
		return h, body, err
	}
	size, err := r.compression.DecompressedSize(body)
	decompressed := make([]byte, size)
	if err == nil {
		err = r.compression.Decompress(decompressed, body)
	}
	return h, decompressed, err
}

// The names are those that Cassandra 5.0 sends.
func TestClassNames(t *testing.T) {
	udt := types.UDTOf("ks", "u", []string{"a", "b"}, []*types.Type{types.Int, types.ListOf(types.Text).Freeze()})
	for expected, elem := range map[string]*types.Type{
		"FloatType":                                                      types.Float,
		"VectorType(Int32Type , 2)":                                      types.VectorOf(types.Int, 2),
		"TupleType(Int32Type,UTF8Type)":                                  types.TupleOf(types.Int, types.Text),
		"MapType(Int32Type,FrozenType(SetType(UTF8Type)))":               types.MapOf(types.Int, types.SetOf(types.Text).Freeze()),
		"UserType(ks,75,61:Int32Type,62:FrozenType(ListType(UTF8Type)))": udt,
		"FrozenType(UserType(ks,75,61:Int32Type,62:ListType(UTF8Type)))": udt.Freeze(),
	} {
		actual := strings.ReplaceAll(string(appendType(nil, V5, types.VectorOf(elem, 3))[4:]), "org.apache.cassandra.db.marshal.", "")
		expected = "VectorType(" + expected + " , 3)"
		if actual != expected {
			t.Errorf("got %s, expected %s", actual, expected)
		}
	}
}

func TestErrorMessageTruncatedAtRuneBoundary(t *testing.T) {
	response := EncodeError(nil, Header{Version: V4}, Errorf(protocol.Invalid, "%s", strings.Repeat("é", 40_000)))
	d := decoder{rest: response[HeaderSize+4:]}
	if actual := d.readString(""); d.err != nil || len(actual) != 65534 || len(d.rest) != 0 {
		t.Errorf("got %d bytes and %v", len(actual), d.err)
	}
}
