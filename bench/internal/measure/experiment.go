package measure

import (
	"context"
	"errors"
	"fmt"
	"io"
)

// Experiment measures something with a configuration of type C, and returns a table of the results.
type Experiment[C any] struct {
	Name string
	Run  func(C, context.Context) (*Table, error)
}

// RunExperiments prints the table of each selected experiment. One that fails does not stop the others.
func RunExperiments[C any](ctx context.Context, config C, experiments []Experiment[C], selected *ListFlag, out io.Writer) (err error) {
	for _, e := range experiments {
		if !selected.Contains(e.Name) || ctx.Err() != nil {
			continue
		}
		LogProgress("%s", e.Name)
		table, experimentErr := e.Run(config, ctx)
		if experimentErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", e.Name, experimentErr))
			continue
		}
		table.Print(out)
	}
	return err
}
