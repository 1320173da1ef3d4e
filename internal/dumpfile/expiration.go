package dumpfile

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ebbdb/ebb/parser"
)

// Standard CQL cannot set an expiration time, so a dump for Cassandra follows each TTL
// with the expiration time in a comment. The patterns are anchored to the only position
// where the statement can have it, which is outside any value. Group 1 is the USING TTL
// clause with its comment, and group 2 is the expiration time in Unix seconds.
const expirationCommentPrefix = " /* until "

var (
	updateTTLPattern = regexp.MustCompile(`^UPDATE [\w."]+( USING TTL \d+ /\* until (\d+) \*/) AND TIMESTAMP `)
	insertTTLPattern = regexp.MustCompile(`\)( USING TTL \d+ /\* until (\d+) \*/) AND TIMESTAMP -?\d+;?$`)
)

// endsInComment reports whether a statement's last line ends inside a comment.
func endsInComment(cql string) bool {
	if !strings.Contains(cql, "--") && !strings.Contains(cql, "//") {
		return false
	}
	return !parser.Complete(cql+";", nil)
}

// The maximum length in bytes of each pattern's match.
const maxUpdateMatchLength, maxInsertMatchLength = 400, 100

// AppendTTL appends a USING TTL clause of standard CQL, and a comment with expiresAt
// (Unix seconds) from which [RewriteTTL] recomputes the TTL.
func AppendTTL(dst []byte, ttl, expiresAt int64) []byte {
	dst = append(dst, " USING TTL "...)
	dst = strconv.AppendInt(dst, ttl, 10)
	dst = append(dst, expirationCommentPrefix...)
	dst = strconv.AppendInt(dst, expiresAt, 10)
	return append(dst, " */"...)
}

// AppendExpiry appends a USING EXPIRY clause for expiresAt (Unix seconds), which only ebb accepts.
func AppendExpiry(dst []byte, expiresAt int64) []byte {
	dst = append(dst, " USING EXPIRY "...)
	return time.Unix(expiresAt, 0).UTC().AppendFormat(dst, "'2006-01-02T15:04:05Z'")
}

// RewriteTTL rewrites a statement of a dump for Cassandra with the TTL that remains at now(),
// and returns "" if its cells have expired. If now is nil it uses USING EXPIRY instead,
// which only ebb accepts. It returns any other statement unchanged.
func RewriteTTL(cql string, now func() time.Time) string {
	var pattern *regexp.Regexp
	start, end := 0, len(cql)
	switch {
	case strings.HasPrefix(cql, "UPDATE "):
		pattern = updateTTLPattern
		end = min(end, maxUpdateMatchLength)
	case strings.HasPrefix(cql, "INSERT INTO "):
		pattern = insertTTLPattern
		start = max(0, end-maxInsertMatchLength)
	}
	if pattern == nil || !strings.Contains(cql[start:end], expirationCommentPrefix) {
		return cql
	}
	match := pattern.FindStringSubmatchIndex(cql[start:end])
	if match == nil || pattern == insertTTLPattern && endsInComment(cql) {
		return cql
	}
	expiresAt, err := strconv.ParseInt(cql[start+match[4]:start+match[5]], 10, 64)
	if err != nil {
		return cql
	}
	before, after := cql[:start+match[2]], cql[start+match[3]:]
	if now == nil {
		return before + string(AppendExpiry(nil, expiresAt)) + after
	}
	ttl := expiresAt - now().Unix()
	if ttl <= 0 {
		return ""
	}
	return before + " USING TTL " + strconv.FormatInt(ttl, 10) + after
}
