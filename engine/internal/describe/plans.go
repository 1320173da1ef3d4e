package describe

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/system"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
)

func newTextColumns(names ...string) []plan.Column {
	columns := make([]plan.Column, len(names))
	for i, name := range names {
		columns[i] = plan.Column{Keyspace: "system", Table: "describe", Name: name, Type: types.Text}
	}
	return columns
}

// objectsPlan yields a row for each object. Its paging state is the schema's
// version and the number of rows already returned.
type objectsPlan struct {
	columns       []plan.Column
	objects       []object
	schemaVersion [16]byte
	withInternals bool
}

func (*objectsPlan) Kind() plan.Kind { return plan.KindDescribe }

// Resources lists each keyspace once, because the objects of a keyspace are consecutive.
func (p *objectsPlan) Resources() (resources []plan.Resource) {
	for _, object := range p.objects {
		keyspace, _, _ := object.getIdentity()
		resources = append(resources, plan.Resource{Keyspace: keyspace, Access: plan.ReadSchema})
	}
	return slices.Compact(resources)
}

func (p *objectsPlan) Explain() string {
	return fmt.Sprintf("describe %d schema objects", len(p.objects))
}

func (p *objectsPlan) Columns() []plan.Column { return p.columns }

func (p *objectsPlan) Run(env *plan.Env) (plan.Result, error) {
	rows := &objectRows{plan: p, endIndex: len(p.objects)}
	if len(env.PagingState) > 0 {
		encodedCount, isSameSchema := bytes.CutPrefix(env.PagingState, p.schemaVersion[:])
		returnedCount, size := binary.Uvarint(encodedCount)
		if !isSameSchema || size <= 0 || returnedCount > uint64(len(p.objects)) {
			return plan.Result{}, cqlerr.Invalidf("the schema has changed since the last page, or the paging state is another query's: run DESCRIBE again")
		}
		rows.nextIndex = int(returnedCount)
	}
	if env.PageSize > 0 {
		rows.endIndex = rows.nextIndex + min(env.PageSize, rows.endIndex-rows.nextIndex)
	}
	return plan.Result{Rows: rows, Columns: p.columns}, nil
}

type objectRows struct {
	plan                *objectsPlan
	nextIndex, endIndex int
}

func (r *objectRows) Next() ([][]byte, error) {
	if r.nextIndex == r.endIndex {
		return nil, nil
	}
	object := r.plan.objects[r.nextIndex]
	r.nextIndex++
	keyspace, kind, name := object.getIdentity()
	row := [][]byte{[]byte(ast.QuoteName(keyspace)), []byte(kind), []byte(ast.QuoteName(name))}
	if len(r.plan.columns) > len(row) {
		row = append(row, []byte(object.formatCQL(r.plan.withInternals)))
	}
	return row, nil
}

func (r *objectRows) PagingState() []byte {
	if r.nextIndex == len(r.plan.objects) {
		return nil
	}
	return binary.AppendUvarint(bytes.Clone(r.plan.schemaVersion[:]), uint64(r.nextIndex))
}

func (*objectRows) Close() {}

// clusterPlan is DESCRIBE CLUSTER, which in a user keyspace also reports token range ownership.
type clusterPlan struct{ withRanges bool }

var rangeOwnershipType = types.MapOf(types.Text, types.ListOf(types.Text)).Freeze()

func (clusterPlan) Kind() plan.Kind { return plan.KindDescribe }

func (clusterPlan) Resources() []plan.Resource { return nil }

func (clusterPlan) Explain() string { return "describe the cluster" }

func (p clusterPlan) Columns() []plan.Column {
	columns := newTextColumns("cluster", "partitioner", "snitch", "range_ownership")
	if !p.withRanges {
		return columns[:3]
	}
	columns[3].Type = rangeOwnershipType
	return columns
}

func (p clusterPlan) Run(env *plan.Env) (plan.Result, error) {
	endpoints := rangeOwnershipType.Elems[1].Pack(nil, [][]byte{[]byte("/" + system.GetNodeAddress(env).String())})
	row := [][]byte{
		[]byte(system.ClusterName), []byte(system.Partitioner), []byte("SimpleSnitch"),
		rangeOwnershipType.Pack(nil, [][]byte{[]byte(system.Token), endpoints}),
	}
	columns := p.Columns()
	return plan.Result{Rows: plan.NewRows(row[:len(columns)]), Columns: columns}, nil
}
