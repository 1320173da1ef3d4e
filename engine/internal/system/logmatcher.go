package system

import (
	"bytes"
	"encoding/json"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// newPartitionMatcher implements [rowdata.LogSchema.NewPartitionMatcher].
func newPartitionMatcher(table *schema.Table, partitions []rowdata.Key) func(payload []byte) bool {
	keyTypes := make([]*types.Type, len(table.PartitionKey))
	for i, column := range table.PartitionKey {
		keyTypes[i] = column.Type
	}
	prefixes := make(map[string]bool, len(partitions))
	namelessKeys := make(map[string]bool, len(partitions))
	for _, partition := range partitions {
		prefixes[string(partition)] = true
		keyJSON := encodeKeyJSON(table, rowdata.Key(bytes.Clone(partition)).Static(), nil)
		if nameless, ok := appendNamelessObject(nil, keyJSON, keyTypes); ok {
			namelessKeys[string(nameless)] = true
		}
	}
	return func(payload []byte) bool {
		var buffer [payloadFieldCount][]byte
		fields, err := payloadType.Unpack(buffer[:0], payload)
		switch {
		case err != nil || len(payload) == 0:
			return false
		case fields[partitionField] != nil:
			return prefixes[string(fields[partitionField])]
		}
		// A record of format version 1 or 2 has only the key's JSON, with the names of that time.
		nameless, ok := appendNamelessObject(nil, fields[primaryKeyField], keyTypes)
		return ok && namelessKeys[string(nameless)]
	}
}

// appendNamelessObject appends the first len(memberTypes) members of a JSON object in a form that
// renaming a column or a field of a user-defined type does not change. It reports whether object is valid.
func appendNamelessObject(dst, object []byte, memberTypes []*types.Type) (_ []byte, ok bool) {
	_, values, ok := splitJSON(object)
	for i := 0; ok && i < min(len(values), len(memberTypes)); i++ {
		dst, ok = appendNamelessValue(dst, values[i], memberTypes[i])
	}
	return dst, ok
}

// appendNamelessValue is appendNamelessObject for the JSON of a value of type t.
func appendNamelessValue(dst, value []byte, t *types.Type) (_ []byte, ok bool) {
	if !t.Contains(types.KindUDT) || !bytes.ContainsAny(value[:1], "{[") {
		return append(append(dst, value...), ','), true
	}
	names, elements, ok := splitJSON(value)
	dst = append(dst, '[')
	for i := 0; ok && i < len(elements); i++ {
		elementType := t.Elems[i%len(t.Elems)]
		if t.Kind == types.KindMap {
			elementType = t.Elems[1]
			if dst, ok = appendNamelessMapKey(dst, names[i], t.Elems[0]); !ok {
				break
			}
		}
		dst, ok = appendNamelessValue(dst, elements[i], elementType)
	}
	return append(dst, ']', ','), ok
}

// appendNamelessMapKey appends a map's key. The member name of a composite key is that key's JSON.
func appendNamelessMapKey(dst []byte, name string, keyType *types.Type) (_ []byte, ok bool) {
	if name == "" || !keyType.Contains(types.KindUDT) {
		return types.Text.AppendJSON(dst, []byte(name)), true
	}
	return appendNamelessValue(dst, []byte(name), keyType)
}

// splitJSON returns the elements of a JSON array, or the names and values of an object's members, in order.
// An array's names are empty.
func splitJSON(text []byte) (names []string, values []json.RawMessage, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	opening, err := decoder.Token()
	if err != nil {
		return nil, nil, false
	}
	for decoder.More() {
		var name string
		if opening == json.Delim('{') {
			token, _ := decoder.Token() // Decode returns the same error
			name, _ = token.(string)
		}
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			return nil, nil, false
		}
		names, values = append(names, name), append(values, value)
	}
	return names, values, true
}
