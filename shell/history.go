package shell

import (
	"context"
	"strings"

	"github.com/ebbdb/ebb/parser"
	"github.com/ebbdb/ebb/shell/internal/lexer"
)

const (
	// maxHistoryEntrySize excludes large pastes from the history.
	maxHistoryEntrySize = 64 << 10
	// defaultHistoryCount is the number of entries that HISTORY lists with no argument.
	defaultHistoryCount = 50
)

// formatHistoryEntry returns an equivalent of statement that has no comments, and line
// breaks only inside quotes. ok is false if statement is too long or may contain a password.
func formatHistoryEntry(statement string) (entry string, ok bool) {
	if len(statement) > maxHistoryEntrySize || mayContainPassword(statement) {
		return "", false
	}
	var line strings.Builder
	end := 0
	for _, w := range lexer.Split(statement) {
		if w.Start > end {
			line.WriteByte(' ')
		}
		line.WriteString(w.Text)
		end = w.End()
	}
	if cmd := findCommand(parser.FirstWord(statement)); cmd == nil || cmd.needsSemicolon {
		line.WriteByte(';')
	}
	return line.String(), true
}

// mayContainPassword covers LOGIN, CREATE ROLE and writes to columns such as password_hash.
func mayContainPassword(statement string) bool {
	lower := strings.ToLower(statement)
	return parser.FirstWord(lower) == "login" ||
		strings.Contains(lower, "passw") && (strings.ContainsAny(lower, `'"$`) || strings.Contains(lower, "0x"))
}

// runHistory runs HISTORY, which lists the latest statements.
func (sh *Shell) runHistory(_ context.Context, args arguments) error {
	count, hasCount := args.TakeNumber()
	switch {
	case !args.Matches():
		return args.newUsageError()
	case sh.history == nil:
		sh.printInfo("Only the prompt keeps a history.")
		return nil
	case !hasCount:
		count = defaultHistoryCount
	}
	entries := sh.history.Entries()
	for _, entry := range entries[max(int64(len(entries))-count, 0):] {
		for line := range strings.SplitSeq(entry, "\n") {
			sh.printInfo("%s", strings.ReplaceAll(line, "\t", " "))
		}
	}
	return nil
}
