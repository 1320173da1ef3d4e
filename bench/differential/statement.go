package main

import (
	"fmt"
	"strings"
)

// statement is a request that is sent to both servers.
type statement struct {
	text   string
	values []value
	// timeOffset is the request's now_in_seconds, relative to the epoch of the [sessionPair].
	timeOffset int
	pageSize   int
	isWrite    bool
}

func (s statement) String() string {
	var annotations []string
	if len(s.values) > 0 {
		annotations = append(annotations, "bound to "+joinCommas(mapSlice(s.values, func(v value) string { return v.text })))
	}
	if s.pageSize > 0 {
		annotations = append(annotations, fmt.Sprint("page size ", s.pageSize))
	}
	if len(annotations) == 0 {
		return s.text + ";"
	}
	return s.text + "; -- " + strings.Join(annotations, "; ")
}

func joinCommas(items []string) string { return strings.Join(items, ", ") }

// formatClause returns keyword followed by the items joined with AND, or "" if there are no items.
func formatClause(keyword string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return " " + keyword + " " + strings.Join(items, " AND ")
}

func formatOrder(descending bool) string {
	if descending {
		return " DESC"
	}
	return " ASC"
}
