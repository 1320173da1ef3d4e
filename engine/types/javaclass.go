package types

import "strings"

// ClassPackage is the Java package prefix of each class that [Kind.Class] returns.
const ClassPackage = "org.apache.cassandra.db.marshal."

var kindClasses = [...]string{
	KindAscii: "AsciiType", KindBigint: "LongType", KindBlob: "BytesType", KindBoolean: "BooleanType",
	KindCounter: "CounterColumnType", KindDate: "SimpleDateType", KindDecimal: "DecimalType", KindDouble: "DoubleType",
	KindDuration: "DurationType", KindFloat: "FloatType", KindInet: "InetAddressType", KindInt: "Int32Type",
	KindSmallint: "ShortType", KindText: "UTF8Type", KindTime: "TimeType", KindTimestamp: "TimestampType",
	KindTimeUUID: "TimeUUIDType", KindTinyint: "ByteType", KindUUID: "UUIDType", KindVarint: "IntegerType",
	KindList: "ListType", KindSet: "SetType", KindMap: "MapType", KindTuple: "TupleType",
	KindUDT: "UserType", KindVector: "VectorType",
}

// Class returns the short name of Cassandra's Java class for the kind. CQL accepts it as a
// type name, and the native protocol sends it for some types.
func (k Kind) Class() string { return kindClasses[k] }

// ScalarOfClass returns the scalar type of a Java class, by its short or full name, or nil.
func ScalarOfClass(class string) *Type {
	class = strings.TrimPrefix(class, ClassPackage)
	for _, t := range Scalars {
		if t.Kind.Class() == class {
			return t
		}
	}
	return nil
}
