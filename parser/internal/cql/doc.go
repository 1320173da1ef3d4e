// Package cql is the lexer and parser that ANTLR generates from the grammar
// directory. Change the grammar and run grammar/generate; do not edit these files.
package cql
