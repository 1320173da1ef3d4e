package remote

import (
	"errors"
	"fmt"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/protocol"
)

// rawValue passes through the driver as wire bytes, whatever its type.
type rawValue []byte

func (v rawValue) MarshalCQL(gocql.TypeInfo) ([]byte, error) { return v, nil }

func (v *rawValue) UnmarshalCQL(_ gocql.TypeInfo, data []byte) error {
	*v = data
	return nil
}

// opaqueType is a type that the driver does not decode. It replaces the driver's tuple
// type, which expands to several values, and so can neither be bound as one value nor
// distinguish null from (null, null).
type opaqueType struct{ cqlType *types.Type }

var errOpaqueType = errors.New("an opaque type can be marshaled only as a raw value")

func (opaqueType) Type() gocql.Type            { return gocql.TypeCustom }
func (opaqueType) Zero() any                   { return rawValue(nil) }
func (opaqueType) Marshal(any) ([]byte, error) { return nil, errOpaqueType }
func (opaqueType) Unmarshal([]byte, any) error { return errOpaqueType }

// typeReader lets the driver read one kind of type from a result's metadata.
type typeReader struct {
	// params are zero values of the Go types that follow the type's code.
	params     []any
	fromParams func(params []any) (gocql.TypeInfo, error)
	// class is the Java class of a type that the protocol calls custom.
	class string
}

// Params returns a copy, because the driver fills it in.
func (r typeReader) Params(int) []any { return append([]any(nil), r.params...) }

func (r typeReader) TypeInfoFromParams(_ int, params []any) (gocql.TypeInfo, error) {
	return r.fromParams(params)
}

func (r typeReader) TypeInfoFromString(_ int, arguments string) (gocql.TypeInfo, error) {
	t, err := convertClass(r.class, arguments)
	return opaqueType{t}, err
}

// newTypeRegistry returns the registry that replaces the driver's. Scalars need no entry.
func newTypeRegistry() (*gocql.RegisteredTypes, error) {
	vectorClass := types.KindVector.Class()
	durationClass := types.KindDuration.Class()
	registry := new(gocql.RegisteredTypes)
	return registry, errors.Join(
		registry.RegisterType(gocql.TypeList, "list", newCollectionReader(gocql.TypeList, "int", 1)),
		registry.RegisterType(gocql.TypeSet, "set", newCollectionReader(gocql.TypeSet, "int", 1)),
		registry.RegisterType(gocql.TypeMap, "map", newCollectionReader(gocql.TypeMap, "int, int", 2)),
		registry.RegisterType(gocql.TypeTuple, "tuple", typeReader{params: []any{[]gocql.TypeInfo(nil)}, fromParams: readTuple}),
		registry.RegisterType(gocql.TypeUDT, "udt", typeReader{params: []any{"", "", []gocql.UDTField(nil)}, fromParams: readUDT}),
		registry.RegisterCustom(vectorClass, typeReader{class: vectorClass}),
		registry.RegisterCustom(durationClass, typeReader{class: durationClass}),
	)
}

// newCollectionReader returns a reader of the driver's own collection types, which it needs
// for the system tables. The driver can construct one only from text, so sample is any
// valid list of arity element types.
func newCollectionReader(code gocql.Type, sample string, arity int) typeReader {
	template := gocql.NewNativeType(4, code, sample).(gocql.CollectionType)
	return typeReader{
		params: []any{(*gocql.TypeInfo)(nil), (*gocql.TypeInfo)(nil)}[:arity],
		fromParams: func(params []any) (gocql.TypeInfo, error) {
			collection := template
			collection.Elem = params[arity-1].(gocql.TypeInfo)
			if code == gocql.TypeMap {
				collection.Key = params[0].(gocql.TypeInfo)
			}
			return collection, nil
		},
	}
}

func readTuple(params []any) (gocql.TypeInfo, error) {
	fields, err := convertTypes(params[0].([]gocql.TypeInfo)...)
	if err != nil {
		return nil, err
	}
	return opaqueType{types.TupleOf(fields...)}, nil
}

func readUDT(params []any) (gocql.TypeInfo, error) {
	var names []string
	var infos []gocql.TypeInfo
	for _, field := range params[2].([]gocql.UDTField) {
		names = append(names, field.Name)
		infos = append(infos, field.Type)
	}
	fields, err := convertTypes(infos...)
	return opaqueType{types.UDTOf(params[0].(string), params[1].(string), names, fields)}, err
}

// convertType converts a type of the driver. The protocol does not indicate which types are frozen.
func convertType(info gocql.TypeInfo) (*types.Type, error) {
	switch info := info.(type) {
	case opaqueType:
		return info.cqlType, nil
	case gocql.CollectionType:
		elem, err := convertType(info.Elem)
		switch {
		case err != nil:
			return nil, err
		case info.Type() == gocql.TypeList:
			return types.ListOf(elem), nil
		case info.Type() == gocql.TypeSet:
			return types.SetOf(elem), nil
		}
		key, err := convertType(info.Key)
		if err != nil {
			return nil, err
		}
		return types.MapOf(key, elem), nil
	}
	if t := protocol.GetScalarType(protocol.TypeID(info.Type())); t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("the server sent a type with the unknown code %#x", int(info.Type()))
}

func convertTypes(infos ...gocql.TypeInfo) (converted []*types.Type, err error) {
	converted = make([]*types.Type, len(infos))
	for i, info := range infos {
		if converted[i], err = convertType(info); err != nil {
			return nil, err
		}
	}
	return converted, nil
}

func convertColumns(infos []gocql.ColumnInfo) ([]conn.Column, error) {
	columns := make([]conn.Column, len(infos))
	for i, info := range infos {
		t, err := convertType(info.TypeInfo)
		if err != nil {
			return nil, err
		}
		columns[i] = conn.Column{Keyspace: info.Keyspace, Table: info.Table, Name: info.Name, Type: t}
	}
	return columns, nil
}

// convertClass returns the type of a custom type's Java class, given the text between its parentheses.
func convertClass(class, arguments string) (*types.Type, error) {
	if t := protocol.ParseClass(class, arguments); t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("the server sent the type %s(%.200s), which is not a CQL type", class, arguments)
}
