package ddl

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/parser/ast"
)

var tableOptions = []string{
	"additional_write_policy", "allow_auto_snapshot", "bloom_filter_fp_chance", "caching", "cdc",
	"comment", "compaction", "compression", "crc_check_chance", "default_time_to_live", "expiry_log",
	"expiry_log_after", "expiry_log_values", "extensions", "gc_grace_seconds", "id", "incremental_backups", "max_index_interval",
	"max_time_to_live", "memtable", "memtable_flush_period_in_ms", "min_index_interval",
	"purge_within_seconds", "read_repair", "speculative_retry",
}

// setOptions applies a WITH clause to o. The caller handles the id option.
func setOptions(o *schema.Options, properties []ast.Property) error {
	if err := checkPropertyNames(properties, "table", tableOptions); err != nil {
		return err
	}
	for _, p := range properties {
		if err := setOption(o, p); err != nil {
			return err
		}
	}
	return checkRanges(o)
}

func setOption(o *schema.Options, p ast.Property) (err error) {
	switch p.Name {
	case "additional_write_policy":
		o.AdditionalWritePolicy, err = parseRetryPolicy(p)
	case "allow_auto_snapshot":
		o.AllowAutoSnapshot, err = parseBool(p)
	case "bloom_filter_fp_chance":
		o.BloomFilterFPChance, err = parseFloat(p)
	case "caching":
		o.Caching, err = parseCaching(p)
	case "cdc":
		o.CDC, err = parseBool(p)
	case "comment":
		o.Comment, err = parseText(p)
	case "compaction":
		o.Compaction, err = parseCompaction(p)
	case "compression":
		o.Compression, err = parseCompression(p)
	case "crc_check_chance":
		o.CRCCheckChance, err = parseFloat(p)
	case "default_time_to_live":
		o.DefaultTTL, err = parseSeconds(p)
	case "expiry_log":
		o.ExpiryLog, err = parseSeconds(p)
	case "expiry_log_after":
		o.ExpiryLogAfter, err = parseSequenceNumber(p)
	case "expiry_log_values":
		o.ExpiryLogValues, err = parseBool(p)
	case "extensions":
		// Cassandra accepts any value and does not store it.
	case "gc_grace_seconds":
		o.GCGraceSeconds, err = parseInt(p)
	case "incremental_backups":
		o.IncrementalBackups, err = parseBool(p)
	case "max_index_interval":
		o.MaxIndexInterval, err = parseInt(p)
	case "max_time_to_live":
		o.MaxTTL, err = parseSeconds(p)
	case "memtable":
		o.Memtable, err = parseKeyword(p, newEnumRule("default", "skiplist", "trie"))
	case "memtable_flush_period_in_ms":
		o.MemtableFlushPeriod, err = parseInt(p)
	case "min_index_interval":
		o.MinIndexInterval, err = parseInt(p)
	case "purge_within_seconds":
		o.PurgeWithinSeconds, err = parseSeconds(p)
	case "read_repair":
		o.ReadRepair, err = parseKeyword(p, newCaseInsensitiveEnumRule("BLOCKING", "NONE"))
		o.ReadRepair = strings.ToUpper(o.ReadRepair)
	case "speculative_retry":
		o.SpeculativeRetry, err = parseRetryPolicy(p)
	}
	return err
}

// minFPChance is the lowest false positive rate that Cassandra's Bloom filters support.
const minFPChance = 6.71e-5

func checkRanges(o *schema.Options) error {
	for _, option := range []struct {
		name                      string
		value, minValue, maxValue int32
	}{
		{"default_time_to_live", o.DefaultTTL, 0, protocol.MaxTTLSeconds},
		{"max_time_to_live", o.MaxTTL, 0, protocol.MaxTTLSeconds},
		{"expiry_log", o.ExpiryLog, 0, protocol.MaxTTLSeconds},
		{"purge_within_seconds", o.PurgeWithinSeconds, schema.MinPurgeWithinSeconds, math.MaxInt32},
		{"gc_grace_seconds", o.GCGraceSeconds, 0, math.MaxInt32},
		{"memtable_flush_period_in_ms", o.MemtableFlushPeriod, 0, math.MaxInt32},
		{"min_index_interval", o.MinIndexInterval, 1, math.MaxInt32},
		{"max_index_interval", o.MaxIndexInterval, o.MinIndexInterval, math.MaxInt32},
	} {
		if option.value < option.minValue || option.value > option.maxValue {
			return cqlerr.Configf("%s must be from %d to %d, not %d", option.name, option.minValue, option.maxValue, option.value)
		}
	}
	if isValid := o.BloomFilterFPChance > minFPChance && o.BloomFilterFPChance <= 1; !isValid {
		return cqlerr.Configf("bloom_filter_fp_chance must be above %v and at most 1, not %v", minFPChance, o.BloomFilterFPChance)
	}
	if isValid := o.CRCCheckChance >= 0 && o.CRCCheckChance <= 1; !isValid {
		return cqlerr.Configf("crc_check_chance must be from 0 to 1, not %v", o.CRCCheckChance)
	}
	return nil
}

