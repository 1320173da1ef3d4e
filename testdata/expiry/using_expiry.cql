-- USING EXPIRY sets an expiration time, and EXPIRY(), EXPIRY(*) and TTL(*) read one. The clock starts at 2030-01-01.
CREATE KEYSPACE using_expiry WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE using_expiry;
CREATE TABLE t (p int, c int, a int, b int DEFAULT TTL 7, s int STATIC, m map<int, int>, f frozen<list<int>>, PRIMARY KEY (p, c));
INSERT INTO t (p, c, a, b, s, m, f) VALUES (1, 1, 1, 1, 1, {1: 1}, [1]) USING EXPIRY '2030-01-01 00:01:00';
SELECT TTL(a), TTL(b), TTL(s), TTL(m), EXPIRY(f) FROM t; -- 60 | 60 | 60 | [60] | 2030-01-01 00:01:00.000000+0000

-- Any timestamp term is accepted. It is truncated to whole seconds, so no cell is live after the given time.
UPDATE t USING EXPIRY '2030-01-01 01:00:10.999+0100' SET a = 2 WHERE p = 1 AND c = 1;
UPDATE t USING EXPIRY 1893456020000 AND TIMESTAMP 5 SET m[2] = 2 WHERE p = 2 AND c = 1;
UPDATE t USING EXPIRY current_timestamp() + 2m SET m[2] = 2 WHERE p = 1 AND c = 1 IF a = 2; -- True
SELECT TTL(a), TTL(m), TTL(*) FROM t; -- 10 | [60, 120] | 120; null | [20] | 20
SELECT EXPIRY(m) FROM t WHERE p = 1; -- ['2030-01-01 00:01:00.000000+0000', '2030-01-01 00:02:00.000000+0000']
SELECT EXPIRY(m[2]), EXPIRY(m[3]), EXPIRY(*) FROM t WHERE p = 1; -- 2030-01-01 00:02:00.000000+0000 | null | 2030-01-01 00:02:00.000000+0000
SELECT MIN(TTL(*)), MAX(EXPIRY(*)) AS last FROM t; -- 20 | 2030-01-01 00:02:00.000000+0000
SELECT JSON TTL(*), EXPIRY(a) FROM t WHERE p = 1; -- {"ttl(*)": 120, "expiry(a)": "2030-01-01 00:00:10.000Z"}
ADVANCE 9s;
SELECT a FROM t WHERE p = 1; -- 2
ADVANCE 1s;
SELECT a, EXPIRY(a) FROM t WHERE p = 1; -- null | null

-- An expiration time in the past writes an expired cell, which shadows the previous value.
UPDATE t SET a = 3 WHERE p = 3 AND c = 1;
SELECT EXPIRY(a), EXPIRY(*), TTL(*) FROM t WHERE p = 3; -- null | null | null
UPDATE t USING EXPIRY '2001-01-01' SET a = 4 WHERE p = 3 AND c = 1;
UPDATE t USING TIMESTAMP 5 SET a = 5 WHERE p = 3 AND c = 1;
INSERT INTO t (p, c) VALUES (3, 2) USING EXPIRY '2030-01-01 00:00:10';
SELECT COUNT(*) FROM t WHERE p = 3; -- 0

-- A row expires with its last cell or its row marker. Static cells count only in a partition with no live rows.
BEGIN BATCH
    INSERT INTO t (p, c) VALUES (4, 1) USING EXPIRY '2030-01-01 00:00:40';
    UPDATE t USING TTL 5 SET a = 1 WHERE p = 4 AND c = 1;
    UPDATE t USING TTL 100 SET s = 1 WHERE p = 4;
APPLY BATCH;
SELECT c, TTL(*) FROM t WHERE p = 4; -- 1 | 30
ADVANCE 30s;
SELECT c, TTL(*) FROM t WHERE p = 4; -- null | 70

-- Expiration times after 2038 and 2106 are supported.
ADVANCE 70y;
INSERT INTO t (p, c, a) VALUES (5, 1, 1) USING EXPIRY '2119-12-28 00:00:40';
SELECT p, TTL(a), EXPIRY(a) FROM t; -- 5 | 630720000 | 2119-12-28 00:00:40.000000+0000
INSERT INTO t (p, c, a) VALUES (5, 1, 1) USING EXPIRY '2119-12-28 00:00:41'; -- rejected

INSERT INTO t (p, c) VALUES (6, 1) USING EXPIRY null; -- rejected
INSERT INTO t (p, c) VALUES (6, 1) USING EXPIRY 'soon'; -- rejected
INSERT INTO t (p, c) VALUES (6, 1) USING EXPIRY 5m; -- rejected
INSERT INTO t (p, c) VALUES (6, 1) USING EXPIRY '2101-01-01' AND TTL 5; -- rejected
DELETE FROM t USING EXPIRY '2101-01-01' WHERE p = 6; -- rejected
BEGIN BATCH USING EXPIRY '2101-01-01' INSERT INTO t (p, c) VALUES (6, 1); APPLY BATCH; -- rejected
SELECT EXPIRY(c) FROM t; -- rejected
SELECT WRITETIME(*) FROM t; -- rejected
SELECT DISTINCT p, TTL(*) FROM t; -- rejected
CREATE TABLE counts (k int PRIMARY KEY, n counter);
UPDATE counts USING EXPIRY '2101-01-01' SET n = n + 1 WHERE k = 1; -- rejected

-- The keywords that ebb adds are not reserved.
CREATE TABLE touch (expiry int PRIMARY KEY, keep int, returning int, compact int);
INSERT INTO touch (expiry, keep, returning, compact) VALUES (1, 2, 3, 4) USING TTL 9;
TOUCH keep, returning FROM touch USING TTL 5 WHERE expiry = 1 RETURNING expiry, TTL(returning), TTL(compact); -- 1 | 5 | 9
