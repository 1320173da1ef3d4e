package types

import (
	"strings"
	"sync"
	"time"
)

// getZoneOffset returns the UTC offset of loc, in seconds, at the local time wallTime. A
// local time that a transition skips or repeats uses the offset from before the
// transition, as in Java; time.Date does not guarantee that.
func getZoneOffset(wallTime time.Time, loc *time.Location) int {
	offsetAfter := func(shift int) int {
		_, seconds := wallTime.Add(time.Duration(shift) * time.Second).In(loc).Zone()
		return seconds
	}
	before := offsetAfter(-secondsPerDay)
	after := offsetAfter(secondsPerDay)
	if offsetAfter(-before) != before && offsetAfter(-after) == after {
		return after
	}
	return before
}

// zoneCache maps each successfully loaded zone name to its *time.Location.
var zoneCache sync.Map

// loadZone returns the zone with an IANA name or a common abbreviation, or nil. As in Java, an
// abbreviation selects a region regardless of the date, so PST in July is daylight saving time.
func loadZone(name string) *time.Location {
	switch name {
	case "EST", "EDT":
		name = "America/New_York"
	case "CST", "CDT":
		name = "America/Chicago"
	case "MST", "MDT":
		name = "America/Denver"
	case "PST", "PDT":
		name = "America/Los_Angeles"
	case "AKST", "AKDT":
		name = "America/Anchorage"
	case "HST":
		name = "Pacific/Honolulu"
	case "CET", "CEST":
		name = "Europe/Paris"
	case "EET", "EEST":
		name = "Europe/Bucharest"
	case "WET", "WEST":
		name = "Europe/Lisbon"
	case "MSK":
		name = "Europe/Moscow"
	case "SAST":
		name = "Africa/Johannesburg"
	case "BRT":
		name = "America/Sao_Paulo"
	case "SGT":
		name = "Asia/Singapore"
	case "HKT":
		name = "Asia/Hong_Kong"
	case "AWST":
		name = "Australia/Perth"
	case "JST":
		name = "Asia/Tokyo"
	case "KST":
		name = "Asia/Seoul"
	case "WIB":
		name = "Asia/Jakarta"
	case "WITA":
		name = "Asia/Makassar"
	case "WIT":
		name = "Asia/Jayapura"
	case "AEST", "AEDT":
		name = "Australia/Sydney"
	case "NZST", "NZDT":
		name = "Pacific/Auckland"
	}
	if loc, ok := zoneCache.Load(name); ok {
		return loc.(*time.Location)
	}
	// Non-canonical paths would give one zone unlimited names, and make the cache unbounded.
	if !strings.Contains(name, "/") || strings.Contains(name, "//") || strings.Contains(name, ".") {
		return nil
	}
	loc, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	zoneCache.Store(strings.Clone(name), loc)
	return loc
}
