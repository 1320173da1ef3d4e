package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"golang.org/x/term"

	"github.com/ebbdb/ebb/internal/render"
	"github.com/ebbdb/ebb/internal/textfile"
)

const (
	passwordEnvVar    = "EBB_PASSWORD"
	maxPasswordLength = 1024
)

// readPassword returns the password in a file or else in the environment, or "" if there is none.
func readPassword(path string, fromFile bool) (string, error) {
	source := passwordEnvVar
	password, isSet := os.LookupEnv(source)
	if fromFile {
		file, err := os.Open(path)
		if err != nil {
			return "", fmt.Errorf("--password-file: %w", err)
		}
		defer func() { _ = file.Close() }() // it was only read
		text, err := io.ReadAll(io.LimitReader(textfile.NewReader(file, textfile.Encoding{}, ""), 2*maxPasswordLength))
		if _, ok := errors.AsType[*textfile.DecodeError](err); ok {
			return "", fmt.Errorf("the password in %s is not UTF-8 text", path)
		}
		if err != nil {
			return "", fmt.Errorf("--password-file: %w", err)
		}
		source = path
		password = strings.TrimRight(string(text), "\r\n")
		isSet = true
	}
	switch {
	case isSet && password == "":
		return "", fmt.Errorf("the password in %s is empty", source)
	case len(password) > maxPasswordLength || strings.ContainsAny(password, "\r\n\x00"):
		return "", fmt.Errorf("the password in %s must be one line of at most %d bytes", source, maxPasswordLength)
	}
	return password, nil
}

// promptPassword reads from the terminal itself, because standard input may be a script.
func promptPassword(ctx context.Context, prompt string) (string, error) {
	path := "/dev/tty"
	if runtime.GOOS == "windows" {
		path = "CONIN$"
	}
	terminal, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return "", fmt.Errorf("there is no terminal to ask for the password; give --password-file, or set %s", passwordEnvVar)
	}
	defer func() { _ = terminal.Close() }() // it was only read
	// Raw mode makes Ctrl-C a key that ends the read, so that echo is always restored.
	state, err := term.MakeRaw(int(terminal.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(terminal.Fd()), state) }() // there is no other way to restore it
	type readResult struct {
		password string
		err      error
	}
	results := make(chan readResult, 1)
	go func() {
		password, err := term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{terminal, os.Stderr}, "").ReadPassword(render.Escape(prompt))
		results <- readResult{password, err}
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case result := <-results:
		if errors.Is(result.err, io.EOF) {
			_, _ = fmt.Fprint(os.Stderr, "\r\n") // the error is still reported
			return "", errors.New("no password was given")
		}
		return result.password, result.err
	}
}
