-- SHOW EXPIRY counts each column's cells by when they expire, and whole rows under [row].
CREATE KEYSPACE chart WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE chart;
CREATE TYPE point (x int, y int);
CREATE TABLE t (p int, c int, s text STATIC, at point, tags set<int>, "V" text, PRIMARY KEY (p, c));
SHOW EXPIRY t;

-- A bucket includes its upper limit. A static cell counts once, and each element and field counts.
UPDATE t USING TTL 60 SET "V" = 'minute' WHERE p = 1 AND c IN (1, 2, 3);
UPDATE t USING TTL 61 SET "V" = 'hour', s = 'shared' WHERE p = 1 AND c = 4;
UPDATE t USING TTL 86400 SET tags = {1, 2} WHERE p = 1 AND c = 1;
UPDATE t USING TTL 604800 SET tags = tags + {3} WHERE p = 1 AND c = 1;
UPDATE t USING TTL 2592000 SET at.y = 1 WHERE p = 2 AND c = 1;
UPDATE t USING TTL 2592001 SET s = 'alone' WHERE p = 3;
INSERT INTO t (p, c, "V") VALUES (4, 1, 'permanent');
SHOW EXPIRY chart.t

CREATE TABLE counts (id int PRIMARY KEY, hits counter);
UPDATE counts SET hits = hits + 1 WHERE id = 1;
SHOW EXPIRY counts;

-- rejected: no table, an unknown table, and an extra argument
SHOW EXPIRY;
SHOW EXPIRY nowhere;
SHOW EXPIRY t now;
