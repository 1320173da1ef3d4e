package write

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/internal/plan"
)

func (*statement) Kind() plan.Kind { return plan.KindWrite }

// Resources includes a read if the result can hold or reveal stored values.
func (s *statement) Resources() []plan.Resource {
	resources := []plan.Resource{plan.NewTableResource(s.table, plan.WriteData)}
	if s.hasIf() || s.returning != nil || s.isBulkTouch() || s.touch != nil && s.touch.hasFilter {
		resources = append(resources, plan.NewTableResource(s.table, plan.ReadData))
	}
	return resources
}

var targetDescriptions = [...]string{targetRow: "rows by key", targetStaticRow: "static rows", targetRowRange: "ranges of rows", targetPartition: "partitions"}

func (s *statement) Explain() string {
	if s.isBulkTouch() {
		return "bulk touch by " + s.touch.keyQuery.Explain()
	}
	mode := "blind write"
	switch {
	case s.isConditional():
		mode = "conditional write"
	case s.needsReadBeforeWrite || s.returning != nil:
		mode = "read before write"
	}
	return fmt.Sprintf("%s to %s of %s", mode, targetDescriptions[s.targetKind], s.table)
}

func (*batch) Kind() plan.Kind { return plan.KindWrite }

func (b *batch) Resources() (resources []plan.Resource) {
	for _, s := range b.statements {
		for _, resource := range s.Resources() {
			if !slices.Contains(resources, resource) {
				resources = append(resources, resource)
			}
		}
	}
	return resources
}

// Explain lists each distinct statement once.
func (b *batch) Explain() string {
	var descriptions []string
	for _, s := range b.statements {
		description := s.Explain()
		if !slices.Contains(descriptions, description) {
			descriptions = append(descriptions, description)
		}
	}
	return "batch: " + strings.Join(descriptions, "; ")
}
