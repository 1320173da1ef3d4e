-- A write of a few elements reports the end of a row as the garbage collector does, whichever comes first.
CREATE KEYSPACE ends WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE ends;
CREATE TABLE t (id int PRIMARY KEY, v text, m map<text, int>) WITH expiry_log = 3600;

-- Row 1 expires, and is then written again.
UPDATE t USING TTL 10 SET m['a'] = 1 WHERE id = 1;
ADVANCE 10s;
UPDATE t SET m['b'] = 2 WHERE id = 1;

-- Row 2 outlives its cell, and a DELETE ends it.
UPDATE t USING TTL 10 SET m['a'] = 1 WHERE id = 2;
UPDATE t SET m['b'] = 2 WHERE id = 2;
ADVANCE 10s;
DELETE m['b'] FROM t WHERE id = 2;

-- Row 3 stays live through an element that the write does not read.
UPDATE t USING TTL 10 SET v = 'x' WHERE id = 3;
UPDATE t SET m['a'] = 1 WHERE id = 3;
ADVANCE 10s;
UPDATE t SET v = 'y' WHERE id = 3;

-- A TOUCH ends row 3.
TOUCH * FROM t USING EXPIRY '2020-01-01' WHERE id = 3;
SELECT seq, primary_key, column_name, element, value, row_expired FROM system.expiry_log WHERE keyspace_name = 'ends' AND table_name = 't';
