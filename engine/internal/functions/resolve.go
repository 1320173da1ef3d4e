package functions

import (
	"math"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// Assignability is the assignability of an expression to a type, like Cassandra's
// AssignmentTestable.TestResult. That of a composite expression is the minimum over its elements.
type Assignability uint8

// The degrees of assignability, in ascending order.
const (
	NotAssignable Assignability = iota
	// WeaklyAssignable is assignable without an exact match, as 1 is to a double, or an int to a varint.
	WeaklyAssignable
	ExactMatch
)

// GetTypeAssignability returns the assignability of a value of type from to type to.
func GetTypeAssignability(from, to *types.Type) Assignability {
	switch {
	case from.EqualIgnoringFrozen(to):
		return ExactMatch
	case to.Freeze().ValueCompatible(from.Freeze()):
		return WeaklyAssignable
	}
	return NotAssignable
}

// Argument is an expression that has not yet been given a type.
type Argument interface {
	GetAssignability(to *types.Type) Assignability
	// NaturalType returns the type inferred without a receiver, or nil.
	NaturalType() *types.Type
	IsMarker() bool
}

// Call is a function call to resolve.
type Call struct {
	Name string
	Args []Argument
	// Receiver is the type that the result is assigned to. It is nil in a selection.
	Receiver *types.Type
	// Table is the table whose partition key token() takes. It may be nil.
	Table *schema.Table
}

// IsGeneric reports whether a function's signature is instantiated for each call.
func IsGeneric(name string) bool { return findGenericFactory(name) != nil }

// Resolve returns the signature that matches the call. If the function has only one
// signature, the caller must check its result type against the receiver.
func (c *Call) Resolve() (*Function, error) {
	if instantiate := findGenericFactory(c.Name); instantiate != nil {
		f, err := instantiate(c)
		if err != nil {
			return nil, err
		}
		f.Name = c.Name
		return f, c.checkArguments(f)
	}
	candidates := getOverloads(c.Name)
	switch len(candidates) {
	case 0:
		if to, isCast := strings.CutPrefix(c.Name, castPrefix); isCast {
			return nil, cqlerr.Invalidf("nothing can be cast to %.64s: CAST converts to a number, text, ascii, date or timestamp", to)
		}
		return nil, cqlerr.Invalidf("unknown function %s%s", schema.Quote(c.Name), suggestFunction(c.Name))
	case 1:
		return candidates[0], c.checkArguments(candidates[0])
	default:
		return c.chooseOverload(candidates)
	}
}

func (c *Call) checkArguments(f *Function) error {
	if err := c.checkArgumentCount(len(f.Params)); err != nil {
		return err
	}
	for i, param := range f.Params {
		if c.Args[i].GetAssignability(param) == NotAssignable {
			return cqlerr.Invalidf("argument %d of %s must be of type %s, not %s", i+1, c.Name, param, describeArgument(c.Args[i]))
		}
	}
	return nil
}

func (c *Call) checkArgumentCount(expected int) error {
	if len(c.Args) != expected {
		return cqlerr.Invalidf("%s was given %d arguments, and takes %d", c.Name, len(c.Args), expected)
	}
	return nil
}

// chooseOverload returns the best exact match, or else the only weakly assignable overload.
func (c *Call) chooseOverload(candidates []*Function) (*Function, error) {
	var exact, weak []*Function
	for _, f := range candidates {
		switch c.matchOverload(f) {
		case ExactMatch:
			exact = append(exact, f)
		case WeaklyAssignable:
			weak = append(weak, f)
		}
	}
	switch {
	case len(exact) > 0:
		return slices.MaxFunc(exact, func(a, b *Function) int { return c.scoreOverload(a) - c.scoreOverload(b) }), nil
	case len(weak) == 0:
		return nil, c.newNoOverloadError(candidates)
	case len(weak) == 1:
		return weak[0], nil
	case Operator(c.Name) != 0 && c.Receiver != nil && !slices.ContainsFunc(c.Args, Argument.IsMarker):
		// Arithmetic on literals uses the receiver's type.
		for _, f := range weak {
			if f.Params[0].Equal(c.Receiver) && f.Params[1].Equal(c.Receiver) {
				return f, nil
			}
		}
	}
	example := weak[0].Params[0]
	if Operator(c.Name) != 0 {
		example = types.Bigint
	}
	return nil, cqlerr.Invalidf("%s is ambiguous, since both %s and %s match: add a type hint to an argument, as in (%s) value",
		c.describe(), weak[0].signature(), weak[1].signature(), example)
}

// scoreOverload ranks overloads that all match exactly. There are several when an argument is
// itself arithmetic on literals, which matches any numeric type, although it may overflow. The
// arguments' natural types score highest, and then the receiver's type.
func (c *Call) scoreOverload(f *Function) int {
	naturalMatches, receiverMatches := 0, 0
	for i, param := range f.Params {
		if natural := c.Args[i].NaturalType(); natural != nil && natural.Equal(param) {
			naturalMatches++
		}
		if c.Receiver != nil && c.Receiver.Equal(param) {
			receiverMatches++
		}
	}
	if naturalMatches == len(f.Params) {
		return math.MaxInt32
	}
	return receiverMatches*len(f.Params) + naturalMatches
}

func (c *Call) matchOverload(f *Function) Assignability {
	if len(f.Params) != len(c.Args) || c.Receiver != nil && GetTypeAssignability(f.Result, c.Receiver) == NotAssignable {
		return NotAssignable
	}
	assignability := ExactMatch
	for i, arg := range c.Args {
		assignability = min(assignability, arg.GetAssignability(f.Params[i]))
		if assignability == NotAssignable {
			break
		}
	}
	return assignability
}

func (c *Call) newNoOverloadError(candidates []*Function) error {
	message := c.describe() + " is not defined"
	if c.Receiver != nil {
		message += " with a result of type " + c.Receiver.String()
	}
	if Operator(c.Name) != 0 || c.Name == Negate || strings.HasPrefix(c.Name, castPrefix) {
		return cqlerr.Invalidf("%s", message)
	}
	signatures := make([]string, len(candidates))
	for i, f := range candidates {
		signatures[i] = "(" + strings.Join(getTypeNames(f.Params), ", ") + ")"
	}
	return cqlerr.Invalidf("%s: %s takes %s", message, c.Name, strings.Join(signatures, " or "))
}

// describe formats the call with the types of its arguments.
func (c *Call) describe() string {
	const maxArgumentCount = 4
	var args []string
	for _, arg := range c.Args[:min(len(c.Args), maxArgumentCount)] {
		args = append(args, describeArgument(arg))
	}
	if len(c.Args) > maxArgumentCount {
		args = append(args, "...")
	}
	to, isCast := strings.CutPrefix(c.Name, castPrefix)
	op := Operator(c.Name)
	switch {
	case op != 0 && len(args) == 2:
		return args[0] + " " + string(op) + " " + args[1]
	case c.Name == Negate && len(args) == 1:
		return "the negation of " + args[0]
	case isCast && len(args) == 1:
		return "CAST(" + args[0] + " AS " + to + ")"
	}
	return c.Name + "(" + strings.Join(args, ", ") + ")"
}

func describeArgument(arg Argument) string {
	if t := arg.NaturalType(); t != nil {
		return t.String()
	}
	return "?"
}

// inferArgumentType returns the type of the only argument of a generic function. The type
// must satisfy accepts, which expected describes for the error message. An argument without
// a natural type gets fallback, unless that is nil.
func (c *Call) inferArgumentType(fallback *types.Type, expected string, accepts func(*types.Type) bool) (*types.Type, error) {
	if err := c.checkArgumentCount(1); err != nil {
		return nil, err
	}
	t := c.Args[0].NaturalType()
	if t == nil {
		t = fallback
	}
	switch {
	case t == nil:
		return nil, cqlerr.Invalidf("cannot infer the type of the argument of %s: add a type hint, as in (int) ?", c.Name)
	case !accepts(t):
		return nil, cqlerr.Invalidf("%s takes %s, not %s", c.Name, expected, t)
	}
	return t, nil
}

func acceptAnyType(*types.Type) bool { return true }
