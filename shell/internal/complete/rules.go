package complete

import (
	"regexp"
	"strings"
	"sync"

	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/shell/internal/csvcopy"
)

// Choices are separated by |. One in angle brackets expands to names from the schema.
const (
	statementChoices = "SELECT|INSERT INTO|UPDATE|DELETE|TOUCH|BEGIN|CREATE|ALTER|DROP|TRUNCATE|USE|DESCRIBE|COMPACT|PURGE FROM|ADVANCE|" +
		"CAPTURE|CLEAR|CONSISTENCY|COPY|EXIT|EXPAND|HELP|HISTORY|PAGING|QUIT|SERIAL CONSISTENCY|SHOW|SOURCE|TIMING|WATCH"
	selectorChoices = "<column>|TTL(|EXPIRY(|WRITETIME(|COUNT(|MIN(|MAX(|SUM(|AVG(|TOKEN(|CAST(|toJson("
	valueChoices    = "null|true|false|now()|uuid()|toTimestamp(|currentTimestamp()"
	typeChoices     = "ascii|bigint|blob|boolean|counter|date|decimal|double|duration|float|inet|int|smallint|text|time|" +
		"timestamp|timeuuid|tinyint|uuid|varchar|varint|list<|set<|map<|tuple<|frozen<|vector<|<type>"
	tableOptionChoices = "default_time_to_live =|max_time_to_live =|expiry_log =|expiry_log_values =|purge_within_seconds =|" +
		"gc_grace_seconds =|comment =|compaction =|compression =|caching =|bloom_filter_fp_chance =|crc_check_chance =|speculative_retry =|read_repair =|cdc =|" +
		"memtable_flush_period_in_ms =|min_index_interval =|max_index_interval =|additional_write_policy ="
	selectClauseChoices = "GROUP BY|ORDER BY|PER PARTITION LIMIT|LIMIT|ALLOW FILTERING"
)

