-- token() in WHERE, alone and combined with other restrictions.
CREATE KEYSPACE select_tokens WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE select_tokens;

CREATE TABLE t (p int, c int, v int, PRIMARY KEY (p, c));
CREATE INDEX ON t (v) USING 'sai';
BEGIN BATCH INSERT INTO t (p, c, v) VALUES (0, 0, 0); INSERT INTO t (p, c, v) VALUES (1, 0, 1); INSERT INTO t (p, c, v) VALUES (1, 1, 0); INSERT INTO t (p, c, v) VALUES (2, 0, 0); INSERT INTO t (p, c, v) VALUES (3, 1, 1); INSERT INTO t (p, c, v) VALUES (5, 1, 0); APPLY BATCH;
SELECT DISTINCT p, token(p) FROM t;

-- A scan does not wrap around the token ring, but the minimum token denotes the end of the ring.
SELECT DISTINCT p FROM t WHERE token(p) > token(0) AND token(p) < token(1);
SELECT DISTINCT p FROM t WHERE token(p) > token(0) AND token(p) <= -9223372036854775808;
SELECT DISTINCT p FROM t WHERE token(p) < -9223372036854775808;
SELECT DISTINCT p FROM t WHERE token(p) = -9223372036854775808;
SELECT DISTINCT p FROM t WHERE token(p) > 9223372036854775807;
SELECT DISTINCT p FROM t WHERE token(p) >= token(0) AND token(p) <= token(0);
SELECT DISTINCT p FROM t WHERE token(p) >= token(0) AND token(p) < token(0);
SELECT DISTINCT p FROM t WHERE token(p) = token(2);

-- With a partition key restriction, a token range filters those partitions, and does wrap around.
SELECT DISTINCT p FROM t WHERE p IN (0, 1, 2, 3, 5) AND token(p) > token(1);
SELECT DISTINCT p FROM t WHERE p IN (0, 1, 2, 3, 5) AND token(p) > token(2) AND token(p) < token(1);
SELECT DISTINCT p FROM t WHERE p IN (0, 1, 2, 3, 5) AND token(p) > 9223372036854775807 AND token(p) <= token(1);
SELECT DISTINCT p FROM t WHERE p IN (0, 1, 2) AND token(p) = token(2);
SELECT DISTINCT p FROM t WHERE p > 1 AND token(p) > token(1) ALLOW FILTERING;

-- With an index, a token range lets clustering columns be restricted without filtering.
SELECT * FROM t WHERE token(p) >= token(1) AND c = 1;
SELECT * FROM t WHERE token(p) >= token(1) AND c = 1 ALLOW FILTERING;
SELECT * FROM t WHERE token(p) >= token(1) AND c = 1 AND v = 0;
SELECT * FROM t WHERE c = 1 AND v = 0;

SELECT * FROM t WHERE token(c) > 0;
SELECT * FROM t WHERE token(p, c) > 0;
SELECT * FROM t WHERE token(p) > 0 AND token(p) > 1;
SELECT * FROM t WHERE token(p) = 0 AND token(p) > 1;
SELECT * FROM t WHERE token(p) > 'a';
SELECT * FROM t WHERE token(p) > token('a');
SELECT * FROM t WHERE token(p) > 1.5;
SELECT * FROM t WHERE token(p) != 0;
SELECT * FROM t WHERE token(p) IN (0, 1);
SELECT * FROM t WHERE token(p) > 0 ORDER BY c;
SELECT token(c), token(v), token(7) FROM t WHERE p = 1;
SELECT token(p, c) FROM t;
