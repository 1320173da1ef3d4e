package protocol

import (
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/parser"
)

// The protocol has no type id for a vector, nor in v4 for a duration. It sends the name
// of Cassandra's Java class instead, with any type arguments in parentheses:
//
//	VectorType(FloatType , 3)
//	UserType(keyspace,HEXNAME,HEXFIELD:Int32Type,...)
//
// Each class name has the prefix [types.ClassPackage].

// frozenClass wraps a frozen collection or UDT.
const frozenClass = "FrozenType"

// FormatClass returns the class name of t exactly as Cassandra sends it, since drivers parse it.
func FormatClass(t *types.Type) string {
	var class strings.Builder
	writeClass(&class, t, false)
	return class.String()
}

// writeClass writes the class name of t. inFrozen is set inside a frozen type or a
// tuple, whose elements are not wrapped in FrozenType again.
func writeClass(b *strings.Builder, t *types.Type, inFrozen bool) {
	if !inFrozen && t.Frozen && (t.IsCollection() || t.Kind == types.KindUDT) {
		b.WriteString(types.ClassPackage + frozenClass + "(")
		writeClass(b, t, true)
		b.WriteByte(')')
		return
	}
	b.WriteString(types.ClassPackage + t.Kind.Class())
	if t.IsScalar() {
		return
	}
	b.WriteByte('(')
	for i, elem := range t.Elems {
		if t.Kind == types.KindUDT {
			if i == 0 {
				b.WriteString(t.Keyspace + "," + hex.EncodeToString([]byte(t.Name)))
			}
			b.WriteString("," + hex.EncodeToString([]byte(t.FieldNames[i])) + ":")
		} else if i > 0 {
			b.WriteByte(',')
		}
		writeClass(b, elem, inFrozen || t.Kind == types.KindTuple)
	}
	if t.Kind == types.KindVector {
		b.WriteString(" , " + strconv.Itoa(t.Dimension))
	}
	b.WriteByte(')')
}

// ParseClass is the inverse of [FormatClass], for a name that is already split into
// the class, without its package, and the text between its parentheses. It returns
// nil if they are not a CQL type.
func ParseClass(class, arguments string) *types.Type {
	args := splitArguments(arguments)
	switch {
	case arguments == "":
		return types.ScalarOfClass(class)
	case class == types.KindUDT.Class() && len(args) > 2:
		return parseUDT(args[0], args[1], args[2:])
	case class == types.KindVector.Class() && len(args) == 2:
		elem := parseNestedClass(args[0])
		dimension, err := strconv.Atoi(args[1])
		if elem == nil || err != nil || dimension < 1 {
			return nil
		}
		return types.VectorOf(elem, dimension)
	}
	elems := make([]*types.Type, len(args))
	for i, arg := range args {
		elems[i] = parseNestedClass(arg)
		if elems[i] == nil {
			return nil
		}
	}
	switch {
	case class == types.KindTuple.Class() && len(elems) > 0:
		return types.TupleOf(elems...)
	case class == types.KindMap.Class() && len(elems) == 2:
		return types.MapOf(elems[0], elems[1])
	case len(elems) != 1:
		return nil
	case class == types.KindList.Class():
		return types.ListOf(elems[0])
	case class == types.KindSet.Class():
		return types.SetOf(elems[0])
	case class == frozenClass:
		return elems[0].Freeze()
	}
	return nil
}

// parseNestedClass parses "class" or "class(arguments)". It returns nil if text is not a CQL type.
func parseNestedClass(text string) *types.Type {
	class, arguments, _ := strings.Cut(strings.TrimPrefix(text, types.ClassPackage), "(")
	return ParseClass(class, strings.TrimSuffix(arguments, ")"))
}

// parseUDT parses the arguments of UserType. Each of fields is HEXNAME:class.
func parseUDT(keyspace, hexName string, fields []string) *types.Type {
	fieldNames := make([]string, len(fields))
	fieldTypes := make([]*types.Type, len(fields))
	for i, field := range fields {
		hexFieldName, class, _ := strings.Cut(field, ":")
		fieldName, err := hex.DecodeString(hexFieldName)
		fieldType := parseNestedClass(class)
		if err != nil || fieldType == nil {
			return nil
		}
		fieldNames[i] = string(fieldName)
		fieldTypes[i] = fieldType
	}
	name, err := hex.DecodeString(hexName)
	if err != nil {
		return nil
	}
	return types.UDTOf(keyspace, string(name), fieldNames, fieldTypes)
}

// maxClassDepth bounds nested parentheses. Each level of a CQL type can take two: its own and FrozenType's.
const maxClassDepth = 2 * parser.MaxNesting

// splitArguments splits text at the commas outside parentheses. It returns nil if
// they nest deeper than maxClassDepth.
func splitArguments(text string) (args []string) {
	depth, start := 0, 0
	for i, c := range text {
		switch {
		case c == '(':
			depth++
			if depth > maxClassDepth {
				return nil
			}
		case c == ')':
			depth--
		case c == ',' && depth == 0:
			args = append(args, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
	}
	return append(args, strings.TrimSpace(text[start:]))
}
