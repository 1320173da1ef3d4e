package describe

import (
	"iter"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// listObjects returns the objects of one kind in the keyspace keyspaceName, or in every keyspace if that is empty.
func listObjects(s *schema.Schema, kind ast.DescribeKind, keyspaceName string) ([]object, error) {
	var keyspaces []*schema.Keyspace
	if keyspaceName == "" {
		keyspaces = sortKeyspaces(s.Keyspaces())
	} else {
		keyspace, err := s.Keyspace(keyspaceName)
		if err != nil {
			return nil, err
		}
		keyspaces = append(keyspaces, keyspace)
	}
	var objects []object
	for _, keyspace := range keyspaces {
		switch kind {
		case ast.DescribeTables:
			for _, table := range listSortedTables(keyspace) {
				objects = append(objects, tableObject{table, keyspace.Virtual})
			}
		case ast.DescribeTypes:
			for _, t := range listSortedTypes(keyspace) {
				objects = append(objects, typeObject{t})
			}
		}
	}
	return objects, nil
}

// findObjects returns the objects that stmt names, in an order in which they can be created.
func findObjects(s *schema.Schema, stmt *ast.Describe, keyspaceName string) ([]object, error) {
	if stmt.Kind == ast.DescribeSchema {
		keyspaces := slices.Collect(s.UserKeyspaces())
		if stmt.Full {
			keyspaces = s.Keyspaces()
		}
		var objects []object
		for _, keyspace := range sortKeyspaces(keyspaces) {
			objects = appendKeyspace(objects, keyspace)
		}
		return objects, nil
	}
	name := stmt.Name.Name
	if stmt.Name.Keyspace != "" {
		keyspaceName = stmt.Name.Keyspace
	} else if stmt.Kind == ast.DescribeAny && (keyspaceName == "" || s.FindKeyspace(name) != nil) {
		return findObjects(s, &ast.Describe{Kind: ast.DescribeKeyspace}, name)
	}
	keyspace, err := s.Keyspace(keyspaceName)
	if err != nil && keyspaceName != "" {
		return nil, cqlerr.Invalidf("%s is not a keyspace", ast.QuoteString(schema.Quote(keyspaceName)))
	}
	if err != nil {
		return nil, err
	}
	switch stmt.Kind {
	case ast.DescribeKeyspace:
		if stmt.Only {
			return []object{keyspaceObject{keyspace}}, nil
		}
		return appendKeyspace(nil, keyspace), nil
	case ast.DescribeType:
		t := keyspace.FindType(name)
		if t != nil {
			return []object{typeObject{t}}, nil
		}
	case ast.DescribeAny, ast.DescribeTable, ast.DescribeIndex:
		table := keyspace.FindTable(name)
		if table != nil && stmt.Kind != ast.DescribeIndex {
			return appendTable(nil, keyspace, table), nil
		}
		table, index := keyspace.FindIndex(name)
		if index != nil && stmt.Kind != ast.DescribeTable {
			return []object{indexObject{table, index}}, nil
		}
	}
	return nil, newNotFoundError(stmt.Kind, keyspace, name)
}

// newNotFoundError starts its message with the kind of object, because cqlsh
// prints only the message of a failed DESCRIBE.
func newNotFoundError(kind ast.DescribeKind, keyspace *schema.Keyspace, name string) error {
	if kind == ast.DescribeAny {
		return cqlerr.Invalidf("%s is not a keyspace, nor a table or index of keyspace %s", ast.QuoteString(schema.Quote(name)), schema.Quote(keyspace.Name))
	}
	kindNames := map[ast.DescribeKind]string{
		ast.DescribeTable: "Table", ast.DescribeIndex: "Table index", ast.DescribeView: "Materialized view",
		ast.DescribeType: "User-defined type", ast.DescribeFunction: "User-defined function", ast.DescribeAggregate: "User-defined aggregate",
	}
	return cqlerr.Invalidf("%s %s does not exist in keyspace %s", kindNames[kind], schema.Quote(name), schema.Quote(keyspace.Name))
}

// appendKeyspace appends keyspace, its user-defined types in dependency order, and its tables.
func appendKeyspace(objects []object, keyspace *schema.Keyspace) []object {
	objects = append(objects, keyspaceObject{keyspace})
	isAppended := map[string]bool{}
	var appendType func(t *types.Type)
	appendType = func(t *types.Type) {
		if isAppended[t.Name] {
			return
		}
		for _, elem := range t.Elems {
			appendType(elem)
		}
		if t.Kind == types.KindUDT {
			isAppended[t.Name] = true
			objects = append(objects, typeObject{keyspace.FindType(t.Name)})
		}
	}
	for _, t := range listSortedTypes(keyspace) {
		appendType(t)
	}
	for _, table := range listSortedTables(keyspace) {
		objects = appendTable(objects, keyspace, table)
	}
	return objects
}

// appendTable appends table and its indexes.
func appendTable(objects []object, keyspace *schema.Keyspace, table *schema.Table) []object {
	objects = append(objects, tableObject{table, keyspace.Virtual})
	for _, index := range sortByName(slices.Values(table.Indexes), func(i *schema.Index) string { return i.Name }) {
		objects = append(objects, indexObject{table, index})
	}
	return objects
}

// sortByName sorts case-insensitively, unlike the system tables.
func sortByName[T any](items iter.Seq[T], getName func(T) string) []T {
	return slices.SortedStableFunc(items, func(a, b T) int {
		return strings.Compare(strings.ToLower(getName(a)), strings.ToLower(getName(b)))
	})
}

func sortKeyspaces(keyspaces []*schema.Keyspace) []*schema.Keyspace {
	return sortByName(slices.Values(keyspaces), func(keyspace *schema.Keyspace) string { return keyspace.Name })
}

func listSortedTables(keyspace *schema.Keyspace) []*schema.Table {
	return sortByName(keyspace.Tables(), func(t *schema.Table) string { return t.Name })
}

func listSortedTypes(keyspace *schema.Keyspace) []*types.Type {
	return sortByName(keyspace.Types(), func(t *types.Type) string { return t.Name })
}
