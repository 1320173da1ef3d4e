package terminal

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/chzyer/readline"
)

// ErrInterrupted is returned by [Editor.ReadLine] for Ctrl-C.
var ErrInterrupted = errors.New("interrupted")

// These sequences switch bracketed paste mode, in which the terminal delimits pasted text.
const (
	bracketedPasteOn  = "\x1b[?2004h"
	bracketedPasteOff = "\x1b[?2004l"
)

// defaultScreenWidth replaces a width that the terminal does not report.
const defaultScreenWidth = 80

// Completer is called with the text before and after the cursor. It returns the part
// of the current word that is already typed, and the suffixes that can complete it.
// It runs on readline's goroutine, while [Editor.ReadLine] is blocked.
type Completer func(before, after string) (typed string, suffixes []string)

// Editor reads lines from the process's terminal. It is the only user of readline.
//
// readline would exit raw mode between lines, and the terminal would then echo the
// rest of a paste and could drop part of it. So the terminal stays in raw mode until
// [Editor.Close], and the [keyboard] turns Ctrl-C into cancellation.
type Editor struct {
	instance  *readline.Instance
	keyboard  *keyboard
	screen    io.Writer
	completer Completer

	rawMode readline.RawMode
	isRaw   atomic.Bool

	// lineLength is the number of runes in the line that was last painted.
	lineLength atomic.Int64
	// candidateWidth is the width of a column in the list of completions.
	candidateWidth int
}

// NewEditor puts the terminal in raw mode. history holds the entries that the arrow
// keys recall, oldest first. When ctx is canceled, every read ends.
func NewEditor(ctx context.Context, history []string, completer Completer) (*Editor, error) {
	e := &Editor{screen: readline.Stdout, completer: completer}
	if !IsTerminal(os.Stdout) {
		e.screen = readline.Stderr
	}
	if err := e.enterRaw(); err != nil {
		return nil, err
	}
	e.keyboard = newKeyboard(ctx, readline.Stdin)
	var err error
	e.instance, err = readline.NewEx(&readline.Config{
		Stdin: e.keyboard, Stdout: e.screen,
		AutoComplete: e, Painter: e, Listener: e,
		// readline's own history file has one entry per line of a statement, and is world-readable.
		DisableAutoSaveHistory: true, HistoryLimit: maxHistoryEntries, HistorySearchFold: true,
		EOFPrompt:           "\n",
		FuncGetWidth:        getScreenWidth,
		FuncMakeRaw:         e.enterRaw,
		FuncExitRaw:         func() error { return nil },
		FuncFilterInputRune: func(key rune) (rune, bool) { return e.filterKey(key), true },
	})
	if err != nil {
		return nil, errors.Join(err, e.exitRaw())
	}
	// With no history entry, readline dereferences nil when a search is cancelled.
	_ = e.instance.SaveHistory("") // with no file it cannot fail
	for _, entry := range history {
		e.AddHistory(entry)
	}
	return e, nil
}

// filterKey replaces each key that would make readline panic or hang in its current
// state. It runs on readline's goroutine, where a panic cannot be recovered. It never
// drops a key, because readline would then read past the end of the line.
func (e *Editor) filterKey(key rune) rune {
	operation := e.instance.Operation
	if key == readline.MetaTranspose { // readline would insert it as an invalid rune
		key = readline.CharTranspose
	}
	if operation.IsInCompleteSelectMode() {
		// A list that is wider than the screen has 0 columns, by which these keys divide.
		tooWide := e.candidateWidth >= getScreenWidth()
		switch key {
		case readline.CharNext, readline.CharLineEnd:
			if tooWide {
				return readline.CharForward
			}
		case readline.CharPrev, readline.CharLineStart:
			if tooWide {
				return readline.CharBackward
			}
		case readline.CharKill, readline.CharTranspose: // Ctrl-K would redraw the list after freeing it
			operation.ExitCompleteMode(false)
		}
	}
	switch {
	case key == readline.CharTranspose && e.lineLength.Load() < 2: // it would move the cursor past the end
		return readline.CharLineEnd
	case key == readline.CharCtrlZ:
		e.suspend()
		return readline.CharBell // it only ends a search or a completion
	}
	return key
}

// suspend handles Ctrl-Z. readline's handler also stops the parent process, and waits
// indefinitely if the signal is discarded.
func (e *Editor) suspend() {
	e.instance.Clean()
	if e.exitRaw() == nil {
		suspendProcessGroup()
	}
	_ = e.enterRaw() // it fails only if the terminal is disconnected, which also closes the keyboard
	e.instance.Refresh()
}

// getScreenWidth returns defaultScreenWidth if the terminal reports a width of 0 or 1,
// at which readline would hang.
func getScreenWidth() int {
	if width := readline.GetScreenWidth(); width > 1 {
		return width
	}
	return defaultScreenWidth
}

