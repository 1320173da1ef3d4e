package shell

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/shell/internal/lexer"
)

// arguments holds the tokens that follow a command's name.
type arguments struct {
	command *command
	text    string // the whole statement
	lexer.List
}

func newArguments(cmd *command, text string) arguments {
	return arguments{command: cmd, text: text, List: lexer.Split(text)[1:]}
}

// newUsageError returns the error for arguments that do not match the command's syntax.
func (a arguments) newUsageError() error {
	return cqlerr.Syntaxf("invalid arguments for %s; usage: %s", a.command.name, a.command.usage)
}

// parsePath returns the only argument, which is a quoted file name.
func (a arguments) parsePath() (string, error) {
	path, ok := a.TakeString()
	if !ok || !a.Matches() {
		return "", a.newUsageError()
	}
	return expandHome(path)
}

// expandHome replaces a leading ~/ with the user's home directory.
func expandHome(path string) (string, error) {
	rest, ok := strings.CutPrefix(path, "~/")
	if !ok {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, rest), err
}
