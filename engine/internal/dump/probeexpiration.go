package dump

import (
	"context"
	"math"
	"sort"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// maxExpiresAt is not before any expiration time in Cassandra, which stores them
// as unsigned 32-bit seconds.
const maxExpiresAt = math.MaxUint32 - 1

// probeExpiration finds the expiration time of a row that has only a key, which Cassandra does not
// report, by a binary search over now_in_seconds. That takes two reads if the row never expires,
// and otherwise about 30. It returns now if the row does not exist.
func probeExpiration(ctx context.Context, server Server, table *schema.Table, key [][]byte, now int64) (int64, error) {
	cql := []byte("SELECT " + ast.QuoteName(table.Columns[0].Name) + " FROM " + table.CQLName() + " WHERE ")
	for i, column := range table.PrimaryKey() {
		cql = appendSeparator(cql, i, " AND ")
		cql = append(cql, ast.QuoteName(column.Name)+" = "...)
		cql = column.Type.AppendCQL(cql, key[i])
	}
	var err error
	isExpiredAt := func(readTime int64) bool {
		found := false
		if err == nil {
			found, err = server.FindsAt(ctx, string(cql), readTime)
		}
		return !found
	}
	// With the default settings, a node forwards a time after 2038 as one before 1970. Such nodes
	// have no expiration times after 2038 either, so the earlier limit is probed first.
	for _, upperBound := range []int64{maxLegacyExpiresAt, maxExpiresAt} {
		if upperBound > now && isExpiredAt(upperBound) {
			ttl := sort.Search(int(min(upperBound-now, math.MaxInt32)), func(offset int) bool { return isExpiredAt(now + int64(offset)) })
			return now + int64(ttl), err
		}
	}
	return rowdata.NoExpiration, nil
}
