package ddl

import (
	"math/bits"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

const compressionPackage = "org.apache.cassandra.io.compress."

// parseCompression validates the compression option by the rules of the Cassandra class that it
// names, so that a schema that ebb accepts also loads in Cassandra.
func parseCompression(p ast.Property) (map[string]string, error) {
	options, err := parseMap(p)
	if err != nil {
		return nil, err
	}
	enabled, hasEnabled := removeEntry(options, "enabled")
	if hasEnabled && !strings.EqualFold(enabled, "true") || len(p.Map) == 0 {
		if len(options) > 0 {
			return nil, cqlerr.Configf("compression that is not enabled takes no other options")
		}
		return map[string]string{"enabled": "false"}, nil
	}
	class, _ := removeEntry(options, "class")
	class = strings.TrimPrefix(class, compressionPackage)
	known := rules{
		"chunk_length_in_kb": {"a power of two", func(value string) bool {
			n, err := strconv.ParseUint(value, 10, 21) // the length in bytes is a 32-bit integer
			return err == nil && bits.OnesCount64(n) == 1
		}},
		"min_compress_ratio": newNumberRule("0, or at least 1", func(f float64) bool { return f == 0 || f >= 1 }),
	}
	switch class {
	case "LZ4Compressor":
		known["lz4_compressor_type"] = newEnumRule("fast", "high")
		known["lz4_high_compressor_level"] = newIntegerRangeRule(1, 17)
	case "ZstdCompressor":
		known["compression_level"] = newIntegerRangeRule(-131072, 22)
	case "SnappyCompressor", "DeflateCompressor", "NoopCompressor":
	default:
		return nil, cqlerr.Configf("compression needs 'enabled': false, or a 'class' of LZ4Compressor, ZstdCompressor, "+
			"SnappyCompressor, DeflateCompressor or NoopCompressor, not %.64q", class)
	}
	if err := checkEntries(class, options, known); err != nil {
		return nil, err
	}
	options["class"] = compressionPackage + class
	setDefault(options, "chunk_length_in_kb", "16")
	text, _ := removeEntry(options, "min_compress_ratio")
	if ratio, err := strconv.ParseFloat(text, 64); err == nil && ratio != 0 {
		options["min_compress_ratio"] = string(types.AppendJavaFloat(nil, ratio, 64))
	}
	return options, nil
}
