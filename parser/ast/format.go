package ast

import (
	"strconv"
	"strings"
)

func (e *Literal) String() string {
	if e.Kind == String {
		return QuoteString(e.Text)
	}
	return e.Text
}

func (e *Marker) String() string {
	if e.Name == "" {
		return "?"
	}
	return ":" + QuoteName(e.Name)
}

func (e *Negate) String() string {
	value := e.Value.String()
	if strings.HasPrefix(value, "-") {
		return "- " + value // two dashes would start a comment
	}
	return "-" + value
}

func (e *Call) String() string {
	name := e.Function.String()
	if e.Function == (Name{Name: "token"}) {
		name = "token"
	}
	return name + "(" + joinStrings(e.Args) + ")"
}

func (e *Slice) String() string {
	return e.Value.String() + "[" + formatOptional(e.From, "") + ".." + formatOptional(e.To, "") + "]"
}

func (*Null) String() string        { return "NULL" }
func (e *List) String() string      { return "[" + joinStrings(e.Elems) + "]" }
func (e *Set) String() string       { return "{" + joinStrings(e.Elems) + "}" }
func (e *Map) String() string       { return "{" + joinStrings(e.Entries) + "}" }
func (e Entry) String() string      { return e.Key.String() + ": " + e.Value.String() }
func (e *UserValue) String() string { return "{" + joinStrings(e.Fields) + "}" }
func (f FieldValue) String() string { return QuoteName(f.Name) + ": " + f.Value.String() }
func (e *Tuple) String() string     { return "(" + joinStrings(e.Elems) + ")" }
func (e *Hint) String() string      { return "(" + e.Type.String() + ")" + e.Value.String() }
func (e *Cast) String() string      { return "CAST(" + e.Value.String() + " AS " + e.Type.String() + ")" }
func (e *Binary) String() string {
	return e.Left.String() + " " + string(e.Op) + " " + e.Right.String()
}
func (e *Column) String() string  { return QuoteName(e.Name) }
func (e *Field) String() string   { return e.Value.String() + "." + QuoteName(e.Name) }
func (e *Element) String() string { return e.Value.String() + "[" + e.Key.String() + "]" }
func (*CountRows) String() string { return "count(*)" }
func (e *CellInfo) String() string {
	return e.Property.String() + "(" + formatOptional(e.Of, "*") + ")"
}

// String returns the target as CQL.
func (t Target) String() string {
	switch {
	case t.Key != nil:
		return QuoteName(t.Column) + "[" + t.Key.String() + "]"
	case t.Field != "":
		return QuoteName(t.Column) + "." + QuoteName(t.Field)
	}
	return QuoteName(t.Column)
}

// String returns the type as CQL.
func (t *Type) String() string {
	switch t.Kind {
	case NativeType, UserType:
		return t.Name.String()
	case CustomType:
		return QuoteString(t.Name.Name)
	case VectorType:
		return "vector<" + joinStrings(t.Args) + ", " + strconv.Itoa(t.Dimension) + ">"
	}
	keyword := [...]string{ListType: "list", SetType: "set", MapType: "map", TupleType: "tuple", FrozenType: "frozen"}
	return keyword[t.Kind] + "<" + joinStrings(t.Args) + ">"
}

func joinStrings[T interface{ String() string }](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, ", ")
}

func formatOptional(e Expr, ifNil string) string {
	if e == nil {
		return ifNil
	}
	return e.String()
}
