package schema

import (
	"iter"

	iradix "github.com/hashicorp/go-immutable-radix/v2"
)

// nameMap is an immutable map that iterates in name order. The zero value is empty.
type nameMap[V any] struct{ tree *iradix.Tree[V] }

func (n nameMap[V]) get(name string) (value V) {
	if n.tree != nil {
		value, _ = n.tree.Get([]byte(name))
	}
	return value
}

func (n nameMap[V]) with(name string, value V) nameMap[V] {
	if n.tree == nil {
		n.tree = iradix.New[V]()
	}
	n.tree, _, _ = n.tree.Insert([]byte(name), value)
	return n
}

func (n nameMap[V]) without(name string) nameMap[V] {
	if n.tree != nil {
		n.tree, _, _ = n.tree.Delete([]byte(name))
	}
	return n
}

func (n nameMap[V]) keys() iter.Seq[string] {
	return func(yield func(string) bool) {
		n.walk("", func(name []byte, _ V) bool { return yield(string(name)) })
	}
}

func (n nameMap[V]) values() iter.Seq[V] { return n.valuesFrom("") }

func (n nameMap[V]) valuesFrom(first string) iter.Seq[V] {
	return func(yield func(V) bool) {
		n.walk(first, func(_ []byte, value V) bool { return yield(value) })
	}
}

func (n nameMap[V]) walk(first string, yield func([]byte, V) bool) {
	if n.tree == nil {
		return
	}
	entries := n.tree.Root().Iterator()
	entries.SeekLowerBound([]byte(first))
	for {
		if name, value, ok := entries.Next(); !ok || !yield(name, value) {
			return
		}
	}
}
