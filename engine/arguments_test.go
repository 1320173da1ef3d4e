package engine

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"testing"
	"time"
)

type (
	namedDuration time.Duration
	namedSeconds  int32
	namedTime     time.Time
	// nanosecondValuer and secondValuer are durations that a driver receives in that unit.
	nanosecondValuer time.Duration
	secondValuer     time.Duration
	embeddedNull     struct{ sql.Null[time.Duration] }
	// pointerValuer has a Value method with a pointer receiver.
	pointerValuer struct{ value any }
)

func (d nanosecondValuer) Value() (driver.Value, error) { return int64(d), nil }

func (d secondValuer) Value() (driver.Value, error) { return int64(time.Duration(d).Seconds()), nil }

func (d *secondValuer) Scan(seconds any) error {
	*d = secondValuer(time.Duration(seconds.(int64)) * time.Second)
	return nil
}

func (v *pointerValuer) Value() (driver.Value, error) { return v.value, nil }

// wrapArgument returns value by itself and inside each kind of wrapper.
func wrapArgument[T any](value T) []any {
	null := sql.Null[T]{V: value, Valid: true}
	return []any{
		value, &value, new(&value), new(any(value)), null, &null, sql.Null[*T]{V: &value, Valid: true},
		&pointerValuer{value}, &pointerValuer{null},
	}
}

func newUpdate(option string) string {
	return `UPDATE t USING ` + option + ` ? SET v = 'x' WHERE k = 1 AND c = 1`
}

func TestTTLArgumentAccepted(t *testing.T) {
	db, _ := openInMemory(t)
	for _, testCase := range []struct {
		arguments []any
		expected  string
	}{
		{wrapArgument(90 * time.Second), "90"},
		{wrapArgument(time.Millisecond), "1"},
		{wrapArgument(int64(70)), "70"},
		{wrapArgument(namedSeconds(80)), "80"},
		{wrapArgument(secondValuer(time.Minute)), "60"},
		{wrapArgument(0), "null"},
		{[]any{nil, sql.Null[time.Duration]{}, sql.NullInt64{}}, "null"},
	} {
		for _, argument := range testCase.arguments {
			requireNoError(t, db.Exec(background, newUpdate("TTL"), 5))
			requireNoError(t, db.Exec(background, newUpdate("TTL"), argument))
			expectRows(t, db, `SELECT TTL(v) FROM t`, testCase.expected)
		}
	}
}

func TestTTLArgumentRejected(t *testing.T) {
	db, _ := openInMemory(t)
	var cycle any
	cycle = &cycle
	for _, testCase := range []struct {
		arguments []any
		message   string
	}{
		{wrapArgument(time.Duration(0)), "at least 1ms"},
		{wrapArgument(time.Millisecond - 1), "at least 1ms"},
		{wrapArgument(-time.Second), "negative"},
		{wrapArgument((*time.Duration)(nil)), "nil pointer"},
		{wrapArgument((*int)(nil)), "nil pointer"},
		{wrapArgument((*pointerValuer)(nil)), "nil pointer"},
		{wrapArgument(namedDuration(0)), "seconds or nanoseconds"},
		{wrapArgument(namedDuration(300 * time.Millisecond)), "seconds or nanoseconds"},
		{wrapArgument(nanosecondValuer(300 * time.Millisecond)), "seconds or nanoseconds"},
		{wrapArgument(embeddedNull{sql.Null[time.Duration]{Valid: true}}), "seconds or nanoseconds"},
		{[]any{cycle}, "levels of pointers"},
	} {
		for _, argument := range testCase.arguments {
			t.Run(fmt.Sprintf("%T", argument), func(t *testing.T) {
				expectErrorKind(t, db.Exec(background, newUpdate("TTL"), argument), Invalid, testCase.message)
			})
		}
	}
	expectRows(t, db, `SELECT v FROM t`, "")
}

func TestZeroTimeArgumentRejected(t *testing.T) {
	db, _ := openInMemory(t)
	arguments := append(wrapArgument(time.Time{}), wrapArgument(namedTime{})...)
	for _, argument := range append(arguments, sql.NullTime{Valid: true}) {
		for _, option := range []string{"EXPIRY", "TIMESTAMP"} {
			expectErrorKind(t, db.Exec(background, newUpdate(option), argument), Invalid, "zero")
		}
	}
	expectErrorKind(t, db.Exec(background, newUpdate("TIMESTAMP"), time.Unix(1<<50, 0)), Invalid, "range")
	expectRows(t, db, `SELECT v FROM t`, "")
}

