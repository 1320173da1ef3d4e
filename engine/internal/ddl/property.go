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

// As in Cassandra, an unknown or malformed option is a syntax error, and an
// option with an invalid value is a configuration error.

func checkPropertyNames(properties []ast.Property, objectKind string, known []string) error {
	for _, p := range properties {
		if message := explainRemovedOption(p.Name); message != "" {
			return cqlerr.Syntaxf("%s", message)
		}
		if objectKind == "table" && (p.Name == "ttl" || p.Name == "default_ttl") {
			return cqlerr.Syntaxf("unknown table option %s; did you mean default_time_to_live?", p.Name)
		}
		if !slices.Contains(known, p.Name) {
			return cqlerr.Syntaxf("unknown %s option %s%s", objectKind, schema.Quote(p.Name), schema.Suggest(p.Name, slices.Values(known)))
		}
	}
	return nil
}

func hasProperty(properties []ast.Property, name string) bool {
	return slices.ContainsFunc(properties, func(p ast.Property) bool { return p.Name == name })
}

func parseText(p ast.Property) (string, error) {
	if p.IsMap {
		return "", cqlerr.Syntaxf("option %s takes a single value, not a map", p.Name)
	}
	return p.Value, nil
}

// parseMap returns a copy of the option's map, which the caller may modify.
func parseMap(p ast.Property) (map[string]string, error) {
	if !p.IsMap {
		return nil, cqlerr.Syntaxf("option %s takes a map, such as {'name': 'value'}", p.Name)
	}
	for _, name := range append(slices.Sorted(maps.Keys(p.Map)), strings.TrimPrefix(p.Map["class"], compactionPackage)) {
		if message := explainRemovedOption(name); message != "" && p.Name != "replication" {
			return nil, cqlerr.Configf("%s", message)
		}
	}
	entries := make(map[string]string, len(p.Map))
	maps.Copy(entries, p.Map)
	return entries, nil
}

func parseBool(p ast.Property) (bool, error) {
	switch strings.ToLower(p.Value) {
	case "1", "true", "yes":
		return true, nil
	case "0", "false", "no":
		return false, nil
	}
	return false, newMalformedOptionError(p, "true or false")
}

func parseInt(p ast.Property) (int32, error) {
	n, err := strconv.ParseInt(p.Value, 10, 32)
	if err != nil {
		return 0, newMalformedOptionError(p, "a 32-bit integer")
	}
	return int32(n), nil
}

func parseFloat(p ast.Property) (float64, error) {
	f, err := strconv.ParseFloat(p.Value, 64)
	if err != nil {
		return 0, newMalformedOptionError(p, "a number")
	}
	return f, nil
}

func newMalformedOptionError(p ast.Property, expected string) error {
	if p.IsMap {
		return cqlerr.Syntaxf("option %s takes %s, not a map", p.Name, expected)
	}
	return cqlerr.Syntaxf("option %s takes %s, not %.64q", p.Name, expected, p.Value)
}

// removeEntry removes an entry and returns its value.
func removeEntry(entries map[string]string, name string) (string, bool) {
	value, ok := entries[name]
	delete(entries, name)
	return value, ok
}

// setDefault adds an entry unless it is present or value is empty.
func setDefault(entries map[string]string, name, value string) {
	if _, ok := entries[name]; !ok && value != "" {
		entries[name] = value
	}
}
