package shell

import (
	"context"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/cqlscript"
)

// command is a statement that the shell treats specially. To add one, list it
// in [commands], and give it a topic in help.txt and a rule in package complete.
type command struct {
	name string
	// usage is the command's syntax, for errors.
	usage string
	// run is called after earlier writes are durable. If nil, the connection runs the statement.
	run func(sh *Shell, ctx context.Context, args arguments) error
	// needsSemicolon lets the command span lines. Others also end with their line, as in cqlsh.
	needsSemicolon bool
	// mayWrite, if set, reports whether the statement may write, and so must not run if it may be truncated.
	mayWrite func(text string) bool
}

// commands is filled by init, because some of its functions refer back to it.
var commands []command

func init() {
	commands = []command{
		{name: "CAPTURE", usage: "CAPTURE ['file' | OFF]", run: (*Shell).runCapture},
		{name: "CLEAR", usage: "CLEAR", run: (*Shell).runClear},
		{name: "CLS", usage: "CLS", run: (*Shell).runClear},
		{name: "CONSISTENCY", usage: "CONSISTENCY [level]", run: (*Shell).runConsistency},
		{name: "COPY", usage: "COPY table [(columns)] TO | FROM 'file' [WITH options]", run: (*Shell).runCopy, needsSemicolon: true, mayWrite: copyMayWrite},
		{name: "DEBUG", run: newUnsupportedHandler("DEBUG starts cqlsh's Python debugger, which ebb does not have")},
		{name: "DESC"},
		{name: "DESCRIBE"},
		{name: "ELAPSED", usage: "ELAPSED [ON | OFF]", run: (*Shell).runTiming},
		{name: "EXIT", usage: "EXIT", run: (*Shell).runExit},
		{name: "EXPAND", usage: "EXPAND [ON | OFF]", run: (*Shell).runExpand},
		{name: "HELP", usage: "HELP [topic]", run: (*Shell).runHelp},
		{name: "HISTORY", usage: "HISTORY [statements]", run: (*Shell).runHistory},
		{name: "LOGIN", run: newUnsupportedHandler("LOGIN is not supported; start ebb again as the other user")},
		{name: "PAGING", usage: "PAGING [ON | OFF | rows]", run: (*Shell).runPaging},
		{name: "QUIT", usage: "QUIT", run: (*Shell).runExit},
		{name: "SERIAL", usage: "SERIAL CONSISTENCY [SERIAL | LOCAL_SERIAL]", run: (*Shell).runSerialConsistency},
		{name: "SHOW", usage: "SHOW VERSION | HOST | TTL [ON | OFF] | EXPIRY table", run: (*Shell).runShow},
		{name: "SOURCE", usage: "SOURCE 'file'", run: (*Shell).runSource},
		{name: "TIMING", usage: "TIMING [ON | OFF]", run: (*Shell).runTiming},
		{name: "TRACING", usage: "TRACING OFF", run: (*Shell).runTracing},
		{name: "UNICODE", run: newUnsupportedHandler("UNICODE is not needed: ebb always prints UTF-8, and --encoding sets the encoding of scripts")},
		{name: "WATCH", usage: "WATCH table [AFTER seq] [LIMIT records]", run: (*Shell).runWatch},
	}
}

// findCommand returns the command that a statement's first word names, or nil.
func findCommand(word string) *command {
	for i := range commands {
		// This runs for every statement, so the length and the first letter are compared first.
		const lowerCaseBit = 0x20
		name := commands[i].name
		if len(name) == len(word) && name[0] == word[0]&^lowerCaseBit && strings.EqualFold(name, word) {
			return &commands[i]
		}
	}
	return nil
}

// findCommandSyntax is [findCommand] for [cqlscript.Options].
func findCommandSyntax(firstWord string) (cqlscript.Command, bool) {
	cmd := findCommand(firstWord)
	if cmd == nil {
		return cqlscript.Command{}, false
	}
	return cqlscript.Command{Name: cmd.name, EndsAtNewline: !cmd.needsSemicolon, MayWrite: cmd.mayWrite}, true
}

func listCommandNames() []string {
	names := make([]string, len(commands))
	for i, cmd := range commands {
		names[i] = cmd.name
	}
	return names
}

func newUnsupportedHandler(message string) func(*Shell, context.Context, arguments) error {
	return func(*Shell, context.Context, arguments) error { return cqlerr.Invalidf("%s", message) }
}

func (sh *Shell) runClear(_ context.Context, args arguments) error {
	if !args.Matches() {
		return args.newUsageError()
	}
	if !sh.stdout.terminal {
		return nil
	}
	_, err := sh.stdout.WriteString("\x1b[H\x1b[2J")
	return err
}

func (*Shell) runExit(_ context.Context, args arguments) error {
	if !args.Matches() {
		return args.newUsageError()
	}
	return errExit
}