// parseSequenceNumber parses an expiry log sequence number. The limit of 62 bits
// keeps the log from overflowing.
func parseSequenceNumber(p ast.Property) (int64, error) {
	seq, err := strconv.ParseUint(p.Value, 10, 62)
	if err != nil {
		return 0, newMalformedOptionError(p, "an integer from 0 to 2^62 - 1")
	}
	return int64(seq), nil
}

func parseKeyword(p ast.Property, keywordRule rule) (string, error) {
	keyword, err := parseText(p)
	if err == nil && !keywordRule.accepts(keyword) {
		err = cqlerr.Configf("%s must be %s, not %.64q", p.Name, keywordRule.expected, keyword)
	}
	return keyword, err
}

func parseCaching(p ast.Property) (map[string]string, error) {
	caching, err := parseMap(p)
	if err != nil {
		return nil, err
	}
	allOrNone := newCaseInsensitiveEnumRule("ALL", "NONE")
	rows := rule{"ALL, NONE or a number of rows", func(value string) bool {
		_, err := strconv.ParseUint(value, 10, 31)
		return err == nil || allOrNone.accepts(value)
	}}
	if err := checkEntries("caching", caching, rules{"keys": allOrNone, "rows_per_partition": rows}); err != nil {
		return nil, err
	}
	for _, name := range []string{"keys", "rows_per_partition"} {
		// Remove leading zeros from a row count. Zero rows is NONE.
		caching[name] = strings.ToUpper(strings.TrimLeft(caching[name], "0"))
		if caching[name] == "" {
			caching[name] = "NONE"
		}
	}
	return caching, nil
}

var getHybridPolicyPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(min|max)\(([0-9.]+[a-z]+)\s*,\s*([0-9.]+[a-z]+)\)$`)
})

// parseRetryPolicy returns a speculative retry policy in Cassandra's canonical format.
func parseRetryPolicy(p ast.Property) (string, error) {
	text, err := parseText(p)
	if err != nil {
		return "", err
	}
	policy := strings.ToLower(text)
	switch policy {
	case "always":
		return "ALWAYS", nil
	case "never", "none":
		return "NEVER", nil
	}
	if simple := normalizePercentile(policy) + normalizeMilliseconds(policy); simple != "" {
		return simple, nil
	}
	if parts := getHybridPolicyPattern().FindStringSubmatch(policy); parts != nil {
		for _, order := range [][2]string{{parts[2], parts[3]}, {parts[3], parts[2]}} {
			if percentile, delay := normalizePercentile(order[0]), normalizeMilliseconds(order[1]); percentile != "" && delay != "" {
				return strings.ToUpper(parts[1]) + "(" + percentile + "," + delay + ")", nil
			}
		}
	}
	return "", cqlerr.Configf("%s must be ALWAYS, NEVER, a percentile below 100 such as '99p', a delay such as '50ms', "+
		"or MIN or MAX of one of each, not %.64q", p.Name, text)
}

// normalizePercentile returns the canonical format of a policy such as
// "99.0percentile", or "" if it is invalid.
func normalizePercentile(policy string) string {
	f, ok := parseNumberWithUnit(strings.TrimSuffix(policy, "ercentile"), "p")
	if !ok || f <= 0 || f >= 100 {
		return ""
	}
	return strconv.FormatFloat(math.RoundToEven(f*1e4)/1e4, 'f', -1, 64) + "p"
}

// normalizeMilliseconds returns the canonical format of a policy such as
// "10.0ms", or "" if it is invalid.
func normalizeMilliseconds(policy string) string {
	f, ok := parseNumberWithUnit(policy, "ms")
	if !ok {
		return ""
	}
	return strconv.Itoa(int(min(f, math.MaxInt32))) + "ms"
}

// parseNumberWithUnit parses an unsigned decimal number that is followed by unit.
func parseNumberWithUnit(text, unit string) (float64, bool) {
	digits, hasUnit := strings.CutSuffix(text, unit)
	f, err := strconv.ParseFloat(digits, 64)
	return f, hasUnit && err == nil && strings.Trim(digits, "0123456789.") == ""
}
