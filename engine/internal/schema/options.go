package schema

import "encoding/json"

// The default and the minimum of purge_within_seconds.
const (
	DefaultPurgeWithinSeconds = 24 * 60 * 60
	MinPurgeWithinSeconds     = 10
)

// Options are a table's options. Their JSON names are their names in CQL.
type Options struct {
	// DefaultTTL and MaxTTL are in seconds. Zero means no default and no maximum.
	DefaultTTL int32 `json:"default_time_to_live"`
	MaxTTL     int32 `json:"max_time_to_live,omitempty"`
	// GCGraceSeconds is the number of seconds for which a tombstone or expired cell still shadows older writes.
	GCGraceSeconds int32 `json:"gc_grace_seconds"`
	// ExpiryLog is the retention of expiry log records, in seconds. Zero disables the log.
	ExpiryLog int32 `json:"expiry_log,omitempty"`
	// ExpiryLogAfter is the sequence number that precedes the expiry log's first record.
	ExpiryLogAfter int64 `json:"expiry_log_after,omitempty"`
	// ExpiryLogValues says whether the expiry log keeps the values of expired cells, or only their keys.
	ExpiryLogValues bool `json:"expiry_log_values"`
	// PurgeWithinSeconds bounds how long an expired, deleted or overwritten value stays in the store's files.
	PurgeWithinSeconds int32  `json:"purge_within_seconds"`
	Comment            string `json:"comment"`

	// The remaining options tune Cassandra's storage and replication. They have no effect, but are
	// validated and reported, so that a schema is portable between ebb and Cassandra.
	AdditionalWritePolicy string            `json:"additional_write_policy"`
	AllowAutoSnapshot     bool              `json:"allow_auto_snapshot"`
	BloomFilterFPChance   float64           `json:"bloom_filter_fp_chance"`
	Caching               map[string]string `json:"caching"`
	CDC                   bool              `json:"cdc"`
	Compaction            map[string]string `json:"compaction"`
	Compression           map[string]string `json:"compression"`
	CRCCheckChance        float64           `json:"crc_check_chance"`
	IncrementalBackups    bool              `json:"incremental_backups"`
	MaxIndexInterval      int32             `json:"max_index_interval"`
	Memtable              string            `json:"memtable"`
	MemtableFlushPeriod   int32             `json:"memtable_flush_period_in_ms"`
	MinIndexInterval      int32             `json:"min_index_interval"`
	ReadRepair            string            `json:"read_repair"`
	SpeculativeRetry      string            `json:"speculative_retry"`
}

// UnmarshalJSON gives their defaults to the options that format versions 1 and 2 do not store.
func (o *Options) UnmarshalJSON(data []byte) error {
	type plainOptions Options
	o.ExpiryLogValues, o.PurgeWithinSeconds = true, DefaultPurgeWithinSeconds
	return json.Unmarshal(data, (*plainOptions)(o))
}

// DefaultOptions returns the options of a table that sets none.
func DefaultOptions() Options {
	return Options{
		GCGraceSeconds:        864000,
		ExpiryLogValues:       true,
		PurgeWithinSeconds:    DefaultPurgeWithinSeconds,
		AdditionalWritePolicy: "99p",
		AllowAutoSnapshot:     true,
		BloomFilterFPChance:   0.01,
		Caching:               map[string]string{"keys": "ALL", "rows_per_partition": "NONE"},
		Compaction: map[string]string{
			"class":         "org.apache.cassandra.db.compaction.SizeTieredCompactionStrategy",
			"max_threshold": "32",
			"min_threshold": "4",
		},
		Compression: map[string]string{
			"chunk_length_in_kb": "16",
			"class":              "org.apache.cassandra.io.compress.LZ4Compressor",
		},
		CRCCheckChance:     1,
		IncrementalBackups: true,
		MaxIndexInterval:   2048,
		Memtable:           "default",
		MinIndexInterval:   128,
		ReadRepair:         "BLOCKING",
		SpeculativeRetry:   "99p",
	}
}
