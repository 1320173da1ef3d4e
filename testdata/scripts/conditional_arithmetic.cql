-- With an IF clause, an UPDATE can add to a number or append to text in a non-counter column.
CREATE KEYSPACE conditional_arithmetic WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE conditional_arithmetic;
CREATE TABLE t (p int, c int, s int STATIC, i int, y tinyint, d decimal, f double, n varint, x text, a ascii, b blob, w timestamp, PRIMARY KEY (p, c));
INSERT INTO t (p, c, s, i, y, d, f, n, x, a) VALUES (1, 1, 1, 1, 127, 1.50, 0.5, 9223372036854775807, 'é', '');
UPDATE t SET i = i + 2, y = y + 1, d = d + 1, f = f + 1, n = n + 1, x = x + 'x', a = a + 'a' WHERE p = 1 AND c = 1 IF EXISTS;
SELECT i, y, d, f, n, x, a FROM t;
UPDATE t SET i = i - 5 WHERE p = 1 AND c = 1 IF i = 3;
UPDATE t SET i = i -1 WHERE p = 1 AND c = 1 IF EXISTS;
UPDATE t SET i += 10 WHERE p = 1 AND c = 1 IF EXISTS;
UPDATE t SET d -= 0.25 WHERE p = 1 AND c = 1 IF EXISTS;
UPDATE t SET i = i + 100 WHERE p = 1 AND c = 1 IF i = 0;
SELECT i, d FROM t;

-- Static columns
UPDATE t SET s = s + 1 WHERE p = 1 IF s = 1;
SELECT s FROM t;
UPDATE t SET s = s + 1, i = i + 1 WHERE p = 1 AND c = 1 IF EXISTS;
SELECT s, i FROM t;

-- A null stays null.
INSERT INTO t (p, c) VALUES (1, 2);
UPDATE t SET i = i + 1, x = x + 'x' WHERE p = 1 AND c = 2 IF EXISTS;
UPDATE t SET i = i + 1 WHERE p = 1 AND c = 3 IF i = null;
SELECT c, i, x FROM t;

-- Twice in a statement, and in a batch
UPDATE t SET i = 0, x = 'm' WHERE p = 1 AND c = 1;
UPDATE t SET i = i + 5, i = i + 1, x = x + 'b', x = x + 'a' WHERE p = 1 AND c = 1 IF EXISTS;
SELECT i, x FROM t WHERE p = 1 AND c = 1;
UPDATE t SET i = 0 WHERE p = 1 AND c = 1;
BEGIN BATCH
    UPDATE t SET i = i + 5 WHERE p = 1 AND c = 1 IF EXISTS;
    UPDATE t SET i = i + 1 WHERE p = 1 AND c = 1 IF EXISTS;
APPLY BATCH;
SELECT i FROM t WHERE p = 1 AND c = 1;

-- The sum is a new cell, with the statement's TTL.
UPDATE t USING TTL 1000 SET i = 0 WHERE p = 1 AND c = 1;
UPDATE t SET i = i + 1 WHERE p = 1 AND c = 1 IF EXISTS;
SELECT i, TTL(i) FROM t WHERE p = 1 AND c = 1;

UPDATE t SET i = i + 1 WHERE p = 1 AND c = 1;
UPDATE t SET x = x + 'x' WHERE p = 1 AND c = 1;
BEGIN BATCH UPDATE t SET i = i + 1 WHERE p = 1 AND c = 1; UPDATE t SET y = 1 WHERE p = 1 AND c = 1 IF EXISTS; APPLY BATCH;
UPDATE t SET x = x - 'x' WHERE p = 1 AND c = 1 IF EXISTS;
UPDATE t SET x = 'x' + x WHERE p = 1 AND c = 1 IF EXISTS;
UPDATE t SET i = i + 1.5 WHERE p = 1 AND c = 1 IF EXISTS;
UPDATE t SET b = b + 0x00 WHERE p = 1 AND c = 1 IF EXISTS;
UPDATE t SET w = w + 1 WHERE p = 1 AND c = 1 IF EXISTS;
UPDATE t SET i = 1, i = i + 1 WHERE p = 1 AND c = 1 IF EXISTS;
SELECT i, x, b, w FROM t WHERE p = 1 AND c = 1;
