package ddl

import (
	"math"
	"strconv"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/parser/ast"
)

// alterColumnTTL sets or drops a column's DEFAULT TTL or MAX TTL.
func alterColumnTTL(table *schema.Table, stmt *ast.AlterTable) error {
	if stmt.IfColumn && table.FindColumn(stmt.Column) == nil {
		return nil
	}
	column, err := table.Column(stmt.Column)
	if err != nil {
		return err
	}
	switch {
	case stmt.Kind == ast.AlterSetMaxTTL || stmt.Kind == ast.AlterDropMaxTTL:
		return setMaxTTL(column, stmt.MaxTTL)
	case stmt.Kind == ast.AlterDropDefaultTTL && column.IsExpiringCounter():
		// Stored counts may still expire, so the increments must continue to read them.
		column.DefaultTTL = 0
		return nil
	}
	return setDefaultTTL(column, stmt.DefaultTTL)
}

// setDefaultTTL gives a column its own default TTL, or none if ttl is nil.
func setDefaultTTL(column *schema.Column, ttl *ast.Literal) (err error) {
	column.HasDefaultTTL = ttl != nil
	column.DefaultTTL, err = parseColumnTTL(column, "DEFAULT TTL", ttl)
	return err
}

// setMaxTTL gives a column a cap, or none if ttl is nil or 0.
func setMaxTTL(column *schema.Column, ttl *ast.Literal) (err error) {
	column.MaxTTL, err = parseColumnTTL(column, "MAX TTL", ttl)
	return err
}

// parseColumnTTL returns the seconds of ttl, an integer or a duration, or 0 if it is nil. clause names it in errors.
func parseColumnTTL(column *schema.Column, clause string, ttl *ast.Literal) (int32, error) {
	if ttl == nil {
		return 0, nil
	}
	seconds, err := strconv.ParseInt(ttl.Text, 10, 32)
	if ttl.Kind == ast.Duration {
		seconds, err = parseDurationSeconds(ttl.Text)
		if err != nil {
			return 0, cqlerr.Configf("invalid %s of column %s: %w", clause, schema.Quote(column.Name), err)
		}
	}
	if err != nil || seconds < 0 || seconds > protocol.MaxTTLSeconds {
		return 0, cqlerr.Configf("the %s of column %s must be from 0 to %d seconds, not %.32s",
			clause, schema.Quote(column.Name), protocol.MaxTTLSeconds, ttl.Text)
	}
	return int32(seconds), nil
}

func parseDurationSeconds(text string) (int64, error) {
	duration, err := types.ParseDuration(text)
	if err != nil {
		return 0, err
	}
	return duration.ToTTLSeconds()
}

// parseSeconds parses a table option that is an integer number of seconds, or a duration.
func parseSeconds(p ast.Property) (int32, error) {
	duration, err := types.ParseDuration(p.Value)
	if err != nil {
		return parseInt(p)
	}
	seconds, err := duration.ToTTLSeconds()
	if err != nil {
		return 0, cqlerr.Configf("invalid value for %s: %w", p.Name, err)
	}
	if seconds < math.MinInt32 || seconds > math.MaxInt32 {
		return 0, cqlerr.Configf("invalid value for %s: the duration %s is %d seconds, which does not fit in 32 bits", p.Name, duration, seconds)
	}
	return int32(seconds), nil
}

// checkTTLs rejects the TTLs and expiry options that have no meaning in a built table.
func checkTTLs(table *schema.Table) error {
	for _, column := range table.Columns {
		name := schema.Quote(column.Name)
		switch {
		case column.IsKey() && (column.HasDefaultTTL || column.MaxTTL > 0):
			return cqlerr.Invalidf("column %s cannot have a DEFAULT TTL or a MAX TTL: key columns do not expire", name)
		case table.IsCounter && column.MaxTTL > 0 && !column.HasDefaultTTL:
			return cqlerr.Invalidf("counter %s cannot have a MAX TTL: only a counter with a DEFAULT TTL expires", name)
		}
	}
	if table.IsCounter && (table.DefaultTTL > 0 || table.MaxTTL > 0 || table.ExpiryLog > 0 || table.ExpiryLogAfter > 0) {
		return cqlerr.Invalidf("table %s holds counters, so it cannot have default_time_to_live, max_time_to_live or expiry_log: "+
			"give each counter that is to expire a DEFAULT TTL", table)
	}
	return nil
}
