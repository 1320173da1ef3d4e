package ddl

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

func (e *editor) createIndex(stmt *ast.CreateIndex) error {
	old, err := e.lookupTable(stmt.Table, false)
	if err != nil {
		return err
	}
	keyspace := e.Schema.FindKeyspace(old.Keyspace)
	table := old.Edit()
	index := &schema.Index{Name: stmt.Index.Name}
	if err := setIndexClass(index, stmt); err != nil {
		return err
	}
	if _, existing := keyspace.FindIndex(index.Name); existing != nil {
		if stmt.IfNotExists {
			return nil
		}
		return cqlerr.Invalidf("index %s already exists in keyspace %s", schema.Quote(index.Name), schema.Quote(keyspace.Name))
	}
	if err := setIndexTarget(index, table, stmt.Targets); err != nil {
		return err
	}
	if index.SAI {
		if err := checkSAI(index); err != nil {
			return err
		}
	}
	for _, other := range table.Indexes {
		if other.Column != index.Column || other.Target != index.Target || other.SAI != index.SAI {
			continue
		}
		if stmt.IfNotExists && other.Class == index.Class && maps.Equal(other.Options, index.Options) {
			return nil
		}
		return cqlerr.Invalidf("index %s already covers %.80s", schema.Quote(other.Name), index.TargetCQL())
	}
	if index.Name == "" {
		index.Name = generateIndexName(keyspace, table, index.Column)
	} else if err := checkName(cqlerr.Config, "index", index.Name, maxTableNameLength); err != nil {
		return err
	}
	index.ID = e.NewID()
	table.Indexes = append(table.Indexes, index)
	e.putTable(schema.Updated, table)
	return nil
}

func (e *editor) dropIndex(stmt *ast.DropIndex) error {
	keyspace, err := e.lookupKeyspace(stmt.Index, stmt.IfExists)
	if keyspace == nil {
		return err
	}
	table, index := keyspace.FindIndex(stmt.Index.Name)
	if index == nil {
		if stmt.IfExists {
			return nil
		}
		return cqlerr.Invalidf("index %s does not exist in keyspace %s%s",
			schema.Quote(stmt.Index.Name), schema.Quote(keyspace.Name), schema.Suggest(stmt.Index.Name, keyspace.IndexNames()))
	}
	table = table.Edit()
	table.Indexes = slices.DeleteFunc(table.Indexes, func(i *schema.Index) bool { return i.Name == index.Name })
	e.putTable(schema.Updated, table)
	return nil
}

// generateIndexName returns the unused name that Cassandra generates for an unnamed index.
func generateIndexName(keyspace *schema.Keyspace, table *schema.Table, column *schema.Column) string {
	base := table.Name + "_" + strings.Join(strings.FieldsFunc(column.Name, isNotWordRune), "")
	// Reserve space for the suffix, so that the name that DESCRIBE prints is valid in CREATE INDEX.
	base = base[:min(len(base), maxTableNameLength-len("_idx_1000000"))] + "_idx"
	name := base
	for n := 1; ; n++ {
		if _, existing := keyspace.FindIndex(name); existing == nil {
			return name
		}
		name = base + "_" + strconv.Itoa(n)
	}
}

// setIndexClass applies the USING and WITH OPTIONS clauses.
func setIndexClass(index *schema.Index, stmt *ast.CreateIndex) error {
	if err := checkPropertyNames(stmt.Properties, "index", []string{"options"}); err != nil {
		return err
	}
	class := strings.ToLower(stmt.Class)
	switch {
	case !stmt.Custom && (!stmt.HasClass || class == "legacy_local_table"):
		if len(stmt.Properties) > 0 {
			return cqlerr.Invalidf("only an index USING 'sai' takes options")
		}
		return nil
	case class == "sai" || class == "storageattachedindex" || stmt.Class == "org.apache.cassandra.index.sai.StorageAttachedIndex":
	case !stmt.HasClass:
		return cqlerr.Configf("a CUSTOM INDEX needs a class: add USING 'sai', or omit CUSTOM")
	case strings.HasSuffix(class, ".sasiindex"):
		return cqlerr.Invalidf("SASI indexes are not supported: write USING 'sai'")
	default:
		return cqlerr.Configf("the custom index class %.80q is not supported: write USING 'sai', or a plain CREATE INDEX", stmt.Class)
	}
	index.SAI, index.Class = true, stmt.Class
	var err error
	if len(stmt.Properties) > 0 {
		index.Options, err = parseMap(stmt.Properties[0])
	}
	return err
}

