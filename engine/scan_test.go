package engine

import (
	"database/sql"
	"strings"
	"testing"
	"time"
)

func TestScanDistinguishesExpiredValueFromEmptyString(t *testing.T) {
	db, clock := openInMemory(t)
	requireNoError(t, db.Exec(background, `INSERT INTO t (k, c) VALUES (1, 1)`))
	requireNoError(t, db.Exec(background, `UPDATE t USING TTL 1 SET v = ? WHERE k = 1 AND c = 1`, ""))
	var code string
	requireNoError(t, db.QueryRow(background, `SELECT v FROM t`).Scan(&code))
	clock.Advance(time.Second)
	err := db.QueryRow(background, `SELECT v AS code FROM t`).Scan(&code)
	expectErrorIs(t, err, ErrNull)
	expectErrorKind(t, err, Invalid, "code")
	pointer, null := &code, sql.Null[string]{Valid: true}
	requireNoError(t, db.QueryRow(background, `SELECT v, v, k FROM t`).Scan(&pointer, &null, nil))
	if pointer != nil || null.Valid {
		t.Errorf("null scanned as %v and %v", pointer, null)
	}
}

func TestScannedValuesDoNotAlias(t *testing.T) {
	db, _ := openInMemory(t)
	longText := strings.Repeat("x", 1024)
	requireNoError(t, db.Exec(background, `INSERT INTO t (k, c, v) VALUES (1, 1, 'ab')`))
	requireNoError(t, db.Exec(background, `INSERT INTO t (k, c, v) VALUES (1, 2, ?)`, longText))
	for c, expected := range map[int]string{1: "ab", 2: longText} {
		var firstBytes, secondBytes []byte
		var firstText, secondText string
		raw := sql.RawBytes("old")
		requireNoError(t, db.QueryRow(background, `SELECT v, v, v, v, v FROM t WHERE k = 1 AND c = ?`, c).Scan(&firstBytes, &firstText, &secondBytes, &secondText, &raw))
		firstBytes = append(firstBytes, '!')
		if string(firstBytes) != expected+"!" || string(secondBytes) != expected || firstText != expected || secondText != expected || string(raw) != expected {
			t.Errorf("scanned %.9q, %.9q, %.9q, %.9q and %.9q", firstBytes, secondBytes, firstText, secondText, raw)
		}
	}
}

func TestScanTTLIntoNamedInt64(t *testing.T) {
	db, _ := openInMemory(t)
	requireNoError(t, db.Exec(background, newUpdate("TTL"), 300))
	for selector, destinations := range map[string][]any{
		"TTL(v)":                 {new(namedDuration), new(*namedDuration), new(sql.Null[namedDuration])},
		"max(TTL(v))":            {new(namedDuration), new(time.Duration)},
		"CAST(TTL(v) AS bigint)": {new(namedDuration), new(time.Duration)},
		"[TTL(v)]":               {new([]namedDuration)},
	} {
		for _, destination := range destinations {
			expectErrorKind(t, db.QueryRow(background, `SELECT `+selector+` FROM t`).Scan(destination), Invalid, "nanoseconds")
		}
	}
	var row struct{ Remaining namedDuration }
	expectErrorKind(t, db.QueryRow(background, `SELECT TTL(v) AS remaining FROM t`).ScanStruct(&row), Invalid, "nanoseconds")

	var (
		scanner secondValuer
		seconds namedSeconds
		key     namedDuration
	)
	requireNoError(t, db.QueryRow(background, `SELECT TTL(v), TTL(v), k FROM t`).Scan(&scanner, &seconds, &key))
	if time.Duration(scanner) != 5*time.Minute || seconds != 300 || key != 1 {
		t.Errorf("scanned %v, %d and %d, expected 5m0s, 300 and 1", time.Duration(scanner), seconds, key)
	}
}
