package shell

import (
	"context"

	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/shell/internal/complete"
)

// complete is the editor's [terminal.Completer]. It may use the connection, because
// the shell's goroutine is blocked until the line is entered.
func (p *prompt) complete(before, after string) (typed string, suffixes []string) {
	if p.sh.isReadingCopyRows {
		return "", []string{"\t"}
	}
	completion := complete.At(p.typed.String()+before, after, completionSchema{p.ctx, p.sh.conn})
	return completion.Typed, completion.Suffixes
}

// completionSchema supplies schema names to package complete. A failed query gives no candidates.
type completionSchema struct {
	ctx  context.Context
	conn conn.Conn
}

func (s completionSchema) Keyspace() string { return s.conn.Keyspace() }

func (s completionSchema) Names(kind, keyspace string) []string {
	if kind == "topic" {
		return listHelpTopicNames()
	}
	names, _ := conn.ListNames(s.ctx, s.conn, conn.ObjectKind(kind), keyspace)
	return names
}

func (s completionSchema) Columns(keyspace, table string) (names []string) {
	columns, _ := conn.ListTableColumns(s.ctx, s.conn, keyspace, table)
	for _, column := range columns {
		names = append(names, column.Name)
	}
	return names
}
