package dump

import (
	"slices"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/parser/ast"
)

// selection lists the keyspaces and tables to dump. An entry with no Name is a whole
// keyspace, and an empty selection includes everything.
type selection []ast.Name

func parseSelection(names []string) (selected selection, err error) {
	for _, name := range names {
		// Reuse the parser: the only argument of COMPACT is KEYSPACE[.TABLE].
		parsed, _ := parser.Parse("COMPACT " + name)
		target, ok := parsed.Statement.(*ast.Compact)
		switch {
		case !ok || target.Keyspace == "":
			return nil, cqlerr.Invalidf("%.100q is not KEYSPACE or KEYSPACE.TABLE; a reserved word needs double quotes", name)
		case protocol.IsSystemKeyspace(target.Keyspace):
			return nil, cqlerr.Invalidf("%s is a system keyspace, which cannot be loaded and so is not dumped", target.Keyspace)
		}
		selected = append(selected, ast.Name{Keyspace: target.Keyspace, Name: target.Table})
	}
	return selected, nil
}

// includes reports whether table is selected, or the whole keyspace if table is empty.
func (s selection) includes(keyspace, table string) bool {
	return len(s) == 0 || slices.Contains(s, ast.Name{Keyspace: keyspace}) || slices.Contains(s, ast.Name{Keyspace: keyspace, Name: table})
}

// keyspaces returns the keyspaces that the selection names, in order.
func (s selection) keyspaces() (names []string) {
	for _, name := range s {
		names = append(names, name.Keyspace)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// apply returns the selected keyspaces, reduced to the selected tables and the types that they use.
func (s selection) apply(original *schema.Schema) (keyspaces []*schema.Keyspace, err error) {
	if len(s) == 0 {
		return slices.Collect(original.UserKeyspaces()), nil
	}
	for _, name := range s {
		if _, err := original.Keyspace(name.Keyspace); err != nil {
			return nil, err
		}
		if name.Name == "" {
			continue
		}
		if _, err := original.Table(name.Keyspace, name.Name); err != nil {
			return nil, err
		}
	}
	for _, name := range s.keyspaces() {
		keyspace := original.FindKeyspace(name)
		if !s.includes(name, "") {
			keyspace = s.filterKeyspace(keyspace)
		}
		keyspaces = append(keyspaces, keyspace)
	}
	return keyspaces, nil
}

func (s selection) filterKeyspace(original *schema.Keyspace) *schema.Keyspace {
	keyspace := original
	var used []*types.Type
	for table := range original.Tables() {
		if !s.includes(original.Name, table.Name) {
			keyspace = keyspace.WithoutTable(table.Name)
			continue
		}
		for _, column := range table.Columns {
			used = append(used, column.Type)
		}
	}
	for udt := range original.Types() {
		if !slices.ContainsFunc(used, func(t *types.Type) bool { return t.ReferencesUDT(udt.Keyspace, udt.Name) }) {
			keyspace = keyspace.WithoutType(udt.Name)
		}
	}
	return keyspace
}
