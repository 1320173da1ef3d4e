package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/ebbdb/ebb/shell"
)

// stdinPath is the argument of -f that names standard input.
const stdinPath = "-"

var standardInput = shell.Input{Name: "<stdin>", Reader: os.Stdin}

// openScripts opens every argument of -f, so that none runs if one is missing.
// The caller passes the result to [closeScripts].
func openScripts(paths []string) ([]shell.Input, error) {
	if index := slices.Index(paths, stdinPath); index >= 0 && slices.Contains(paths[index+1:], stdinPath) {
		return nil, errors.New("-f - is given twice, but standard input can be read only once")
	}
	var inputs []shell.Input
	for _, path := range paths {
		if path == stdinPath {
			inputs = append(inputs, standardInput)
			continue
		}
		file, err := shell.OpenScript(path)
		if err != nil {
			closeScripts(inputs)
			return nil, err
		}
		inputs = append(inputs, shell.Input{Name: path, Reader: file})
	}
	return inputs, nil
}

func closeScripts(inputs []shell.Input) {
	for _, input := range inputs {
		if file, ok := input.Reader.(io.Closer); ok && input != standardInput {
			_ = file.Close() // it was only read
		}
	}
}

// newTextInputs returns a script for each argument of -e. Several are numbered in errors.
func newTextInputs(texts []string) (inputs []shell.Input) {
	for i, text := range texts {
		name := "<command line>"
		if len(texts) > 1 {
			name = fmt.Sprintf("<command line %d>", i+1)
		}
		inputs = append(inputs, shell.Input{Name: name, Text: text})
	}
	return inputs
}
