package render

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/conn"
)

// printDescription prints the result of DESCRIBE. Its columns identify which of three forms it has.
func (p *Printer) printDescription(result conn.Result) error {
	findColumn := func(name string) int {
		return slices.IndexFunc(result.Columns, func(c conn.Column) bool { return c.Name == name })
	}
	if findColumn("cluster") >= 0 {
		return conn.ForEachRow(result.Rows, func(row [][]byte) error { return p.printCluster(result.Columns, row) })
	}
	if statementIndex := findColumn("create_statement"); statementIndex >= 0 {
		return conn.ForEachRow(result.Rows, func(row [][]byte) error {
			text := row[statementIndex]
			if p.Terminal { // elsewhere the text stays exact, so that it recreates the schema
				text = appendEscaped(nil, text, "\n")
			}
			return p.write(fmt.Appendf(nil, "\n%s\n", text))
		})
	}
	return p.printNames(result.Rows)
}

// printCluster prints a row of cluster, partitioner, snitch and optionally range_ownership.
func (p *Printer) printCluster(columns []conn.Column, row [][]byte) error {
	text := fmt.Appendf(nil, "\nCluster: %s\nPartitioner: %s\nSnitch: %s\n\n", row[0], row[1], row[2])
	if len(row) > 3 {
		text = append(text, "Range ownership:\n"...)
		pairs, err := columns[3].Type.Unpack(nil, row[3])
		if err != nil {
			return err
		}
		for pair := range slices.Chunk(pairs, 2) {
			hosts, err := types.ListOf(types.Text).Unpack(nil, pair[1])
			if err != nil {
				return err
			}
			text = fmt.Appendf(text, " %39s  [%s]\n", pair[0], bytes.Join(hosts, []byte(", ")))
		}
		text = append(text, '\n')
	}
	return p.write(appendEscaped(nil, text, "\n"))
}

// printNames prints rows of keyspace_name, type and name, a list for each keyspace.
func (p *Printer) printNames(rows conn.Rows) error {
	type list struct {
		keyspace string
		names    []string
	}
	var lists []list
	err := conn.ForEachRow(rows, func(row [][]byte) error {
		keyspace := Escape(string(row[0]))
		if string(row[1]) == "keyspace" {
			keyspace = ""
		}
		if len(lists) == 0 || lists[len(lists)-1].keyspace != keyspace {
			lists = append(lists, list{keyspace: keyspace})
		}
		last := &lists[len(lists)-1]
		last.names = append(last.names, Escape(string(row[2])))
		return nil
	})
	if err != nil || len(lists) == 0 {
		return err
	}
	var text []byte
	for _, l := range lists {
		text = append(text, '\n')
		if p.Keyspace == "" && l.keyspace != "" {
			heading := "Keyspace " + l.keyspace
			text = fmt.Appendf(text, "%s\n%s\n", heading, strings.Repeat("-", len(heading)))
		}
		text = AppendColumns(text, l.names)
	}
	return p.write(append(text, '\n'))
}
