package ddl

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

const (
	locatorPackage    = "org.apache.cassandra.locator."
	replicationFactor = "replication_factor"
)

// parseReplication returns the complete replication map: the fully qualified class, and the
// replication factors. Those that p omits are taken from previous.
func parseReplication(p ast.Property, previous map[string]string) (map[string]string, error) {
	factors, err := parseMap(p)
	if err != nil {
		return nil, err
	}
	class, ok := removeEntry(factors, "class")
	if !ok {
		return nil, cqlerr.Configf("replication needs a 'class': SimpleStrategy or NetworkTopologyStrategy")
	}
	for _, name := range slices.Sorted(maps.Keys(factors)) {
		if n, err := strconv.ParseInt(strings.TrimSuffix(factors[name], "/0"), 10, 32); err != nil || n < 0 {
			return nil, cqlerr.Configf("replication option %.64q must be a non-negative integer, not %.64q", name, factors[name])
		}
	}
	class = strings.TrimPrefix(class, locatorPackage)
	switch class {
	case "SimpleStrategy":
		err = completeSimpleStrategy(factors, previous)
	case "NetworkTopologyStrategy":
		err = completeTopologyStrategy(factors, previous)
	case "LocalStrategy":
		err = cqlerr.Invalidf("LocalStrategy is for system keyspaces: use SimpleStrategy")
	default:
		err = cqlerr.Configf("unknown replication class %.64q: use SimpleStrategy or NetworkTopologyStrategy", class)
	}
	factors["class"] = locatorPackage + class
	return factors, err
}

func completeSimpleStrategy(factors, previous map[string]string) error {
	for name := range factors {
		if name != replicationFactor {
			return cqlerr.Configf("SimpleStrategy takes only replication_factor, not %.64q", name)
		}
	}
	setDefault(factors, replicationFactor, previous[replicationFactor])
	setDefault(factors, replicationFactor, "1")
	return nil
}

// completeTopologyStrategy converts replication_factor to a factor for the local
// data center. Unlike Cassandra it accepts any data center name, so that a schema
// written for a cluster loads unchanged.
func completeTopologyStrategy(factors, previous map[string]string) error {
	factor, hasFactor := removeEntry(factors, replicationFactor)
	if hasFactor || len(factors) == 0 {
		for name, value := range previous {
			if name != "class" && name != replicationFactor {
				setDefault(factors, name, value)
			}
		}
		setDefault(factors, schema.DataCenter, factor)
	}
	if len(factors) == 0 {
		factors[schema.DataCenter] = "1"
	}
	maps.DeleteFunc(factors, func(_, value string) bool { return value == "0" })
	if len(factors) == 0 {
		return cqlerr.Configf("NetworkTopologyStrategy needs at least one data center with replicas")
	}
	return nil
}
