-- USING KEEP TTL changes values and preserves their expiration times.
CREATE KEYSPACE keep_ttl WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE keep_ttl;
CREATE TYPE point (x int, y int);
CREATE TABLE t (
    p int, c int, a int, b int, otp int DEFAULT TTL 30, kept int DEFAULT TTL 0, s int STATIC,
    m map<int, int>, l list<int>, at point, PRIMARY KEY (p, c)
) WITH default_time_to_live = 1000;
INSERT INTO t (p, c) VALUES (1, 1) USING TTL 100;
UPDATE t USING TTL 50 SET a = 1, m[1] = 1, l = [1], at.x = 1, s = 1 WHERE p = 1 AND c = 1;
UPDATE t USING TTL 60 SET l = l + [2] WHERE p = 1 AND c = 1;
ADVANCE 10s;

-- A cell inherits the expiration time of the cell it replaces, or else uses its column's default TTL, or else the row's expiration time.
UPDATE t USING KEEP TTL SET a = 2, otp = 2, b = 2 WHERE p = 1 AND c = 1; -- True
SELECT a, TTL(a), TTL(otp), TTL(b) FROM t; -- 2 | 40 | 30 | 90
ADVANCE 10s;
UPDATE t USING KEEP TTL SET otp = 3 WHERE p = 1 AND c = 1; -- True
SELECT otp, TTL(otp) FROM t; -- 3 | 20

-- Elements and fields are cells too. When a whole list is replaced, its elements are matched by index.
UPDATE t USING KEEP TTL SET m = {1: 5, 2: 5}, at = {x: 5, y: 5}, l[1] = 5 WHERE p = 1 AND c = 1; -- True
SELECT TTL(m), TTL(at), l, TTL(l) FROM t; -- [30, 80] | [30, 80] | [1, 5] | [30, 40]
UPDATE t USING KEEP TTL SET l = [7, 8, 9] WHERE p = 1 AND c = 1; -- True
UPDATE t USING KEEP TTL SET l = [6] + l, m = m + {1: 6}, b = null WHERE p = 1 AND c = 1; -- True
SELECT l, TTL(l), m, TTL(m), b FROM t; -- [6, 7, 8, 9] | [80, 30, 40, 80] | {1: 6, 2: 5} | [30, 80] | null

UPDATE t USING KEEP TTL SET s = 2 WHERE p = 1; -- True
SELECT s, TTL(s) FROM t; -- 2 | 30

-- An expired cell has no TTL to inherit.
ADVANCE 30s;
UPDATE t USING KEEP TTL SET a = 3 WHERE p = 1 AND c = 1; -- True
SELECT TTL(a) FROM t; -- 50
UPDATE t USING KEEP TTL SET s = 3 WHERE p = 1; -- False

-- KEEP TTL can be combined with conditions, timestamps and batches.
UPDATE t USING KEEP TTL SET a = 4 WHERE p = 1 AND c = 1 IF a = 0; -- False | 3
UPDATE t USING KEEP TTL SET a = 4 WHERE p = 1 AND c = 1 IF a = 3; -- True
UPDATE t USING KEEP TTL AND TIMESTAMP 1 SET a = 5 WHERE p = 1 AND c = 1; -- True
BEGIN BATCH
    UPDATE t USING KEEP TTL SET a = 6 WHERE p = 1 AND c = 1;
    UPDATE t USING KEEP TTL SET a = 6 WHERE p = 2 AND c = 1;
APPLY BATCH; -- False
SELECT p, a, TTL(a) FROM t; -- 1 | 4 | 50

-- KEEP TTL never creates a row, not even one that has just expired.
ADVANCE 50s;
UPDATE t USING KEEP TTL SET a = 7 WHERE p = 1 AND c = 1; -- False
UPDATE t USING KEEP TTL SET a = 7 WHERE p = 1 AND c = 1 IF a = null; -- False
SELECT COUNT(*) FROM t; -- 0

-- In a row with no TTL, a new cell gets the table's default. In an expiring row, a write that would add a cell with no TTL is not applied.
INSERT INTO t (p, c) VALUES (3, 1) USING TTL 0;
INSERT INTO t (p, c) VALUES (3, 2) USING TTL 10;
UPDATE t USING KEEP TTL SET a = 1 WHERE p = 3 AND c = 1; -- True
UPDATE t USING KEEP TTL SET a = 1, kept = 1 WHERE p = 3 AND c = 2; -- False
SELECT a, TTL(a), TTL(kept) FROM t; -- 1 | 1000 | null; null | null | null

INSERT INTO t (p, c, a) VALUES (3, 1, 1) USING KEEP TTL; -- rejected
DELETE a FROM t USING KEEP TTL WHERE p = 3 AND c = 1; -- rejected
UPDATE t USING KEEP TTL AND TTL 5 SET a = 1 WHERE p = 3 AND c = 1; -- rejected
UPDATE t USING KEEP TTL AND EXPIRY '2031-01-01' SET a = 1 WHERE p = 3 AND c = 1; -- rejected
UPDATE t USING KEEP TTL SET a = 1 WHERE p = 3 AND c IN (1, 2); -- rejected
BEGIN BATCH USING KEEP TTL UPDATE t SET a = 1 WHERE p = 3 AND c = 1; APPLY BATCH; -- rejected
CREATE TABLE counts (k int PRIMARY KEY, n counter);
UPDATE counts USING KEEP TTL SET n = n + 1 WHERE k = 1; -- rejected
