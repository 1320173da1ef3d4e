// Command ebb is a shell for CQL over an embedded store in which every cell has
// its own TTL. This package holds the flags, signals and exit codes, and each
// subcommand has a file.
package main

import "os"

func main() { os.Exit(runCommandLine(os.Args[1:])) }
