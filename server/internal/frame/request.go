package frame

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/internal/protocol"
)

// The flags of QUERY, EXECUTE and BATCH.
const (
	queryFlagValues = 1 << iota
	queryFlagSkipMetadata
	queryFlagPageSize
	queryFlagPagingState
	queryFlagSerialConsistency
	queryFlagTimestamp
	queryFlagNames
	queryFlagKeyspace
	queryFlagNowInSeconds
)

const (
	// maxConsistency is LOCAL_ONE. One node satisfies every level.
	maxConsistency = 0x0A
	// maxBatchValues bounds the total number of bound values in a batch.
	maxBatchValues = 1 << 20
)

// Request is a decoded QUERY, PREPARE, EXECUTE or BATCH. Decoding reuses its memory.
type Request struct {
	engine.Request
	// Text is the statement of a QUERY or PREPARE.
	Text string
	// ID and MetadataID belong to an EXECUTE.
	ID, MetadataID []byte
	SkipMetadata   bool
	// Kind and Items belong to a BATCH. IDs has the id of each item, or nil for an item with query text.
	Kind  engine.BatchKind
	Items []engine.BatchItem
	IDs   [][]byte

	// values and unset hold the values of every statement of the request.
	values [][]byte
	unset  []bool
	// lastKeyspace is the most recent per-request keyspace. Reusing it saves an allocation.
	lastKeyspace string
}

// Decode reads a request into r, which must be zero or have been reset.
func (r *Request) Decode(h Header, body []byte) error {
	d := newDecoder(h, body)
	switch h.Op {
	case OpQuery:
		r.Text = d.readLongString()
		r.decodeOptions(&d, h)
	case OpPrepare:
		r.Text = d.readLongString()
		if h.Version == V5 && d.readInt()&1 != 0 {
			r.Keyspace = d.readString("")
		}
	case OpExecute:
		r.ID = d.readShortBytes()
		if h.Version == V5 {
			r.MetadataID = d.readShortBytes()
		}
		r.decodeOptions(&d, h)
	case OpBatch:
		r.decodeBatchItems(&d)
		r.decodeOptions(&d, h)
	default:
		d.failf("opcode %#02x is not a valid request after the handshake", byte(h.Op))
	}
	return d.err
}

// Reset clears r, and drops its references to the request's body and to slices that have grown large.
func (r *Request) Reset() {
	*r = Request{
		values:       resetSlice(r.values),
		unset:        resetSlice(r.unset),
		Items:        resetSlice(r.Items),
		IDs:          resetSlice(r.IDs),
		lastKeyspace: r.lastKeyspace,
	}
}

// resetSlice returns s cleared and with length 0, or nil if it is too large to retain.
func resetSlice[T any](s []T) []T {
	if cap(s) > 1024 {
		return nil
	}
	clear(s)
	return s[:0]
}

func (r *Request) decodeBatchItems(d *decoder) {
	r.Kind = engine.BatchKind(d.readByte())
	if r.Kind > engine.CounterBatch {
		d.failf("unknown batch type %d", r.Kind)
	}
	itemCount := d.readShort()
	for i := 0; i < itemCount && d.err == nil; i++ {
		var item engine.BatchItem
		var id []byte
		kind := d.readByte()
		switch kind {
		case 0:
			item.Text = d.readLongString()
		case 1:
			id = d.readShortBytes()
		default:
			d.failf("unknown kind %d of statement in a batch", kind)
		}
		item.Values, item.Unset = r.decodeValues(d, false)
		r.Items = append(r.Items, item)
		r.IDs = append(r.IDs, id)
	}
}

// decodeValues returns a nil unset if every value is set.
func (r *Request) decodeValues(d *decoder, named bool) (values [][]byte, unset []bool) {
	start := len(r.values)
	valueCount := d.readShort()
	if start+valueCount > maxBatchValues {
		d.rest = nil
		d.err = Errorf(protocol.Invalid, "a batch can have at most %d values", maxBatchValues)
	}
	anyUnset := false
	for i := 0; i < valueCount && d.err == nil; i++ {
		if named {
			r.Names = append(r.Names, d.readString(""))
		}
		value, isUnset := d.readValue()
		r.values = append(r.values, value)
		r.unset = append(r.unset, isUnset)
		anyUnset = anyUnset || isUnset
	}
	if anyUnset {
		unset = r.unset[start:]
	}
	return r.values[start:], unset
}

