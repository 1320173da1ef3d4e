package functions

import (
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/internal/schema"
)

// suggestFunction returns a suffix for the error message about an unknown function, or "".
func suggestFunction(unknownName string) string {
	switch unknownName {
	case "dateof":
		return ": Cassandra 5.0 replaced it with to_timestamp"
	case "unixtimestampof":
		return ": Cassandra 5.0 replaced it with to_unix_timestamp"
	case "ttl", "writetime", "maxwritetime", "expiry": // the parser handles their valid uses
		return ": it takes one column, in a selection"
	}
	names := strings.Fields(suggestionCandidates)
	for _, name := range names {
		if joined := strings.ReplaceAll(name, "_", ""); joined != name && (IsGeneric(joined) || getOverloads(joined) != nil) {
			names = append(names, joined)
		}
	}
	return schema.Suggest(unknownName, slices.Values(names))
}

// suggestionCandidates are the function names that an unknown name is compared with.
const suggestionCandidates = `now uuid current_timeuuid current_timestamp current_date current_time min_timeuuid max_timeuuid
	to_date to_timestamp to_unix_timestamp floor abs round exp log log10 sum avg count min max token to_json from_json
	map_keys map_values collection_count collection_min collection_max collection_sum collection_avg
	similarity_cosine similarity_euclidean similarity_dot_product text_as_blob blob_as_text ttl writetime maxwritetime expiry`
