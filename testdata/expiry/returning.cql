-- RETURNING gives the new state of an UPDATE, and the old state of a DELETE.
CREATE KEYSPACE results WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE results;
CREATE TABLE t (p int, c decimal, s int STATIC, v int, w int, l list<int>, m map<int, int>, PRIMARY KEY (p, c));
CREATE INDEX ON t (v);
UPDATE t USING TTL 100 SET v = 1, l = [1], m = {1: 1, 2: 2}, s = 5 WHERE p = 1 AND c = 1.50 RETURNING *;
UPDATE t SET l = [0] + l, m[3] = 3 WHERE p = 1 AND c = 1.5 RETURNING c, s, l, TTL(l), m[1], m[3] AS added; -- 1.50 | 5 | [0, 1] | [null, 100] | 1 | 3
UPDATE t SET m = m - {1} WHERE p = 1 AND c = 1.5 RETURNING m[2..], TTL(*); -- {2: 2, 3: 3} | null
UPDATE t SET s = 6 WHERE p = 1 RETURNING p, c, s, v; -- 1 | null | 6 | null
ADVANCE 10s;
UPDATE t USING KEEP TTL SET v = 2 WHERE p = 1 AND c = 1.5 RETURNING v, TTL(v); -- 2 | 90
UPDATE t USING KEEP TTL SET v = 2 WHERE p = 1 AND c = 9 RETURNING v; -- no rows
UPDATE t SET v = v + 1 WHERE p = 1 AND c = 1.5 IF v = 2 RETURNING v; -- 3
UPDATE t SET v = v + 1 WHERE p = 1 AND c = 1.5 IF v = 2 RETURNING v; -- no rows

-- It is the stored state, so it shows a write that lost to a newer cell or tombstone.
UPDATE t USING TIMESTAMP 1 SET v = 0, w = 0 WHERE p = 1 AND c = 1.5 RETURNING v, w; -- 3 | 0
DELETE FROM t WHERE p = 2;
UPDATE t USING TIMESTAMP 1 SET v = 0 WHERE p = 2 AND c = 1 RETURNING p, c, v; -- 2 | 1 | null

-- A RETURNING clause that fails writes nothing.
UPDATE t SET v = 9 WHERE p = 1 AND c = 1.5 RETURNING v / w; -- fails
SELECT c, v FROM t WHERE v = 3; -- 1.50 | 3

DELETE m[2], w FROM t WHERE p = 1 AND c = 1.5 RETURNING m, w; -- {2: 2, 3: 3} | 0
DELETE FROM t WHERE p = 1 AND c = 1.5 IF v = 0 RETURNING v; -- no rows
DELETE FROM t WHERE p = 1 AND c = 1.5 IF v = 3 RETURNING *;
DELETE FROM t WHERE p = 1 AND c = 1.5 RETURNING v; -- no rows
DELETE s FROM t WHERE p = 1 RETURNING s; -- 6
SELECT * FROM t; -- no rows

UPDATE t SET v = 1 WHERE p IN (1, 2) AND c = 1 RETURNING v; -- rejected
UPDATE t SET v = 1 WHERE p = 1 AND c = 1 RETURNING COUNT(*); -- rejected
DELETE FROM t WHERE p = 1 RETURNING v; -- rejected
DELETE FROM t WHERE p = 1 AND c > 1 RETURNING v; -- rejected
INSERT INTO t (p, c) VALUES (1, 1) RETURNING p; -- rejected
BEGIN BATCH DELETE FROM t WHERE p = 1 AND c = 1 RETURNING v; APPLY BATCH; -- rejected
