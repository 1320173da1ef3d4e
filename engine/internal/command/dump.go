package command

import (
	"io"

	"github.com/ebbdb/ebb/engine/internal/dump"
	"github.com/ebbdb/ebb/engine/internal/plan"
)

// NewDump returns the plan that writes a snapshot of the store to w, as CQL.
func (p Planner) NewDump(w io.Writer, options dump.Options) plan.Plan {
	var resources []plan.Resource
	for _, name := range dump.ListTargets(options) {
		resources = append(resources, newTableResource(name, "", plan.ReadData))
	}
	if resources == nil {
		resources = []plan.Resource{{Access: plan.ReadData}}
	}
	return &command{
		kind: plan.KindDump, resources: resources, explanation: "dump one snapshot as CQL",
		run: func(env *plan.Env) (plan.Result, error) {
			return plan.Result{}, dump.FromStore(env.Ctx, p.Catalog, w, options)
		},
	}
}