func (r *Request) decodeOptions(d *decoder, h Header) {
	d.skipConsistency()
	var flags int32
	if h.Version == V5 {
		flags = d.readInt()
	} else {
		flags = int32(d.readByte()) &^ queryFlagKeyspace
	}
	if h.Op == OpBatch && flags&(queryFlagValues|queryFlagNames) != 0 {
		d.failf("a BATCH has the invalid flags %#x: its values belong to its statements, and have no names", flags)
	}
	if flags&queryFlagValues != 0 {
		r.Values, r.Unset = r.decodeValues(d, flags&queryFlagNames != 0)
	}
	r.SkipMetadata = flags&queryFlagSkipMetadata != 0
	if flags&queryFlagPageSize != 0 {
		r.PageSize = int(d.readInt())
	}
	if flags&queryFlagPagingState != 0 {
		r.PagingState = d.readBytes()
	}
	if flags&queryFlagSerialConsistency != 0 {
		d.skipConsistency()
	}
	if flags&queryFlagTimestamp != 0 {
		r.Timestamp, r.HasTimestamp = d.readLong(), true
		if r.Timestamp == math.MinInt64 {
			d.failf("the timestamp %d is out of range", r.Timestamp)
		}
	}
	if flags&queryFlagKeyspace != 0 {
		r.lastKeyspace = d.readString(r.lastKeyspace)
		r.Keyspace = r.lastKeyspace
	}
	if flags&queryFlagNowInSeconds != 0 {
		r.Now, r.HasNow = int64(uint32(d.readInt())), true
	}
}

func (d *decoder) skipConsistency() {
	level := d.readShort()
	if level > maxConsistency {
		d.failf("unknown consistency level %d", level)
	}
}

// DecodeStartup validates a STARTUP, and returns the compression that it requests.
func DecodeStartup(h Header, body []byte) (Compression, error) {
	d := newDecoder(h, body)
	var compression Compression
	var cqlVersion string
	optionCount := d.readShort()
	for i := 0; i < optionCount && d.err == nil; i++ {
		key := d.readString("")
		value := d.readString("")
		switch strings.ToUpper(key) {
		case "COMPRESSION":
			compression = Compression(strings.ToLower(value))
		case "CQL_VERSION":
			cqlVersion = value
		}
	}
	if !strings.HasPrefix(cqlVersion, "3.") {
		d.failf("STARTUP needs a CQL_VERSION from 3.0.0 to %s, not %.40q", protocol.CQLVersion, cqlVersion)
	}
	supported := h.Version.Compressions()
	if compression != None && !slices.Contains(supported, compression) {
		d.failf("protocol v%d does not support compression %.40q, only %s", h.Version, compression, supported)
	}
	return compression, d.err
}

// DecodePassword returns the password of an AUTH_RESPONSE, whose token is in SASL PLAIN format.
func DecodePassword(h Header, body []byte) ([]byte, error) {
	d := newDecoder(h, body)
	parts := bytes.SplitN(d.readBytes(), []byte{0}, 3)
	if d.err != nil {
		return nil, d.err
	}
	if len(parts) != 3 {
		return nil, Errorf(protocol.BadCredentials, "the AUTH_RESPONSE token has no user name and password")
	}
	return parts[2], nil
}

// DecodeRegister reports whether a REGISTER subscribes to schema changes. A single node has no other events.
func DecodeRegister(h Header, body []byte) (schemaChanges bool, err error) {
	d := newDecoder(h, body)
	eventCount := d.readShort()
	for i := 0; i < eventCount && d.err == nil; i++ {
		event := strings.ToUpper(d.readString(""))
		switch event {
		case schemaChangeEvent:
			schemaChanges = true
		case "TOPOLOGY_CHANGE", "STATUS_CHANGE":
		default:
			d.failf("unknown event %.40q", event)
		}
	}
	return schemaChanges, d.err
}
