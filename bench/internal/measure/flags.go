package measure

import (
	"flag"
	"fmt"
	"slices"
	"strings"
)

// ListFlag is a flag whose value is a comma-separated subset of a list of names.
type ListFlag struct{ allowed, selected []string }

// NewListFlag registers a ListFlag. By default every allowed name is selected.
func NewListFlag(flags *flag.FlagSet, name, usage string, allowed ...string) *ListFlag {
	f := &ListFlag{allowed, allowed}
	flags.Func(name, usage+": a `list` of "+strings.Join(allowed, ",")+" (default all)", f.Set)
	return f
}

// Set selects the names in the comma-separated list.
func (f *ListFlag) Set(list string) error {
	f.selected = strings.Split(list, ",")
	for _, name := range f.selected {
		if !slices.Contains(f.allowed, name) {
			return fmt.Errorf("%q is not one of %s", name, strings.Join(f.allowed, ", "))
		}
	}
	return nil
}

// Contains reports whether name is selected.
func (f *ListFlag) Contains(name string) bool { return slices.Contains(f.selected, name) }

// ParseFlags parses args. It rejects positional arguments, and numbers or durations that are not positive.
func ParseFlags(flags *flag.FlagSet, args []string) (err error) {
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	flags.Visit(func(f *flag.Flag) {
		text := f.Value.String()
		if text == "0" || text == "0s" || strings.HasPrefix(text, "-") {
			err = fmt.Errorf("-%s must be positive, got %s", f.Name, text)
		}
	})
	return err
}