// rules pairs a pattern, which must match a whole outline, with its choices.
// The first match wins. In a pattern, @ is a name and # a name that may have a keyspace.
var rules = [][2]string{
	{``, statementChoices},

	// The shell's commands, and statements that take only a name.
	{`HELP`, "<topic>"},
	{`EXPAND|PAGING|TIMING|SHOW TTL`, "ON|OFF"},
	{`CAPTURE`, "OFF|'"},
	{`SOURCE`, "'"},
	{`SHOW`, "VERSION|HOST|TTL|EXPIRY"},
	{`CONSISTENCY`, strings.Join(conn.ConsistencyNames, "|")},
	{`SERIAL`, "CONSISTENCY"},
	{`SERIAL CONSISTENCY`, strings.Join(conn.SerialConsistencyNames, "|")},
	{`COPY`, "<table>"},
	{`COPY #`, "TO|FROM|("},
	{`COPY # \(( @ ,)*`, "<column>"},
	{`COPY .* \)`, "TO|FROM"},
	{`COPY .* TO`, "STDOUT|'"},
	{`COPY .* FROM`, "STDIN|'"},
	{`COPY .* (TO|FROM) \S+`, "WITH"},
	{`COPY .* TO .* (WITH|AND)`, strings.Join(csvcopy.ListOptions(false), " =|") + " ="},
	{`COPY .* FROM .* (WITH|AND)`, strings.Join(csvcopy.ListOptions(true), " =|") + " ="},
	{`COPY .* (HEADER|UNESCAPE|FORMULAGUARD|EXPIRY) =`, "true|false"},
	{`COPY .* = \S+`, "AND"},
	{`COPY .*`, ""},
	{`WATCH #`, "AFTER|LIMIT"},
	{`DESC(RIBE)?`, "KEYSPACES|KEYSPACE|TABLES|TABLE|TYPES|TYPE|INDEX|SCHEMA|FULL SCHEMA|CLUSTER|<table>"},
	{`TRUNCATE`, "TABLE|<table>"},
	{`COMPACT`, "<keyspace>"},
	{`PURGE`, "FROM"},
	{`PURGE FROM #`, "WHERE"},
	{`PURGE .* (WHERE|AND) @`, "=|IN ("},
	{`(DROP|ALTER|CREATE) (KEYSPACE|TABLE|TYPE|INDEX) IF NOT|(DROP|ALTER) @ IF`, "EXISTS"},
	{`CREATE (KEYSPACE|TABLE|TYPE|INDEX) IF`, "NOT EXISTS"},
	{`USE|DESC(RIBE)?( ONLY)? KEYSPACE|(DROP|ALTER) KEYSPACE IF EXISTS`, "<keyspace>"},
	{`WATCH|SHOW EXPIRY|PURGE FROM|(DESC|DESCRIBE|TRUNCATE) TABLE|(DROP|ALTER) TABLE IF EXISTS`, "<table>"},
	{`DESC(RIBE)? TYPE|(DROP|ALTER) TYPE IF EXISTS`, "<type>"},
	{`DESC(RIBE)? INDEX|DROP INDEX IF EXISTS`, "<index>"},

	// Schema changes.
	{`CREATE|DROP`, "KEYSPACE|TABLE|TYPE|INDEX"},
	{`ALTER`, "KEYSPACE|TABLE|TYPE"},
	{`(DROP|ALTER) KEYSPACE`, "IF EXISTS|<keyspace>"},
	{`(DROP|ALTER) TABLE`, "IF EXISTS|<table>"},
	{`(DROP|ALTER) TYPE`, "IF EXISTS|<type>"},
	{`DROP INDEX`, "IF EXISTS|<index>"},
	{`CREATE KEYSPACE`, "IF NOT EXISTS"},
	{`CREATE (TABLE|TYPE)`, "IF NOT EXISTS|<keyspace.>"},
	{`CREATE (TABLE|TYPE) IF NOT EXISTS`, "<keyspace.>"},
	{`CREATE KEYSPACE IF NOT EXISTS`, ""},
	{`CREATE KEYSPACE( IF NOT EXISTS)? @`, "WITH replication = {'class': '"},
	{`ALTER KEYSPACE( IF EXISTS)? @`, "WITH"},
	{`@ KEYSPACE .* (WITH|AND)`, "replication =|durable_writes ="},
	{`@ KEYSPACE .* REPLICATION =`, "{'class': '"},
	{`@ KEYSPACE .* REPLICATION = \{`, "'class':"},
	{`@ KEYSPACE .* REPLICATION = \{ ' :`, "'SimpleStrategy', 'replication_factor': 1};|'NetworkTopologyStrategy'"},
	{`@ KEYSPACE .* REPLICATION = \{.* ,`, "'replication_factor':"},
	{`@ KEYSPACE .* DURABLE_WRITES =`, "true|false"},
	{`CREATE INDEX`, "IF NOT EXISTS|ON"},
	{`CREATE INDEX( .*)? ON`, "<table>"},
	{`CREATE INDEX( .*)? ON #`, "("},
	{`CREATE INDEX .* (KEYS|VALUES|ENTRIES|FULL) \(`, "<column>"},
	{`CREATE INDEX .* \(`, "<column>|KEYS(|VALUES(|ENTRIES(|FULL("},
	{`CREATE INDEX .* \)`, "USING 'sai'"},
	{`CREATE INDEX( IF NOT EXISTS)? @`, "ON"},
	{`CREATE TABLE .* CLUSTERING ORDER BY \(( @ @ ,)* @`, "ASC|DESC"},
	{`CREATE TABLE .* (WITH|AND)`, "CLUSTERING ORDER BY (|" + tableOptionChoices},
	{`ALTER TABLE .* (WITH|AND)`, tableOptionChoices},
	{`(CREATE|ALTER) TABLE .* EXPIRY_LOG_VALUES =`, "true|false"},
	{`(CREATE|ALTER) TABLE .* WITH .* (\d+|'|\}|\)|TRUE|FALSE)`, "AND"},
	{`(CREATE|ALTER) TABLE .* WITH .*`, ""},
	{`CREATE (TABLE|TYPE)( IF NOT EXISTS)? #`, "("},
	{`CREATE TABLE .* PRIMARY`, "KEY"},
	{`CREATE TABLE .* PRIMARY KEY \([^)]*`, ""},
	{`CREATE TABLE .* \)`, "WITH"},
	{`(CREATE|ALTER) TABLE .* DEFAULT|CREATE TABLE .* [\w>]+ MAX|ALTER TABLE .* (ALTER @ (SET|DROP)|ADD @ .*) MAX`, "TTL"},
	{`ALTER TABLE .* ALTER @ SET .*|(CREATE|ALTER) TABLE .* (DEFAULT|MAX) TTL( \w+ (DEFAULT|MAX) TTL \w+)?`, ""},
	{`(CREATE|ALTER) TABLE .* DEFAULT TTL \w+`, "MAX TTL"},
	{`(CREATE|ALTER) TABLE .* MAX TTL \w+`, "DEFAULT TTL"},
	{`(CREATE|ALTER) (TABLE|TYPE) .* <( [^<>]* ,)?`, typeChoices},
	{`CREATE TABLE .* ,`, "PRIMARY KEY ("},
	{`CREATE (TABLE|TYPE) .* [(,] @|ALTER (TABLE|TYPE) .* ADD( IF NOT EXISTS)? @`, typeChoices},
	{`CREATE TABLE .* ([(,] @ @|>)`, "PRIMARY KEY|STATIC|DEFAULT TTL|MAX TTL"},
	{`ALTER TABLE .* ADD @ (@|.* >)`, "STATIC|DEFAULT TTL|MAX TTL"},
	{`(CREATE|ALTER) TABLE .* STATIC`, "DEFAULT TTL|MAX TTL"},
	{`ALTER TABLE( IF EXISTS)? #`, "ADD|DROP|RENAME|ALTER|WITH"},
	{`ALTER TYPE( IF EXISTS)? #`, "ADD|RENAME"},
	{`ALTER TABLE .* ALTER @`, "SET DEFAULT TTL|DROP DEFAULT TTL|SET MAX TTL|DROP MAX TTL"},
	{`ALTER TABLE .* ALTER @ (SET|DROP)`, "DEFAULT TTL|MAX TTL"},
	{`ALTER TABLE .* (DROP|RENAME|ALTER|DROP \(|DROP .* ,)`, "<column>"},
	{`ALTER @ .* RENAME @`, "TO"},
	{`(CREATE|ALTER|DROP) .*`, ""},

	// Batches. The outline of a statement inside one starts at that statement.
	{`BEGIN`, "BATCH|UNLOGGED BATCH|COUNTER BATCH"},
	{`BEGIN (UNLOGGED|COUNTER)|APPLY`, "BATCH"},
	{`BEGIN .* USING`, "TIMESTAMP"},
	{`BEGIN .*`, "INSERT INTO|UPDATE|DELETE|APPLY BATCH"},

	// Clauses that reads and writes share.
	{`INSERT`, "INTO"},
	{`INSERT INTO|UPDATE|(SELECT|DELETE|TOUCH)( .*)? FROM`, "<table>"},
	{`.* (TTL|EXPIRY) \(`, "*|<column>"},
	{`.* (WRITETIME|COUNT|MIN|MAX|SUM|AVG|TOKEN|CAST|TOJSON) \(`, "<column>"},
	{`.* (ORDER|GROUP)`, "BY"},
	{`.* ALLOW`, "FILTERING"},
	{`.* PER`, "PARTITION LIMIT"},
	{`.* PER PARTITION`, "LIMIT"},
	{`.* (USING|AND) KEEP|.* USING (MAX|MIN)`, "TTL"},
	{`TOUCH .* USING EXPIRY`, "<column>|currentTimestamp()"},
	{`.* IF NOT`, "EXISTS"},
	{`.* ((USING|AND) (TTL|TIMESTAMP|EXPIRY)|(MAX|MIN) TTL|LIMIT|AS)`, ""},
	{`(UPDATE|DELETE|TOUCH) .* IF EXISTS|TOUCH .* ALLOW FILTERING`, "RETURNING"},
	{`.* EXISTS`, ""},
	{`DELETE .* USING`, "TIMESTAMP"},
	{`TOUCH .* USING`, "TTL|MAX TTL|MIN TTL|EXPIRY"},
	{`UPDATE # USING(( \S+){2} AND)?`, "TTL|KEEP TTL|EXPIRY|TIMESTAMP"},
	{`INSERT .* USING(( \S+){2} AND)?`, "TTL|EXPIRY|TIMESTAMP"},
	{`.* RETURNING( .* ,)?`, selectorChoices},
	{`.* RETURNING .*`, ""},

	{`INSERT INTO #`, "(|JSON"},
	{`INSERT INTO # \(( @ ,)*`, "<column>"},
	{`INSERT INTO # \([^()]* \)`, "VALUES ("},
	{`INSERT .* VALUES`, "("},
	{`INSERT .* VALUES \(( .* ,)?`, valueChoices},
	{`INSERT .* IF`, "NOT EXISTS"},
	{`INSERT .* USING \S+ \S+`, "AND"},
	{`INSERT .* (\)|JSON ')`, "USING|IF NOT EXISTS"},
	{`INSERT .*`, ""},

	// WHERE, IF and the clauses after them.
	{`SELECT .* (ORDER|GROUP) BY( .* ,)?`, "<column>"},
	{`SELECT .* LIMIT \S+`, "ALLOW FILTERING"},
	{`SELECT .* ORDER BY .*`, "ASC|DESC|PER PARTITION LIMIT|LIMIT|ALLOW FILTERING"},
	{`SELECT .* GROUP BY .*`, "ORDER BY|PER PARTITION LIMIT|LIMIT|ALLOW FILTERING"},
	{`.* IF`, "EXISTS|<column>"},
	{`.* IF .* AND`, "<column>"},
	{`(SELECT|TOUCH) .* WHERE( .* AND)?`, "<column>|TOKEN(|TTL(|EXPIRY("},
	{`.* WHERE( .* AND)?( \(( @ ,)*)?`, "<column>"},
	{`.* (WHERE|WHERE .* AND|IF) @`, "=|<|>|<=|>=|IN (|CONTAINS"},
	{`.* (WHERE|AND) (TTL|EXPIRY) \( \S+ \)`, "=|<|>|<=|>=|IS NOT NULL"},
	{`.* WHERE .* IS`, "NOT NULL"},
	{`.* WHERE .* IS NOT`, "NULL"},
	{`.* [=<>]`, valueChoices},
	{`.* WHERE .* CONTAINS`, "KEY"},
	{`.* WHERE .* (IN|,|\()`, ""},
	{`SELECT .* WHERE .*`, "AND|" + selectClauseChoices},
	{`PURGE .* WHERE .*`, "AND"},
	{`.* WHERE .* IF .*`, "AND|RETURNING"},
	{`TOUCH .* WHERE .*`, "AND|IF|ALLOW FILTERING|RETURNING"},
	{`.* WHERE .*`, "AND|IF|RETURNING"},

	{`SELECT .* FROM #`, "WHERE|" + selectClauseChoices},
	{`SELECT .* FROM .*`, ""},
	{`SELECT`, "*|DISTINCT|JSON|" + selectorChoices},
	{`SELECT (JSON|DISTINCT|JSON DISTINCT|.* ,)`, selectorChoices},
	{`SELECT( JSON)? \*`, "FROM"},
	{`SELECT .*`, "FROM|AS"},
	{`UPDATE #`, "SET|USING"},
	{`UPDATE .* SET( .* ,)?`, "<column>"},
	{`UPDATE .* SET( .* ,)? @`, "="},
	{`UPDATE .* SET .*`, "WHERE"},
	{`UPDATE .*`, "SET|AND"},
	{`DELETE( .*)? FROM #`, "WHERE|USING TIMESTAMP"},
	{`TOUCH( .*)? FROM #`, "USING"},
	{`TOUCH( .*)? FROM .*`, "WHERE|ALLOW FILTERING"},
	{`DELETE( .*)? FROM .*`, "WHERE"},
	{`DELETE`, "FROM|<column>"},
	{`TOUCH`, "*|FROM|<column>"},
	{`(DELETE|TOUCH) .* ,`, "<column>"},
	{`(DELETE|TOUCH) .*`, "FROM"},
}

// patterns compiles the rules on first use, so that scripts do not pay for it at startup.
var patterns = sync.OnceValue(func() []*regexp.Regexp {
	names := strings.NewReplacer("@", `\w+`, "#", `\w+( \. \w+)?`)
	compiled := make([]*regexp.Regexp, len(rules))
	for i, rule := range rules {
		compiled[i] = regexp.MustCompile(`^(` + names.Replace(rule[0]) + `)$`)
	}
	return compiled
})

// matchChoices returns the choices of the first rule that matches outline.
func matchChoices(outline string) []string {
	for i, pattern := range patterns() {
		if pattern.MatchString(outline) {
			return strings.FieldsFunc(rules[i][1], func(r rune) bool { return r == '|' })
		}
	}
	return nil
}
