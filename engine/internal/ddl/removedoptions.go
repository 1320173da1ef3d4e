package ddl

import "fmt"

// removedOptions maps the options and classes of Cassandra 2 and 3 that 5.0 rejects to a remedy.
// They still occur in schemas that were copied from DESCRIBE output.
var removedOptions = map[string]string{
	"read_repair_chance":           "delete it",
	"dclocal_read_repair_chance":   "delete it",
	"replicate_on_write":           "delete it",
	"populate_io_cache_on_flush":   "delete it",
	"cold_reads_to_omit":           "delete it",
	"index_interval":               "write min_index_interval",
	"sstable_compression":          "write 'class', or 'enabled': false for no compression",
	"chunk_length_kb":              "write 'chunk_length_in_kb'",
	"DateTieredCompactionStrategy": "write TimeWindowCompactionStrategy",
}

// explainRemovedOption returns the error message for a removed option or class, or "" for any other name.
func explainRemovedOption(name string) string {
	if removedOptions[name] == "" {
		return ""
	}
	return fmt.Sprintf("%s belongs to older versions of Cassandra, and 5.0 rejects it too: %s", name, removedOptions[name])
}
