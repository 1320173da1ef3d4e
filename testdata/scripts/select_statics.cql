-- Static rows with LIMIT, DISTINCT, GROUP BY and filtering.
CREATE KEYSPACE select_statics WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE select_statics;

CREATE TABLE t (p int, c int, s int STATIC, tags set<int> STATIC, v int, PRIMARY KEY (p, c));
BEGIN BATCH INSERT INTO t (p, s, tags) VALUES (0, 10, {1, 2}); INSERT INTO t (p, c, s, v) VALUES (1, 1, 11, 1); INSERT INTO t (p, c, v) VALUES (1, 2, 2); INSERT INTO t (p, c, v) VALUES (1, 3, 3); INSERT INTO t (p, c, v) VALUES (2, 1, 1); INSERT INTO t (p, s, tags) VALUES (3, 11, {2}); APPLY BATCH;

SELECT p, c, s FROM t PER PARTITION LIMIT 2 LIMIT 4;
SELECT p, s FROM t WHERE p IN (0, 1, 3) LIMIT 3;
SELECT p, c, s FROM t WHERE p = 0 ORDER BY c DESC;
SELECT p, c, s FROM t WHERE p IN (0, 1) AND c > 2;
SELECT p, c, s FROM t WHERE s = 11 ALLOW FILTERING;
SELECT p, c, s FROM t WHERE s = 11 AND v < 2 ALLOW FILTERING;
SELECT p, c FROM t WHERE tags CONTAINS 2 ALLOW FILTERING;
SELECT p, count(*), count(c), count(s), max(v) FROM t GROUP BY p;
SELECT p, c, count(*) FROM t GROUP BY p, c PER PARTITION LIMIT 1;
SELECT count(*), sum(s) FROM t;

-- DISTINCT counts one row per partition, also in a group.
SELECT DISTINCT p, s FROM t LIMIT 3;
SELECT DISTINCT p, s FROM t WHERE s = 11 ALLOW FILTERING;
SELECT DISTINCT s FROM t WHERE p = 1;
SELECT DISTINCT p, count(*), sum(s) FROM t GROUP BY p;
SELECT DISTINCT count(p), sum(s) FROM t;
SELECT DISTINCT p, s FROM t WHERE p = 1 ORDER BY c DESC;
SELECT DISTINCT p, ttl(s), tags[2] FROM t;
SELECT DISTINCT s FROM t;
SELECT DISTINCT * FROM t;
SELECT DISTINCT p FROM t WHERE p = 1 AND c = 1;
SELECT DISTINCT p FROM t GROUP BY p, c;
SELECT DISTINCT p FROM t PER PARTITION LIMIT 1;

SELECT s FROM t WHERE p = 1 AND c = 1;
SELECT p, s FROM t WHERE p = 1 AND c = 1;
SELECT p FROM t WHERE p = 1 AND c = 1;
SELECT count(s) FROM t WHERE p = 1 AND c = 1;
SELECT s, count(*) FROM t WHERE p = 1 AND c > 1;
SELECT s FROM t WHERE p = 1 AND v = 1 ALLOW FILTERING;

-- A static row is returned by itself again once the partition's last row has expired.
INSERT INTO t (p, c, v) VALUES (0, 1, 1) USING TTL 5;
SELECT p, c, s FROM t WHERE p = 0;
ADVANCE 5s;
SELECT p, c, s FROM t WHERE p = 0;
