-- max_time_to_live caps the TTL of every later write and TOUCH.
CREATE KEYSPACE max_ttl WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE max_ttl;
CREATE TABLE t (p int, c int, v int, long int DEFAULT TTL 500, kept int DEFAULT TTL 0, s int STATIC, m map<int, int>, PRIMARY KEY (p, c));
INSERT INTO t (p, c, v) VALUES (0, 0, 0);
ALTER TABLE t WITH max_time_to_live = 60;
DESCRIBE TABLE t;
SELECT TTL(v), TTL(*) FROM t WHERE p = 0; -- null | null

INSERT INTO t (p, c, v, long, kept, s, m) VALUES (1, 1, 1, 1, 1, 1, {1: 1});
SELECT TTL(v), TTL(long), TTL(kept), TTL(s), TTL(m), TTL(*) FROM t WHERE p = 1; -- 60 | 60 | 60 | 60 | [60] | 60
BEGIN BATCH
    INSERT INTO t (p, c) VALUES (2, 1) USING TTL 0;
    INSERT INTO t (p, c) VALUES (2, 2) USING TTL 59;
    INSERT INTO t (p, c) VALUES (2, 3) USING TTL 61;
    INSERT INTO t (p, c) VALUES (2, 4) USING EXPIRY '2031-01-01';
APPLY BATCH;
SELECT TTL(*) FROM t WHERE p = 2; -- 60; 59; 60; 60

-- The cap applies from the time of each TOUCH, and also to a longer TTL that KEEP TTL would preserve.
ADVANCE 10s;
TOUCH FROM t USING TTL 0 WHERE p = 1 AND c = 1 RETURNING TTL(v), TTL(m), TTL(long); -- 60 | [60] | 50
UPDATE t USING KEEP TTL SET v = 1, m[1] = 1 WHERE p = 0 AND c = 0; -- True
SELECT TTL(v), TTL(m), TTL(*) FROM t WHERE p = 0; -- 60 | [60] | null

-- The cap overrides a longer table default, and 0 removes the cap.
ALTER TABLE t WITH default_time_to_live = 1000;
UPDATE t SET v = 3 WHERE p = 3 AND c = 1;
ALTER TABLE t WITH max_time_to_live = 0;
UPDATE t SET v = 3 WHERE p = 3 AND c = 2;
SELECT TTL(v) FROM t WHERE p = 3; -- 60; 1000
ADVANCE 60s;
SELECT p, c, v FROM t; -- 0 | 0 | null; 3 | 2 | 3

CREATE TABLE counts (k int PRIMARY KEY, n counter) WITH max_time_to_live = 5; -- rejected
CREATE TABLE counts (k int PRIMARY KEY, n counter);
ALTER TABLE counts WITH max_time_to_live = 5; -- rejected
ALTER TABLE t WITH max_time_to_live = -1; -- rejected
ALTER TABLE t WITH max_time_to_live = 630720001; -- rejected
