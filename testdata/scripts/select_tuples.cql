-- Tuple restrictions over clustering columns of mixed order.
CREATE KEYSPACE select_tuples WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE select_tuples;

CREATE TABLE t (p int, a int, b int, c int, v int, PRIMARY KEY (p, a, b, c)) WITH CLUSTERING ORDER BY (a ASC, b DESC, c ASC);
BEGIN BATCH INSERT INTO t (p, a, b, c) VALUES (0, 0, 0, 0); INSERT INTO t (p, a, b, c) VALUES (0, 0, 1, 0); INSERT INTO t (p, a, b, c) VALUES (0, 1, 0, 0); INSERT INTO t (p, a, b, c) VALUES (0, 1, 1, 0); INSERT INTO t (p, a, b, c) VALUES (0, 1, 1, 1); INSERT INTO t (p, a, b, c) VALUES (0, 1, 2, 0); INSERT INTO t (p, a, b, c) VALUES (0, 2, 0, 1); INSERT INTO t (p, a, b, c) VALUES (1, 1, 1, 1); APPLY BATCH;

-- Tuples compare by value, regardless of the clustering order.
SELECT a, b, c FROM t WHERE p = 0 AND (a, b, c) > (1, 1, 0);
SELECT a, b, c FROM t WHERE p = 0 AND (a, b) <= (1, 1) ORDER BY a DESC;
SELECT a, b, c FROM t WHERE p = 0 AND (a, b) >= (0, 1) AND (a, b, c) < (1, 1, 1);
SELECT a, b, c FROM t WHERE p = 0 AND (a, b) > (1, 0) AND a < 2;
SELECT a, b, c FROM t WHERE p = 0 AND a IN (2, 1) AND (b, c) < (1, 1);
SELECT a, b, c FROM t WHERE p = 0 AND (a, b) IN ((1, 0), (1, 2), (0, 1), (1, 0)) AND c >= 0;
SELECT a, b, c FROM t WHERE p = 0 AND (a) = (1) AND (b, c) IN ((1, 1), (2, 0));
SELECT a, b, c FROM t WHERE p = 0 AND (a, b) IN ();
SELECT p, a, b, c FROM t WHERE (a, b) = (1, 1) ALLOW FILTERING;
SELECT p, a, b, c FROM t WHERE (a, b) > (1, 0) ALLOW FILTERING;
SELECT p, a, b, c FROM t WHERE (b, c) = (1, 1) ALLOW FILTERING;
SELECT a, b, c FROM t WHERE p = 0 AND a > 0 AND (b, c) = (1, 1) ALLOW FILTERING;
SELECT a, b, c FROM t WHERE p = 0 AND (a, b) > (1, 0) AND c = 1 ALLOW FILTERING;

SELECT * FROM t WHERE p = 0 AND (b, c) > (1, 1);
SELECT * FROM t WHERE p = 0 AND (b, c) > (1, 1) ALLOW FILTERING;
SELECT * FROM t WHERE p = 0 AND (b, c) IN ((1, 1), (0, 0)) ALLOW FILTERING;
SELECT * FROM t WHERE p = 0 AND (a, c) > (1, 1);
SELECT * FROM t WHERE p = 0 AND (b, a) = (1, 1);
SELECT * FROM t WHERE p = 0 AND (a, a) = (1, 1);
SELECT * FROM t WHERE (p, a) = (0, 1);
SELECT * FROM t WHERE p = 0 AND (a, b) > (1);
SELECT * FROM t WHERE p = 0 AND (a, b) = (1, 1, 1);
SELECT * FROM t WHERE p = 0 AND (a, b) = (1, null);
SELECT * FROM t WHERE p = 0 AND (a, b) > (1, null);
SELECT * FROM t WHERE p = 0 AND (a, b) > (1, 1) AND (b) < (2);
SELECT * FROM t WHERE p = 0 AND (a, b) > (1, 1) AND a > 0;
SELECT * FROM t WHERE p = 0 AND (a, b) = (1, 1) AND b = 1;
SELECT * FROM t WHERE p = 0 AND (a, b) != (1, 1);
SELECT * FROM t WHERE p = 0 AND (a, b) IN (1, 1);
SELECT * FROM t WHERE p = 0 AND (a, b) = 1;
SELECT * FROM t WHERE p = 0 AND (v) = (1) ALLOW FILTERING;

-- An empty IN matches no row, so the key is not validated.
CREATE TABLE names (p text, c int, PRIMARY KEY (p, c));
SELECT * FROM names WHERE p = '' AND c IN ();
SELECT * FROM names WHERE p = '';
SELECT * FROM names WHERE p IN ('a', '');