func (e *Editor) enterRaw() error {
	if e.isRaw.Swap(true) {
		return nil
	}
	e.writeEscapeSequence(bracketedPasteOn)
	return e.rawMode.Enter()
}

func (e *Editor) exitRaw() error {
	if !e.isRaw.Swap(false) {
		return nil
	}
	e.writeEscapeSequence(bracketedPasteOff)
	return e.rawMode.Exit()
}

// writeEscapeSequence ignores write errors, because the editor works without the sequence.
func (e *Editor) writeEscapeSequence(sequence string) {
	if os.Getenv("TERM") != "dumb" {
		_, _ = io.WriteString(e.screen, sequence)
	}
}

// Close restores the terminal. It closes the keyboard first, to end a pending read
// that readline would wait for.
func (e *Editor) Close() error {
	return errors.Join(e.keyboard.Close(), e.instance.Close(), e.exitRaw())
}

// CancelOnInterrupt returns a context that Ctrl-C cancels, until release is called.
// Ctrl-C also discards the input that is queued.
func (e *Editor) CancelOnInterrupt(parent context.Context) (ctx context.Context, release func()) {
	return e.keyboard.cancelOnInterrupt(parent)
}

// ReadLine prints prompt and returns the line that the user enters. It returns
// [ErrInterrupted] for Ctrl-C, and [io.EOF] for Ctrl-D.
func (e *Editor) ReadLine(prompt string) (string, error) {
	// readline loops indefinitely if the cursor moves back after a prompt that ends at the right margin.
	if measureWidth([]rune(prompt))%getScreenWidth() == 0 {
		prompt += " "
	}
	e.instance.SetPrompt(prompt)
	e.keyboard.setEditing(true)
	line, err := e.instance.Readline()
	e.keyboard.setEditing(false)
	switch {
	case errors.Is(err, readline.ErrInterrupt):
		return "", ErrInterrupted
	case e.keyboard.isClosed(): // readline would return an unfinished line as if it were entered
		return "", io.EOF
	}
	return decodeControls(line), err
}

// AddHistory adds entry to the history that the arrow keys recall.
func (e *Editor) AddHistory(entry string) {
	// Saving an empty entry deselects a recalled one, which readline would otherwise save instead of entry.
	_ = e.instance.SaveHistory("") // with no file it cannot fail
	_ = e.instance.SaveHistory(encodeControls(entry))
}

// ConfirmNextPage asks whether to print another page of a result.
func (e *Editor) ConfirmNextPage(ctx context.Context) bool {
	const question = "---MORE--- (Enter or space continues, q stops)"
	_, _ = io.WriteString(e.screen, question) // the next page's write reports a failure
	key, ok := e.keyboard.readKey(ctx)
	_, _ = io.WriteString(e.screen, "\r"+strings.Repeat(" ", len(question))+"\r")
	return ok && key != 'q' && key != 'Q' && key != readline.CharDelete
}

// Do implements [readline.AutoCompleter].
func (e *Editor) Do(line []rune, cursor int) (suffixes [][]rune, typedLength int) {
	typed, candidates := e.completer(decodeControls(string(line[:cursor])), decodeControls(string(line[cursor:])))
	typedLength = min(len([]rune(typed)), cursor)
	// readline allocates one column for each typed rune, and panics if they need more.
	if measureWidth(line[cursor-typedLength:cursor]) > typedLength {
		typedLength = 0
	}
	e.candidateWidth = 0
	for _, candidate := range candidates {
		suffix := []rune(encodeControls(candidate))
		suffixes = append(suffixes, suffix)
		e.candidateWidth = max(e.candidateWidth, typedLength+measureWidth(suffix)+1)
	}
	return suffixes, typedLength
}

// measureWidth returns the number of screen columns that readline computes for text.
func measureWidth(text []rune) int { return readline.Runes{}.WidthAll(text) }

// Paint implements [readline.Painter]. It replaces each control character, encoded
// or not, with a printable rune that is one column wide.
func (e *Editor) Paint(line []rune, _ int) []rune {
	e.lineLength.Store(int64(len(line)))
	painted := slices.Clone(line)
	for i, r := range painted {
		control := decodeControl(r)
		switch {
		case control == '\t', r == placeholderKey:
			painted[i] = ' '
		case control != r:
			painted[i] = '␀' + control
		case 0x7f <= r && r < 0xa0:
			painted[i] = '?'
		}
	}
	return painted
}

// OnChange implements [readline.Listener]. It replaces a [placeholderKey] with its text.
func (e *Editor) OnChange(line []rune, cursor int, key rune) (newLine []rune, newCursor int, changed bool) {
	if key != placeholderKey {
		return nil, 0, false
	}
	text := e.keyboard.takePlaceholderText()
	if cursor == 0 || line[cursor-1] != placeholderKey { // a history search consumed the placeholder
		return nil, 0, false
	}
	return slices.Concat(line[:cursor-1], text, line[cursor:]), cursor - 1 + len(text), true
}
