package ddl

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

// The compaction option names a Cassandra class and contains that class's own options. They are
// validated by that class's rules, so that a schema that ebb accepts also loads in Cassandra.

const (
	compactionPackage = "org.apache.cassandra.db.compaction."
	leveledCompaction = "LeveledCompactionStrategy"
	unifiedCompaction = "UnifiedCompactionStrategy"
)

func parseCompaction(p ast.Property) (map[string]string, error) {
	options, err := parseMap(p)
	if err != nil {
		return nil, err
	}
	class, _ := removeEntry(options, "class")
	class = strings.TrimPrefix(class, compactionPackage)
	known := getCompactionRules(class)
	if known == nil {
		return nil, cqlerr.Configf("compaction needs a 'class' of SizeTieredCompactionStrategy, %s, TimeWindowCompactionStrategy or %s, not %.64q",
			leveledCompaction, unifiedCompaction, class)
	}
	if err := checkEntries(class, options, known...); err != nil {
		return nil, err
	}
	options["class"] = compactionPackage + class
	if class == unifiedCompaction {
		return options, nil
	}
	setDefault(options, "min_threshold", "4")
	setDefault(options, "max_threshold", "32")
	getNumber := func(name, defaultValue string) float64 {
		f, _ := strconv.ParseFloat(cmp.Or(options[name], defaultValue), 64) // checked above
		return f
	}
	if getNumber("min_threshold", "") > getNumber("max_threshold", "") {
		return nil, cqlerr.Configf("compaction option min_threshold (%v) cannot be greater than max_threshold (%v)",
			getNumber("min_threshold", ""), getNumber("max_threshold", ""))
	}
	if getNumber("bucket_low", "0.5") >= getNumber("bucket_high", "1.5") {
		return nil, cqlerr.Configf("compaction option bucket_low (%v) must be less than bucket_high (%v)",
			getNumber("bucket_low", "0.5"), getNumber("bucket_high", "1.5"))
	}
	return options, nil
}

// getCompactionRules returns the options of a compaction class, or nil if there is no such class.
func getCompactionRules(class string) []rules {
	boolean := newCaseInsensitiveEnumRule("true", "false")
	nonNegative := newNumberRule("a non-negative number", func(f float64) bool { return f >= 0 })
	common := rules{
		"enabled":                        boolean,
		"log_all":                        boolean,
		"only_purge_repaired_tombstones": anyTextRule,
		"provide_overlapping_tombstones": newCaseInsensitiveEnumRule("NONE", "ROW", "CELL"),
		"tombstone_compaction_interval":  newMinIntegerRule(0),
		"tombstone_threshold":            nonNegative,
		"unchecked_tombstone_compaction": boolean,
	}
	tiered := rules{
		"bucket_high":      nonNegative,
		"bucket_low":       nonNegative,
		"max_threshold":    newMinIntegerRule(2),
		"min_sstable_size": newMinIntegerRule(0),
		"min_threshold":    newMinIntegerRule(2),
	}
	expiring := rules{
		"expired_sstable_check_frequency_seconds": newMinIntegerRule(0),
		"unsafe_aggressive_sstable_expiration":    boolean,
	}
	switch class {
	case "SizeTieredCompactionStrategy":
		return []rules{common, tiered}
	case leveledCompaction:
		return []rules{common, tiered, {
			"fanout_size":            newMinIntegerRule(1),
			"single_sstable_uplevel": anyTextRule,
			"sstable_size_in_mb":     newMinIntegerRule(1),
		}}
	case "TimeWindowCompactionStrategy":
		return []rules{common, tiered, expiring, {
			"compaction_window_size": newMinIntegerRule(1),
			"compaction_window_unit": newEnumRule("MINUTES", "HOURS", "DAYS"),
			"timestamp_resolution":   newEnumRule("SECONDS", "MILLISECONDS", "MICROSECONDS", "NANOSECONDS"),
		}}
	case unifiedCompaction:
		size := rule{"a size such as '100MiB'", regexp.MustCompile(`^[0-9.]+([eE]\d+)? ?([kKMGTP]i?)?B$`).MatchString}
		const level = `\s*(N|[LT]0*([2-9]|[1-9]\d+)|[+-]?\d+)\s*`
		return []rules{common, expiring, {
			"base_shard_count":         newMinIntegerRule(1),
			"flush_size_override":      size,
			"max_sstables_to_compact":  newMinIntegerRule(0),
			"min_sstable_size":         size,
			"overlap_inclusion_method": newCaseInsensitiveEnumRule("NONE", "SINGLE", "TRANSITIVE"),
			"scaling_parameters":       {"a list such as 'T4, L10, N'", regexp.MustCompile(`^` + level + `(,` + level + `)*$`).MatchString},
			"sstable_growth":           newNumberRule("from 0 to 1", func(f float64) bool { return f >= 0 && f <= 1 }),
			"target_sstable_size":      size,
		}}
	}
	return nil
}
