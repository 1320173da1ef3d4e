// Package describe compiles and runs DESCRIBE.
//
// A statement selects a list of schema objects, and each becomes one row: its
// keyspace, kind and name and, unless the statement only lists names, the CQL
// that creates it. That text is byte-identical to Cassandra's, plus any of ebb's
// own options that are set. It is formatted lazily, as rows are read.
package describe

import (
	"iter"

	"github.com/ebbdb/ebb/engine/internal/catalog"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/parser/ast"
)

// Compile returns the plan of stmt for a session that uses keyspaceName, which may
// be empty. The plan describes snapshot, regardless of later schema changes.
func Compile(snapshot *catalog.Snapshot, stmt *ast.Describe, keyspaceName string) (plan.Plan, error) {
	if stmt.Kind == ast.DescribeCluster {
		return clusterPlan{withRanges: keyspaceName != "" && !protocol.IsSystemKeyspace(keyspaceName)}, nil
	}
	p := &objectsPlan{
		schemaVersion: snapshot.SchemaVersion(),
		withInternals: stmt.Internals,
		columns:       newTextColumns("keyspace_name", "type", "name"),
	}
	var err error
	switch stmt.Kind {
	case ast.DescribeKeyspaces:
		for _, keyspace := range sortKeyspaces(snapshot.Keyspaces()) {
			p.objects = append(p.objects, keyspaceObject{keyspace})
		}
	case ast.DescribeTables, ast.DescribeTypes, ast.DescribeFunctions, ast.DescribeAggregates:
		p.objects, err = listObjects(snapshot.Schema, stmt.Kind, keyspaceName)
	default:
		p.columns = append(p.columns, newTextColumns("create_statement")...)
		p.objects, err = findObjects(snapshot.Schema, stmt, keyspaceName)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// ListCreateStatements yields what DESCRIBE KEYSPACE shows: the kind of each object, such
// as "type" or "table", and the CQL that creates it.
func ListCreateStatements(keyspace *schema.Keyspace) iter.Seq2[string, string] {
	return func(yield func(kind, cql string) bool) {
		for _, o := range appendKeyspace(nil, keyspace) {
			_, kind, _ := o.getIdentity()
			if !yield(kind, o.formatCQL(false)) {
				return
			}
		}
	}
}
