package model

import "fmt"

// counterSchema has a table of ordinary counters, and one that also has a counter that expires.
const counterSchema = "CREATE TABLE counts (p int PRIMARY KEY, n counter);\n" +
	"CREATE TABLE limits (p int PRIMARY KEY, hits counter DEFAULT TTL 6, total counter);\n"

// counterTables is the state of the tables of counterSchema, by partition key.
type counterTables struct {
	counts, totals map[int]int
	windows        map[int]window
	// windowTTL is the DEFAULT TTL of hits.
	windowTTL int64
}

// window is the count of the column hits. An expiresAt of 0 means no expiration.
type window struct {
	count     int
	expiresAt int64
}

func newCounterTables() counterTables {
	return counterTables{counts: map[int]int{}, totals: map[int]int{}, windows: map[int]window{}, windowTTL: 6}
}

func (c *counterTables) expireWindows(now int64) {
	for p, w := range c.windows {
		if w.expiresAt != 0 && w.expiresAt <= now {
			delete(c.windows, p)
		}
	}
}

func (m *Model) generateCounterStep() Step {
	p, n := m.rng.IntN(partitionCount), m.rng.IntN(valueCount)
	if m.chanceOneIn(5) {
		delete(m.counts, p)
		return Step{CQL: fmt.Sprintf("DELETE FROM counts WHERE p = %d", p)}
	}
	m.counts[p] += n
	return Step{CQL: fmt.Sprintf("UPDATE counts SET n = n + %d WHERE p = %d", n, p)}
}

// generateWindowStep applies a random statement to the table limits.
func (m *Model) generateWindowStep() (step Step) {
	p := m.rng.IntN(2)
	where := fmt.Sprint(" WHERE p = ", p)
	switch m.rng.IntN(12) {
	case 0:
		delete(m.windows, p)
		delete(m.totals, p)
		step.CQL = "DELETE FROM limits" + where
	case 1:
		delete(m.windows, p)
		step.CQL = "DELETE hits FROM limits" + where
	case 2:
		m.windowTTL = ifElse(m.chanceOneIn(3), 0, m.randomTTL())
		step.CQL = "ALTER TABLE limits ALTER hits " + ifElse(m.windowTTL == 0, "DROP DEFAULT TTL", fmt.Sprint("SET DEFAULT TTL ", m.windowTTL))
	case 3:
		ttl := m.randomTTLOrZero()
		w, isLive := m.windows[p]
		if isLive {
			m.windows[p] = window{w.count, m.ttlToExpiration(ttl)}
		}
		step = Step{CQL: fmt.Sprintf("TOUCH hits FROM limits USING TTL %d%s", ttl, where), NotApplied: !isLive}
	case 4, 5:
		step.CQL = "BEGIN COUNTER BATCH " + m.generateIncrement(p) + "; " + m.generateIncrement(m.rng.IntN(2)) + " APPLY BATCH"
	case 6, 7:
		step.CQL = m.generateIncrement(p) + " RETURNING " + limitSelectors
		step.HasResult, step.Rows = true, []string{m.formatLimit(p)}
	default:
		step.CQL = m.generateIncrement(p)
	}
	step.Probes = []Probe{m.probeLimits()}
	return step
}

// generateIncrement applies an increment of hits, of total or of both, and returns its statement.
func (m *Model) generateIncrement(p int) string {
	n, choice := m.rng.IntN(valueCount)-1, m.rng.IntN(5)
	addTotal, addHits := fmt.Sprint("total = total + ", n), fmt.Sprint("hits = hits + ", n)
	using, assignments, ttl := "", addHits, m.windowTTL
	switch choice {
	case 0:
		m.totals[p] += n
		return fmt.Sprintf("UPDATE limits SET %s WHERE p = %d", addTotal, p)
	case 1:
		m.totals[p] += n
		assignments += ", " + addTotal
	case 2:
		ttl = m.randomTTL()
		using = " USING TTL " + m.formatTTLLiteral(ttl)
	}
	w := m.windows[p]
	m.windows[p] = window{w.count + n, ifElse(w.expiresAt == 0, m.ttlToExpiration(ttl), w.expiresAt)}
	return fmt.Sprintf("UPDATE limits%s SET %s WHERE p = %d", using, assignments, p)
}

const limitSelectors = "p, hits, TTL(hits), total"

// formatLimit returns the values of limitSelectors.
func (m *Model) formatLimit(p int) string {
	w, hasWindow := m.windows[p]
	total, hasTotal := m.totals[p]
	return fmt.Sprint(p, " ", ifElse(hasWindow, fmt.Sprint(w.count), null), " ", m.formatTTL(w.expiresAt), " ", ifElse(hasTotal, fmt.Sprint(total), null))
}

func (m *Model) probeLimits() Probe {
	var rows []string
	for p := range partitionCount {
		_, hasWindow := m.windows[p]
		if _, hasTotal := m.totals[p]; hasWindow || hasTotal {
			rows = append(rows, m.formatLimit(p))
		}
	}
	return newUnorderedProbe("SELECT "+limitSelectors+" FROM limits", rows)
}
