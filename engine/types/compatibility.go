package types

// ValueCompatible reports whether Cassandra allows the bytes of a value of type
// from to be reinterpreted as a value of type t.
func (t *Type) ValueCompatible(from *Type) bool {
	switch t.Kind {
	case KindBlob:
		return true
	case KindBigint:
		return from.Kind == KindBigint || from.Kind == KindTimestamp
	case KindVarint:
		return from.Kind == KindVarint || from.Kind == KindInt || Bigint.ValueCompatible(from)
	case KindTimestamp, KindTime:
		return from.Kind == t.Kind || from.Kind == KindBigint
	case KindDate:
		return from.Kind == KindDate || from.Kind == KindInt
	case KindUUID:
		return from.Kind == KindUUID || from.Kind == KindTimeUUID
	}
	return t.isCompatible(from, (*Type).ValueCompatible)
}

// isOrderCompatible reports whether values of type from also keep their sort
// order when reinterpreted as type t.
func (t *Type) isOrderCompatible(from *Type) bool {
	return t.Kind == KindBlob && from.IsText() || t.isCompatible(from, (*Type).isOrderCompatible)
}

// isCompatible applies the rules that value and order compatibility share. It
// checks element types with checkElement, except for UDT fields, set elements and
// map keys, which must be order compatible.
func (t *Type) isCompatible(from *Type, checkElement func(t, from *Type) bool) bool {
	switch {
	case t.Kind == KindText:
		return from.IsText()
	case t.IsScalar() || t.Kind == KindVector:
		return t.Equal(from)
	case t.Kind != from.Kind || t.IsMultiCell() != from.IsMultiCell() || t.Keyspace != from.Keyspace || len(t.Elems) < len(from.Elems):
		return false
	}
	for i, elem := range from.Elems {
		check := checkElement
		if t.Kind == KindUDT || t.isSorted() && i == 0 {
			check = (*Type).isOrderCompatible
		}
		if !check(t.Elems[i], elem) {
			return false
		}
	}
	return true
}

// CanReplace reports whether Cassandra allows a column of type t to reuse the
// name of a dropped column of type dropped. Cassandra records a dropped UDT as a
// tuple, so only a tuple can replace it.
func (t *Type) CanReplace(dropped *Type) bool {
	switch {
	case t.FixedSize() != dropped.FixedSize():
		return false
	case t.IsScalar() || t.Kind == KindVector:
		return t.IsScalar() == dropped.IsScalar() && t.ValueCompatible(dropped)
	case dropped.Kind == KindUDT:
		dropped = TupleOf(dropped.Elems...)
	}
	return t.isCompatible(dropped, (*Type).CanReplace) && !t.Contains(KindUDT)
}
