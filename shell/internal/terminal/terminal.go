// Package terminal is the prompt's input: a line editor over a terminal in raw
// mode, and the history file. It does not parse CQL.
//
// Input passes through three stages. The keyboard (keyboard.go) reads the terminal
// continuously, so that Ctrl-C can cancel a running statement. Its paste decoder
// (paste.go) separates pasted text from key presses. The [Editor] (editor.go) then
// edits one line at a time with readline. Control characters that are text are
// encoded (control.go) inside this package, and decoded in all that it returns.
package terminal

import (
	"os"

	"golang.org/x/term"
)

// IsTerminal reports whether stream, a reader or a writer, is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
