package read_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
)

func TestInRestrictionsWithLargeCartesianProduct(t *testing.T) {
	f := newFixture(t, `
		CREATE TABLE wide (p int, a int, b int, c int, PRIMARY KEY (p, a, b, c));
		CREATE TABLE many (a int, b int, c int, PRIMARY KEY ((a, b, c)));
		INSERT INTO wide (p, a, b, c) VALUES (0, 0, 0, 1);
		INSERT INTO wide (p, a, b, c) VALUES (0, 500, 1000, 0);
		INSERT INTO wide (p, a, b, c) VALUES (0, 998, 7, 7);
		INSERT INTO many (a, b, c) VALUES (0, 0, 1);`)
	formatRestrictions := func(n int) string { return fmt.Sprintf("a IN %s AND b IN %[1]s AND c IN %[1]s", formatInList(n)) }

	// The IN lists of each query have a product of a billion keys.
	for cql, expected := range map[string][]string{
		"SELECT * FROM wide WHERE p = 0 AND " + formatRestrictions(1000):                      {"0 0 0 1", "0 998 7 7"},
		"SELECT * FROM wide WHERE p = 0 AND " + formatRestrictions(1000) + " ORDER BY a DESC": {"0 998 7 7", "0 0 0 1"},
		"SELECT * FROM many WHERE " + formatRestrictions(1000) + " LIMIT 1":                   {"0 0 1"},
	} {
		got := f.readAllPages(cql, 1)
		if !slices.Equal(got, expected) {
			t.Errorf("%.50s: got %q, expected %q", cql, got, expected)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	rows, err := f.db.Query(ctx, "SELECT * FROM many WHERE "+formatRestrictions(1000))
	f.requireNoError(err)
	rows.Next()
	cancel()
	if rows.Next() || !errors.Is(rows.Err(), context.Canceled) {
		t.Errorf("a canceled query ended with error %v, expected context.Canceled", rows.Err())
	}

	for _, from := range []string{"wide WHERE p = 0 AND ", "many WHERE "} {
		_, _, err := f.readPage("SELECT * FROM "+from+formatRestrictions(1300), 0, nil)
		if !isInvalidError(err) {
			t.Errorf("%s over two billion keys: got error %v, expected one of kind Invalid", from, err)
		}
	}
}
