package main

import (
	"flag"
	"fmt"

	"github.com/spf13/cobra"
)

// targetFlags select where a command reads and writes. If the last of two
// values won, the command would silently skip the other target.
var targetFlags = []string{"data", "host", "keyspace"}

// rejectRepeatedTargets makes a second value for one of [targetFlags] an error, in
// cmd and its subcommands.
func rejectRepeatedTargets(cmd *cobra.Command) {
	for _, name := range targetFlags {
		if target := cmd.Flags().Lookup(name); target != nil {
			target.Value = &singleValue{flagValue: target.Value}
		}
	}
	for _, subcommand := range cmd.Commands() {
		rejectRepeatedTargets(subcommand)
	}
}

// flagValue is the value of a cobra flag.
type flagValue interface {
	flag.Value
	Type() string
}

// singleValue is a flag's value that cannot be changed once it is set.
type singleValue struct {
	flagValue
	isSet bool
}

func (v *singleValue) Set(text string) error {
	if v.isSet && text != v.String() {
		return fmt.Errorf("the flag takes one value, and is already set to %.60q", v.String())
	}
	v.isSet = true
	return v.flagValue.Set(text)
}

// rejectArguments rejects any positional argument. suggestion names the flags that the user may have meant.
func rejectArguments(suggestion string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("%s takes no arguments, but got %.60q; %s", cmd.Name(), args[0], suggestion)
		}
		return nil
	}
}

// registerCompletions registers a flag's values for shell completion.
func registerCompletions(cmd *cobra.Command, flag string, values ...string) {
	// This fails only for an unknown flag, which would merely lose its completion.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}