func setIndexTarget(index *schema.Index, table *schema.Table, targets []ast.IndexTarget) error {
	if table.IsCounter {
		return cqlerr.Invalidf("table %s is a counter table and cannot have an index", table)
	}
	if len(targets) != 1 {
		return cqlerr.Invalidf("an index must have exactly one target column, not %d", len(targets))
	}
	column, err := table.Column(targets[0].Column)
	if err != nil {
		return err
	}
	index.Column = column
	index.Target = [...]schema.Target{
		ast.IndexSimple: schema.Simple, ast.IndexValues: schema.Values, ast.IndexKeys: schema.Keys,
		ast.IndexEntries: schema.Entries, ast.IndexFull: schema.Full,
	}[targets[0].Kind]
	if index.Target == schema.Simple && column.Type.IsCollection() {
		index.Target = schema.Values
	}
	if reason := explainInvalidIndexTarget(table, column, index.Target); reason != "" {
		return cqlerr.Invalidf("cannot index %.80s: %s", index.TargetCQL(), reason)
	}
	return nil
}

// explainInvalidIndexTarget returns why target of column cannot be indexed, or "" if it can.
func explainInvalidIndexTarget(table *schema.Table, column *schema.Column, target schema.Target) string {
	t := column.Type
	switch {
	case t.ContainsDuration():
		return "durations have no order"
	case column.Kind == schema.PartitionKey && len(table.PartitionKey) == 1:
		return "it is the only partition key column, which needs no index"
	case t.Kind == types.KindUDT && t.IsMultiCell():
		return "a user-defined type must be frozen to be indexed"
	case !t.IsCollection() && target != schema.Simple:
		return "the column is not a collection, so write only its name"
	case t.IsCollection() && t.Frozen && target != schema.Full:
		return "a frozen collection can be indexed only with FULL(...)"
	case target == schema.Full && !t.Frozen:
		return "FULL(...) needs a frozen collection"
	case (target == schema.Keys || target == schema.Entries) && t.Kind != types.KindMap:
		return "the column is not a map"
	}
	return ""
}

// getTermTypes returns the types of an index's terms: two for map entries, and otherwise one.
func getTermTypes(index *schema.Index) []*types.Type {
	elems := index.Column.Type.Elems
	switch index.Target {
	case schema.Keys:
		return elems[:1]
	case schema.Values:
		return elems[len(elems)-1:]
	case schema.Entries:
		return elems
	}
	return []*types.Type{index.Column.Type}
}

func checkSAI(index *schema.Index) error {
	name := schema.Quote(index.Column.Name)
	terms := getTermTypes(index)
	if strings.ContainsFunc(index.Column.Name, isNotWordRune) {
		return cqlerr.Invalidf("an SAI index needs a column name of ASCII letters, digits and underscores, unlike %s", name)
	}
	for _, t := range terms {
		switch t.Kind {
		case types.KindVector:
			return cqlerr.Invalidf("an SAI index on the vector %s is for ANN search, which is not supported: select a similarity_ function instead", name)
		case types.KindBlob:
			return cqlerr.Invalidf("an SAI index does not support the blob values of column %s: use a plain index", name)
		}
	}
	for _, option := range slices.Sorted(maps.Keys(index.Options)) {
		switch option {
		case "case_sensitive", "normalize", "ascii":
		case "target", "class_name", "similarity_function", "maximum_node_connections", "construction_beam_width", "optimize_for":
			return cqlerr.Invalidf("the index option %s does not apply to column %s", option, name)
		default:
			return cqlerr.Configf("an SAI index has no option %.64q: it takes case_sensitive, normalize and ascii", option)
		}
		if value := index.Options[option]; !newCaseInsensitiveEnumRule("true", "false").accepts(value) {
			return cqlerr.Invalidf("the index option %s must be true or false, not %.64q", option, value)
		}
		if index.Column.IsKey() || len(terms) != 1 || !terms[0].IsText() {
			return cqlerr.Invalidf("the index option %s needs text outside the primary key, which %.80s is not", option, index.TargetCQL())
		}
	}
	return nil
}
