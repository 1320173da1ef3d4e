-- A tuple restriction needs ALLOW FILTERING unless each of its columns has an index.
CREATE KEYSPACE select_tuple_index WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE select_tuple_index;

CREATE TABLE t (p int, a int, b int, v int, PRIMARY KEY (p, a, b));
CREATE INDEX ON t (a) USING 'sai';
INSERT INTO t (p, a, b) VALUES (0, 1, 1);
INSERT INTO t (p, a, b) VALUES (0, 1, 2);
SELECT * FROM t WHERE (a) = (1);
SELECT * FROM t WHERE (a, b) = (1, 2);
SELECT * FROM t WHERE (a, b) = (1, 2) ALLOW FILTERING;
SELECT * FROM t WHERE p IN (0, null) AND b = 1 ALLOW FILTERING;
