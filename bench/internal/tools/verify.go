package tools

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// checkOutput runs statement, and checks that each expected string is a field of its output.
func checkOutput(s shell, statement string, expected ...string) error {
	out, err := s.runQuery(statement)
	if err != nil {
		return err
	}
	fields := strings.Fields(strings.ReplaceAll(out, "|", " "))
	for _, field := range expected {
		if !slices.Contains(fields, field) {
			return fmt.Errorf("%s: output of %q does not contain %q:\n%s", s.name(), statement, field, out)
		}
	}
	return nil
}

func checkRow(s shell, n int) error {
	c := generateClick(n)
	return checkOutput(s, `SELECT url, name FROM clicks WHERE userid = `+s.formatUUID(c.user)+`;`, c.url, c.name)
}

const countRowsQuery = `SELECT count(*) FROM clicks;`

func checkTable(s shell, rowCount int) error {
	return errors.Join(checkOutput(s, countRowsQuery, strconv.Itoa(rowCount)), checkRow(s, rowCount-1))
}
