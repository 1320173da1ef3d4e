package ast

// Property is one option of a WITH clause. The parser rejects a repeated name.
type Property struct {
	Name string
	// Value is the text of a constant of any kind, or of a bare keyword, unless IsMap is set.
	Value string
	IsMap bool
	// Map holds the texts of a map's constants. The parser rejects a repeated key.
	Map map[string]string
}

// CreateKeyspace is CREATE KEYSPACE.
type CreateKeyspace struct {
	Keyspace    string
	IfNotExists bool
	Properties  []Property
}

// AlterKeyspace is ALTER KEYSPACE.
type AlterKeyspace struct {
	Keyspace   string
	IfExists   bool
	Properties []Property
}

// DropKeyspace is DROP KEYSPACE.
type DropKeyspace struct {
	Keyspace string
	IfExists bool
}

// ColumnDef defines a column.
type ColumnDef struct {
	Name   string
	Type   *Type
	Static bool
	// DefaultTTL and MaxTTL are each an integer or a duration, of any size and sign, or nil.
	DefaultTTL, MaxTTL *Literal
}

// PrimaryKey is a PRIMARY KEY, whether declared on a column or as a separate clause.
type PrimaryKey struct{ Partition, Clustering []string }

// CreateTable is CREATE TABLE.
type CreateTable struct {
	Table       Name
	IfNotExists bool
	Columns     []ColumnDef
	// PrimaryKeys holds every PRIMARY KEY declaration; a valid table has exactly one.
	PrimaryKeys []PrimaryKey
	// Order concatenates the columns of every CLUSTERING ORDER BY.
	Order      []Ordering
	Properties []Property
}

// AlterKind is the action of an [AlterTable] or an [AlterType].
type AlterKind uint8

// The actions, each with the fields that it sets. AlterType uses only the first three.
const (
	AlterAdd            AlterKind = iota // ADD [IF NOT EXISTS]: Add
	AlterRename                          // RENAME [IF EXISTS]: Renames
	AlterColumnType                      // ALTER c TYPE t, which Cassandra rejects as invalid: Column
	AlterDrop                            // DROP [IF EXISTS] ... [USING TIMESTAMP n]: Drop, DropTimestamp
	AlterOptions                         // WITH: Properties
	AlterSetDefaultTTL                   // ALTER [IF EXISTS] c SET DEFAULT TTL n: Column, DefaultTTL
	AlterDropDefaultTTL                  // ALTER [IF EXISTS] c DROP DEFAULT TTL: Column
	AlterSetMaxTTL                       // ALTER [IF EXISTS] c SET MAX TTL n: Column, MaxTTL
	AlterDropMaxTTL                      // ALTER [IF EXISTS] c DROP MAX TTL: Column
)

// Rename is one "from TO to".
type Rename struct{ From, To string }

// AlterTable is ALTER TABLE.
type AlterTable struct {
	Table    Name
	IfExists bool
	Kind     AlterKind
	// IfColumn is the action's own IF EXISTS or IF NOT EXISTS.
	IfColumn      bool
	Add           []ColumnDef
	Renames       []Rename
	Drop          []string
	DropTimestamp *int64
	Properties    []Property
	Column        string
	DefaultTTL    *Literal
	MaxTTL        *Literal
}

// DropTable is DROP TABLE.
type DropTable struct {
	Table    Name
	IfExists bool
}

// FieldDef defines a field of a user-defined type.
type FieldDef struct {
	Name string
	Type *Type
}

// CreateType is CREATE TYPE.
type CreateType struct {
	Type        Name
	IfNotExists bool
	Fields      []FieldDef
}

// AlterType is ALTER TYPE.
type AlterType struct {
	Type     Name
	IfExists bool
	Kind     AlterKind
	// IfField is the action's own IF EXISTS or IF NOT EXISTS.
	IfField bool
	// Field is the field of AlterAdd or AlterColumnType.
	Field   FieldDef
	Renames []Rename
}

// DropType is DROP TYPE.
type DropType struct {
	Type     Name
	IfExists bool
}

// DropNothing is a no-op: DROP ... IF EXISTS of an object that cannot exist in ebb, a
// materialized view, function, aggregate or trigger.
type DropNothing struct{}

// IndexKind is the part of a column that an index covers.
type IndexKind uint8

// The forms of an index target.
const (
	IndexSimple  IndexKind = iota // c
	IndexValues                   // VALUES(c)
	IndexKeys                     // KEYS(c)
	IndexEntries                  // ENTRIES(c)
	IndexFull                     // FULL(c)
)

// IndexTarget is a column in CREATE INDEX.
type IndexTarget struct {
	Column string
	Kind   IndexKind
}

// CreateIndex is CREATE [CUSTOM] INDEX.
type CreateIndex struct {
	// Index is the zero Name if none was written.
	Index       Name
	Custom      bool
	IfNotExists bool
	Table       Name
	// Targets may have any length, zero included.
	Targets []IndexTarget
	// Class is the string after USING, if HasClass is set.
	Class      string
	HasClass   bool
	Properties []Property
}

// DropIndex is DROP INDEX.
type DropIndex struct {
	Index    Name
	IfExists bool
}

func (*CreateKeyspace) statement() {}
func (*AlterKeyspace) statement()  {}
func (*DropKeyspace) statement()   {}
func (*CreateTable) statement()    {}
func (*AlterTable) statement()     {}
func (*DropTable) statement()      {}
func (*CreateType) statement()     {}
func (*AlterType) statement()      {}
func (*DropNothing) statement()    {}
func (*DropType) statement()       {}
func (*CreateIndex) statement()    {}
func (*DropIndex) statement()      {}
