package main

import (
	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/ebbdb/ebb/engine/types"
)

var scalarTypes = map[gocql.Type]string{
	gocql.TypeAscii: "ascii", gocql.TypeBigInt: "bigint", gocql.TypeBlob: "blob", gocql.TypeBoolean: "boolean",
	gocql.TypeCounter: "counter", gocql.TypeDate: "date", gocql.TypeDecimal: "decimal", gocql.TypeDouble: "double",
	gocql.TypeDuration: "duration", gocql.TypeFloat: "float", gocql.TypeInet: "inet", gocql.TypeInt: "int",
	gocql.TypeSmallInt: "smallint", gocql.TypeText: "text", gocql.TypeTime: "time", gocql.TypeTimestamp: "timestamp",
	gocql.TypeTimeUUID: "timeuuid", gocql.TypeTinyInt: "tinyint", gocql.TypeUUID: "uuid", gocql.TypeVarchar: "text",
	gocql.TypeVarint: "varint",
}

// convertType returns ebb's equivalent of a gocql type, or blob if there is none.
func convertType(info gocql.TypeInfo) *types.Type {
	var names []string
	var fields []*types.Type
	switch info := info.(type) {
	case gocql.CollectionType:
		if info.Type() == gocql.TypeMap {
			return types.MapOf(convertType(info.Key), convertType(info.Elem))
		}
		if info.Type() == gocql.TypeSet {
			return types.SetOf(convertType(info.Elem))
		}
		return types.ListOf(convertType(info.Elem))
	case gocql.VectorType:
		return types.VectorOf(convertType(info.SubType), info.Dimensions)
	case gocql.TupleTypeInfo:
		for _, field := range info.Elems {
			fields = append(fields, convertType(field))
		}
		return types.TupleOf(fields...)
	case gocql.UDTTypeInfo:
		for _, field := range info.Elements {
			names = append(names, field.Name)
			fields = append(fields, convertType(field.Type))
		}
		return types.UDTOf("", info.Name, names, fields)
	}
	if name, ok := scalarTypes[info.Type()]; ok {
		return types.Scalar(name)
	}
	return types.Blob
}
