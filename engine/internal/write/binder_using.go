package write

import (
	"time"

	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// isOptionSet reports whether a USING option is in the statement and is not an unset bind marker.
func isOptionSet(option expr.Term, env *plan.Env) bool { return option != nil && !option.IsUnset(env) }

// bindTimestamp sets s.writeTimestamp from the first that is set of the statement's USING TIMESTAMP,
// batchTimestamp and the client's default. If none is, the builder uses the store's timestamp.
func (s *boundStatement) bindTimestamp(batchTimestamp expr.Term) error {
	option := s.using.timestamp
	if !isOptionSet(option, s.env) {
		option = batchTimestamp
	}
	s.writeTimestamp = s.env.Timestamp
	// Only the store's timestamps order the updates of a counter.
	s.hasTimestamp = s.env.HasTimestamp && !s.table.IsCounter
	if isOptionSet(option, s.env) {
		value, err := option.Eval(s.env)
		if err != nil {
			return err
		}
		if len(value) == 0 {
			return cqlerr.Invalidf("USING TIMESTAMP cannot be null")
		}
		s.writeTimestamp = types.Int64(value)
		s.hasTimestamp = true
		s.hasUsingTimestamp = true
	}
	if s.hasTimestamp && s.writeTimestamp == rowdata.NoTimestamp {
		return cqlerr.Invalidf("a write's timestamp must be greater than %d", s.writeTimestamp)
	}
	return nil
}

// bindExpiration sets s.expiration from USING TTL, or from a USING EXPIRY that reads no row.
func (s *boundStatement) bindExpiration() error {
	switch {
	case isOptionSet(s.using.ttl, s.env), s.using.ttlMode != ast.ExactTTL: // MAX TTL and MIN TTL have no default
		return s.bindTTL()
	case isOptionSet(s.using.expiry, s.env):
		return s.bindExpiry()
	}
	return nil
}

func (s *boundStatement) bindTTL() error {
	ttl, err := s.evaluateTTL()
	switch {
	case err != nil:
		return err
	case ttl < 0 || ttl > protocol.MaxTTLSeconds:
		return cqlerr.Invalidf("a TTL must be from 0 to %d seconds (20 years), not %d", protocol.MaxTTLSeconds, ttl)
	case ttl == 0 && s.using.ttlMode != ast.ExactTTL:
		return cqlerr.Invalidf("USING %s cannot be 0 or null, which mean no TTL: to make cells permanent, write USING TTL 0", ttlOptionNames[s.using.ttlMode])
	}
	s.expiration = expirationOption{kind: expireAfterTTL, seconds: ttl}
	return nil
}

// evaluateTTL returns the seconds of USING TTL. Null gives 0, which is no TTL.
func (s *boundStatement) evaluateTTL() (int64, error) {
	value, err := s.using.ttl.Eval(s.env)
	if err != nil || !s.using.isTTLDuration {
		return types.Int64(value), err
	}
	duration, err := types.DecodeDuration(value)
	if err != nil {
		return 0, err
	}
	return duration.ToTTLSeconds()
}

// minExpiration is the start of 2001, in Unix seconds. A time in seconds that is read as milliseconds is before it.
const minExpiration = 978_307_200

func (s *boundStatement) bindExpiry() error {
	value, err := s.using.expiry.Eval(s.env)
	if err != nil {
		return err
	}
	if len(value) == 0 {
		return cqlerr.Invalidf("USING EXPIRY cannot be null; for cells that never expire, write USING TTL 0")
	}
	return s.setExpiry(types.Int64(value))
}

// setExpiry validates the timestamp of USING EXPIRY, and sets s.expiration from it.
func (s *boundStatement) setExpiry(milliseconds int64) error {
	// Rounding down ensures that no cell is visible after the requested time.
	expiresAt := time.UnixMilli(milliseconds).Unix()
	if expiresAt < minExpiration {
		return cqlerr.Invalidf("USING EXPIRY cannot be before 2001, and %d is in %d: a number counts milliseconds since 1970, not seconds",
			milliseconds, time.Unix(expiresAt, 0).UTC().Year())
	}
	if expiresAt > s.env.Now+protocol.MaxTTLSeconds {
		return cqlerr.Invalidf("USING EXPIRY can be at most %d seconds (20 years) ahead, not %d", protocol.MaxTTLSeconds, expiresAt-s.env.Now)
	}
	s.expiration = expirationOption{kind: expireAtTime, seconds: expiresAt}
	return nil
}
