package conn

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// The names of the consistency levels.
var (
	ConsistencyNames = []string{
		"ANY", "ONE", "TWO", "THREE", "QUORUM", "ALL", "LOCAL_QUORUM", "EACH_QUORUM", "SERIAL", "LOCAL_SERIAL", "LOCAL_ONE",
	}
	SerialConsistencyNames = []string{"SERIAL", "LOCAL_SERIAL"}
)

// ParseConsistency returns the one of [ConsistencyNames] that equals name, ignoring case.
func ParseConsistency(name string) (string, error) {
	return parseLevel(name, "consistency", ConsistencyNames)
}

func parseLevel(name, kind string, levels []string) (string, error) {
	if level := strings.ToUpper(name); slices.Contains(levels, level) {
		return level, nil
	}
	return "", cqlerr.Invalidf("%.40q is not a %s level; the levels are %s", name, kind, strings.Join(levels, ", "))
}

// ConsistencyLevels holds the consistency levels of a [Conn] that embeds it. The zero value
// has cqlsh's levels, ONE and SERIAL.
type ConsistencyLevels struct{ level, serial string }

// Consistency implements [Conn].
func (l *ConsistencyLevels) Consistency() (level, serial string) {
	return cmp.Or(l.level, "ONE"), cmp.Or(l.serial, "SERIAL")
}

// SetConsistency implements [Conn].
func (l *ConsistencyLevels) SetConsistency(name string) error {
	level, err := ParseConsistency(name)
	if err != nil {
		return err
	}
	l.level = level
	return nil
}

// SetSerialConsistency implements [Conn].
func (l *ConsistencyLevels) SetSerialConsistency(name string) error {
	level, err := parseLevel(name, "serial consistency", SerialConsistencyNames)
	if err != nil {
		return err
	}
	l.serial = level
	return nil
}