func TestWrappedTimeArgumentAccepted(t *testing.T) {
	db, _ := openInMemory(t)
	instant := testStart.Add(time.Hour)
	for c, argument := range append(wrapArgument(instant), wrapArgument(namedTime(instant))...) {
		requireNoError(t, db.Exec(background, `UPDATE t USING EXPIRY ? AND TIMESTAMP ? SET v = 'x' WHERE k = 1 AND c = ?`, argument, argument, c))
		expectRows(t, db, fmt.Sprint(`SELECT TTL(v), WRITETIME(v) FROM t WHERE k = 1 AND c = `, c), fmt.Sprint("3600 ", instant.UnixMicro()))
	}
}

func TestTTLArgumentAsDuration(t *testing.T) {
	db, _ := openInMemory(t)
	millisecond := time.Millisecond
	for _, testCase := range []struct {
		ttl      any
		expected string
	}{
		{300 * time.Millisecond, "1"}, {time.Second, "1"}, {1001 * time.Millisecond, "2"}, {&millisecond, "1"},
		{sql.Null[time.Duration]{V: time.Minute, Valid: true}, "60"}, {0, "null"}, {90, "90"},
	} {
		requireNoError(t, db.Exec(background, `UPDATE t USING TTL :ttl_value SET v = 'x' WHERE k = 1 AND c = 1`, testCase.ttl))
		expectRows(t, db, `SELECT TTL(v) FROM t`, testCase.expected)
	}
	expectErrorKind(t, db.Exec(background, `UPDATE t USING TTL ? SET v = 'x' WHERE k = 1 AND c = 1`, -time.Nanosecond), Invalid, "negative")
	expectErrorKind(t, db.Exec(background, `UPDATE t USING TTL ? SET v = 'x' WHERE k = 1 AND c = 1`, 200*365*24*time.Hour), Invalid, "[ttl]")

	requireNoError(t, db.Exec(background, `BEGIN BATCH UPDATE t USING TTL ? AND TIMESTAMP ? SET v = 'x' WHERE k = 2 AND c = 1 APPLY BATCH`, time.Hour, time.Unix(5, 0)))
	expectRows(t, db, `SELECT TTL(v), WRITETIME(v) FROM t WHERE k = 2`, "3600 5000000")
	for _, option := range []string{"EXPIRY", "TIMESTAMP"} {
		expectErrorKind(t, db.Exec(background, `UPDATE t USING `+option+` ? SET v = 'y' WHERE k = 2 AND c = 1`, time.Time{}), Invalid, "zero")
	}
	var ttl time.Duration
	expectErrorKind(t, db.QueryRow(background, `SELECT k FROM t`).Scan(&ttl), Invalid, "time.Duration")
}

func TestArgumentsPositionalAndNamed(t *testing.T) {
	db, _ := openInMemory(t)
	const insert = `INSERT INTO t (k, c, v, n) VALUES (:id, :id, :v, :n)`
	requireNoError(t, db.Exec(background, insert, sql.Named("n", 5), sql.Named("v", "a"), sql.Named("id", 1)))
	requireNoError(t, db.Exec(background, insert, 1, 1, Unset, nil))
	expectRows(t, db, `SELECT k, c, v, n FROM t`, "1 1 'a' null")

	expectErrorKind(t, db.Exec(background, insert, 1), Invalid, "it has 4")
	expectErrorKind(t, db.Exec(background, `DELETE FROM t WHERE k = 1`, 1), Invalid, "it has 0")
	expectErrorKind(t, db.Exec(background, insert, 1, 1, 2.5, 1), Invalid, "value 3")
	expectErrorKind(t, db.Exec(background, insert, 1, 1, sql.Named("v", "a"), 1), Invalid, "all named")
	expectErrorKind(t, db.Exec(background, insert, sql.Named("id", 1), 1), Invalid, "all named")
	expectErrorKind(t, db.Exec(background, insert, sql.Named("id", 1)), Invalid, "no value is named")
	expectErrorKind(t, db.Exec(background, `DELETE FROM t WHERE k = :k`, sql.Named("k", 1), sql.Named("x", 1)), Invalid, "no bind marker named")
	expectErrorKind(t, db.Exec(background, `DELETE FROM t WHERE k = :k`, sql.Named("k", 1), sql.Named("k", 2)), Invalid, "two values")
}
