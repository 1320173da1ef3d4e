package exec

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/cqlerr"
)

// A comment keeps a statement out of the fingerprint cache, so the same statements run
// with and without one compare the two paths.
func TestFingerprintPlanMatchesTextPlan(t *testing.T) {
	const table = `CREATE TABLE p (k int, c tinyint, s text, d decimal, at timestamp, b blob, u uuid,
		l list<int>, m map<text, int>, f frozen<set<int>>, PRIMARY KEY (k, c))`
	templates := []string{
		`INSERT INTO p (k, c, s, d) VALUES (#i, #i, #s, #n) USING TTL #i`,
		`INSERT INTO p (k, c, at, b, u) VALUES (#i, #i, #t, #b, #u)`,
		`INSERT INTO p (k, c, l, m, f) VALUES (#i, #i, [#i, #i], {#s: #i}, {#i, #i}) IF NOT EXISTS`,
		`INSERT INTO p JSON #j`,
		`UPDATE p USING TTL #i SET m[#s] = #i, l = l + [#i] WHERE k = #i AND c IN (#i, #i)`,
		`UPDATE p USING TTL #i AND TTL #i SET d = #n + #n WHERE k = #i AND c = #i`,
		`UPDATE p SET at = #t WHERE k = #i AND c = #i IF s = #s AND at > #t`,
		`UPDATE p SET at = #t WHERE k = #i AND c IN ()`,
		`UPDATE p USING EXPIRY #t SET s = (text) #s WHERE k = #i AND c = #i`,
		`DELETE l[#i] FROM p WHERE k = #i AND c = #i`,
		`DELETE FROM p USING TIMESTAMP #i WHERE k = #i AND c > #i`,
		`TOUCH FROM p USING TTL #i WHERE k = #i AND c = #i RETURNING TTL(s)`,
		`TOUCH s FROM p USING MAX TTL #d WHERE k = #i AND c > #i`,
		`TOUCH s FROM p USING EXPIRY at + #d WHERE k = #i`,
		`UPDATE p USING TTL #d SET at = (timestamp) #t + #d WHERE k = #i AND c = #i RETURNING at, TTL(at)`,
		`DELETE s FROM p WHERE k = #i AND c = #i RETURNING m[#s], c + #i`,
		`BEGIN BATCH INSERT INTO p (k, c) VALUES (#i, #i); DELETE FROM p WHERE k = #i AND c = #i; APPLY BATCH`,
		`SELECT *  FROM p WHERE k = #i AND (c) >= (#i) LIMIT #i`,
		`SELECT k, c, TTL(s) FROM p WHERE at < #t AND d > #n PER PARTITION LIMIT #i ALLOW FILTERING`,
		`SELECT k, c FROM p WHERE k IN () AND at = #t ALLOW FILTERING`,
		`SELECT k, m[#s], c + #i FROM p WHERE token(k) > token(#i)`,
	}
	literals := map[string][]string{
		"#i": {"0", "1", "2", "3", "1", "2", "3", "1", "2", "3", "60", "-1", "300", "3000000000"},
		"#d": {"30d", "1h30m", "2000ms", "45s", "1mo", "-1s", "1ms", "P1D", "1s1h"},
		"#n": {"1", "1.50", "-2e3", "3000000000", "99999999999999999999"},
		"#s": {"''", "'a'", "'it''s'", "$$b$$", "'é;'"},
		"#t": {"'2031-01-01'", "'2030-06-01 10:00'", "1900000000000", "'soon'", "''"},
		"#b": {"0x", "0xcafe", "0xabc"},
		"#u": {"5b6962dd-3f90-4c93-8f61-eabfa4a803e2", "null"},
		"#j": {`'{"k": 1, "c": 2, "s": "j"}'`, `'{"k": 2, "c": 1}'`, `'{"k": 1}'`, `'{'`},
	}
	byFingerprint, byText := newTestSession(t, table), newTestSession(t, table)
	compareResults := func(cql string) {
		actual, expected := formatOutcome(t, byFingerprint, cql), formatOutcome(t, byText, cql+" /**/")
		if actual != expected {
			t.Fatalf("%s\nby fingerprint: %s\nby text: %s", cql, actual, expected)
		}
	}
	random, placeholder := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`#[a-z]`)
	for range 4000 {
		compareResults(placeholder.ReplaceAllStringFunc(templates[random.IntN(len(templates))], func(name string) string {
			return literals[name][random.IntN(len(literals[name]))]
		}))
	}
	compareResults("SELECT * FROM p")
	cachedCount, unexpectedCount := len(byFingerprint.Executor.byFingerprint.entries), len(byText.Executor.byFingerprint.entries)
	if cachedCount < len(templates)/2 || unexpectedCount != 0 {
		t.Errorf("the stores cached %d and %d fingerprints", cachedCount, unexpectedCount)
	}
}

func TestDurationTTLsShareFingerprint(t *testing.T) {
	session := newTestSession(t, `CREATE TABLE p (k int PRIMARY KEY, v int)`)
	executor := session.Executor
	textCount, fingerprintCount := len(executor.byText.entries), len(executor.byFingerprint.entries)
	for i := range 5 {
		if _, err := executeText(t, session, fmt.Sprintf(`INSERT INTO p (k, v) VALUES (%d, 1) USING TTL %dd`, i, i+1)); err != nil {
			t.Fatal(err)
		}
	}
	textCount, fingerprintCount = len(executor.byText.entries)-textCount, len(executor.byFingerprint.entries)-fingerprintCount
	if textCount != 0 || fingerprintCount != 1 {
		t.Errorf("cached %d texts and %d fingerprints, expected 0 and 1", textCount, fingerprintCount)
	}
}

// formatOutcome returns the rows of a statement, or the kind of its error: of two errors, either may be reported.
func formatOutcome(t *testing.T, session *Session, cql string) string {
	rows, err := executeText(t, session, cql)
	if cause, ok := errors.AsType[*cqlerr.Error](err); ok {
		return cause.Kind.String()
	}
	return fmt.Sprint(rows, err)
}

func TestCacheIsBounded(t *testing.T) {
	for _, padding := range []int{0, 50_000, maxCacheBytes} {
		var cache statementCache
		text := strings.Repeat(" ", padding)
		for i := range min(2*maxCacheEntries, 50*maxCacheBytes/(padding+1)) {
			cache.add(fmt.Sprint(i), &Statement{Text: text})
		}
		if len(cache.entries) > maxCacheEntries || len(cache.entries)*padding > maxCacheBytes {
			t.Errorf("%d entries of %d bytes", len(cache.entries), padding)
		}
	}
}
