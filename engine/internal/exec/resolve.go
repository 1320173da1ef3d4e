package exec

import (
	"context"

	"github.com/ebbdb/ebb/engine/internal/plan"
)

// resolve compiles text, through the caches. If the plan is that of the text's
// fingerprint, it leaves the literals in x.
func (e *Executor) resolve(text, keyspace string, x *Execution) (*Compiled, error) {
	if statement := findStatement(&e.byText, keyspace, text); statement != nil {
		return statement.GetCompiled()
	}
	if compiled := e.resolveFingerprint(text, keyspace, x); compiled != nil {
		return compiled, nil
	}
	return e.compileText(text, keyspace)
}

// resolveFingerprint returns nil for text that must be compiled by itself. That
// includes invalid text, whose error must quote its own literals.
func (e *Executor) resolveFingerprint(text, keyspace string, x *Execution) *Compiled {
	fingerprint := &x.fingerprint
	if !fingerprint.ExtractLiterals(text) || len(fingerprint.Literals) == 0 {
		return nil
	}
	statement := findStatement(&e.byFingerprint, keyspace, fingerprint.Key)
	isCached := statement != nil
	if !isCached {
		offsets := make([]int, len(fingerprint.Literals))
		for i, literal := range fingerprint.Literals {
			offsets[i] = literal.Offset
		}
		var err error
		statement, err = e.parse(text, keyspace, offsets)
		if err != nil {
			return nil
		}
	}
	compiled, err := statement.GetCompiled()
	if err != nil {
		return nil
	}
	if !isCached {
		e.byFingerprint.add(string(fingerprint.Key), statement)
	}
	if !compiled.isShareable {
		return nil
	}
	for i := range fingerprint.Literals {
		x.env.Literals = append(x.env.Literals, fingerprint.Literals[i].Text)
	}
	return compiled
}

// compileText compiles text with its literals as constants. It caches a query or a write.
func (e *Executor) compileText(text, keyspace string) (*Compiled, error) {
	statement, err := e.parse(text, keyspace, nil)
	if err != nil {
		return nil, err
	}
	compiled, err := statement.GetCompiled()
	if err != nil {
		return nil, err
	}
	if kind := compiled.Plan.Kind(); kind.IsQuery() || kind == plan.KindWrite {
		e.byText.add(statement.Text, statement)
	}
	return compiled, nil
}

// Prepare returns the statement of text, and its compilation against the current schema.
func (e *Executor) Prepare(ctx context.Context, text, keyspace string) (*Statement, *Compiled, error) {
	if err := e.CheckOpen(ctx); err != nil {
		return nil, nil, err
	}
	if statement := findStatement(&e.byText, keyspace, text); statement != nil {
		compiled, err := statement.GetCompiled()
		return statement, compiled, err
	}
	compiled, err := e.compileText(text, keyspace)
	if err != nil {
		return nil, nil, err
	}
	return compiled.statement, compiled, nil
}
