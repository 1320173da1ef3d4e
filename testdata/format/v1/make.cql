-- This script created the store of each format version, starting at 2030-01-01T00:00:00Z:
--   go test ./engine -run TestFormat -add-store v2
-- Neither its statements nor a store may change.
CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
CREATE KEYSPACE other WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 1} AND durable_writes = false;
CREATE TYPE point (x int, y int);

CREATE TABLE scalars (
    k int PRIMARY KEY, ascii ascii, bigint bigint, blob blob, boolean boolean, date date, decimal decimal, double double,
    duration duration, float float, inet inet, smallint smallint, text text, time time, timestamp timestamp,
    timeuuid timeuuid, tinyint tinyint, uuid uuid, varint varint
) WITH comment = 'every scalar type';
INSERT INTO scalars (k, ascii, bigint, blob, boolean, date, decimal, double, duration, float, inet, smallint, text, time, timestamp, timeuuid, tinyint, uuid, varint)
VALUES (1, 'a', -9000000000, 0xcafe, true, '2024-02-29', 1.10, 0.25, 1mo2d3s, -1.5, '::1', -300, 'é', '13:45:10.5', '2024-02-29 13:45:10.123',
    50554d6e-29bb-11e5-b345-feff819cdc9f, -7, 5b6962dd-3f90-4c93-8f61-eabfa4a803e2, 123456789012345678901234567890);
INSERT INTO scalars (k, blob, text) VALUES (2, 0x, '');

-- Every type's key encoding, in both directions.
CREATE TABLE keyed (
    a text, b int, c decimal, d text, e timeuuid, f double, g varint, h frozen<list<int>>, i tuple<int, text>, j frozen<point>,
    k frozen<map<text, boolean>>, l uuid, m timestamp, n date, o time, p inet, q blob, r float, s smallint, u frozen<set<tinyint>>,
    PRIMARY KEY ((a, b), c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, u)
) WITH CLUSTERING ORDER BY (c ASC, d DESC, e DESC, f ASC, g DESC, h DESC);
INSERT INTO keyed JSON '{"a": "é", "b": 2, "c": "1.00", "d": "x", "e": "50554d6e-29bb-11e5-b345-feff819cdc9f", "f": -0.5, "g": -300, "h": [1, 2],
    "i": [1, null], "j": {"x": 1, "y": 2}, "k": {"a": true}, "l": "5b6962dd-3f90-4c93-8f61-eabfa4a803e2", "m": "1970-01-01", "n": "1969-12-31",
    "o": "00:00:01", "p": "10.0.0.1", "q": "0x00ff", "r": 2.5, "s": -2, "u": [3]}';

CREATE TABLE wide (
    p int, c int, s text STATIC, v text, otp text DEFAULT TTL 300, old int, z set<decimal>, l list<int>, m map<text, int>, at point,
    f frozen<list<int>>, e vector<float, 2>, PRIMARY KEY (p, c)
) WITH CLUSTERING ORDER BY (c DESC) AND default_time_to_live = 5000 AND max_time_to_live = 9000 AND expiry_log = 100000;
CREATE INDEX ON wide (v);
CREATE INDEX ON wide (s);
CREATE INDEX ON wide (c);
CREATE INDEX ON wide (KEYS(m));
CREATE INDEX ON wide (ENTRIES(m));
CREATE INDEX ON wide (FULL(f));
CREATE INDEX ON wide (z) USING 'sai';
INSERT INTO wide (p, c, s, v, otp, old, z, l, m, at, f, e)
VALUES (1, 1, 'static', 'kept', '4821', 1, {1.50, 2}, [2], {'a': 1}, {x: 1, y: 2}, [7], [0.5, 1.5]) USING TIMESTAMP 100;
UPDATE wide USING TIMESTAMP 100 AND TTL 10 SET m['gone'] = 2 WHERE p = 1 AND c = 1;
UPDATE wide USING TIMESTAMP 101 SET l = [1] + l WHERE p = 1 AND c = 1;
UPDATE wide USING TIMESTAMP 100 AND TTL 10 SET v = 'gone' WHERE p = 1 AND c = 2;
DELETE FROM wide USING TIMESTAMP 100 WHERE p = 1 AND c > 5;
DELETE FROM wide USING TIMESTAMP 100 WHERE p = 2;
TOUCH v FROM wide USING TTL 1000 WHERE p = 1 AND c = 1;
ALTER TABLE wide DROP old;
ALTER TABLE wide ADD old int;
ALTER TYPE point ADD z int;

CREATE TABLE counts (k int PRIMARY KEY, n counter);
UPDATE counts SET n = n + 5 WHERE k = 1;
CREATE TABLE dropped (k int PRIMARY KEY);
INSERT INTO dropped (k) VALUES (1);
DROP TABLE dropped;

ADVANCE 10s;
COMPACT;

-- These writes stay in the write-ahead log, and modify rows that are already in SSTables.
UPDATE scalars SET tinyint = 8, ascii = null WHERE k = 1;
UPDATE counts SET n = n - 2 WHERE k = 1;
UPDATE wide USING TIMESTAMP 102 SET l = l + [3] WHERE p = 1 AND c = 1;
DELETE FROM wide USING TIMESTAMP 100 WHERE p = 1 AND c = 3;
