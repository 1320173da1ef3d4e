// Package expr compiles the expressions of a statement into terms.
//
// Types are inferred at compile time, top-down: a literal or bind marker gets its type from its
// receiver, which is the column, argument or element that it is assigned to. Execution evaluates a
// tree of [Term] values, which read a [plan.Env] and append their results to its scratch buffer.
// Constant subtrees are folded if that is cheap.
//
// Selections use the same compiler. A [Source] turns the expressions that read
// a row into terms over extra slots of Env.Values, which package selector fills.
package expr
