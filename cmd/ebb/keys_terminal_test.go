//go:build unix

package main

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

const (
	keyCtrlA = "\x01"
	keyCtrlB = "\x02"
	keyCtrlE = "\x05"
	keyCtrlG = "\x07"
	keyCtrlK = "\x0b"
	keyCtrlN = "\x0e"
	keyCtrlP = "\x10"
	keyCtrlR = "\x12"
	keyCtrlT = "\x14"
	keyCtrlU = "\x15"
	keyCtrlZ = "\x1a"

	// completionSchema has names that are wider than a narrow terminal, and double-width ones.
	completionSchema = createKeyspace + `CREATE TABLE ks.t (k int PRIMARY KEY,
		a_column_name_that_is_wider_than_the_screen int, another int, "日本語の名前の列一" int, "日本語の名前の列二" int)`
)

// openCompletionTerminal starts a prompt with no history, in a keyspace with completionSchema.
func openCompletionTerminal(t *testing.T, columns uint16) *testTerminal {
	t.Helper()
	dir := t.TempDir()
	mustRun(t, dir, "-e", completionSchema)
	return openTerminal(t, newCommand(t, dir), columns)
}

// requirePrompt discards the current line, and fails unless a command then runs.
func (term *testTerminal) requirePrompt() {
	term.Helper()
	term.sendKeys(keyCtrlG+keyCtrlE+keyCtrlU+"SHOW HOST\r", "Connected to")
}

func TestPromptSurvivesEditingKeys(t *testing.T) {
	// A tab is a key only at the end of a write, so each step waits for its output.
	type step struct{ keys, output string }
	listColumns := step{"UPDATE ks.t SET a\t", "another"}
	selectColumn := step{"\t", "\x1b[30;47m"}
	for name, test := range map[string]struct {
		columns uint16
		steps   []step
	}{
		"transpose one character":          {80, []step{{"a" + keyCtrlT + ";", "a;"}}},
		"transpose a recalled character":   {80, []step{{"a" + keyCtrlP + keyCtrlN + keyCtrlT + keyCtrlT + ";", "a;"}}},
		"cancel a search with no history":  {80, []step{{keyCtrlR, "bck-i-search"}}},
		"kill in the completion list":      {80, []step{listColumns, selectColumn, {keyCtrlK, "SET a"}}},
		"move in a list wider than screen": {30, []step{listColumns, selectColumn, {keyCtrlN + keyCtrlP + keyCtrlA + keyCtrlE, "another"}}},
		"complete double-width text":       {80, []step{{"UPDATE ks.t SET \"日本語の名前の列\t", "二"}}},
		"prompt as wide as the screen":     {uint16(len("ebb> ")), []step{{"ab" + keyCtrlB, "ab"}}},
	} {
		t.Run(name, func(t *testing.T) {
			term := openCompletionTerminal(t, test.columns)
			for _, step := range test.steps {
				term.sendKeys(step.keys, step.output)
			}
			term.requirePrompt()
		})
	}
}

func TestTransposeSwapsCharacters(t *testing.T) {
	term := openTerminal(t, newCommand(t, t.TempDir(), "--memory"), 80)
	term.sendKeys("SHOW HOTS"+keyCtrlT+"\r", "Connected to")
}

func TestPromptSurvivesRandomEditingKeys(t *testing.T) {
	keys := strings.Split("a|日| |sel|UPDATE ks.t SET |\x01|\x02|\x05|\x06|\x07|\x08|\x0b|\x0c|\x0e|\x10|\x12|\x13|\x14|\x15|\x17|\x19|\x7f|"+
		"\x1bb|\x1bf|\x1bd|\x1b\x7f|\x1b\x14|\x1b[A|\x1b[B|\x1b[C|\x1b[D", "|")
	for seed, columns := range []uint16{20, 80} {
		term := openCompletionTerminal(t, columns)
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		for range 100 {
			for range 20 {
				term.sendKeys(keys[random.IntN(len(keys))])
			}
			term.requirePrompt()
		}
	}
}

func TestCtrlZAsSessionLeader(t *testing.T) {
	term := openTerminal(t, newCommand(t, t.TempDir(), "--memory"), 80)
	term.sendKeys("SHOW "+keyCtrlZ+"HOST\r", "Connected to")
}

func TestCtrlZUnderJobControl(t *testing.T) {
	shellPath, err := exec.LookPath("sh")
	if err != nil {
		t.Skip(err)
	}
	cmd := newCommand(t, t.TempDir())
	cmd.Path, cmd.Args = shellPath, []string{"sh", "-m", "-c", `"$0" --memory; echo "job is stopped"; fg`, cmd.Path}
	term := openTerminal(t, cmd, 80)
	term.sendKeys("SHOW "+keyCtrlZ, "\x1b[?2004l", "job is stopped", "\x1b[?2004h", "ebb> SHOW ")
	term.sendKeys("HOST\r", "Connected to")
	term.sendKeys("\x04")
	term.waitForExit(0)
}

func TestHashCommentAtPrompt(t *testing.T) {
	term := openTerminal(t, newCommand(t, t.TempDir(), "--memory"), 80)
	term.sendKeys("# it's a comment\rSELECT key\r# so's this\rFROM system.local;\r", "(1 rows)")
}
