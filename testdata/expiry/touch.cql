-- TOUCH sets the expiration time of live cells, and preserves their values and timestamps.
CREATE KEYSPACE touch WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE touch;
CREATE TABLE t (p int, c int, v int, otp int DEFAULT TTL 30, s int STATIC, m map<int, int>, l list<int>, PRIMARY KEY (p, c));
CREATE INDEX ON t (v);
INSERT INTO t (p, c, v, s, m, l) VALUES (1, 1, 1, 1, {1: 1}, [1, 2]) USING TTL 50 AND TIMESTAMP 100;
UPDATE t USING TIMESTAMP 100 SET otp = 7 WHERE p = 1 AND c = 1;
UPDATE t USING TTL 5 AND TIMESTAMP 100 SET m[2] = 2 WHERE p = 1 AND c = 1;

-- With no column list, TOUCH skips cells with no TTL, static columns and columns with their own DEFAULT TTL. It never resurrects an expired cell.
ADVANCE 5s;
TOUCH FROM t USING TTL 200 WHERE p = 1 AND c = 1; -- True
SELECT WRITETIME(v), TTL(v), m, TTL(m), TTL(l), TTL(otp), TTL(s) FROM t; -- 100 | 200 | {1: 1} | [200] | [200, 200] | 25 | 45

-- With a column list, the row marker is unchanged. A TTL can be shortened, removed and set again.
TOUCH v, otp FROM t USING TTL 10 WHERE p = 1 AND c = 1; -- True
SELECT TTL(v), TTL(otp), TTL(*) FROM t; -- 10 | 10 | 200
TOUCH v FROM t USING TTL 0 WHERE p = 1 AND c = 1; -- True
SELECT TTL(v), TTL(*) FROM t; -- null | null
TOUCH v FROM t USING EXPIRY '2030-01-01 00:05:05' WHERE p = 1 AND c = 1; -- True
SELECT TTL(v), TTL(*) FROM t; -- 300 | 300

-- A static column needs only the partition key.
TOUCH s FROM t USING TTL 70 WHERE p = 1; -- True
TOUCH s FROM t USING TTL 80 WHERE p = 1 RETURNING p, c, s, TTL(s); -- 1 | null | 1 | 80
TOUCH s, l FROM t USING TTL 90 WHERE p = 1 AND c = 1 RETURNING TTL(s), TTL(l) AS list, m[1], v + 1; -- 90 | [90, 90] | 1 | 2

-- A concurrent write with the next timestamp still supersedes a touched cell. So does a delete with the same timestamp.
UPDATE t USING TIMESTAMP 101 AND TTL 400 SET v = 2 WHERE p = 1 AND c = 1;
DELETE l FROM t USING TIMESTAMP 100 WHERE p = 1 AND c = 1;
TOUCH m FROM t USING TTL 20 WHERE p = 1 AND c = 1 RETURNING *; -- 1 | 1 | 1 | null | {1: 1} | 7 | 2

-- TOUCH is not applied if it finds no live cell.
ADVANCE 10s;
TOUCH otp FROM t USING TTL 60 WHERE p = 1 AND c = 1; -- False
TOUCH otp FROM t USING TTL 60 WHERE p = 1 AND c = 1 RETURNING v; -- no rows
TOUCH FROM t USING TTL 60 WHERE p = 1 AND c = 2; -- False
TOUCH s FROM t USING TTL 60 WHERE p = 2; -- False
SELECT p, c, otp FROM t; -- 1 | 1 | null

-- An index entry gets the new expiration time.
INSERT INTO t (p, c, v) VALUES (2, 1, 5) USING TTL 10;
INSERT INTO t (p, c, v) VALUES (2, 2, 5) USING TTL 100;
BEGIN BATCH
    TOUCH FROM t USING TTL 100 WHERE p = 2 AND c = 1;
    TOUCH FROM t USING TTL 10 WHERE p = 2 AND c = 2;
APPLY BATCH; -- True
ADVANCE 10s;
SELECT c FROM t WHERE v = 5; -- 1

-- If a TOUCH in a batch finds no live cell, no statement of the batch is applied.
BEGIN BATCH
    INSERT INTO t (p, c) VALUES (3, 1);
    TOUCH FROM t USING TTL 60 WHERE p = 2 AND c = 2;
APPLY BATCH; -- False
SELECT COUNT(*) FROM t WHERE p = 3; -- 0

-- With an expiration time in the past, RETURNING reads a cell and expires it atomically.
TOUCH v FROM t USING EXPIRY '2001-01-01' WHERE p = 2 AND c = 1 RETURNING v; -- 5
TOUCH v FROM t USING EXPIRY '2001-01-01' WHERE p = 2 AND c = 1 RETURNING v; -- no rows

TOUCH FROM t WHERE p = 1 AND c = 1; -- rejected
TOUCH FROM t USING TIMESTAMP 5 WHERE p = 1 AND c = 1; -- rejected
TOUCH FROM t USING TTL 5 AND TIMESTAMP 5 WHERE p = 1 AND c = 1; -- rejected
TOUCH FROM t USING KEEP TTL WHERE p = 1 AND c = 1; -- rejected
TOUCH FROM t USING TTL -1 WHERE p = 1 AND c = 1; -- rejected
TOUCH FROM t USING TTL 630720001 WHERE p = 1 AND c = 1; -- rejected
TOUCH c FROM t USING TTL 5 WHERE p = 1 AND c = 1; -- rejected
TOUCH nothing FROM t USING TTL 5 WHERE p = 1 AND c = 1; -- rejected
TOUCH FROM t USING TTL 5 WHERE p = 1 AND c = 1 RETURNING COUNT(*); -- rejected
BEGIN BATCH TOUCH FROM t USING TTL 5 WHERE p = 1 AND c = 1 RETURNING v; APPLY BATCH; -- rejected
TOUCH FROM system.local USING TTL 5 WHERE key = 'local'; -- rejected
CREATE TABLE counts (k int PRIMARY KEY, n counter);
TOUCH FROM counts USING TTL 5 WHERE k = 1; -- rejected
