-- expiry_log keeps one record of each cell that expires.
CREATE KEYSPACE expiry_log WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE expiry_log;
CREATE TYPE point (x int, y int);
CREATE TABLE t (p text, c int, v text, s int STATIC, m map<text, int>, z set<int>, l list<int>, at point, f frozen<point>, PRIMARY KEY (p, c))
    WITH expiry_log = 100;
DESCRIBE TABLE t;
BEGIN BATCH USING TIMESTAMP 1893456000000000
    INSERT INTO t (p, c) VALUES ('a', 1) USING TTL 1;
    UPDATE t USING TTL 2 SET v = 'it''s "x"' WHERE p = 'a' AND c = 1;
    UPDATE t USING TTL 3 SET s = 3 WHERE p = 'a';
APPLY BATCH;
ADVANCE 1s;
SELECT * FROM system.expiry_log; -- expiry_log | t | 1 | null | null | 2030-01-01 00:00:01.000000+0000 | {"p": "a", "c": 1} | null | 2030-01-01 00:00:00.000000+0000
ADVANCE 1s;
SELECT seq, column_name, value FROM system.expiry_log WHERE keyspace_name = 'expiry_log' AND table_name = 't' AND seq > 1; -- 2 | v | "it's \\"x\\""
ADVANCE 1s;
SELECT seq, primary_key, value FROM system.expiry_log WHERE keyspace_name = 'expiry_log' AND table_name = 't' ORDER BY seq DESC LIMIT 1; -- 3 | {"p": "a"} | 3

-- Each collection element and UDT field has its own record. A frozen value has a single record.
UPDATE t USING TTL 1 SET at.y = 1, f = {x: 1, y: 2}, l = [4], m['k'] = 5, z = {6, 7} WHERE p = 'b' AND c = 1;
ADVANCE 1s;
SELECT column_name, element, value FROM system.expiry_log WHERE keyspace_name = 'expiry_log' AND table_name = 't' AND seq > 3; -- m | "k" | 5; z | 6 | null; z | 7 | null; l | null | 4; at | "y" | 1; f | null | {"x": 1, "y": 2}

-- TRUNCATE purges the log, but does not reset seq.
TRUNCATE t;
SELECT COUNT(*) FROM system.expiry_log; -- 0

-- A cell that is overwritten, deleted or touched before it expires is not recorded. One overwritten just after it expires is.
UPDATE t USING TTL 10 SET v = 'old' WHERE p = 'c' AND c IN (1, 2, 3, 4, 5);
ADVANCE 9s;
UPDATE t SET v = 'new' WHERE p = 'c' AND c = 1;
DELETE FROM t WHERE p = 'c' AND c >= 2 AND c <= 3;
TOUCH FROM t USING TTL 50 WHERE p = 'c' AND c = 4; -- True
ADVANCE 1s;
UPDATE t SET v = 'new' WHERE p = 'c' AND c = 5;
SELECT seq, primary_key, value FROM system.expiry_log; -- 10 | {"p": "c", "c": 5} | "old"
ADVANCE 49s;
SELECT seq, primary_key FROM system.expiry_log; -- 10 | {"p": "c", "c": 5}; 11 | {"p": "c", "c": 4}

-- A record is retained for the number of seconds in the expiry_log option.
ADVANCE 50s;
SELECT seq FROM system.expiry_log; -- 10; 11
ADVANCE 1s;
SELECT seq FROM system.expiry_log; -- 11

-- Disabling the log purges it, and a cell that expires while it is disabled is never recorded.
ALTER TABLE t WITH expiry_log = 0;
UPDATE t USING TTL 1 SET v = 'unseen' WHERE p = 'd' AND c = 1;
UPDATE t USING TTL 2 SET v = 'seen' WHERE p = 'd' AND c = 2;
ADVANCE 1s;
ALTER TABLE t WITH expiry_log = 100;
ADVANCE 1s;
SELECT value FROM system.expiry_log; -- "seen"

DROP TABLE t;
CREATE TABLE t (k int PRIMARY KEY) WITH expiry_log = 100;
SELECT COUNT(*) FROM system.expiry_log; -- 0

DELETE FROM system.expiry_log WHERE keyspace_name = 'expiry_log' AND table_name = 't'; -- rejected
TRUNCATE system.expiry_log; -- rejected
ALTER TABLE t WITH expiry_log = -1; -- rejected
ALTER TABLE t WITH expiry_log = true; -- rejected
CREATE TABLE counts (k int PRIMARY KEY, n counter) WITH expiry_log = 5; -- rejected
