package describe

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/parser/ast"
)

// object is a keyspace, type, table or index.
type object interface {
	getIdentity() (keyspace, kind, name string)
	// formatCQL returns the statements that create the object. If withInternals is set,
	// they also restore a table's id and its dropped columns.
	formatCQL(withInternals bool) string
}

type keyspaceObject struct{ *schema.Keyspace }

func (k keyspaceObject) getIdentity() (keyspace, kind, name string) {
	return k.Name, "keyspace", k.Name
}

func (k keyspaceObject) formatCQL(bool) string {
	name := ast.QuoteName(k.Name)
	if k.Virtual {
		return formatVirtualComment("Keyspace", name, "KEYSPACE "+name+";")
	}
	replicationFactors := maps.Clone(k.Replication)
	class := replicationFactors["class"]
	delete(replicationFactors, "class")
	shortClass := class[strings.LastIndexByte(class, '.')+1:]
	entries := append([]string{"'class': " + ast.QuoteString(shortClass)}, formatMapEntries(replicationFactors)...)
	return fmt.Sprintf("CREATE KEYSPACE %s WITH replication = {%s}  AND durable_writes = %t;", name, strings.Join(entries, ", "), k.DurableWrites)
}

// formatVirtualComment returns the CQL comment that describes a virtual keyspace or table, which CQL cannot create.
func formatVirtualComment(kind, name, definition string) string {
	return fmt.Sprintf("/*\nWarning: %s %s is a virtual %s and cannot be recreated with CQL.\nStructure, for reference:\nVIRTUAL %s\n*/",
		kind, name, strings.ToLower(kind), definition)
}

type typeObject struct{ *types.Type }

func (t typeObject) getIdentity() (keyspace, kind, name string) { return t.Keyspace, "type", t.Name }

func (t typeObject) formatCQL(bool) string {
	fields := make([]string, len(t.Elems))
	for i, elem := range t.Elems {
		fields[i] = ast.QuoteName(t.FieldNames[i]) + " " + elem.String()
	}
	return "CREATE TYPE " + ast.QuoteName(t.Keyspace) + "." + ast.QuoteTypeName(t.Name) + " " + formatBlock(fields) + ";"
}

type indexObject struct {
	table *schema.Table
	*schema.Index
}

func (i indexObject) getIdentity() (keyspace, kind, name string) {
	return i.table.Keyspace, "index", i.Name
}

func (i indexObject) formatCQL(bool) string {
	definition := fmt.Sprintf("INDEX %s ON %s (%s)", ast.QuoteName(i.Name), i.table.CQLName(), i.TargetCQL())
	if !i.SAI {
		return "CREATE " + definition + ";"
	}
	definition += " USING " + ast.QuoteString(i.Class)
	if len(i.Options) > 0 {
		definition += " WITH OPTIONS = " + formatMapLiteral(i.Options)
	}
	return "CREATE CUSTOM " + definition + ";"
}

type tableObject struct {
	*schema.Table
	isVirtual bool
}

func (t tableObject) getIdentity() (keyspace, kind, name string) { return t.Keyspace, "table", t.Name }

func (t tableObject) formatCQL(withInternals bool) string {
	name := t.CQLName()
	var options, alterStatements []string
	var dropped []schema.DroppedColumn
	if withInternals && !t.isVirtual {
		options = []string{"ID = " + uuid.UUID(t.UUID).String()}
		// Omit a dropped column whose name a key column has taken by RENAME: a key column cannot be dropped and added again.
		dropped = slices.DeleteFunc(slices.Clone(t.Dropped), func(droppedColumn schema.DroppedColumn) bool {
			column := t.FindColumn(droppedColumn.Name)
			return column != nil && column.IsKey()
		})
	}
	for _, droppedColumn := range dropped {
		alterStatements = append(alterStatements, fmt.Sprintf("\nALTER TABLE %s DROP %s USING TIMESTAMP %d;", name, ast.QuoteName(droppedColumn.Name), droppedColumn.Timestamp))
		column := t.FindColumn(droppedColumn.Name)
		if column != nil {
			alterStatements = append(alterStatements, fmt.Sprintf("\nALTER TABLE %s ADD %s;", name, formatColumnDefinition(column)))
		}
	}
	if len(t.Clustering) > 0 {
		options = append(options, "CLUSTERING ORDER BY ("+joinColumns(t.Clustering, formatClusteringOrder)+")")
	}
	if t.isVirtual {
		options = append(options, "comment = "+ast.QuoteString(t.Comment))
	} else {
		options = append(options, formatTableOptions(&t.Options)...)
	}
	definition := "TABLE " + name + " " + formatBlock(t.formatDefinitions(dropped)) + " WITH " + strings.Join(options, "\n    AND ") + ";"
	if t.isVirtual {
		return formatVirtualComment("Table", name, definition)
	}
	return "CREATE " + definition + strings.Join(alterStatements, "")
}

