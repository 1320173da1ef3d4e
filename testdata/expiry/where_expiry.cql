-- TTL() and EXPIRY() in WHERE select the rows for which the selector of the same name satisfies the relation.
CREATE KEYSPACE filters WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE filters;
CREATE TABLE t (p int, c int, s text STATIC, v text, m map<text, int>, PRIMARY KEY (p, c));
INSERT INTO t (p, c, v) VALUES (1, 1, 'soon') USING TTL 30;
INSERT INTO t (p, c, v) VALUES (1, 2, 'later') USING TTL 7200;
INSERT INTO t (p, c, v) VALUES (1, 3, 'permanent');
INSERT INTO t (p, c) VALUES (2, 1);
UPDATE t USING TTL 60 SET v = 'in a permanent row' WHERE p = 2 AND c = 1;
UPDATE t USING TTL 10 SET m['short'] = 1 WHERE p = 3 AND c = 1;
UPDATE t USING TTL 500 SET m['long'] = 2 WHERE p = 3 AND c = 1;
UPDATE t USING TTL 20 SET s = 'shared' WHERE p = 1;
UPDATE t USING TTL 40 SET s = 'alone' WHERE p = 4;

-- A null cell and a permanent one have a null TTL, which satisfies nothing.
SELECT p, c, v, TTL(v) FROM t WHERE TTL(v) <= 60 ALLOW FILTERING;
SELECT p, c, v, TTL(v) FROM t WHERE TTL(v) < 1m ALLOW FILTERING;
SELECT p, c, v, TTL(v) FROM t WHERE TTL(v) > 30 ALLOW FILTERING;
SELECT p, c, v, TTL(v) FROM t WHERE TTL(v) = 2h ALLOW FILTERING;
SELECT count(*) FROM t WHERE TTL(v) IS NOT NULL ALLOW FILTERING;
SELECT p, c, EXPIRY(v) FROM t WHERE EXPIRY(v) <= current_timestamp() + 1m ALLOW FILTERING;

-- An expiration time is a whole second, and is compared with every millisecond of the operand.
SELECT count(*) FROM t WHERE EXPIRY(v) < '2030-01-01 00:00:30.001Z' ALLOW FILTERING;
SELECT count(*) FROM t WHERE EXPIRY(v) < '2030-01-01 00:00:30Z' ALLOW FILTERING;
SELECT count(*) FROM t WHERE EXPIRY(v) = '2030-01-01 00:00:30.001Z' ALLOW FILTERING;

-- The * forms cover the whole row. Static cells count only in a partition with no rows.
SELECT p, c, s, TTL(*) FROM t WHERE TTL(*) <= 60 ALLOW FILTERING;
SELECT p, c FROM t WHERE TTL(*) >= 500 ALLOW FILTERING;

-- A static column selects whole partitions.
SELECT p, c, s FROM t WHERE TTL(s) < 30 ALLOW FILTERING;
SELECT DISTINCT p FROM t WHERE TTL(s) < 60 ALLOW FILTERING;

-- One element of a collection must satisfy every relation on its column.
SELECT p, c FROM t WHERE TTL(m) < 60 ALLOW FILTERING;
SELECT p, c FROM t WHERE TTL(m) > 60 AND TTL(m) < 400 ALLOW FILTERING;

-- The relations combine with others, also in a read of one row.
SELECT c FROM t WHERE p = 1 AND TTL(v) > 0 ORDER BY c DESC ALLOW FILTERING;
SELECT v FROM t WHERE p = 1 AND c = 2 AND TTL(v) < 60 ALLOW FILTERING;
CREATE TABLE members (id int PRIMARY KEY);
INSERT INTO members (id) VALUES (1) USING TTL 100;
SELECT id FROM members WHERE id = 1 AND TTL(*) < 60 ALLOW FILTERING;
ADVANCE 41s;
SELECT id FROM members WHERE id = 1 AND TTL(*) < 60 ALLOW FILTERING;
SELECT p, c, TTL(v) FROM t WHERE TTL(v) <= 60 ALLOW FILTERING;

-- rejected: no ALLOW FILTERING, a key column, an unknown column, null, !=, wrong types, months, DISTINCT, and writes
SELECT * FROM t WHERE TTL(v) < 60;
SELECT * FROM t WHERE TTL(c) < 60 ALLOW FILTERING;
SELECT * FROM t WHERE TTL(missing) < 60 ALLOW FILTERING;
SELECT * FROM t WHERE TTL(v) = null ALLOW FILTERING;
SELECT * FROM t WHERE TTL(v) != 5 ALLOW FILTERING;
SELECT * FROM t WHERE TTL(v) < 'soon' ALLOW FILTERING;
SELECT * FROM t WHERE EXPIRY(v) < 1m ALLOW FILTERING;
SELECT * FROM t WHERE TTL(v) < 1mo ALLOW FILTERING;
SELECT DISTINCT p FROM t WHERE TTL(*) < 60 ALLOW FILTERING;
UPDATE t SET v = 'x' WHERE p = 1 AND c = 1 AND TTL(v) < 60;
DELETE FROM t WHERE EXPIRY(*) < '2031-01-01';
