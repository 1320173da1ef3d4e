package shell

import (
	"context"
	"os"
	"slices"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// maxScriptDepth bounds how deep SOURCE nests.
const maxScriptDepth = 32

// runSource runs SOURCE.
func (sh *Shell) runSource(ctx context.Context, args arguments) error {
	path, err := args.parsePath()
	if err != nil {
		return err
	}
	if len(sh.scripts) > maxScriptDepth {
		return cqlerr.Invalidf("SOURCE nests more than %d files deep", maxScriptDepth)
	}
	file, err := OpenScript(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	s := sh.newEncodedScript(ctx, path, file)
	if slices.ContainsFunc(sh.scripts, func(running *script) bool { return os.SameFile(running.file, s.file) }) {
		return cqlerr.Invalidf("%s is already running, so SOURCE would recurse indefinitely", path)
	}
	return sh.runStatements(ctx, s)
}

// OpenScript opens a file of statements.
func OpenScript(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, cqlerr.Invalidf("cannot read the script: %s is a directory", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, cqlerr.Invalidf("cannot read the script: %w", err)
	}
	return file, nil
}