// formatDefinitions returns the lines between the parentheses of CREATE TABLE. A
// dropped column replaces a current column of the same name, which ALTER TABLE adds later.
func (t tableObject) formatDefinitions(dropped []schema.DroppedColumn) []string {
	var lines []string
	for _, column := range slices.Concat(t.PrimaryKey(), moveMultiCellLast(t.Statics), moveMultiCellLast(t.Regular)) {
		_, isReplaced := slices.BinarySearchFunc(dropped, column.Name, func(d schema.DroppedColumn, name string) int {
			return strings.Compare(d.Name, name)
		})
		if !isReplaced {
			lines = append(lines, formatColumnDefinition(column))
		}
	}
	for _, droppedColumn := range dropped {
		lines = append(lines, formatColumnDefinition(&schema.Column{Name: droppedColumn.Name, Type: droppedColumn.Type, Kind: droppedColumn.Kind}))
	}
	if len(t.PrimaryKey()) == 1 {
		lines[0] += " PRIMARY KEY"
		return lines
	}
	key := joinColumns(t.PartitionKey, formatColumnName)
	if len(t.PartitionKey) > 1 {
		key = "(" + key + ")"
	}
	if len(t.Clustering) > 0 {
		key += ", " + joinColumns(t.Clustering, formatColumnName)
	}
	return append(lines, "PRIMARY KEY ("+key+")")
}

// moveMultiCellLast returns columns with the multi-cell ones last. That is the
// order of Cassandra's DESCRIBE, unlike that of its SELECT *.
func moveMultiCellLast(columns []*schema.Column) []*schema.Column {
	var singleCell, multiCell []*schema.Column
	for _, column := range columns {
		if column.Type.IsMultiCell() {
			multiCell = append(multiCell, column)
		} else {
			singleCell = append(singleCell, column)
		}
	}
	return append(singleCell, multiCell...)
}

func formatColumnDefinition(column *schema.Column) string {
	definition := formatColumnName(column) + " " + column.Type.String()
	if column.Kind == schema.Static {
		definition += " static"
	}
	if column.HasDefaultTTL {
		definition += " DEFAULT TTL " + strconv.Itoa(int(column.DefaultTTL))
	}
	if column.MaxTTL > 0 {
		definition += " MAX TTL " + strconv.Itoa(int(column.MaxTTL))
	}
	return definition
}

func formatTableOptions(o *schema.Options) []string {
	var options []string
	addOption := func(name string, value any) { options = append(options, fmt.Sprintf("%s = %v", name, value)) }
	formatDouble := func(f float64) string { return string(types.AppendJavaFloat(nil, f, 64)) }
	addOption("additional_write_policy", ast.QuoteString(o.AdditionalWritePolicy))
	addOption("allow_auto_snapshot", o.AllowAutoSnapshot)
	addOption("bloom_filter_fp_chance", formatDouble(o.BloomFilterFPChance))
	addOption("caching", formatMapLiteral(o.Caching))
	addOption("cdc", o.CDC)
	addOption("comment", ast.QuoteString(o.Comment))
	addOption("compaction", formatMapLiteral(o.Compaction))
	addOption("compression", formatMapLiteral(o.Compression))
	addOption("memtable", ast.QuoteString(o.Memtable))
	addOption("crc_check_chance", formatDouble(o.CRCCheckChance))
	addOption("default_time_to_live", o.DefaultTTL)
	if o.ExpiryLog > 0 {
		addOption("expiry_log", o.ExpiryLog)
	}
	if o.ExpiryLogAfter > 0 {
		addOption("expiry_log_after", o.ExpiryLogAfter)
	}
	if !o.ExpiryLogValues {
		addOption("expiry_log_values", false)
	}
	addOption("extensions", "{}")
	addOption("gc_grace_seconds", o.GCGraceSeconds)
	addOption("incremental_backups", o.IncrementalBackups)
	addOption("max_index_interval", o.MaxIndexInterval)
	if o.MaxTTL > 0 {
		addOption("max_time_to_live", o.MaxTTL)
	}
	addOption("memtable_flush_period_in_ms", o.MemtableFlushPeriod)
	addOption("min_index_interval", o.MinIndexInterval)
	if o.PurgeWithinSeconds != schema.DefaultPurgeWithinSeconds {
		addOption("purge_within_seconds", o.PurgeWithinSeconds)
	}
	addOption("read_repair", ast.QuoteString(o.ReadRepair))
	addOption("speculative_retry", ast.QuoteString(o.SpeculativeRetry))
	return options
}

func formatColumnName(column *schema.Column) string { return ast.QuoteName(column.Name) }

func formatClusteringOrder(column *schema.Column) string {
	if column.Descending {
		return formatColumnName(column) + " DESC"
	}
	return formatColumnName(column) + " ASC"
}

func joinColumns(columns []*schema.Column, formatColumn func(*schema.Column) string) string {
	texts := make([]string, len(columns))
	for i, column := range columns {
		texts[i] = formatColumn(column)
	}
	return strings.Join(texts, ", ")
}

func formatBlock(lines []string) string { return "(\n    " + strings.Join(lines, ",\n    ") + "\n)" }

func formatMapLiteral(m map[string]string) string {
	return "{" + strings.Join(formatMapEntries(m), ", ") + "}"
}

func formatMapEntries(m map[string]string) []string {
	var entries []string
	for _, key := range slices.Sorted(maps.Keys(m)) {
		entries = append(entries, ast.QuoteString(key)+": "+ast.QuoteString(m[key]))
	}
	return entries
}
