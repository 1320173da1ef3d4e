package shell

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/internal/render"
	"github.com/ebbdb/ebb/shell/internal/csvcopy"
)

// runCopy runs COPY.
func (sh *Shell) runCopy(ctx context.Context, args arguments) error {
	var stdin *stdinRowReader
	if _, readsStdin := csvcopy.DetectDirection(args.text); readsStdin {
		stdin = sh.newStdinRowReader(ctx)
		defer stdin.discardRemainingRows()
	}
	cmd, err := csvcopy.Parse(args.text)
	if err != nil {
		return err
	}
	if len(cmd.IgnoredOptions) > 0 {
		sh.printWarning("ebb ignores %s: it tunes COPY automatically, and never rounds numbers.", strings.Join(cmd.IgnoredOptions, " or "))
	}
	return sh.runTimed(func() error {
		if cmd.From {
			return sh.copyFrom(ctx, cmd, stdin)
		}
		return sh.copyTo(ctx, cmd)
	})
}

func (sh *Shell) copyTo(ctx context.Context, cmd *csvcopy.Command) error {
	// The check comes first, because the exported cells may have expired afterwards.
	notice, checkErr := cmd.DescribeOmittedTTLs(ctx, sh.conn)
	if checkErr != nil {
		notice = fmt.Sprintf("Any TTLs are left out. The check for them failed: %v", checkErr)
	}
	export := sh.copyToFile
	if cmd.Path == "" || sh.isStdout(cmd.Path) {
		export = sh.copyToStdout
	}
	if err := export(ctx, cmd); err != nil || notice == "" {
		return err
	}
	if err := sh.flushOutput(); err != nil {
		return err
	}
	sh.printWarning("%s", notice)
	return nil
}

func copyMayWrite(text string) bool {
	exports, _ := csvcopy.DetectDirection(text)
	return !exports
}

// isStdout reports whether a path, such as /dev/stdout, refers to the file that
// the shell is printing to, which must not be replaced.
func (sh *Shell) isStdout(path string) bool {
	stdout, ok := sh.options.Stdout.(*os.File)
	if !ok {
		return false
	}
	stdoutInfo, stdoutErr := stdout.Stat()
	pathInfo, err := os.Stat(path)
	return stdoutErr == nil && err == nil && path != os.DevNull && os.SameFile(stdoutInfo, pathInfo)
}

func (sh *Shell) copyToStdout(ctx context.Context, cmd *csvcopy.Command) error {
	var out io.Writer = sh.getResultOutput()
	if sh.getResultOutput().terminal {
		out = render.NewTerminalWriter(out)
	}
	_, err := cmd.Export(ctx, sh.conn, out, func(_, _ int64) {})
	return err
}

func (sh *Shell) copyToFile(ctx context.Context, cmd *csvcopy.Command) error {
	path, err := expandHome(cmd.Path)
	if err != nil {
		return err
	}
	var rows int64
	bar := sh.newProgressBar("Exporting", 0)
	err = replaceFile(path, func(out io.Writer) (err error) {
		if IsTerminal(out) {
			out = render.NewTerminalWriter(out)
		}
		rows, err = cmd.Export(ctx, sh.conn, out, bar.update)
		return err
	})
	bar.clear()
	if err == nil {
		sh.printInfo("%s exported to %s.", csvcopy.FormatCount(rows, "row"), path)
	}
	return err
}

func (sh *Shell) copyFrom(ctx context.Context, cmd *csvcopy.Command, stdin *stdinRowReader) (err error) {
	cmd.ErrFile, err = expandHome(cmd.ErrFile)
	if err != nil {
		return err
	}
	var sources []csvcopy.Source
	bar := progressBar{}
	if stdin != nil {
		sources = append(sources, stdin.newSource())
		if stdin.script == nil && !IsTerminal(sh.options.Stdin) {
			bar = sh.newProgressBar("Importing", 0)
		}
	} else {
		var size int64
		sources, size, err = sh.findCSVSources(ctx, cmd)
		if err != nil {
			return err
		}
		bar = sh.newProgressBar("Importing", size)
	}
	report, err := cmd.Import(ctx, sh.conn, sources, bar.update)
	bar.clear()
	for _, notice := range report.Notices {
		sh.printWarning("%s", notice)
	}
	for _, rowErr := range report.RowErrors {
		sh.printError(&statementError{script: rowErr.Source, line: rowErr.Line, column: rowErr.Column, message: rowErr.Error()})
	}
	if err == nil || report.Imported > 0 {
		sh.printInfo("%s imported into %s.", csvcopy.FormatCount(report.Imported, "row"), report.Table)
	}
	if err != nil || report.Rejected == 0 {
		return err
	}
	return newRejectedRowsError(cmd, report)
}

func newRejectedRowsError(cmd *csvcopy.Command, report csvcopy.Report) error {
	first := report.RowErrors[0]
	message := fmt.Sprintf("COPY rejected %s, starting at line %d", csvcopy.FormatCount(report.Rejected, "invalid row"), first.Line)
	if first.ColumnName != "" {
		message += ", column " + first.ColumnName
	}
	if cmd.ErrFile != "" {
		message += "; see " + cmd.ErrFile
	} else if report.Rejected > int64(len(report.RowErrors)) {
		message += "; ERRFILE would collect them all"
	}
	return cqlerr.Invalidf("%s", message)
}
