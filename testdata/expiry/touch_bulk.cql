-- TOUCH takes any WHERE that SELECT takes, and counts the rows that changed.
CREATE KEYSPACE bulk WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE bulk;
CREATE TABLE t (p int, c int, s int STATIC, v int, w int, m map<int, int>, PRIMARY KEY (p, c));
CREATE INDEX ON t (w) USING 'sai';
INSERT INTO t (p, c, s, v, w, m) VALUES (1, 1, 10, 1, 1, {1: 1, 2: 2});
INSERT INTO t (p, c, v, w) VALUES (1, 2, 2, 2);
INSERT INTO t (p, c, v, w) VALUES (1, 3, 1, 3);
INSERT INTO t (p, c, s, v, w, m) VALUES (2, 1, 20, 2, 1, {3: 3});
INSERT INTO t (p, s) VALUES (3, 30);
UPDATE t SET w = 2 WHERE p = 4 AND c = 1;

-- Each access path. The row (4, 1) has no v, so it never changes.
TOUCH v FROM t USING TTL 100 WHERE p = 1; -- 3
TOUCH v FROM t USING TTL 100 WHERE p IN (1, 2, 4, 9); -- 1: the others already have that expiration time
TOUCH v FROM t USING TTL 110 WHERE p = 1 AND c > 1; -- 2
TOUCH v FROM t USING TTL 120 WHERE p = 1 AND c IN (1, 3, 7); -- 2
TOUCH v FROM t USING TTL 130 WHERE token(p) > token(1); -- 1
SELECT p, c, TTL(v) FROM t; -- 120, 110, 120, 130, null, null
TOUCH v FROM t USING TTL 140 WHERE w = 1; -- 2
TOUCH v FROM t USING TTL 150 WHERE w >= 2; -- 2
TOUCH v FROM t USING TTL 160 WHERE v = 2 AND c = 2 ALLOW FILTERING; -- 1
TOUCH m FROM t USING TTL 170 WHERE m CONTAINS KEY 2 ALLOW FILTERING; -- 1
TOUCH v FROM t USING TTL 180 WHERE p IN (); -- 0
SELECT p, c, TTL(v), TTL(m) FROM t;

-- With no column list it skips permanent cells, as for one row.
TOUCH FROM t USING TTL 200 ALLOW FILTERING; -- 4
SELECT p, c, TTL(v), TTL(w), TTL(m), TTL(s), TTL(*) FROM t;

-- A static row counts only if no other row of its partition changed.
TOUCH s FROM t USING TTL 300 ALLOW FILTERING; -- 3
TOUCH s FROM t USING TTL 310 WHERE w = 3; -- 1
TOUCH s, v FROM t USING TTL 320 WHERE p IN (2, 3); -- 2
SELECT p, c, TTL(s), TTL(v) FROM t;
-- Every row of the partition matches, although the statement expires the cell that it filters on.
TOUCH s, v FROM t USING EXPIRY '2020-01-01' WHERE s = 10 ALLOW FILTERING; -- 3
SELECT p, c, s, v FROM t WHERE p = 1;

-- One whole primary key gives [applied], also with a filter.
TOUCH w FROM t USING TTL 400 WHERE p = 2 AND c = 1 AND v = 1 ALLOW FILTERING; -- False
TOUCH w FROM t USING TTL 400 WHERE p = 2 AND c = 1 AND m[3] = 3 AND s = 20 ALLOW FILTERING RETURNING TTL(w); -- 400
TOUCH s FROM t USING TTL 400 WHERE p = 3 AND s = 30 ALLOW FILTERING; -- True

-- It never resurrects an expired cell.
ADVANCE 250s;
TOUCH * FROM t USING TTL 0 ALLOW FILTERING; -- 1
SELECT p, c, v, m, w, TTL(w) FROM t;

TOUCH v FROM t USING TTL 5; -- rejected
TOUCH v FROM t USING TTL 5 WHERE v = 1; -- rejected
TOUCH v FROM t USING TTL 5 WHERE c = 1; -- rejected
TOUCH v FROM t USING TTL 5 WHERE p = 1 AND c = 1 AND v = 1; -- rejected
TOUCH v FROM t USING TTL 5 WHERE p = 1 RETURNING v; -- rejected
TOUCH v FROM t USING TTL 5 WHERE p = 1 IF v = 1; -- rejected
TOUCH v FROM t USING TTL -5 WHERE p = 1; -- rejected
BEGIN BATCH TOUCH v FROM t USING TTL 5 WHERE p IN (1, 2) AND c = 1; APPLY BATCH; -- rejected
